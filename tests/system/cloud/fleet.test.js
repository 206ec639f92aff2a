import assert from 'node:assert/strict';
import test from 'node:test';
import {
  ACCESS_AGENCY,
  CloudSite,
  EXECUTORS,
  expectCounts,
  idOf,
  NORTH,
  PROD,
  SOUTH,
  suite,
} from '../../harness/cloud.js';

const ACCOUNTS = 200;

suite('a fleet', () => {
  for (const executor of EXECUTORS) {
    test(`a delegated administrator rolls out to ${ACCOUNTS} accounts in 2 regions through ${executor}, throttled`, async (t) => {
      const site = await CloudSite.start(t, {
        accounts: ACCOUNTS,
        caller: 'admin',
        credentials: { administration_agency: 'Hop' },
        fake: { rateLimit: 60 },
      });
      const { cloud } = site;
      // Tofu's jobs start too slowly to reach the rate limit.
      cloud.faults.add('throttle', {
        when: (call) => call.service.name === 'iam' && cloud.calls.length % 50 === 0,
        times: Infinity,
      });
      const identity = `--as-account ${idOf('admin')} --call-identity DELEGATED_ADMIN`;
      await site.createSet(executor, identity);
      const operation = await site.json(
        `instances create s ${PROD} --region ${SOUTH} --parallel-regions --max-concurrent 100 --soft --tolerance 0 ${identity}`,
      );
      expectCounts(operation, { complete: 2 * ACCOUNTS });

      const deployments = cloud.ledger.entries.filter((entry) => entry.action === 'deploy');
      const expected = Array.from({ length: ACCOUNTS }, (_, i) => `a${i + 1}`).flatMap((name) =>
        [NORTH, SOUTH].map((region) => `${idOf(name)} ${region} by admin,boss/Hop,${name}/${ACCESS_AGENCY}`),
      );
      assert.deepEqual(
        deployments.map(({ vars, region, chain }) => `${vars.stackfan_account_id} ${region} by ${chain}`).sort(),
        expected.sort(),
      );
      const throttled = new Set(cloud.calls.filter((call) => call.status === 429).map((call) => call.service.name));
      assert.deepEqual(
        [...throttled].sort(),
        executor === 'rfs' ? ['iam', 'organizations', 'rfs'] : ['iam', 'organizations'],
      );
    });
  }
});
