// The demo's manifest, under serve, on real tofu.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { expectCounts, FleetSite, SOURCE, waitUntil } from '../../harness/fleet.js';

const ORG = `management_account: boss
root: r
units: [{id: p, name: prod, parent: r}]
accounts:
  - {id: boss, parent: r}
  - {id: lab, parent: r}
  - {id: shop, parent: p}
`;

test('a fleet repairs drift, takes in a joiner, and rolls a bad revision back from its canary', async (t) => {
  const site = new FleetSite(t);
  const edit = (name, from, to) => {
    assert(site.read(name).includes(from), from);
    site.write(
      name,
      site.read(name).replace(from, () => to),
    );
  };
  const policies = () => {
    const names = fs.readdirSync(`${site.dir}/cloud`, { recursive: true }).filter((name) => name.endsWith('.json'));
    return Object.fromEntries(names.sort().map((name) => [name, JSON.parse(site.read(`cloud/${name}`))]));
  };
  fs.cpSync(`${SOURCE}/examples/demo`, site.dir, { recursive: true });
  site.write('org.yaml', ORG);
  site.env.CLOUD = `${site.dir}/cloud`;
  await site.serve();
  await site.cli('apply -f fleet.yaml');
  assert.deepEqual((await site.json('apply -f fleet.yaml')).steps, []);
  const first = policies();
  assert.deepEqual(
    Object.values(first).map((policy) => policy.retention_days),
    [30, 30, 365, 365],
  );

  site.remove('cloud/shop/cn-north-4.json');
  edit('fleet.yaml', 'cron: "0 3 * * *"', 'cron: "@every 1s"');
  await site.cli('apply -f fleet.yaml');
  await waitUntil(async () =>
    (await site.operations('baseline')).some((each) => each.kind === 'repair' && !each.status.endsWith('_IN_PROGRESS')),
  );
  edit('fleet.yaml', 'cron: "@every 1s"', 'cron: "@yearly"');
  await site.cli('apply -f fleet.yaml');
  const applied = (await site.operations('baseline')).filter((operation) => operation.kind !== 'drift');
  assert.deepEqual(
    applied.map((operation) => operation.kind),
    ['rollout', 'repair'],
  );
  expectCounts(await site.json(`op watch baseline ${applied[1].stack_set_operation_id}`), { complete: 1 });
  assert.deepEqual(policies(), first);

  site.write('org.yaml', `${ORG}  - {id: joiner, parent: p}\n`);
  await waitUntil(async () => (await site.places('baseline')).match(/joiner\S*@1/g)?.length === 2);
  const good = policies();
  assert.deepEqual(
    [good['joiner/cn-north-4.json'].retention_days, good['joiner/ap-southeast-1.json'].retention_days],
    [365, 365],
  );

  // It changes the policy, and only then fails.
  edit('baseline/main.tf', 'retention_days = var.retention_days', 'retention_days = 1');
  site.write(
    'baseline/bad.tf',
    `resource "terraform_data" "bad" {
  depends_on = [local_file.policy]
  provisioner "local-exec" { command = "false" }
}`,
  );
  const { operation } = (await site.json('apply -f fleet.yaml', 1)).steps[0];
  expectCounts(operation, { failed: 1, cancelled: 5 });
  assert.deepEqual([operation.follow_up.kind, operation.follow_up.status], ['rollback', 'OPERATION_COMPLETE']);
  assert.deepEqual(policies(), good);
  const set = await site.json('set show baseline');
  assert.deepEqual([set.latest_revision, set.promoted_revision], [1, 1]);
  const { accounts } = await site.json('report');
  assert.deepEqual(Object.fromEntries(accounts.map((account) => [account.stack_domain_id, account.compliant])), {
    joiner: true,
    lab: true,
    shop: true,
  });
});
