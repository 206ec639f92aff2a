// The pages that sum up a fleet in trouble say no more than is known.
import assert from 'node:assert/strict';
import os from 'node:os';
import test from 'node:test';
import { button, card, cell, expectAccessible, go, link, open, shows, signedIn } from '../harness/browser.js';
import { PolicySite } from '../harness/policies.js';

test('the overview, the drift page, the panel and the account agree about a fleet in trouble', async (t) => {
  const site = new PolicySite(t, 6);
  await site.serve();
  await site.deployed('first');
  await site.rolledOut('s', '--no-auto-rollback');
  for (const account of ['a1', 'a2']) site.drifts(account);
  site.write('stuck/a2', '');
  site.write('broken/a3', 'Access denied');
  await site.cli('drift s --repair', 1);
  site.write('broken/a4', 'No quota');
  const old = await site.json('deploy s --account a4', 1);
  site.write('broken/a4', 'Still no quota');
  await site.cli('deploy s --account a4', 1);
  site.place({ a5: { status: 'suspended', parent: 'out' }, a6: { name: 'a4-shop' } });
  const page = await signedIn(t, site);
  const drawer = page.getByRole('dialog');

  await shows(page, '4 instances in 1 set need attention');
  const attention = card(page, 'Needs attention');
  for (const text of ['1 still drifted', 'Its repair failed', '1 could not be checked', '1 behind'])
    await shows(attention, text);
  await expectAccessible(page);
  await link(attention, /could not be checked/).click();
  await shows(drawer, 'Not known: the check failed');
  await shows(drawer, 'Access denied');
  await page.keyboard.press('Escape');
  await shows(page, 'Only the instances with one cause');
  await link(page, 'Show all').click();
  await button(page, 'Drifted 1').click();
  await cell(page, 'a2 in r1: Failed').waitFor();
  assert.equal(await cell(page, 'a4 in r1: Failed').count(), 0);

  await go(page, '#/drift');
  await page.waitForURL(/set=s/);
  for (const text of ['1 still drifted: its repair failed', '1 could not be checked', 'Oldest check'])
    await shows(card(page, 'Stack sets'), text);
  assert.equal(await page.getByText('None found').count(), 0);
  const findings = card(page, 'Findings in s');
  for (const text of [/^Repaired$/, /^Repair failed$/]) await shows(findings, text);
  await link(findings, /^a2 in/).click();
  await link(drawer, 's').waitFor();
  assert.match(page.url(), /set=s.*at=r1\/a2/);
  await link(drawer, 'History').click();
  await shows(drawer.getByRole('row', { name: /Drift check/ }), 'Drifted');
  await expectAccessible(page);

  // An old task is shown alone, with its own result and error.
  await go(page, '#/sets/s?at=r1/a4&show=history');
  await shows(drawer, 'Still no quota');
  await link(drawer.getByRole('row', { name: old.stack_set_operation_id.slice(0, 8) }), 'Show').click();
  await shows(drawer, /\bNo quota/);
  assert.equal(await drawer.getByText('Still no quota').count(), 0);
  site.remove('broken/a4');
  await site.cli('deploy s --account a4');
  await go(page, `#/sets/s/operations/${old.stack_set_operation_id}?at=r1/a4`);
  await shows(drawer, /^Failed$/);
  assert.equal(await drawer.getByText(/^(Current|Complete)$/).count(), 0);
  await link(drawer, 'Show the instance as it is now').click();
  await shows(drawer, /^Current$/);

  await go(page, '#/sets/s?at=r1/a5');
  for (const text of [/^Inactive$/, 'Its account is suspended', "outside the set's scope"]) await shows(drawer, text);
  await go(page, '#/sets/s?at=r1/a6');
  await page.getByRole('dialog', { name: 'a4-shop in r1' }).waitFor();

  await go(page, '#/organization?q=a4');
  await link(page, 'a4-shop').waitFor();
  assert.deepEqual(await page.locator('.leaf a').allTextContents(), ['a4', 'a4-shop']);
  await link(page, 'a4-shop').click();
  await shows(page, 'Not compliant');
  await shows(card(page, 's'), 'now give it other values');
  await shows(card(page, 'first'), /^Current$/);
  await page.setViewportSize({ width: 390, height: 800 });
  await expectAccessible(page);
});

test('a drift check does not count the instances whose creation failed', async (t) => {
  const site = new PolicySite(t, 3);
  await site.serve();
  site.write('broken/a1', 'No quota');
  await assert.rejects(site.rolledOut(), /exit 1/);
  const page = await signedIn(t, site, { address: '#/sets/s?state=failed' });
  await button(page, 'Check for drift').click();
  await shows(page, 'The whole set: 2 instances in 2 accounts');
  assert(await page.getByLabel(/Only what the filters show: 0 instances/).isDisabled());
});

test("an instance's history is paged", async (t) => {
  const site = new PolicySite(t, 1);
  await site.serve();
  await site.deployed('s');
  for (let i = 0; i < 21; i++) await site.cli('deploy s');
  const page = await signedIn(t, site, { address: '#/sets/s?at=r1/a1&show=history' });
  const drawer = page.getByRole('dialog');
  await link(drawer, 'Next page').click();
  await page.waitForFunction(() => document.querySelectorAll('dialog tbody tr').length === 2);
  await link(drawer, 'First page').waitFor();
});

test('the HTML report is one file of evidence, in which names and errors stay text', async (t) => {
  const site = new PolicySite(t, 2);
  const name = '<img src=x onerror=alert(1)>&amp;';
  site.place({ a1: { name } });
  await site.serve();
  await site.rolledOut('s', '--approval always');
  const key = await site.json('key create --account boss --allow *');
  const asked = JSON.parse((await site.as(key, 'deploy s --var days=7 --json', 4)).out);
  await site.cli(`approve s ${asked.stack_set_operation_id} --yes`);
  site.write('broken/a2', '</td><script>alert(2)</script>');
  await site.cli('drift s', 1);
  const { out } = await site.cli('report --format html');
  site.write('report.html', out);
  assert.doesNotMatch(out, /<(script|img|link)\b/);
  const page = await open(t, `file://${site.dir}/report.html`);
  await page.getByRole('heading', { name: `a1 (${name})` }).waitFor();
  await shows(page, 'Compliant: 1 of 2');
  const [good, bad] = await Promise.all(
    [0, 1].map((i) => page.locator('table').nth(i).locator('td').allTextContents()),
  );
  assert.deepEqual(
    [good[2], good[3], good[5], good[6], good[8]],
    ['current', '2', `key:${key.access_key}@boss`, `owner:${os.userInfo().username}@boss`, 'nothing'],
  );
  assert.match(good[7], /^none, \d{4}-.* UTC$/);
  assert.match(bad[8], /Its drift check failed[^]*<\/td><script>alert\(2\)<\/script>/);
  await expectAccessible(page);
});
