// Runs Stackfan in a directory of its own against a fake AWS of its own. A test fails if the fake saw a violation, and
// its file fails if botocore's models object to any request.
import assert from 'node:assert/strict';
import { after } from 'node:test';
import { FakeAws } from '../fakes/aws/cloud.js';
import { faultsByModels, withoutAws } from './aws_tools.js';
import { merge } from './cloud.js';
import { Site, SOURCE } from './server.js';

export { AwsError } from '../fakes/aws/errors.js';
export { ACCESS_ROLE, ROOT, STACK_SETS } from '../fakes/aws/world.js';
export { expectCounts, expectHidden, suite } from './cloud.js';
export { SOURCE, waitUntil } from './server.js';

export const [WEST, EAST, OPT_IN] = ['eu-west-1', 'us-east-2', 'af-south-1'];

// Python is slow to start, so a file's requests are checked together.
const wires = [];
after(() => wires.length > 0 && assert.deepEqual(faultsByModels(wires), []));

export class AwsSite extends Site {
  // The OU /prod holds `accounts` accounts, a1 and up. Stackfan has keys of the management account, "boss". `fake` is
  // for FakeAws.start, and the rest is merged into config.yaml. See tests/fakes/aws for `cloud` and `world`.
  static async start(t, { accounts = 2, fake, ...config } = {}) {
    let site;
    t.after(() => site.#close());
    const cloud = await FakeAws.start(fake);
    site = new AwsSite(t, '', '');
    site.cloud = cloud;
    site.world = cloud.world;
    site.prod = cloud.world.addProd(accounts);
    site.env = { ...withoutAws(site.env), ...cloud.environment() };
    site.config = {
      directory: { aws: {}, max_age: '1h' },
      credentials: { aws: {} },
      tofu: { pass_env: ['ASAN_OPTIONS', 'G_SLICE', 'G_DEBUG'] },
    };
    site.configure(config);
    return site;
  }

  async #close() {
    await this.killCommands();
    const code = this.server ? await this.stop('SIGTERM') : 0;
    await this.cloud.close();
    wires.push(...this.cloud.calls.map((call) => call.wire));
    assert.equal(code, 0, this.log);
    assert.deepEqual(this.cloud.violations, []);
  }

  // A key set to undefined is removed.
  configure(patch) {
    this.config = merge(this.config, patch);
    this.write('home/config.yaml', JSON.stringify(this.config, null, 1));
  }

  // The set "s". Its jobs send their environment to the fake's `reports`.
  createSet(options = '') {
    return this.cli(
      `set create s --template ${SOURCE}/tests/templates/keys --var cloud=${this.cloud.url} ${options}`.trim(),
    );
  }

  idOf(name) {
    return this.world.account(name).id;
  }

  nameOf(id) {
    return this.world.accounts.get(id).name;
  }

  // The accounts of `org show`, by name.
  async accounts() {
    return Object.fromEntries((await this.json('org show')).accounts.map((account) => [account.name, account]));
  }

  // The failed checks of `doctor`. Each has `places` too, such as ["a1", "a2"] or ["a1 af-south-1"].
  async failedChecks(options = '', env = {}) {
    const { checks, ok } = await this.json(`doctor ${options}`.trim(), [0, 1], env);
    const placeOf = (target) => `${this.nameOf(target.stack_domain_id)} ${target.region ?? ''}`.trim();
    const failed = checks.filter((check) => check.result === 'failed');
    assert.equal(ok, failed.length === 0);
    return failed.map((check) => ({ ...check, places: check.targets?.map(placeOf).sort() }));
  }
}
