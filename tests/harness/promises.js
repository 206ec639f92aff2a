// A site for the promises: sets of the probe template on real tofu, in the region r1 of the OUs /dev, /prod and /out.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { idOfOperation, WIDE } from './changes.js';
import { FleetSite, PROBE, waitUntil } from './fleet.js';

export { causes, idOfOperation, revisions, showOperation, WIDE } from './changes.js';
export { expectCounts, PROBE, suite, waitUntil } from './fleet.js';

export const DEV = '--ou /dev --region r1';
export const BOTH = '--ou /dev,/prod --region r1';
// Another person than the home's owner, with no need of a server.
export const AS_ADMIN = '--as-account admin --call-identity DELEGATED_ADMIN';
export const at = (account) => `--account ${account} --region r1`;
export const inDev = (count) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`a${i + 1}`, 'dev']));
export const isFinished = (operation) => !operation.status.endsWith('_IN_PROGRESS');
export const sqlite = (site, sql) =>
  execFileSync('sqlite3', [`${site.env.STACKFAN_HOME}/stackfan.db`, sql])
    .toString()
    .trim();

// After this, a command that must return by itself is taken to hang.
const PATIENCE = 30_000;

// The check "smoke" notes each run in the file "checks". It waits while "hold.check" exists, and fails if "sick" does.
const SMOKE = `#!/bin/sh
cd ..
echo "revision $STACKFAN_REVISION wave $STACKFAN_WAVE:" $(cut -d' ' -f1 "$STACKFAN_INSTANCES_FILE" | sort) >>checks
while [ -e hold.check ]; do sleep 0.02; done
[ ! -e sick ] || { echo "the site is down" >&2; exit 1; }
`;

export class PromiseSite extends FleetSite {
  #workTaken = 0;

  // `accounts` is as for `place`.
  constructor(t, accounts) {
    super(t, {}, 'health_checks: {smoke: {command: [./smoke.sh]}}');
    this.orgFields = { units: ['dev', 'prod', 'out'].map((id) => ({ id, name: id, parent: 'root' })) };
    this.place(accounts);
    this.script('smoke.sh', SMOKE);
  }

  // With the set "s", which holds "one" in /dev and /prod. `settings` take effect after that.
  static async withSet(t, accounts, settings = '') {
    const site = new PromiseSite(t, accounts);
    await site.probed('s');
    if (settings) await site.cli(`set update s ${settings}`);
    site.takeWork();
    return site;
  }

  // A test may leave a command running, and never ask how it ended.
  cli(...args) {
    const command = super.cli(...args);
    command.catch(() => {});
    return command;
  }

  // As `json`, for a command that could block for ever.
  async promptly(command, expected) {
    const running = this.cli(`${command} --json`, expected);
    const timer = setTimeout(() => running.child.kill('SIGKILL'), PATIENCE);
    try {
      return (await running).json;
    } catch (error) {
      assert(!running.child.killed, `${command} did not return`);
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  script(name, text) {
    this.writeProgram(`home/${name}`, text);
  }

  // A copy of the probe template, whose main.tf is passed through `edit`.
  template(name, edit) {
    fs.cpSync(PROBE, `${this.dir}/${name}`, { recursive: true });
    this.write(`${name}/main.tf`, edit(this.read(`${name}/main.tf`)));
  }

  async probed(name, options = '', template = PROBE) {
    await this.cli(`set create ${name} --template ${template} --var dir=${this.dir} ${options}`.trim());
    await this.cli(`instances create ${name} ${BOTH} ${WIDE}`);
  }

  // Writes m.yaml, for the set "s". `fields` are the set's.
  manifest(value, fields) {
    const set = {
      name: 's',
      template: PROBE,
      targets: [{ ou: ['/dev', '/prod'], regions: ['r1'] }],
      vars: { dir: this.dir, value },
    };
    this.write('m.yaml', JSON.stringify({ sets: [{ ...set, ...fields }] }));
  }

  // Runs a command whose wave has the check "smoke", and calls `meanwhile` while that holds the rest back.
  async duringCheck(command, expected, meanwhile) {
    const before = this.checks().length;
    this.write('hold.check', '');
    const running = this.cli(`${command} --json`, expected);
    await waitUntil(() => this.checks().length > before || running.child.exitCode !== null);
    await meanwhile();
    this.remove('hold.check');
    return (await running).json;
  }

  approve(operation, expected = 0, options = '') {
    return this.json(`approve ${operation.stack_set_name} ${idOfOperation(operation)} ${options}`.trim(), expected);
  }

  reject(operation) {
    return this.json(`op stop ${operation.stack_set_name} ${idOfOperation(operation)} --wait`);
  }

  checks() {
    return this.read('checks').split('\n').slice(0, -1);
  }

  // Such as "a1 a2": the accounts in which the probe has ever begun to create this value.
  reached(value) {
    const lines = this.read('ledger')
      .split('\n')
      .filter((line) => line.startsWith('begin create') && line.endsWith(` ${value}`));
    return [...new Set(lines.map((line) => line.split(' ')[2]))].sort().join(' ');
  }

  // Such as ["create a1 two", "destroy a1 one"]: the probe's work since the last call, sorted.
  takeWork() {
    const work = this.work().slice(this.#workTaken);
    this.#workTaken += work.length;
    return work.map((line) => line.replace(' r1', '')).sort();
  }

  async state(account, set = 's') {
    return JSON.parse((await this.cli(`state pull ${set} ${at(account)}`)).out);
  }

  async instance(account, set = 's') {
    return this.json(`instances show ${set} ${at(account)}`);
  }

  // Such as "a1=two a2=one": the value of each resource in each instance's state.
  async live(set = 's') {
    const { stack_instances: instances } = await this.json(`instances list ${set}`);
    const values = [];
    for (const { stack_domain_id: account } of instances.filter((instance) => instance.resource_count > 0)) {
      const { resources } = await this.state(account, set);
      for (const resource of resources.filter((each) => each.type === 'terraform_data'))
        values.push(...resource.instances.map((each) => `${account}=${each.attributes.triggers_replace.value}`));
    }
    return values.sort().join(' ');
  }

  async compliant() {
    return (await this.json('report')).accounts
      .filter((row) => row.compliant)
      .map((row) => row.account_name)
      .sort()
      .join(' ');
  }

  // Adds the account to /dev, and lets auto-deploy give it an instance.
  async join(account, expected = 0) {
    this.place({ [account]: 'dev' });
    return this.json('reconcile s', expected);
  }
}

export function expectGate(operation, wave) {
  assert.deepEqual({ hold: operation.hold, wave: operation.wave }, { hold: 'gate', wave }, operation.status_message);
}
