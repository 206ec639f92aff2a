// Previews, drift and a stack's plans, in Chromium.
import assert from 'node:assert/strict';
import test from 'node:test';
import { CloudSite, NORTH, PROD } from '../harness/cloud.js';
import { idOfOperation, WIDE } from '../harness/changes.js';
import { expectHidden, FleetSite, suite } from '../harness/fleet.js';
import { button, card, expectAccessible, go, link, shows, signedIn } from '../harness/browser.js';

const addressOf = (operation) => `#/sets/s/operations/${idOfOperation(operation)}`;
const rowOf = (scope, name) => scope.getByRole('row', { name });
const valuesIn = (row) => row.locator('del, ins').allTextContents();

suite(
  'changes',
  () => {
    test("a preview lists the odd value first, and an instance's own diff is one click away", async (t) => {
      const site = new FleetSite(t, { a1: 'a', a2: 'a', a3: 'a' });
      site.write(
        's.tf',
        `variable "stackfan_account_id" { type = string }
variable "broken" { default = false }
resource "terraform_data" "trust" {
  input = {
    trusted = var.stackfan_account_id == "a2" ? "999999999999" : "200000000001"
    bucket  = "logs-\${var.stackfan_account_id}"
    share   = 0.12345678901234567891
    tiny    = -0.000000001
  }
  lifecycle {
    precondition {
      condition     = !var.broken
      error_message = "It is broken."
    }
  }
}`,
      );
      await site.serve();
      await site.cli('set create s --template s.tf');
      const preview = await site.json('preview s --ou /a --region r1');
      const page = await signedIn(t, site, { address: addressOf(preview) });
      const changes = card(page, 'Changes');
      const trusted = rowOf(changes, /^input.trusted/);
      await shows(trusted, '2 different values');
      assert.deepEqual(await valuesIn(trusted), ['"999999999999"', '"200000000001"']);
      assert.deepEqual(await trusted.getByRole('link').allTextContents(), ['a2 r1', 'a1 r1', 'a3 r1']);
      assert.deepEqual(await valuesIn(rowOf(changes, /^input.bucket/)), ['"logs-${account_id}"']);
      assert.deepEqual(await valuesIn(rowOf(changes, /^input.share/)), ['0.12345678901234567891']);
      assert.deepEqual(await valuesIn(rowOf(changes, /^input.tiny/)), ['-0.000000001']);
      await shows(rowOf(changes, /^input.bucket/), '(pattern)');
      await expectAccessible(page);
      await page.setViewportSize({ width: 390, height: 800 });
      await expectAccessible(page);

      await link(trusted, 'a2 r1').click();
      const own = page.getByRole('dialog', { name: 'a2 in r1' });
      await shows(own, '"logs-a2"');
      assert.deepEqual(await valuesIn(rowOf(own, /^input.trusted/)), ['"999999999999"']);
      await expectAccessible(page);
      await button(own, 'Close').click();

      await go(page, addressOf(await site.json('preview s --ou /a --region r1 --var broken=true', 1)));
      await shows(changes, 'The changes are unknown');
      assert.equal(await page.getByText('Nothing would change').count(), 0);

      site.write(
        's.tf',
        `variable "stackfan_account_id" { type = string }
resource "terraform_data" "list" { input = var.stackfan_account_id == "a2" ? ["one", "two"] : ["one"] }
output "fixed" { value = 7 }
output "later" { value = terraform_data.list.id }`,
      );
      await go(page, addressOf(await site.json('preview s --template s.tf --ou /a --region r1')));
      await shows(rowOf(changes, /^input\[1\]/), 'differs in another group');
      await shows(changes, 'output.fixed');
      await shows(changes, '1 output known after apply');
      await expectAccessible(page);
    });

    test('a clean check stays clean beside a suspended account', async (t) => {
      const site = await CloudSite.start(t, { accounts: 2 });
      site.write('s.tf', 'resource "huaweicloud_smn_topic" "alerts" { name = "alerts" }');
      await site.cli(`set create s --executor rfs --template s.tf ${WIDE}`);
      await site.cli(`instances create s ${PROD}`);
      site.cloud.world.account('a1').status = 'suspended';
      await site.cli('org sync');
      await site.serve();
      const check = await site.json('drift s');
      const { out } = await site.cli(`op show s ${idOfOperation(check)}`);
      assert.match(out, /1 instance was skipped, since its account is not active/);
      assert.doesNotMatch(out, /unknown/);
      const account = [...site.cloud.world.accounts.values()].find((each) => each.name === 'boss').id;
      const drift = card(await signedIn(t, site, { account, address: addressOf(check) }), 'Drift');
      await shows(drift, 'No drift was found');
      await shows(drift, 'Skipped in accounts that are not active: 1 instance.');
    });

    test('drift of the changed kind shows each value, and no secret', async (t) => {
      const site = await CloudSite.start(t, { accounts: 3 });
      site.write(
        's.tf',
        `variable "token" { type = string }
resource "huaweicloud_smn_topic" "alerts" {
  name         = "alerts"
  display_name = "key \${var.token}"
}`,
      );
      await site.cli(`set create s --executor rfs --template s.tf --var-env token=TOKEN ${WIDE}`, 0, {
        TOKEN: 'hunter-secret',
      });
      await site.cli(`instances create s ${PROD}`);
      const { stacks, world } = site.cloud;
      for (const [account, name] of Object.entries({ a1: 'quiet', a2: 'mine', a3: 'quiet' }))
        stacks.tamper(stacks.find(account, NORTH), 'huaweicloud_smn_topic.alerts', {
          name,
          display_name: 'was hunter-secret',
        });
      await site.serve();
      const check = await site.json('drift s', 3);
      const account = [...world.accounts.values()].find((each) => each.name === 'boss').id;
      const page = await signedIn(t, site, { account, address: addressOf(check) });
      const drift = card(page, 'Drift');
      await shows(drift, '1 changed');
      assert.deepEqual(await valuesIn(rowOf(drift, /^name/)), ['"alerts"', '"mine"', '"alerts"', '"quiet"']);
      assert.deepEqual(await valuesIn(rowOf(drift, /^display_name/)), ['"key <sensitive>"', '"was <sensitive>"']);
      await expectAccessible(page);

      await link(rowOf(drift, /^name/), /^a2/).click();
      await shows(page.getByRole('dialog'), '"mine"');
      await link(page, 'The instance and its log').click();
      await shows(page.getByRole('dialog'), 'Drifted');
      await link(page, 'Show the instance as it is now').click();
      await shows(page.getByRole('dialog'), '"was <sensitive>"');
      expectHidden((await page.content()) + JSON.stringify(await site.json('drift s --history')), [
        'hunter',
        'digest"',
      ]);
    });

    test("a stack shows whole addresses, drift in its plan, a plan's error and outputs that are to come", async (t) => {
      const site = new FleetSite(t);
      const stack = 'net --region r1';
      site.write('m/part/main.tf', 'resource "terraform_data" "vpc" {}');
      site.write(
        'm/main.tf',
        `variable "name" { default = "main.tf" }
variable "round" { default = 1 }
module "east" { source = "./part" }
module "west" { source = "./part" }
resource "local_file" "note" {
  count    = 1
  filename = "${site.dir}/note"
  content  = file(var.name)
}
resource "terraform_data" "wait" {
  triggers_replace = var.round
  provisioner "local-exec" { command = "while [ -e ${site.dir}/hold ]; do sleep 0.1; done" }
}
output "big" { value = 12345678901234567890 }
output "round" { value = var.round }`,
      );
      await site.serve();
      await site.cli(`stack create ${stack} --template m`);
      assert.match((await site.cli(`stack resources ${stack}`)).out, /module\.west\.terraform_data\.vpc/);
      const page = await signedIn(t, site, { address: '#/stacks/r1/net' });
      await shows(page, 'local_file.note[0]');
      for (const side of ['east', 'west']) await shows(page, `module.${side}.terraform_data.vpc`);

      site.remove('note');
      await site.cli('plan create net mend --region r1');
      await go(page, '#/stacks/r1/net?plan=mend');
      await shows(card(page, 'Changed outside'), /^Deleted$/);
      await shows(card(page, 'Planned'), /^Create$/);
      assert.equal(await page.getByRole('dialog').getByText('Delete', { exact: true }).count(), 0);

      await site.cli('plan create net broken --region r1 --template m --var name=absent', 1);
      await go(page, '#/stacks/r1/net?plan=broken');
      await shows(page.getByRole('dialog'), /no file exists at/);

      site.write('hold', '');
      await site.cli(`stack deploy ${stack} --template m --var round=2 --no-wait`);
      await go(page, '#/stacks/r1/net?tab=outputs');
      await shows(page, 'Outputs show once the running job has ended');
      site.remove('hold');
      await page.getByRole('row', { name: /^round "?2/ }).waitFor();
      await shows(page, '12345678901234567890');
    });
  },
  2,
);
