// The same baseline through Stackfan, Terragrunt and a bare loop of tofu, each two at once.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import { fileURLToPath } from 'node:url';
import { accountIds, Home, regionNames, run, WORK } from './measure.js';

export const BASELINE = fileURLToPath(new URL('baseline', import.meta.url));
export const JOBS = 2;
const { STACKFAN_TOFU: TOFU, STACKFAN_PROVIDER_MIRROR: MIRROR, TERRAGRUNT } = process.env;

/** @typedef {{accounts: number, regions: number}} Fleet */

/** @param {Fleet} fleet */
const placesOf = (fleet) =>
  accountIds(fleet.accounts).flatMap((account) => regionNames(fleet.regions).map((region) => [account, region]));

/** Returns the files' contents, having checked that each instance wrote its own. @param {string} directory @param {Fleet} fleet */
export function readPolicies(directory, fleet) {
  const texts = placesOf(fleet).map((place) => fs.readFileSync(`${directory}/out/${place.join('.')}.json`, 'utf8'));
  for (const text of texts) assert.match(text, /"bucket":"audit-\w{8}","retention_days":30/);
  return texts;
}

/** A home with the sandbox on. @param {Fleet} fleet */
export function stackfanHome(fleet) {
  const home = new Home(fleet.accounts, (directory) => ({
    workers: JOBS,
    sandbox: { enabled: true, writable: [`${directory}/out`] },
  }));
  fs.mkdirSync(`${home.directory}/out`);
  return home;
}

/** Returns the seconds from nothing to deployed. @param {Home} home @param {Fleet} fleet */
export async function stackfanRollout(home, fleet) {
  const created = await home.run(
    `set create s --template ${BASELINE} --var out=${home.directory}/out --max-concurrent ${JOBS} --tolerance ${JOBS - 1} --parallel-regions`,
  );
  const deployed = await home.operate(
    `instances create s --ou / --region ${regionNames(fleet.regions)}`,
    'complete',
    fleet.accounts * fleet.regions,
  );
  readPolicies(home.directory, fleet);
  return created.seconds + deployed.seconds;
}

/** Terragrunt's fastest ordinary layout: the template is in each unit, so nothing is copied, and init links the providers from the mirror. */
export class Terragrunt {
  /** @param {Fleet} fleet @param {{template: string, inputs: object, env: object}} [other] in place of the baseline */
  constructor(fleet, other) {
    this.fleet = fleet;
    this.other = other;
    this.directory = fs.mkdtempSync(`${WORK}/terragrunt-`);
    fs.writeFileSync(
      `${this.directory}/tofurc`,
      `provider_installation {\n  filesystem_mirror { path = "${MIRROR}" }\n}\n`,
    );
    for (const [account, region] of placesOf(fleet)) {
      const unit = `${this.directory}/units/${account}/${region}`;
      fs.cpSync(other?.template ?? BASELINE, unit, { recursive: true });
      const own = other?.inputs ?? { out: `${this.directory}/out` };
      const inputs = { stackfan_account_id: account, stackfan_region: region, ...own };
      fs.writeFileSync(`${unit}/terragrunt.hcl`, `inputs = ${JSON.stringify(inputs)}\n`);
    }
  }

  /** Returns the seconds. @param {string} command @param {string} summary what each unit must print */
  async runAll(command, summary) {
    const options = [
      '--non-interactive',
      '--parallelism',
      `${JOBS}`,
      '--tf-path',
      TOFU,
      '--no-auto-provider-cache-dir',
      '--no-color',
      '--working-dir',
      `${this.directory}/units`,
    ];
    const env = {
      PATH: process.env.PATH,
      HOME: this.directory,
      TF_CLI_CONFIG_FILE: `${this.directory}/tofurc`,
      CHECKPOINT_DISABLE: '1',
      ...this.other?.env,
    };
    const { seconds, out } = await run([TERRAGRUNT, 'run', '--all', ...options, '--', ...command.split(' ')], { env });
    assert.equal(out.split(summary).length - 1, placesOf(this.fleet).length);
    if (!this.other) readPolicies(this.directory, this.fleet);
    return seconds;
  }

  remove() {
    fs.rmSync(this.directory, { recursive: true });
  }
}

/** The floor: Stackfan's own tuning of tofu, with no init, check, sandbox, log or durable state. Returns the seconds. @param {Fleet} fleet */
export async function bareLoop(fleet) {
  const directory = fs.mkdtempSync(`${WORK}/bare-`);
  const only = (parent) => `${parent}/${fs.readdirSync(parent)[0]}`;
  const overrides = ['local', 'random'].map(
    (name) => `"hashicorp/${name}" = "${only(only(`${MIRROR}/registry.opentofu.org/hashicorp/${name}`))}"`,
  );
  fs.writeFileSync(
    `${directory}/tofurc`,
    `provider_installation {\n  dev_overrides {\n${overrides.join('\n')}\n  }\n}\n`,
  );
  fs.cpSync(BASELINE, directory, { recursive: true });
  const words = placesOf(fleet).map(
    ([account, region]) =>
      `-state=${account}.${region}.tfstate -var=stackfan_account_id=${account} -var=stackfan_region=${region}\n`,
  );
  fs.writeFileSync(`${directory}/jobs`, words.join(''));
  const env = {
    PATH: process.env.PATH,
    HOME: directory,
    TF_CLI_CONFIG_FILE: `${directory}/tofurc`,
    CHECKPOINT_DISABLE: '1',
    TF_DISABLE_PLUGIN_TLS: '1',
    TF_LOG_SDK: 'off',
    GOGC: '400',
    GOMAXPROCS: `${Math.max(1, Math.floor(os.cpus().length / JOBS))}`,
  };
  const apply = [TOFU, 'apply', '-auto-approve', '-input=false', '-lock=false', '-json', `-var=out=${directory}/out`];
  const { seconds } = await run(['xargs', `-P${JOBS}`, '-L1', '-a', 'jobs', ...apply], { cwd: directory, env });
  readPolicies(directory, fleet);
  fs.rmSync(directory, { recursive: true });
  return seconds;
}
