// `demo --serve`, and a tour of its fleet through every view.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { Command, PROGRAM, waitUntil } from '../harness/program.js';
import { openInFirefox } from '../harness/firefox.js';
import { button, card, expectAccessible, go, link, open, shows, signIn } from '../harness/browser.js';

async function startDemo(t) {
  const directory = fs.mkdtempSync('/tmp/stackfan-test-');
  const demo = new Command([PROGRAM, 'demo', '--serve', '--listen', '127.0.0.1:0'], {
    env: { ...process.env, TMPDIR: directory },
  });
  t.after(async () => {
    demo.kill('SIGINT');
    await demo.exits(0);
    fs.rmSync(directory, { recursive: true });
  });
  await waitUntil(() => demo.printed.includes('Ctrl-C stops') || !demo.isRunning);
  const login = /dashboard is at (\S+)\s+Account: +(\S+)\s+User: +(\S+)\s+Password: +(\S+)/.exec(demo.printed);
  assert(login, demo.printed);
  return login.slice(1);
}

// Every page is a stop of this tour, which Chromium and Firefox both take.
// Each stop is an address, a text that only its data can put there, and the theme in which axe
// checks it, unless it is made of the same parts as another.
const TOUR = [
  ['#/sets/audit-logs', 'billing-eu'],
  ['#/sets/audit-logs?at=eu-west-101/200000000008', 'local_file.policy'],
  ['#/sets/audit-logs?at=eu-west-101/200000000008&show=variables', 'rule ou=/prod', 'light'],
  ['#/sets/audit-logs?tab=settings', 'Variables where ou=/prod'],
  ['#/sets/network?tab=operations', '2 failed'],
  ['#/sets/network/operations/latest', 'not a directory', 'light'],
  ['#/sets/passwords/operations/latest', 'All in /sandbox · bakes 10m', 'dark'],
  ['#/reviews', 'Keep European backups in Europe', 'light'],
  ['#/organization?q=tier=gold', 'tier=gold', 'light'],
  ['#/organization', 'Management account'],
  ['#/accounts/200000000008', 'Not compliant', 'dark'],
  ['#/drift', 'billing-eu', 'dark'],
  ['#/freezes', 'No freeze is in force or planned'],
  ['#/schedules', 'Asia/Shanghai'],
  ['#/stacks', 'The long-term vault'],
  ['#/stacks/cn-north-4/archive?tab=events', 'Creation complete'],
  ['#/stacks/cn-north-4/archive?plan=longer', 'keep_days', 'light'],
  ['#/stacks/cn-north-4/archive?tab=outputs', 'vault_id'],
  ['#/audit?action=*:deploy', 'passwords', 'dark'],
  ['#/sets/audit-logs?tab=drift', 'billing-eu'],
  ['#/', 'need attention'],
];

// Names what a phone's user could not read: a cell beyond the window, or a value squeezed into a narrow column.
const unreadable = (page) =>
  page.evaluate(() =>
    [...document.querySelectorAll('td, .top a, .caller')]
      .filter((each) => {
        const { right, width } = each.getBoundingClientRect();
        return right > innerWidth || (each.querySelector('.value') && width < 150);
      })
      .map((each) => each.textContent),
  );

async function tourInChromium(t, url, login) {
  const page = await open(t, url);
  await button(page, 'Sign in').waitFor();
  await expectAccessible(page);
  await signIn(page, ...login);
  await link(card(page, 'Needs attention'), /^2 drifted audit-logs in shop-eu, billing-eu/).waitFor();
  await link(card(page, 'Running'), /^passwords rollout/).waitFor();
  await shows(card(page, 'Next scheduled runs'), 'in 6 hours');
  await expectAccessible(page);

  await button(page, 'Switch between light and dark').click();
  await page.reload();
  await link(card(page, 'Pending approvals'), /^backups preview/).click();
  await shows(page, 'forces replacement');
  assert.equal(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme), 'dark');
  await expectAccessible(page);
  for (const [address, text, theme] of TOUR) {
    await go(page, address);
    await shows(page, text);
    if (!theme) continue;
    await page.evaluate((name) => (document.documentElement.dataset.theme = name), theme);
    await expectAccessible(page);
  }

  await page.setViewportSize({ width: 390, height: 800 });
  await page.keyboard.type('go');
  await shows(page, 'need attention');
  await expectAccessible(page);
  for (const [address, text] of TOUR) {
    await go(page, address);
    await shows(page, text);
    assert.deepEqual(await unreadable(page), [], address);
  }
  await go(page, '#/reviews');
  await link(page, /^showcase/).click();
  await shows(card(page, 'Destroyed or removed'), 'in 3 instances');
  assert.deepEqual(await unreadable(page), []);
}

async function tourInFirefox(t, url, login) {
  const page = await openInFirefox(t, url);
  const expectText = async (text) => {
    const isSettled = (wanted) =>
      document.querySelector('[role=alert]') !== null ||
      (document.querySelector('main')?.innerText.includes(wanted) && !document.querySelector('.loading'));
    await waitUntil(() => page.troubles.length > 0 || page.evaluate(isSettled, text));
    const alerts = await page.evaluate(() =>
      [...document.querySelectorAll('[role=alert]')].map((each) => each.innerText),
    );
    assert.deepEqual([...page.troubles, ...alerts], [], text);
  };
  await expectText('Password');
  await page.evaluate((values) => {
    document.querySelectorAll('input').forEach((input, i) => (input.value = values[i]));
    document.querySelector('button').click();
  }, login);
  await expectText('Pending approvals');
  await page.evaluate(() => document.querySelector('[aria-label="Pending approvals"] a').click());
  await expectText('forces replacement');
  await page.evaluate(() => document.querySelector('.heading .primary').click());
  await expectText('Reason (optional)');
  for (const [address, text] of TOUR) {
    // The page in between keeps one stop's text from passing for the next one's.
    await go(page, '#/nowhere');
    await expectText('No such page');
    await go(page, address);
    await expectText(text);
  }
  await go(page, '#/reviews');
  await expectText('Keep European backups');
  await page.evaluate(() => document.querySelector('.reviews td a').click());
  await expectText('sovereign');
  // This shows that Firefox's script errors do reach the test.
  await page.evaluate(() => reportError(new Error('planted')));
  await waitUntil(() => page.troubles.includes('Error: planted'));
}

test('the demo prints a login, and every view shows its fleet', async (t) => {
  const [url, ...login] = await startDemo(t);
  await t.test('in Chromium, on a desktop and a phone', (inner) => tourInChromium(inner, url, login));
  await t.test('in Firefox', (inner) => tourInFirefox(inner, url, login));
});
