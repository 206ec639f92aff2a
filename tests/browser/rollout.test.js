// An operator's day, in Chromium, on a real server and real tofu.
import assert from 'node:assert/strict';
import test from 'node:test';
import { FleetSite } from '../harness/fleet.js';
import { suite } from '../harness/cloud.js';
import {
  button,
  card,
  cell,
  confirm,
  go,
  hasStatus,
  link,
  open,
  PASSWORD,
  shows,
  signedIn,
  signIn,
} from '../harness/browser.js';

const SET = '--max-concurrent 2 --tolerance 1 --soft';
const HOOK = 'package policy\n\nhook_result := {"is_passed": false, "err_msg": "mind the disk"}\n';

suite(
  'an operator',
  () => {
    test('logs in, watches a rollout fail, reads the cause, retries it and approves a preview', async (t) => {
      const site = new FleetSite(t, { a1: { parent: 'a', name: '物流' }, a2: 'a' });
      await site.serve();
      await site.probeSet(SET);
      await site.cli('user create ops --account boss --allow * --password-env PASSWORD', 0, { PASSWORD });
      const page = await open(t, site.url);
      await signIn(page, 'boss', 'ops', 'a wrong one');
      await shows(page.getByRole('alert'), 'password is wrong');
      await signIn(page, 'boss', 'ops', PASSWORD);
      await shows(page, 'Nothing is deployed yet');

      for (const name of ['hold', 'fail.a1', 'fail.a2']) site.write(name, '');
      await site.cli('instances create s --ou /a --region r1,r2 --no-wait');
      await link(page, 's').click();
      await cell(page, '物流 in r1: Running').click();
      await shows(page.getByRole('dialog'), 'probe is at work');
      await page.keyboard.press('Escape');
      await cell(page, 'a2 in r1: Running').waitFor();
      await cell(page, 'a2 in r2: Waiting').waitFor();
      await link(page, /^s creation/).click();
      await hasStatus(page, 'Running');
      site.remove('hold');
      await hasStatus(page, 'Failed');
      await shows(card(page, 'Progress'), '2 failed, past the tolerance of 1');
      await shows(card(page, 'Timeline'), '2 jobs, 2 failed');
      const causes = card(page, 'Failures by cause');
      await shows(causes, '2 instances, for the same reason');
      await shows(causes, 'quota exceeded in a1');
      await link(causes, 'a2 r1').click();
      await shows(page.getByRole('dialog').locator('.log'), 'quota exceeded in a2');
      await page.keyboard.press('Escape');

      await link(page.getByRole('banner'), 'Overview').click();
      await shows(page, '4 instances in 1 set need attention');
      await link(card(page, 'Needs attention'), /^2 failed s in 物流, a2 · \/a · r1 .*quota exceeded/).click();
      for (const name of ['fail.a1', 'fail.a2']) site.remove(name);
      await confirm(page, 'Retry', (dialog) => shows(dialog, 'the 4 instances that failed or were cancelled'));
      await page.getByRole('heading', { name: /^Retry \w+$/ }).waitFor();
      await hasStatus(page, 'Complete');
      assert.equal(await site.places(), 'a1/r1@1 a1/r2@1 a2/r1@1 a2/r2@1');

      await site.cli('preview s --var value=two --region r1');
      await go(page, '#/');
      await shows(page, 'Every instance is current');
      await link(card(page, 'Pending approvals'), /2 instances would change/).click();
      const changes = card(page, 'Changes');
      await shows(changes, '2 instances in 2 accounts');
      assert.deepEqual(
        await changes
          .getByRole('row', { name: /^triggers_replace/ })
          .locator('del, ins')
          .allTextContents(),
        ['"one"', '"two"'],
      );
      await confirm(page, 'Approve', (dialog) => shows(dialog, 'destroyed or replaced in 2 instances'));
      await page.getByRole('heading', { name: /^Rollout \w+$/ }).waitFor();
      await hasStatus(page, 'Complete');
      assert.deepEqual(
        site
          .work()
          .filter((line) => line.endsWith('two'))
          .sort(),
        ['create a1 r1 two', 'create a2 r1 two'],
      );

      await link(page, 'Heat map').click();
      await cell(page, 'a2 in r2: Behind').waitFor();
      await cell(page, 'a2 in r1: Current').click();
      await link(page, 'History').click();
      await shows(page.getByRole('dialog'), 'Creation');
      const history = await page.getByRole('dialog').locator('tbody tr').allInnerTexts();
      assert.deepEqual(
        history.map((row) => row.match(/^\w+|Complete|Failed/g).join(' ')),
        ['Rollout Complete', 'Preview Complete', 'Retry Complete', 'Creation Failed'],
      );
      const written = (await site.audit('--principal user:ops --result success')).map((entry) => entry.action);
      assert.deepEqual(written, ['stackfan:approval:approve', 'rf:stackSet:retryOperation', 'iam:token:create']);

      await page.keyboard.press('Escape');
      await confirm(page, 'Check for drift');
      await shows(page, '4 instances: 0 drifted, 4 clean.');
    });

    test('approves a held rollout and its gate, stops one, rejects a preview and retries a deletion', async (t) => {
      const site = new FleetSite(t, { a1: 'a', a2: 'a', a3: 'a' }, 'prices: {file: ../prices.csv, currency: cny}');
      site.write('prices.csv', 'type,attributes,billing_mode,price\nterraform_data,,POST_PAID,0.25\n');
      await site.serve();
      await site.cli('set create s --template t --approval always --wave 1,gate --wave 1,bake=1h');
      const { stack_set_operation_id: id } = await site.json('instances create s --ou /a --region r1', 4);
      const page = await signedIn(t, site, { address: `#/sets/s/operations/${id}` });
      await shows(card(page, 'Changes'), 'output.days');
      await confirm(page, 'Approve');
      await shows(page, 'Wave 1 is done. The next starts once someone approves.');
      await confirm(page, 'Approve', (dialog) => shows(dialog, 'Start the next wave?'));
      await hasStatus(page, 'Baking');

      site.write('next.tf', 'resource "terraform_data" "disk" {}');
      site.write('careful.rego', HOOK);
      await site.cli('hook create careful --from careful.rego --target-stacks ALL');
      const { stack_set_operation_id: preview } = await site.json('preview s --template next.tf --account a1,a2');
      await go(page, `#/sets/s/operations/${preview}`);
      await shows(card(page, 'Changes'), /mind the disk.* \(2 instances\)/);
      await shows(card(page, 'Changes'), 'would cost 0.5 CNY per hour');
      await shows(page, /Approve is not possible now.*is in progress/);
      assert.equal(await button(page, 'Approve').count(), 0);
      await confirm(page, 'Reject');
      await hasStatus(page, 'Rejected');
      assert.match(await site.refusal(`approve s ${preview}`), /is STOP_COMPLETE/);
      await page.goBack();
      await confirm(page, 'Stop');
      await hasStatus(page, 'Stopped');
      assert.equal(await site.places(), 'a1/r1@1 a2/r1@1 a3/r1@null');

      const { stack_set_operation_id: deletion } = await site.json(
        'instances delete s --account a1 --region r1 --retain --yes',
        4,
      );
      await go(page, `#/sets/s/operations/${deletion}`);
      await confirm(page, 'Reject', (dialog) => shows(dialog, 'the set stays as it was'));
      await hasStatus(page, 'Rejected');
      await site.cli('set update s --approval never');
      await confirm(page, 'Retry', (dialog) => shows(dialog, 'This forgets 1 instance.'));
      await hasStatus(page, 'Complete');
      assert.equal(await site.places(), 'a2/r1@1 a3/r1@null');
      assert.equal(await button(page, 'Retry').count(), 0);
    });
  },
  2,
);
