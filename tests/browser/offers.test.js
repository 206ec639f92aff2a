// A page's badge agrees with the exit code, and its buttons can work.
import assert from 'node:assert/strict';
import test from 'node:test';
import {
  button,
  card,
  cell,
  confirm,
  expectAccessible,
  go,
  hasStatus,
  link,
  shows,
  signedIn,
} from '../harness/browser.js';
import { idOfOperation as idOf } from '../harness/changes.js';
import { FleetSite, suite, waitUntil } from '../harness/fleet.js';
import { processIn } from '../harness/processes.js';
import { driftingSet, FAULTS, overtakenPreview, skipInoperable, WIDE } from '../harness/results.js';

const addressOf = (operation) => `#/sets/s/operations/${idOf(operation)}`;
const CREATE = 'instances create s --ou /a --region r1';
const buttonsOf = (page) => page.locator('.heading button').allInnerTexts();

async function served(t, accounts, settings) {
  const site = new FleetSite(t, accounts, settings);
  await site.serve();
  return site;
}

async function expectBadge(page, operation, label, isGood) {
  await go(page, addressOf(operation));
  await shows(page.getByRole('heading', { level: 1 }), idOf(operation).slice(0, 8));
  await hasStatus(page, label);
  assert.equal(await page.locator('.heading .badge.good').count(), Number(isGood));
}

suite(
  'badges and buttons',
  () => {
    test('a rollout that only skipped an inoperable instance is not green', async (t) => {
      const site = await served(t);
      const operation = await skipInoperable(site);
      assert.deepEqual([operation.status, operation.counts.failed], ['OPERATION_COMPLETE', 0]);
      const page = await signedIn(t, site);
      await expectBadge(page, operation, 'Incomplete', false);
      await confirm(page, 'Retry', (dialog) => dialog.getByLabel(/Include inoperable/).check());
      await hasStatus(page, 'Complete');
    });

    test('an overtaken preview awaits nothing, and approving it anyway is not green', async (t) => {
      const site = await served(t);
      const preview = await overtakenPreview(site);
      const page = await signedIn(t, site, { address: '#/sets/s?tab=operations' });
      await shows(page.getByRole('table'), 'Lapsed');
      assert.equal(await page.getByText('Awaits approval').count(), 0);
      await expectBadge(page, preview, 'Lapsed', false);
      await shows(page, 'has overtaken its plans. Preview again.');
      assert.deepEqual(await buttonsOf(page), []);

      await expectBadge(page, await site.json(`approve s ${idOf(preview)}`, 1), 'Incomplete', false);
      await shows(page, 'Retry is not possible now');
      assert.deepEqual(await buttonsOf(page), []);
      await page.setViewportSize({ width: 390, height: 800 });
      await expectAccessible(page);
    });

    test('a rollout that a shutdown interrupted is not green', async (t) => {
      const site = await served(t, { a1: 'a' });
      await site.probeSet(WIDE);
      site.write('hold', '');
      await site.cli(`${CREATE} --no-wait`);
      await waitUntil(() => site.ledger('begin'));
      for (const pid of ['sf-runner', 'tofu'].map((name) => processIn(`${site.dir}/home/jobs`, name)))
        process.kill(pid, 'SIGTERM');
      const operation = await site.json('op watch s', 1);
      assert.deepEqual([operation.status, operation.counts.cancelled], ['OPERATION_COMPLETE', 1]);
      await expectBadge(await signedIn(t, site), operation, 'Incomplete', false);
    });

    test('a drift check is green only if it found nothing, or its repair worked', async (t) => {
      const site = await served(t, { a1: 'a' });
      await driftingSet(site);
      const page = await signedIn(t, site);
      await expectBadge(page, await site.json('drift s'), 'Complete', true);
      FAULTS.drift(site);
      await expectBadge(page, await site.json('drift s', 3), 'Drifted', false);
      await expectBadge(page, await site.json('drift s --repair'), 'Repaired', true);
      for (const fault of ['drift', 'a failing repair']) FAULTS[fault](site);
      await expectBadge(page, await site.json('drift s --repair', 1), 'Repair failed', false);
      assert.equal(await page.getByText('Repaired by').count(), 0);
      site.write('made', 'x');
      FAULTS['a broken plan'](site);
      await expectBadge(page, await site.json('drift s', 1), 'Check failed', false);

      await site.cli('schedule add s --cron @every\t2s --do drift');
      await waitUntil(() => site.logged('schedule_started').length);
      await go(page, '#/schedules');
      await shows(page.getByRole('table'), 'Failed');
    });

    test('a requester who may not approve is told why, and Promote waits for the waves', async (t) => {
      const site = await served(t);
      await site.deployed('s', '--separate-approver');
      const operation = await site.json('deploy s --var days=2 --wave 1,gate', 4);
      const page = await signedIn(t, site, { address: '#/sets/s' });
      await shows(page, /is not promoted, since an operation is still under way/);
      assert.deepEqual(await buttonsOf(page), ['Check for drift']);
      await page.setViewportSize({ width: 390, height: 800 });
      await expectAccessible(page);
      await go(page, addressOf(operation));
      await confirm(page, 'Reject');
      await confirm(page, 'Retry');
      await shows(page, /Approve is not possible now.*someone other than the requester/);
      assert.deepEqual(await buttonsOf(page), ['Reject']);
    });

    test('Resume finishes a rollout whose requester has lost the right to run it', async (t) => {
      const site = await served(t);
      await site.cli('set create s --template t --executor noop --wave 1,gate');
      const key = await site.key('boss');
      const { json: operation } = await site.as(key, `${CREATE} --json`, 4);
      await site.cli(`key revoke ${key.access_key}`);
      const page = await signedIn(t, site, { address: addressOf(operation) });
      await confirm(page, 'Approve');
      await hasStatus(page, 'Awaits resuming');
      assert.equal(await site.places(), 'a1/r1@1 a2/r1@null');
      await confirm(page, 'Resume');
      await hasStatus(page, 'Complete');
      assert.equal(await site.places(), 'a1/r1@1 a2/r1@1');
      assert.deepEqual(await buttonsOf(page), []);
    });

    test("a wave's health check shows as it runs, fails, and passes on a retry", async (t) => {
      const site = new FleetSite(t, undefined, "health_checks: {smoke: {command: ['./smoke.sh']}}");
      site.writeProgram(
        'home/smoke.sh',
        `#!/bin/sh
cd ${site.dir}
while [ -e hold ]; do sleep 0.02; done
[ ! -e sick ] || { echo "the site is <b>down</b>" >&2; exit 1; }`,
      );
      await site.serve();
      await site.cli('set create s --template t --executor noop --wave 1,health=smoke');
      for (const file of ['hold', 'sick']) site.write(file, '');
      const page = await signedIn(t, site, { address: addressOf(await site.json(`${CREATE} --no-wait`)) });
      await hasStatus(page, 'Checking health');
      await shows(card(page, 'Waves'), 'smoke');
      await expectAccessible(page);
      site.remove('hold');
      await hasStatus(page, 'Failed');
      await shows(card(page, 'Waves').locator('.item').first(), 'Failed');
      await shows(page.locator('.notice'), 'the site is <b>down</b>');
      site.remove('sick');
      await confirm(page, 'Retry');
      await hasStatus(page, 'Complete');
      assert.equal(await site.places(), 'a1/r1@1 a2/r1@1');
    });
  },
  2,
);

suite(
  'one account on the map',
  () => {
    const LONG = 'payments-platform-production-europe-west-settlement-and-clearing-';
    const NAMES = {
      a1: ['a', 'old-shop'],
      a2: ['a', 'shop-2'],
      a3: ['b', 'shop'],
      a4: ['b', `${LONG}01`],
      a5: ['b', `${LONG}02`],
    };

    async function mapped(t) {
      const accounts = Object.entries(NAMES).map(([id, [parent, name]]) => [id, { parent, name }]);
      const site = await served(t, Object.fromEntries(accounts));
      await site.deployed('s', WIDE, { targets: '--ou /a,/b --region r1,r2' });
      return { site, page: await signedIn(t, site, { address: '#/sets/s' }) };
    }

    test('is first in a search, under folded OUs, after a change of tab, and by the end of its name', async (t) => {
      const { page } = await mapped(t);
      const names = () => page.locator('[role=rowheader] bdi').allTextContents();
      await button(page, 'Fold OUs').click();
      await page.getByRole('searchbox').fill('Shop');
      await cell(page, 'shop in r1: Current').waitFor();
      assert.deepEqual(await names(), ['/b', 'shop', '/a', 'shop-2', 'old-shop']);
      await link(page, 'Settings').click();
      await card(page, 'Settings').waitFor();
      await link(page, 'Heat map').click();
      assert.equal(await page.getByRole('searchbox').inputValue(), 'Shop');

      await page.setViewportSize({ width: 390, height: 800 });
      await page.getByRole('searchbox').fill('payments');
      const header = page.getByTitle(`${LONG}02 (a5)`);
      const [end, whole] = [await header.getByText('aring-02').last().boundingBox(), await header.boundingBox()];
      assert(end.width > 30 && end.x + end.width <= whole.x + whole.width, JSON.stringify([end, whole]));
    });

    test('can be checked for drift alone, and each choice has its count', async (t) => {
      const { site, page } = await mapped(t);
      site.place({ late: { parent: 'a', name: 'shop-late' } });
      const check = async (address, meanwhile) => {
        await go(page, address);
        await page.getByRole('grid').waitFor();
        await confirm(page, 'Check for drift', meanwhile);
        await page.waitForURL(/operations/);
        await hasStatus(page, 'Complete');
        const { tasks } = await site.json(`op show s ${idOf((await site.operations()).at(-1))} --tasks`);
        return tasks.map((task) => `${task.stack_domain_id}/${task.region}`).sort();
      };
      const filtered = '#/sets/s?q=shop&ou=/a&region=r2';
      assert.deepEqual(
        await check(filtered, async (dialog) => {
          await shows(dialog, 'Only what the filters show: 2 instances in 2 accounts');
          await expectAccessible(page);
        }),
        ['a1/r2', 'a2/r2'],
      );
      const whole = await check(filtered, (dialog) => dialog.getByLabel('The whole set: 10 instances in 5').check());
      assert.equal(whole.length, 10);
      assert.deepEqual(await check('#/sets/s', (dialog) => shows(dialog, 'This checks 10 instances')), whole);
    });
  },
  2,
);
