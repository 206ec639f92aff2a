// Retries, checkouts, targeted work and known drift, on real tofu.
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
import { at, DailySite, idOf, WHY } from '../harness/daily.js';

// Making the file fails once for each line of errors.ACCOUNT, with that line. Destroying it
// fails while its name with ".keep" exists.
const template = (dir) => `variable "stackfan_account_id" { type = string }
resource "local_file" "x" {
  filename = "${dir}/made.\${var.stackfan_account_id}"
  content  = "x"
  provisioner "local-exec" { command = "sh fail.sh ${dir}/errors.\${var.stackfan_account_id}" }
  provisioner "local-exec" {
    when    = destroy
    command = "test ! -e \${self.filename}.keep"
  }
}
`;

// The set's page has a badge too.
async function retried(page) {
  await page.waitForURL(/operations/);
  await shows(page.getByRole('heading', { level: 1 }), /^Retr/);
  await hasStatus(page, 'Complete');
}

async function retriesWhatIsShown(site, page) {
  site.write('errors.a1', 'broken\n');
  site.write('errors.b1', 'Throttling: Rate exceeded\nbroken\n');
  await site.cli('instances create s --ou /a --region r1', 1);
  const second = await site.json('instances create s --ou /b --region r1', 1);
  await go(page, `#/sets/s/operations/${idOf(second)}?at=r1/b1`);
  const attempt = page.locator('details', { hasText: 'Attempt 1, which met a passing error' });
  await shows(page.locator('details[open]', { hasText: 'Attempt 2' }), 'broken');
  await attempt.locator('summary').click();
  await shows(attempt, 'Rate exceeded');
  await go(page, '#/');
  await shows(link(card(page, 'Needs attention'), /failed s in .*b1/), 'broken');
  await go(page, '#/sets/s?tab=settings');
  await shows(card(page, 'Settings'), 'Is retried up to 1 time, first after 1s');
  await shows(card(page, 'Settings'), 'quota.*later');

  await go(page, '#/sets/s');
  await button(page, 'Failed 2').waitFor();
  assert.equal(await button(page, 'Retry these').count(), 0);
  await button(page, 'Failed 2').click();
  await confirm(page, 'Retry these', async (dialog) => {
    await dialog.getByLabel(`Operation ${idOf(second).slice(0, 8)}: 1 failed`).check();
    await shows(dialog.locator('.places'), 'b1');
    await expectAccessible(page);
  });
  await retried(page);
  assert.equal(await site.states(), 'a1 failed, a2 not_deployed, b1 current');

  // The first operation left both a1 and a2 undone.
  await go(page, '#/sets/s?q=a2');
  await confirm(page, 'Retry these', (dialog) => shows(dialog, 'in 1 instance:'));
  await retried(page);
  assert.equal(await site.states(), 'a1 failed, a2 current, b1 current');
}

async function showsCheckouts(site, page) {
  for (const account of ['a1', 'a2']) await site.cli(`checkout s ${at(account)} ${account} --for 1h ${WHY}`);
  await go(page, '#/sets/s?state=checked_out');
  await button(page, 'Checked out 2').waitFor();
  await button(page, 'Failed 1').waitFor();
  await cell(page, 'a1 in r1: Checked out').waitFor();
  assert.equal(await page.getByRole('grid').locator('.good').count(), 0);
  await expectAccessible(page);
  await cell(page, 'a2 in r1: Checked out').click();
  await shows(page.getByRole('dialog'), /Checked out by .* until .*\(in (59|60) minutes\)/);
  assert.equal(await page.getByRole('dialog').locator('.spread .good').count(), 0);
  await go(page, '#/sets/s?state=failed');
  await confirm(page, 'Retry these', (dialog) => shows(dialog, 'Left out as exempt or checked out: 1 instance'));
  await shows(page.getByRole('alert'), 'Nothing is listed that could be retried');
  await button(page, 'Cancel').click();

  await go(page, '#/sets/s?tab=freezes');
  await button(card(page, 'Checkouts').getByRole('group').filter({ hasText: 'account a2' }), 'End').click();
  await shows(page.getByRole('dialog'), 'without its state being checked in');
  await button(page.getByRole('dialog'), 'End').click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  assert.equal((await site.json('lock list')).locks.length, 1);
}

async function showsSingleResources(site, page) {
  const partial = await site.json(`deploy s ${at('a2')} --target local_file.x --replace local_file.x`);
  await go(page, `#/sets/s/operations/${idOf(partial)}`);
  await shows(page, /It is limited to local_file.x.*does not count as having deployed/);
  await shows(page, 'It replaces local_file.x');

  await go(page, '#/sets/s?tab=freezes');
  await confirm(page, 'Ignore drift', async (dialog) => {
    await dialog.getByLabel('Address').fill('local_file.y');
    await dialog.getByLabel('Reason').fill('why');
    await expectAccessible(page);
  });
  await shows(page.getByRole('alert'), 'local_file.y');
  await page.getByLabel('Address').fill('local_file.x');
  await button(page.getByRole('dialog'), 'Ignore drift').click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  site.remove('made.b1');
  await go(page, `#/sets/s/operations/${idOf(await site.json(`drift s ${at('b1')}`))}`);
  await shows(card(page, 'Drift'), 'Only known drift was found');
  await shows(card(page, 'Known drift'), 'local_file.x in 1 instance');
  await go(page, '#/sets/s?at=r1/b1');
  await shows(page.getByRole('dialog'), 'It has known drift');
  await go(page, '#/freezes');
  await shows(card(page, 'Known drift'), 'until someone ends it');
  await button(card(page, 'Known drift'), 'End').click();
  await button(page.getByRole('dialog'), 'End').click();
  await shows(page, 'No drift is ignored');
}

async function retriesWithinLimits(t, site) {
  for (const account of ['a2', 'b1']) site.write(`errors.${account}`, 'broken\n');
  await site.cli(`deploy s ${at('a2,b1')} --replace local_file.x --tolerance 2`, 1);
  const page = await signedIn(t, site, { user: 'team', grants: '--role deployer --ou /b', address: '#/sets/s?q=b1' });
  await confirm(page, 'Retry these', async (dialog) => {
    await shows(dialog, 'in 1 instance:');
    await shows(dialog, 'It replaces local_file.x');
  });
  await retried(page);
  assert.match(await site.states(), /a2 failed, b1 (current|behind)/);
  await site.cli(`deploy s ${at('a2')}`);
}

async function retriesADeletion(site, page) {
  site.write('made.a2.keep', '');
  await site.cli(`instances delete s ${at('a2,b1')} --yes`, 1);
  site.remove('made.a2.keep');
  const id = await site.freeze('s --account a2');
  await go(page, '#/sets/s?q=a2');
  await confirm(page, 'Retry these', async (dialog) => {
    await shows(dialog, 'This destroys 1 instance.');
    await shows(dialog, 'once it is no longer frozen');
    await site.cli(`freeze remove ${id}`);
  });
  await retried(page);
  assert.match(await site.places(), /^a1\S+ b1\S+$/);
}

test('repairs', async (t) => {
  const site = new DailySite(t, { a1: 'a', a2: 'a', b1: 'b' });
  site.write('f/main.tf', template(site.dir));
  site.write('f/fail.sh', '[ -s "$1" ] || exit 0\nhead -n 1 "$1"\nsed -i 1d "$1"\nexit 1\n');
  await site.serve();
  await site.cli('set create s --template f --retries 1 --retry-delay 1s --retry-on quota.*later --no-auto-rollback');
  const page = await signedIn(t, site);
  await t.test('a filtered map retries only what it shows', () => retriesWhatIsShown(site, page));
  await t.test('a checked-out instance says so, and its lock can be ended', () => showsCheckouts(site, page));
  await t.test('targeted work and known drift are told apart', () => showsSingleResources(site, page));
  await t.test('a limited caller retries its own part of an operation', (inner) => retriesWithinLimits(inner, site));
  await t.test('a filtered retry of a deletion lists what it destroys', () => retriesADeletion(site, page));
});
