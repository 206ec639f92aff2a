// Runs Stackfan in a directory of its own against a fake cloud of its own. A test fails if the fake
// saw a violation.
import assert from 'node:assert/strict';
import { describe } from 'node:test';
import { Site, SOURCE } from './server.js';
import { FakeHuawei } from '../fakes/huawei/cloud.js';
import { idOf, REGIONS } from '../fakes/huawei/world.js';

export { SOURCE, waitUntil } from './server.js';
export { ACCESS_AGENCY, idOf, projectOf, ROOT, STACK_SETS } from '../fakes/huawei/world.js';

export const [NORTH, SOUTH] = REGIONS;
export const EXECUTORS = ['tofu', 'rfs'];
export const PROD = `--ou /prod --region ${NORTH}`;
export const at = (account, region = NORTH) => `--account ${idOf(account)} --region ${region}`;
export const atOnce = (count) => `--max-concurrent ${count} --tolerance ${count}`;
export const answer = (status, code) => ({ status, body: { error_code: code, error_msg: 'as the test asked' } });

// Tests mostly wait for polls and pauses, so several run at once.
export const suite = (name, define, concurrency = 4) => describe(name, { concurrency }, define);

const isMap = (value) => value?.constructor === Object;
export const merge = (base, patch) =>
  isMap(base) && isMap(patch)
    ? { ...base, ...Object.fromEntries(Object.entries(patch).map(([name, value]) => [name, merge(base[name], value)])) }
    : patch;

export class CloudSite extends Site {
  // The OU /prod holds `accounts` accounts, a1 and up. Stackfan has the keys of `caller`. `fake` is
  // for FakeHuawei.start, and the rest is merged into config.yaml.
  static async start(t, { accounts = 2, caller = 'boss', fake, ...config } = {}) {
    let site;
    t.after(() => site.#close());
    const cloud = await FakeHuawei.start(fake);
    site = new CloudSite(t, '', '');
    site.cloud = cloud;
    site.prod = cloud.world.addProd(accounts);
    site.env = {
      ...Object.fromEntries(Object.entries(site.env).filter(([name]) => !/^(HW|OS)_/.test(name))),
      ...cloud.environment(caller),
    };
    site.config = {
      directory: { huawei: { tags: true }, max_age: '1h' },
      credentials: { huawei: { via: 'iam' } },
      huawei: { endpoints: cloud.endpoints },
      tofu: { pass_env: ['ASAN_OPTIONS', 'G_SLICE', 'G_DEBUG'] },
    };
    site.configure(config);
    return site;
  }

  async #close() {
    this.cloud.ledger.releaseAll();
    await this.killCommands();
    const code = this.server ? await this.stop('SIGTERM') : 0;
    await this.cloud.close();
    assert.equal(code, 0, this.log);
    assert.deepEqual(this.cloud.violations, []);
  }

  // A key set to undefined is removed.
  configure(patch) {
    this.config = merge(this.config, patch);
    this.write('home/config.yaml', JSON.stringify(this.config, null, 1));
  }

  // A test may leave a command running, and never ask how it ended.
  cli(command, ...rest) {
    const running = super.cli(command.trim().replace(/ +/g, ' '), ...rest);
    running.catch(() => {});
    return running;
  }

  // The set "s", whose work shows in the fake's ledger. Its variable `value` is "one".
  createSet(executor, options = '') {
    const template = executor === 'tofu' ? `keys --var cloud=${this.cloud.url}` : 'native';
    return this.cli(`set create s --executor ${executor} --template ${SOURCE}/tests/templates/${template} ${options}`);
  }

  // Writes a program into the home.
  script(name, text) {
    this.writeProgram(`home/${name}`, `#!/bin/sh\n${text}\n`);
  }

  nameOf(id) {
    return this.cloud.world.accounts.get(id).name;
  }

  // Each task's reason, by its account's name.
  reasons(tasks) {
    return Object.fromEntries(tasks.map((task) => [this.nameOf(task.stack_domain_id), task.reason]));
  }

  // The accounts of `org show`, by name.
  async accounts() {
    return Object.fromEntries((await this.json('org show')).accounts.map((account) => [account.name, account]));
  }

  // All that the set "s" shows of one instance, short of its state.
  async everythingShown(place) {
    let shown = '';
    for (const command of ['set show s', 'op show s --tasks', 'op logs s', 'outputs s', `instances show s ${place}`])
      shown += (await this.cli(`${command} --json`, [0, 1])).out;
    return shown;
  }
}

export function expectCounts(operation, expected) {
  const actual = Object.fromEntries(
    Object.entries(operation.counts).filter(([name, count]) => name !== 'total' && count > 0),
  );
  assert.deepEqual(actual, expected, JSON.stringify(operation.failed_tasks.slice(0, 3)));
}

export function expectHidden(text, secrets) {
  for (const secret of secrets) assert(!text.includes(secret), `${secret} shows in ${text}`);
}
