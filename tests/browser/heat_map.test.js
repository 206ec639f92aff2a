// A map with more rows than its window, by keyboard, filter and link.
import assert from 'node:assert/strict';
import test from 'node:test';
import { FleetSite } from '../harness/fleet.js';
import { button, cell, expectAccessible, shows, signedIn } from '../harness/browser.js';

test('a large map draws only what is in view, and every cell can be reached', async (t) => {
  const accounts = Array.from({ length: 120 }, (_, i) => [
    `n${i}`,
    { parent: ['a', 'b', 'child'][i % 3], name: i === 7 ? '物流平台' : `team-${i}` },
  ]);
  const site = new FleetSite(t, Object.fromEntries(accounts));
  await site.serve();
  await site.deployed('s', '--max-concurrent 50 --soft --parallel-regions', {
    targets: '--ou /a,/b --region r1,r2,r3,r4,r5,r6,r7',
  });
  site.place({ late: { parent: 'child', name: 'zeta' } });
  const page = await signedIn(t, site, { address: '#/sets/s' });
  const grid = page.getByRole('grid');
  const hasCursor = (label) =>
    page.waitForFunction(
      (title) => document.getElementById(document.activeElement.getAttribute('aria-activedescendant'))?.title === title,
      label,
    );
  const names = () => grid.locator('[role=rowheader] bdi').allTextContents();

  await cell(page, 'team-0 in r1: Current').waitFor();
  assert.equal(await grid.getAttribute('aria-rowcount'), String(1 + 3 + 121));
  assert((await names()).length < 50);

  await grid.focus();
  for (const key of ['ArrowDown', 'ArrowRight']) await page.keyboard.press(key);
  await hasCursor('team-3 in r2: Current');
  await page.keyboard.press('Enter');
  await page.getByRole('dialog', { name: 'team-3 in r2' }).waitFor();
  await page.keyboard.press('Escape');
  await page.waitForURL(/#\/sets\/s$/);
  await hasCursor('team-3 in r2: Current');
  await page.keyboard.press('n');
  await hasCursor('zeta in r1: Not deployed');
  await cell(page, 'team-119 in r7: Current').waitFor();
  await page.keyboard.press('Control+Home');
  await page.keyboard.press('Enter');
  await hasCursor('/a in r1: 40 current');
  await cell(page, 'team-1 in r1: Current').waitFor();

  await button(page, 'Unfold OUs').click();
  await button(page, 'Fold OUs').click();
  await cell(page, '/b/child in r3: 1 not deployed').waitFor();
  assert.deepEqual(await names(), ['/a', '/b', '/b/child']);
  await button(page, 'Unfold OUs').click();
  await button(page, 'Not deployed 7').click();
  await cell(page, 'zeta in r2: Not deployed').waitFor();
  assert.deepEqual(await names(), ['/b/child', 'zeta']);
  await expectAccessible(page);
  await page.keyboard.press('/');
  await page.keyboard.type('物流');
  await shows(page, 'No account matches');
  await button(page, 'Not deployed 0').click();
  await page.getByLabel('Region', { exact: true }).selectOption('r4');
  await page.getByLabel('OU', { exact: true }).selectOption('/b');

  await page.reload();
  await cell(page, '物流平台 in r4: Current').waitFor();
  assert.deepEqual([await names(), await grid.locator('.cell.is-current').count()], [['/b', '物流平台'], 1]);
});
