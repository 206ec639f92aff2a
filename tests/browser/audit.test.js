// The audit page, in Chromium.
import assert from 'node:assert/strict';
import test from 'node:test';
import { CliSite, suite, waitUntil } from '../harness/cli.js';
import { button, expectAccessible, link, open, PASSWORD, shows, signedIn, signIn } from '../harness/browser.js';

const TEMPLATE = 'resource "terraform_data" "x" {}\n';
const field = (page, name) => page.getByRole('searchbox', { name, exact: true });
const hasRows = (page, count) => waitUntil(async () => (await page.locator('tbody tr').count()) === count);

suite(
  'the audit page',
  () => {
    test('it shows changes and reasons as text, and its filters work together', async (t) => {
      const site = new CliSite(t, 1);
      await site.serve();
      await site.setFrom(TEMPLATE, '--executor noop --approval always');
      await site.cli("set update s --approval never --reason '<b>freeze</b> is over'");
      const { stack_set_operation_id: id } = await site.json('instances create s --account a1 --region r1');
      await site.cli(`stack create ${'long'.repeat(30)} --region r1`);
      await site.cli("user create ann --account boss --allow '*' --password-env PASSWORD", 0, { PASSWORD });
      const viewport = { width: 1280, height: 800 };
      const page = await open(t, `${site.url}/#/audit`, { viewport, timezoneId: 'Asia/Shanghai' });
      await signIn(page, 'boss', 'ann', PASSWORD);
      await hasRows(page, 6);
      const update = page.getByRole('row').filter({ hasText: '<b>freeze</b> is over' });
      assert.deepEqual(await update.locator('del, ins').allTextContents(), ['"always"', '"never"']);
      await shows(update, 'UTC+8');
      assert(await page.locator('.table').evaluate((table) => table.scrollWidth <= table.clientWidth));
      await expectAccessible(page);

      await field(page, 'Who').fill('ann');
      await page.getByRole('combobox', { name: 'Result' }).selectOption('success');
      await hasRows(page, 1);
      await shows(page, 'iam:token:create');
      assert.equal(await field(page, 'Who').inputValue(), 'ann');
      await link(page, 'Clear').click();
      await hasRows(page, 6);
      assert.equal(await field(page, 'Who').inputValue(), '');

      await link(page, id.slice(0, 8)).click();
      await hasRows(page, 1);
      assert.equal(await field(page, 'Operation').inputValue(), id);
      await page.getByLabel('Before (UTC+8)').fill('2020-01-02T08:00');
      await button(page, 'Filter').click();
      await shows(page, 'No entry matches');
      assert.match(page.url(), /until=2020-01-02T00:00:00.000Z/);
      await page.getByLabel('Before (UTC+8)').fill('');
      await page.getByLabel('From (UTC+8)').fill('2020-01-02T08:00');
      await button(page, 'Filter').click();
      await hasRows(page, 1);
      await page.setViewportSize({ width: 390, height: 800 });
      await expectAccessible(page);
    });

    test("a delegated administrator sees others' approvals, and is told what the page covers", async (t) => {
      const site = new CliSite(t, 1);
      await site.serve();
      await site.setFrom(TEMPLATE, '--approval always');
      const { stack_set_operation_id: id } = await site.json('instances create s --account a1 --region r1', 4);
      await site.cli(`approve s ${id} --reason reviewed`);
      const page = await signedIn(t, site, { account: 'admin', grants: "--allow '*'", address: '#/audit' });
      await shows(page.getByRole('row').filter({ hasText: 'stackfan:approval:approve' }), 'reviewed');
      await shows(page, "everyone's on the organization's sets");
      assert.equal(await page.getByText('stackfan:user:create').count(), 0);
    });
  },
  2,
);
