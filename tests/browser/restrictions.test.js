// Freezes, exemptions and checkouts: their banner, lists, questions and cells.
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
import { DailySite, idOf, WHY } from '../harness/daily.js';

const HOSTILE = `<img src=x class=planted>"'&amp;\u202e冻结${'w'.repeat(200)}`;
const PHONE = { width: 390, height: 800 };
const DESKTOP = { width: 1360, height: 860 };

const banner = (page) => card(page, 'Freezes in force');
const field = (scope, label) => scope.getByLabel(label, { exact: true });
const closed = (page) => page.getByRole('dialog').waitFor({ state: 'detached' });

async function fill(scope, values) {
  for (const [label, value] of Object.entries(values)) await field(scope, label).fill(value);
}

async function end(page, title, reason = '') {
  await button(card(page, title), 'End').first().click();
  await field(page, 'Reason (optional)').fill(reason);
  await button(page.getByRole('dialog'), 'End').click();
  await closed(page);
}

async function freezesTheHome(site, page) {
  await go(page, '#/freezes');
  await confirm(page, 'Add a freeze', async (dialog) => {
    await field(dialog, 'The whole home').check();
    await dialog.getByLabel('Kind of period').selectOption('until');
    await fill(dialog, { Until: '2020-01-02T03:04', Reason: HOSTILE });
  });
  const dialog = page.getByRole('dialog');
  await shows(dialog.getByRole('alert'), 'Its end is in the past');
  await expectAccessible(page);
  await dialog.getByLabel('Kind of period').selectOption('length');
  await field(dialog, 'Lasts').fill('2');
  await button(dialog, 'Add a freeze').click();
  await shows(banner(page), /The whole home is frozen by ops until .*\(in 2 hours\)/);
  const [freeze] = (await site.json('freeze list')).freezes;
  assert.deepEqual([freeze.covers, freeze.reason, freeze.has_targets], ['home', HOSTILE, false]);

  const held = await site.json('deploy s --var days=7', 4);
  await go(page, `#/sets/s/operations/${idOf(held)}`);
  await hasStatus(page, 'Held back');
  await shows(page, '3 instances still to catch up');
  await shows(card(page, 'Left undone'), HOSTILE);
  await shows(banner(page), HOSTILE);
  await page.setViewportSize(PHONE);
  await expectAccessible(page);
  await go(page, '#/freezes');
  await shows(card(page, 'Freezes'), HOSTILE);
  await expectAccessible(page);
  await page.setViewportSize(DESKTOP);
  assert.equal(await page.locator('.planted').count(), 0);

  await end(page, 'Freezes', 'thawed');
  await banner(page).waitFor({ state: 'detached' });
  assert.equal((await site.audit('--action stackfan:freeze:change'))[0].reason, 'thawed');
  await site.settles('a1/r1@2 a2/r1@2 b1/r1@2');
  await go(page, '#/sets/s/operations/latest');
  await shows(page.getByRole('heading', { level: 1 }), 'Catch-up');
  await link(card(page, 'Details'), idOf(held).slice(0, 8)).click();
  await shows(page, 'No instance waits for it any more');
}

async function freezesPartOfASet(site, page) {
  await go(page, '#/sets/s?tab=freezes');
  await confirm(page, 'Add a freeze', async (dialog) => {
    await dialog.getByLabel('Kind of period').selectOption('recurring');
    await fill(dialog, { 'Account ids': 'a1', OUs: '/b', Regions: 'r1', 'Time zone': 'Asia/Shanghai' });
    await fill(dialog, { 'Each starts at (cron)': '0 * * * *', 'Each lasts': '2', Reason: 'sale' });
  });
  await shows(banner(page), /s is frozen in part .* It covers OU \/b, and also account a1; region r1\./);
  await shows(card(page, 'Freezes'), 'Recurs at 0 * * * * in Asia/Shanghai, for 2h each time');
  await go(page, '#/');
  await shows(card(page, 'Stack sets'), 'Frozen in part');
  assert.equal(await banner(page).count(), 0);

  const broke = await site.json(`deploy s --break-freeze ${WHY}`);
  await go(page, `#/sets/s/operations/${idOf(broke)}`);
  await shows(page, 'It breaks freezes.');
  await site.cli('set update s --wave account=a1');
  const held = await site.json('deploy s --var days=8', 4);
  await go(page, `#/sets/s/operations/${idOf(held)}`);
  await hasStatus(page, 'Held back');
  for (const cause of ['Frozen', 'Held back']) await shows(card(page, 'Left undone').locator('.badge'), cause);
  await confirm(page, 'Call off the rest');
  await shows(page, 'has called the catching up off');

  await go(page, '#/freezes');
  await end(page, 'Freezes');
  const day = new Date(Date.now() + 40 * 86400_000).toISOString().slice(0, 10);
  await confirm(page, 'Add a freeze', async (dialog) => {
    await field(dialog, 'One set').check();
    await fill(dialog, { Set: 's', 'From (now, if empty)': `${day}T22:00`, Lasts: '1' });
    await fill(dialog, { 'Time zone': 'Asia/Shanghai', Reason: 'later' });
  });
  await shows(card(page, 'Freezes'), 'Not in force now');
  assert.equal((await site.json('freeze list')).freezes[0].start_time, `${day}T14:00:00.000Z`);
  await go(page, '#/sets/s?tab=freezes');
  await shows(card(page, 'Freezes'), 'later');
  assert.equal(await banner(page).count(), 0);
  await end(page, 'Freezes');
}

async function exemptsAnInstance(site, page) {
  await go(page, '#/sets/s?at=r1/a2');
  await button(page, 'Exempt').click();
  const dialog = page.getByRole('dialog', { name: 'Exempt a2 in r1 from s?' });
  await fill(dialog, { Lasts: '14', Reason: HOSTILE });
  await button(dialog, 'Exempt').click();
  await shows(page.getByRole('dialog'), /Exempt by ops until .*\(in 14 days\)/);
  await shows(page.getByRole('dialog'), HOSTILE);
  await expectAccessible(page);
  assert.equal(await site.states(), 'a1 current, a2 exempt, b1 current');

  await go(page, '#/sets/s');
  await cell(page, 'a2 in r1: Exempt').waitFor();
  await button(page, 'Current 2').waitFor();
  await confirmationSays(page, 'Check for drift', 'This checks 2 instances');
  await button(page, 'Fold OUs').click();
  await cell(page, '/a in r1: 1 exempt').waitFor();
  await button(page, 'Unfold OUs').click();
  await button(page, 'Exempt 1').click();
  await cell(page, 'a1 in r1: Current').waitFor({ state: 'detached' });
  assert.equal(await page.getByRole('grid').locator('.good').count(), 0);
  await go(page, '#/');
  await shows(card(page, 'Health'), '1 exempt, and nothing else needs attention');
  await shows(card(page, 'Health'), '2 of 3 instances current');
  assert.equal(await page.locator('.verdict.good').count(), 0);
  await go(page, '#/accounts/a2');
  await hasStatus(page, 'Exempt, so not compliant');

  await go(page, '#/freezes');
  await confirm(page, 'Add an exemption', (form) => fill(form, { Set: 's', Lasts: '1', Reason: 'why' }));
  await shows(page.getByRole('alert'), 'Name what is exempt');
  await field(page, 'OUs').fill('/b');
  await button(page.getByRole('dialog'), 'Add an exemption').click();
  await closed(page);
  assert.equal(await site.states(), 'a1 current, a2 exempt, b1 exempt');
}

async function confirmationSays(page, name, text) {
  await button(page, name).click();
  await shows(page.getByRole('dialog'), text);
  await button(page, 'Cancel').click();
}

// The first of two is ended elsewhere while its question is open.
async function keepsItsSubject(site, page) {
  const [first, second] = (await site.json('exempt list')).exemptions.map((each) => each.exemption_id);
  const item = (id) => page.getByRole('group', { name: `Exemption ${id.slice(0, 8)}` });
  await button(item(first), 'End').click();
  await site.cli(`exempt remove ${first}`);
  await page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
  await shows(page.getByRole('dialog'), 'The page no longer offers it');
  await button(page.getByRole('dialog'), 'End').click();
  await shows(page.getByRole('alert'), 'or it has ended');
  await button(page, 'Cancel').click();
  await item(second).waitFor();
}

async function followsPermissions(t, site) {
  await site.freeze();
  const grants = '--allow rf:stackSet:* --allow stackfan:exemption:list';
  const page = await signedIn(t, site, { user: 'few', grants, address: '#/freezes' });
  await shows(card(page, 'Exemptions'), 'OU b');
  await shows(card(page, 'Freezes'), 'stackfan:freeze:list');
  for (const name of ['Add a freeze', 'Add an exemption']) assert(await button(page, name).isDisabled());
  assert.equal(await button(page, 'End').count(), 0);
  await go(page, '#/sets/s?at=r1/a1');
  await shows(page.getByRole('dialog'), /Frozen by/);
  assert.deepEqual([await page.getByRole('alert').count(), await banner(page).count()], [0, 0]);
  assert.deepEqual(await site.audit('--result denied'), []);

  const admin = await signedIn(t, site, { account: 'admin', address: '#/freezes' });
  await shows(card(admin, 'Freezes'), 'Only the management account can end it');
  await end(admin, 'Exemptions');
  await shows(card(admin, 'Exemptions'), 'Nothing is exempt');
}

async function keepsToLimits(t, site) {
  await site.freeze('s --ou /a');
  await site.freeze('s --ou /a --region r1');
  await site.cli('set update s --wave account=b1');
  const held = await site.json('deploy s --var days=9', 4);
  const grants = '--role viewer --allow stackfan:freeze:change --ou /a';
  const page = await signedIn(t, site, { user: 'team', grants, address: `#/sets/s/operations/${idOf(held)}` });
  await shows(page, 'Instances may still wait for it');
  await shows(card(page, 'Waves'), 'It has none of your instances');
  assert.doesNotMatch(await page.locator('main').innerText(), /\bb1\b/);

  // With a clock that stands still, no answer grows old.
  await page.evaluate(() => (performance.now = () => 1e9));
  const asked = [];
  page.on('request', (request) => request.url().includes('/organization') && asked.push(request.url()));
  await go(page, '#/freezes');
  await shows(card(page, 'Freezes'), 'Only a caller with no limits can end it');
  await confirm(page, 'Add a freeze', async (dialog) => {
    await fill(dialog, { Set: 's', 'Account ids': ' , ', Lasts: '1', Reason: 'slip' });
    assert.equal(await field(dialog, 'The whole home').count(), 0);
  });
  await shows(page.getByRole('alert'), 'A field has only commas');
  await fill(page, { 'Account ids': 'a1', 'Account tags': 'env=prd' });
  await button(page.getByRole('dialog'), 'Add a freeze').click();
  await shows(card(page, 'Freezes'), 'slip');
  await shows(card(page, 'Freezes'), 'none of your accounts has the tag env=prd');
  await shows(card(page, 'Freezes'), 'OU /a; region r1');
  assert.equal(asked.length, 1);

  const viewer = await signedIn(t, site, { user: 'viewer', grants: '--role viewer', address: '#/freezes' });
  await shows(card(viewer, 'Freezes'), 'slip');
  assert.deepEqual([await viewer.getByRole('note').count(), await button(viewer, 'End').count()], [0, 0]);
  assert.deepEqual(await site.audit('--result denied'), []);
}

test('freezes and exemptions', async (t) => {
  const site = new DailySite(t, { a1: 'a', a2: 'a', b1: 'b' });
  await site.serve();
  await site.deployed('s', '', { targets: '--ou /a,/b --region r1' });
  const page = await signedIn(t, site);
  await t.test("the home's freeze shows everywhere, with its reason as text", () => freezesTheHome(site, page));
  await t.test("a set's freeze shows on its pages, and only while in force", () => freezesPartOfASet(site, page));
  await t.test('an exempt instance never passes for a current one', () => exemptsAnInstance(site, page));
  await t.test('a question never passes to the next in the list', () => keepsItsSubject(site, page));
  await t.test('each list and button follows its permission', (inner) => followsPermissions(inner, site));
  await t.test('a limited caller is offered and told only what holds for it', (inner) => keepsToLimits(inner, site));
});
