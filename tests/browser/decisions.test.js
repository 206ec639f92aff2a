// Several people deciding about one rollout, in Chromium.
import assert from 'node:assert/strict';
import test from 'node:test';
import { FleetSite, suite } from '../harness/fleet.js';
import { button, card, confirm, expectAccessible, go, hasStatus, link, shows, signedIn } from '../harness/browser.js';

const THREE = { a1: 'a', a2: 'a', a3: 'a' };
const addressOf = (operation) => `#/sets/${operation.stack_set_name}/operations/${operation.stack_set_operation_id}`;

// Has the page look again now, as it does when its tab is shown.
const refresh = (page) => page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));

// Confirms `name` only once the page behind its question shows `text`, and expects a refusal.
async function confirmLate(page, name, meanwhile, text, refusal) {
  await confirm(page, name, async () => {
    await meanwhile();
    await refresh(page);
    await shows(page, text);
  });
  await shows(page.getByRole('dialog').getByRole('alert'), refusal);
  await button(page, 'Cancel').click();
}

suite(
  'decisions',
  () => {
    test('a late approval or rejection is refused, and every decision is named', async (t) => {
      const site = new FleetSite(t, { ...THREE, a4: 'a' });
      await site.serve();
      await site.cli('set create s --template t --approval always --wave 1,gate --wave 1,gate --wave 1,gate');
      const operation = await site.json('instances create s --ou /a --region r1', 4);
      const approve = (wave) => () => site.cli(`approve s ${operation.stack_set_operation_id} --at-wave ${wave}`, 4);
      const page = await signedIn(t, site, { address: addressOf(operation) });

      await confirmLate(page, 'Approve', approve(0), 'Wave 1 is done. The next', /approved by owner:/);
      await confirmLate(page, 'Approve', approve(1), 'Wave 2 is done. The next', /wave 1 was approved by owner:/i);
      await confirmLate(page, 'Reject', approve(2), 'Wave 3 is done. The next', /wave 2 was approved by owner:/i);
      assert.equal(await site.places(), 'a1/r1@1 a2/r1@1 a3/r1@1 a4/r1@null');

      await confirm(page, 'Reject', (dialog) => shows(dialog, 'No wave after wave 3 starts'));
      await hasStatus(page, 'Rejected');
      const decisions = await card(page, 'Decisions').locator('.spread').allTextContents();
      assert.deepEqual(decisions, [
        'The plansApproved',
        'The gate after wave 1Approved',
        'The gate after wave 2Approved',
        'The gate after wave 3Rejected',
      ]);
      await shows(card(page, 'Decisions'), 'By ops,');
      await expectAccessible(page);
      assert.match(
        (await site.cli('op show s')).out,
        /^Approved by: +owner:.*\(the gate after wave 2\)\nRejected by: +user:ops@boss at .*\(the gate after wave 3\)$[^]*^REJECTED/m,
      );
    });

    test("a preview's late rejection stops nothing", async (t) => {
      const site = new FleetSite(t);
      await site.serve();
      await site.cli('set create s --template t --wave 1,gate');
      const preview = await site.json('preview s --ou /a --region r1');
      const page = await signedIn(t, site, { address: addressOf(preview) });
      await confirmLate(
        page,
        'Reject',
        () => site.cli(`approve s ${preview.stack_set_operation_id}`, 4),
        'Approved as',
        /already|approved/,
      );
      assert.equal((await site.json('op show s')).hold, 'gate');
    });

    test('a rollout whose key was revoked waits to be resumed, and so does what is queued behind it', async (t) => {
      const site = new FleetSite(t);
      await site.serve();
      await site.probeSet('--parallel-operations');
      const key = await site.key('boss');
      site.write('hold', '');
      const operation = (await site.as(key, 'instances create s --ou /a --region r1 --no-wait --json')).json;
      const page = await signedIn(t, site, { address: addressOf(operation) });
      await shows(card(page, 'Progress'), '1 running');
      await site.cli(`key revoke ${key.access_key}`);
      site.remove('hold');
      assert.match(
        (await site.cli('op watch s', 4)).out,
        /^WAITING_FOR_RESUME: [^]*stackfan op resume s \w+\n[^]*stackfan op stop s \w+\n/m,
      );
      assert.match((await site.cli('deploy s', 4)).out, /queued behind operation \w+ of s, which waits for someone/);

      await go(page, '#/');
      await link(card(page, 'Waiting to be resumed'), /^s creation/).click();
      await hasStatus(page, 'Awaits resuming');
      await button(page, 'Stop').waitFor();
      await expectAccessible(page);
      await confirm(page, 'Resume', (dialog) => shows(dialog, 'runs with your permissions'));
      await hasStatus(page, 'Complete');
      await site.cli('op watch s');
    });

    test('what holds a promotion back is shown, and a person can decide', async (t) => {
      const site = new FleetSite(t, THREE);
      await site.serve();
      await site.deployed('s');
      await site.cli('deploy s --var days=2 --account a1');
      for (const command of ['set show s', 'report'])
        assert.match((await site.cli(command)).out, /^s: .*Revision 2 is not promoted.*\n {2}a2 in r1\n {2}a3 in r1$/m);
      const page = await signedIn(t, site);
      await link(card(page, 'Not promoted'), /^s revision 2/).click();
      await shows(page.locator('.notice'), 'Revision 2 is not promoted');
      await link(page.locator('.notice'), 'a3 r1').waitFor();
      await expectAccessible(page);
      await confirm(page, 'Promote');
      await button(page, 'Promote').first().waitFor({ state: 'detached' });
      assert.equal((await site.json('set show s')).promoted_revision, 2);
    });
  },
  2,
);
