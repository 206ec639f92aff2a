// Fails the Nth call, for every N and every kind of fault. A job's calls are swept in one rollout: each
// pair of a kind and an N has an account of its own, in which only that call goes wrong.
import assert from 'node:assert/strict';
import test from 'node:test';
import { FAULT_KINDS } from '../../fakes/huawei/faults.js';
import {
  atOnce,
  CloudSite,
  EXECUTORS,
  expectCounts,
  idOf,
  NORTH,
  PROD,
  suite,
  waitUntil,
} from '../../harness/cloud.js';

// More than a job makes on each executor, which `clear` checks.
const MOST_CALLS = { tofu: 3, rfs: 16 };
const STEPS = [
  { command: `instances create s ${PROD}`, action: 'deploy', value: 'one' },
  { command: 'deploy s --var value=two', action: 'deploy', value: 'two' },
  { command: `instances delete s ${PROD} --yes`, action: 'delete' },
];
const DELEGATED = { caller: 'admin', credentials: { administration_agency: 'Hop' } };

const isFor = (account) => (call) =>
  call.account === account.name || call.body?.auth?.identity.assume_role.domain_id === account.id;

class Sweep {
  static async start(t, executor, kinds, huawei) {
    const settings = { directory: { huawei: { tags: false } }, huawei: { rate_limit: 1000, ...huawei } };
    const site = await CloudSite.start(t, { accounts: 0, ...DELEGATED, ...settings });
    const cases = kinds.flatMap((kind) =>
      Array.from({ length: MOST_CALLS[executor] }, (_, i) => ({
        kind,
        nth: i + 1,
        account: site.cloud.world.addAccount(`${kind}-${i + 1}`, { parent: site.prod }),
      })),
    );
    await site.createSet(executor, atOnce(cases.length));
    return Object.assign(new Sweep(), { site, cloud: site.cloud, executor, cases });
  }

  plant(times = 1) {
    this.cloud.ledger.entries.length = 0;
    this.faults = this.cases.map(({ kind, nth, account }) =>
      this.cloud.faults.add(kind, { when: isFor(account), nth, times }),
    );
  }

  get struck() {
    return this.faults.filter((fault) => fault.hits.length > 0);
  }

  clear() {
    this.faults.forEach((fault) => fault.clear());
    assert(this.struck.length > 0 && this.struck.length < this.faults.length, 'the sweep must go past the last call');
  }

  #lines(value = '') {
    return this.cases.map(({ account }) => `${account.name} ${NORTH} ${value}`.trim()).sort();
  }

  expectDoneOnce({ action, value }) {
    assert.deepEqual(this.cloud.ledger.lines(action), this.#lines(value));
  }

  // The cloud and Stackfan's records both show the step's result, in every account.
  async expectResult({ value }) {
    const { site, cloud } = this;
    const expected = value ? this.#lines(value) : [];
    const { instances } = await site.json('outputs s');
    assert.deepEqual(
      instances.map((each) => `${each.account_name} ${each.region} ${each.outputs.value}`).sort(),
      expected,
    );
    if (this.executor !== 'rfs') return;
    assert.deepEqual(
      cloud.stacks
        .all()
        .map((stack) => `${stack.account} ${stack.region} ${stack.outputs.value?.value}`)
        .sort(),
      expected,
    );
    assert.deepEqual(cloud.ledger.lines('create'), value === 'one' ? this.#lines() : []);
    assert.deepEqual(
      (await site.json('instances list s')).stack_instances.filter((each) => each.resource_count !== 2),
      [],
    );
  }
}

// Apart from the tests that start many processes, which would keep the fake from answering in time.
suite('a sweep of passing faults', () => {
  for (const executor of EXECUTORS) {
    test(`${executor}: one fault at any call of a job goes unnoticed`, async (t) => {
      const sweep = await Sweep.start(t, executor, FAULT_KINDS, { timeout: '3s' });
      for (const step of STEPS) {
        sweep.plant();
        expectCounts(await sweep.site.json(step.command), { complete: sweep.cases.length });
        sweep.clear();
        sweep.expectDoneOnce(step);
        await sweep.expectResult(step);
      }
    });
  }
});

suite('a sweep of outages and crashes', () => {
  for (const executor of EXECUTORS) {
    test(`${executor}: an outage from any call on fails the job, and a retry completes it`, async (t) => {
      const sweep = await Sweep.start(t, executor, ['fail', 'drop'], { attempts: 2 });
      if (executor === 'rfs') await sweep.site.cli('set update s --timeout 6s');
      for (const step of STEPS) {
        sweep.plant(Infinity);
        await sweep.site.cli(step.command, 1);
        sweep.clear();
        await sweep.site.cli('op retry s --yes');
        await sweep.expectResult(step);
      }
    });

    test(`${executor}: after kill -9 at any call, op resume repeats nothing`, async (t) => {
      const sweep = await Sweep.start(t, executor, ['stall', 'mute'], { timeout: '10m', concurrency: 100 });
      const { site, cases } = sweep;
      for (const step of STEPS) {
        sweep.plant();
        const running = site.cli(step.command, 'SIGKILL');
        await waitUntil(
          async () =>
            sweep.struck.length > 0 &&
            (await site.json('op show s')).counts.complete + sweep.struck.length === cases.length,
        );
        running.child.kill('SIGKILL');
        await running;
        sweep.clear();
        expectCounts(await site.json('op resume s'), { complete: cases.length });
        sweep.expectDoneOnce(step);
        await sweep.expectResult(step);
      }
    });
  }
});

suite(
  'a sweep of the directory and the first hop',
  () => {
    for (const kind of FAULT_KINDS) {
      test(`${kind} at any call goes unnoticed`, async (t) => {
        const site = await CloudSite.start(t, {
          accounts: 1,
          ...DELEGATED,
          huawei: { timeout: '1s' },
          fake: { pageSizes: [2] },
        });
        const { cloud } = site;
        await site.cli('org sync');
        for (let nth = 1, struck = true; struck; nth++) {
          const fault = cloud.faults.add(kind, { nth });
          const { changes, account_count } = await site.json('org sync');
          assert.deepEqual([changes, account_count], [[], 3], `call ${nth}`);
          fault.clear();
          struck = fault.hits.length > 0;
        }
        await site.createSet('rfs');
        const faults = ['ListAuthDomains', 'CreateTemporaryAccessKey'].map((when) => cloud.faults.add(kind, { when }));
        await site.cli(`instances create s ${PROD}`);
        assert.equal(faults[1].hits[0].account, 'admin');
        assert.deepEqual(cloud.ledger.lines('create'), [`a1 ${NORTH}`]);
      });
    }

    test('an outage from any call on leaves the snapshot whole', async (t) => {
      const site = await CloudSite.start(t, {
        accounts: 1,
        huawei: { attempts: 1, account_id: idOf('boss') },
        fake: { pageSizes: [2] },
      });
      await site.cli('org sync');
      site.cloud.world.addAccount('newcomer');
      for (let nth = 1; ; nth++) {
        const fault = site.cloud.faults.add('fail', { nth, times: Infinity });
        const { code, json } = await site.cli('org sync --json', [0, 1, 2]);
        fault.clear();
        // Had a failed read stored anything, the first whole one would find other changes than this.
        if (code === 0)
          return assert.deepEqual([json.changes.map((each) => each.name), json.account_count], [['newcomer'], 4]);
      }
    });
  },
  FAULT_KINDS.length + 1,
);
