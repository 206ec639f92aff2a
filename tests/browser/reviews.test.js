// A review's page, and the operations that apply it, in Chromium.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import test from 'node:test';
import { FleetSite, suite } from '../harness/fleet.js';
import { button, card, confirm, expectAccessible, go, hasStatus, link, shows, signedIn } from '../harness/browser.js';

const VAULT = `variable "v" { default = "one" }
resource "terraform_data" "vault" { triggers_replace = var.v }
output "id" { value = terraform_data.vault.id }
`;
const BROKEN = `variable "stackfan_account_id" { type = string }
resource "terraform_data" "x" {
  lifecycle {
    precondition {
      condition     = var.stackfan_account_id == "nobody"
      error_message = "No room here."
    }
  }
}
`;

const inAccounts = (...accounts) => [{ accounts, regions: 'r1' }];
const writeManifest = (site, ...sets) => site.write('fleet.yaml', JSON.stringify({ name: 'fleet', sets }));
const titles = (page) => page.locator('.columns > :first-child h2').allTextContents();
const refresh = (page) => page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));

async function readReview(page, id) {
  await hasStatus(page, 'Incomplete');
  assert.deepEqual(await titles(page), [
    'Weakened guards',
    'Destroyed or removed',
    'Set vault',
    'Set app',
    'Set broken',
    'Set old',
    'Sets with nothing to do',
  ]);
  const guards = card(page, 'Weakened guards');
  await shows(guards, 'Needs approval');
  assert.deepEqual(await guards.locator('th, del, ins').allTextContents(), ['approval', '"destructive"', '"never"']);
  const destroyed = card(page, 'Destroyed or removed');
  await shows(destroyed, /^Replaceterraform_data.vaultin 1 instance$/);
  await shows(destroyed, 'Delete the set');
  await shows(destroyed, '2 instances have no plan, so what would be destroyed there is not known.');
  await shows(card(page, 'Set app'), "It waits for the output 'id' of the set 'vault'");
  await shows(card(page, 'Set app'), 'No placeholder stands in');
  await shows(card(page, 'Set broken'), 'No room here.');
  await shows(card(page, 'To apply it'), `stackfan apply -f FILE --reviewed ${id.slice(0, 8)}`);
  for (const name of ['Set app', 'Set broken']) {
    await shows(card(page, name), 'No set has this name now');
    assert.equal(await card(page, name).getByRole('link').count(), 0);
  }

  await link(card(page, 'Set vault'), 'a1 r1').waitFor();
  await link(card(page, 'Set vault'), 'a1 r1').press('Enter');
  await shows(page.getByRole('dialog', { name: 'a1 in r1' }), 'forces replacement');
  await page.keyboard.press('Escape');
  await expectAccessible(page);
  await page.setViewportSize({ width: 390, height: 800 });
  await button(page, 'Switch between light and dark').click();
  await expectAccessible(page);
  await page.setViewportSize({ width: 1360, height: 860 });

  await link(card(page, 'Set vault'), /^Preview/).click();
  await shows(page, 'is applied only with that');
  assert.equal(await page.locator('.heading button').count(), 0);
  await link(card(page, 'Details'), id.slice(0, 8)).click();
  await hasStatus(page, 'Incomplete');
}

async function approveDeviation(site, page, id) {
  site.place({ a3: 'a' });
  await site.cli(`apply -f fleet.yaml --reviewed ${id} --yes`, 4);
  await go(page, '#/');
  await link(card(page, 'Pending approvals'), /1 not as reviewed/).click();
  await shows(page, `1 instance has changes that review ${id.slice(0, 8)} did not show.`);
  const deviations = card(page, 'Not in the review');
  await shows(deviations, 'The review has no plan for it.');
  assert.deepEqual(await deviations.getByRole('link').allTextContents(), ['a3 r1']);
  await expectAccessible(page);
  await link(card(page, 'Details'), id.slice(0, 8)).click();
  await link(card(page, 'Applied by'), /^vault .*Awaits approval$/).click();
  await confirm(page, 'Approve', (dialog) => shows(dialog, 'The review did not show the changes in 1 instance.'));
  await hasStatus(page, 'Complete');
}

async function decideGuards(site, page) {
  const ask = async () => {
    await site.cli('apply -f fleet.yaml --yes', 4);
    await go(page, '#/');
    await link(card(page, 'Pending approvals'), /^vault guard change Awaits approval Changes approval ·/).click();
    await shows(card(page, 'Guards'), '"never"');
  };
  await ask();
  await confirm(page, 'Reject', (dialog) => shows(dialog, 'The set keeps the guards that it has.'));
  await hasStatus(page, 'Rejected');
  await shows(page, 'The guards stay as they were.');
  await ask();
  await confirm(page, 'Approve', async (dialog) => {
    await shows(dialog, 'Change the guards of vault?');
    assert.deepEqual(await dialog.locator('th, del, ins').allTextContents(), ['approval', '"destructive"', '"never"']);
    await expectAccessible(page);
  });
  await shows(page, 'The guards have been changed.');
  assert.doesNotMatch(await page.getByRole('main').innerText(), /instance|NaN|undefined|plans/);
  assert.equal((await site.json('set show vault')).approval ?? 'never', 'never');
}

async function readSettings(page) {
  await page.route(/stack-sets\/vault\/metadata/, async (route) =>
    route.fulfill({ json: { ...(await (await route.fetch()).json()), on_removal: 'retain', first_name: 'safe' } }),
  );
  await go(page, '#/sets/vault?tab=settings');
  await shows(card(page, 'Settings'), 'An instance keeps its resources');
  await shows(card(page, 'Settings'), /^First namesafe.*stackfan_set_name/);
  await page.unrouteAll({ behavior: 'wait' });
}

suite(
  'reviews',
  () => {
    test('a review leads with its risks, and what departs from it waits in plain view', async (t) => {
      const site = new FleetSite(t, { a1: 'a' });
      await site.serve();
      site.write('vault/main.tf', VAULT);
      site.write('broken/main.tf', BROKEN);
      const vault = { name: 'vault', template: 'vault', targets: [{ ou: '/a', regions: 'r1' }] };
      const idle = { name: 'idle', template: 't', executor: 'noop', targets: inAccounts('a1') };
      writeManifest(site, { ...vault, approval: 'destructive' }, idle, { ...idle, name: 'old' });
      await site.cli('apply -f fleet.yaml');
      const page = await signedIn(t, site);
      await page.keyboard.type('gv');
      await shows(page, 'There are no reviews yet');

      const app = { name: 'app', template: 't', depends_on: [{ set: 'vault', vars: { token: 'id' } }] };
      const others = [app, { name: 'broken', template: 'broken' }].map((set) => ({ ...set, targets: idle.targets }));
      writeManifest(site, { ...vault, vars: { v: 'two' } }, idle, ...others);
      const first = (await site.json('apply -f fleet.yaml --preview', 1)).review_id;
      await refresh(page);
      await link(page, `fleet ${first.slice(0, 8)}`).click();
      await readReview(page, first);

      writeManifest(site, { ...vault, rules: [{ ou: '/b', vars: { v: 'two' } }] }, idle);
      await approveDeviation(site, page, (await site.json('apply -f fleet.yaml --preview')).review_id);
      await decideGuards(site, page);
      await readSettings(page);

      await page.clock.setFixedTime(Date.now() + 400 * 86_400_000);
      await go(page, `#/reviews/${first.slice(0, 6)}`);
      await hasStatus(page, 'Plans expired');
      await shows(card(page, 'Set old'), 'No set has this name now');
      assert.equal(await card(page, 'Set old').getByRole('link').count(), 0);
      await go(page, '#/reviews/zzz');
      await shows(page.getByRole('alert'), "No review has an id starting 'zzz'");

      const viewer = await signedIn(t, site, { user: 'viewer', grants: '--allow rf:*', address: `#/reviews/${first}` });
      await shows(viewer, 'This needs the permission stackfan:review:show');
      await go(viewer, '#/reviews');
      await shows(viewer, 'newest first');
      await shows(viewer, 'This needs the permission stackfan:review:show');
      assert.deepEqual(await site.audit('--result denied'), []);
    });

    test('a review that is being planned is followed, and can be resumed and stopped', async (t) => {
      const site = new FleetSite(t, { a1: 'a' });
      await site.serve();
      const page = await signedIn(t, site, { address: '#/reviews' });
      site.write('slow/main.tf', 'variable "path" { type = string }\noutput "text" { value = file(var.path) }\n');
      const pipe = `${site.dir}/pipe`;
      writeManifest(site, { name: 'slow', template: 'slow', vars: { path: pipe }, targets: inAccounts('a1') });
      // The plan reads a named pipe, and so lasts until that is closed.
      execFileSync('mkfifo', [pipe]);
      const writer = fs.openSync(pipe, 'r+');
      const planning = site.spawn('apply -f fleet.yaml --preview');
      await link(page, /^fleet/).click();
      await shows(page, 'It is being planned: 0 of 1 instance done.');
      await shows(card(page, 'Set slow'), 'Create the set');
      await shows(card(page, 'Destroyed or removed'), 'once all of them have been made');
      assert.equal(await card(page, 'To apply it').count(), 0);

      // A server resumes what was interrupted as it starts, so the page is told that it has not.
      const shown = /manifest-reviews\/[\w-]+$/;
      await page.route(shown, async (route) => {
        const json = await (await route.fetch()).json();
        await route.fulfill({ json: { ...json, status: 'interrupted' } });
      });
      await refresh(page);
      await shows(page, 'Nothing is driving its planning');
      await expectAccessible(page);
      await confirm(page, 'Resume');
      await page.getByRole('dialog').waitFor({ state: 'detached' });
      await page.unrouteAll({ behavior: 'wait' });

      await confirm(page, 'Stop');
      await page.getByRole('dialog').waitFor({ state: 'detached' });
      site.remove('pipe');
      fs.closeSync(writer);
      await hasStatus(page, 'Stopped');
      await shows(page, 'Its planning was stopped');
      await shows(card(page, 'Destroyed or removed'), '1 instance has no plan');
      await planning.exits(1);
      assert.equal((await site.audit('--action stackfan:review:create')).length, 3);
    });
  },
  2,
);
