// The pages of a set whose jobs run elsewhere: on the fake cloud's RFS, and on a real Nomad cluster.
import assert from 'node:assert/strict';
import test from 'node:test';
import { card, cell, confirm, expectAccessible, go, hasStatus, shows, signedIn } from '../harness/browser.js';
import { failOn, live, rfsFleet } from '../harness/changes.js';
import { idOf, NORTH } from '../harness/cloud.js';
import { NomadSite } from '../harness/nomad.js';
import { Cluster } from '../harness/nomad_cluster.js';

const addressOf = (operation) => `#/sets/s/operations/${operation.stack_set_operation_id}`;

test('on the rfs executor, a preview is approved, a failure is retried, and drift is repaired', async (t) => {
  const site = await rfsFleet(t);
  await site.serve();
  const preview = await site.json('preview s --var value=two');
  const page = await signedIn(t, site, { account: idOf('boss'), address: addressOf(preview) });
  await shows(card(page, 'Changes'), 'huaweicloud_vpc.main');
  await expectAccessible(page);

  site.cloud.ledger.failWhen = failOn('two', 'a2');
  await confirm(page, 'Approve');
  await hasStatus(page, 'Failed');
  await shows(page, 'no quota for two');
  await go(page, '#/sets/s');
  await cell(page, `a2 in ${NORTH}: Failed`).click();
  await shows(page.getByRole('dialog'), 'no quota for two');
  await expectAccessible(page);

  site.cloud.ledger.failWhen = () => false;
  await go(page, '#/sets/s/operations/latest');
  await confirm(page, 'Retry');
  await hasStatus(page, 'Complete');
  assert.equal(live(site), 'two two');

  const { stacks } = site.cloud;
  stacks.tamper(stacks.find('a1', NORTH), 'huaweicloud_smn_topic.alerts', null);
  await go(page, '#/sets/s?tab=settings');
  await shows(card(page, 'Settings'), 'rfs');
  await confirm(page, 'Check for drift', (dialog) => dialog.getByLabel(/Then repair/).check());
  await hasStatus(page, 'Repaired');
  await shows(card(page, 'Drift'), 'huaweicloud_smn_topic.alerts');
  await site.cli('drift s');
});

test('on the nomad executor, a page says why a job waits, and then shows its log', async (t) => {
  const cluster = await Cluster.start();
  const site = await NomadSite.start(t, cluster, { datacenters: ['nowhere'] }).finally(() =>
    t.after(() => cluster.stop()),
  );
  await site.probeSet('--executor nomad');
  const operation = await site.json('instances create s --account a1 --region r1 --no-wait');
  await site.waitsFor(/./);
  const { waiting_for_executor: obstacle } = await site.json('op show s');
  const page = await signedIn(t, site, { address: addressOf(operation) });
  await shows(page.locator('.notice'), obstacle);
  await expectAccessible(page);
  await confirm(page, 'Stop');
  await hasStatus(page, 'Stopped');
  await page.goto('about:blank');

  site.config.server.listen = new URL(site.url).host;
  await site.restart({ datacenters: ['one'] });
  site.write('hold', '');
  await page.goto(`${site.url}/${addressOf(operation)}`);
  await confirm(page, 'Retry');
  await hasStatus(page, 'Running');
  await go(page, '#/sets/s');
  await cell(page, 'a1 in r1: Running').waitFor();
  site.remove('hold');
  await cell(page, 'a1 in r1: Current').click();
  await shows(page.getByRole('dialog'), 'probe is at work');
  await expectAccessible(page);
});
