// What all pages share: timeouts, error boundaries, confirmations, the keyboard and the phone's layout.
import assert from 'node:assert/strict';
import test from 'node:test';
import { FleetSite, suite, waitUntil } from '../harness/fleet.js';
import {
  button,
  card,
  cell,
  confirm,
  expectAccessible,
  go,
  hasStatus,
  link,
  PASSWORD,
  shows,
  signedIn,
  signIn,
} from '../harness/browser.js';

const OVERVIEW = '**/stackfan/v1/overview*';

// Has the page look again now, as it does when its tab is shown.
const refresh = (page) => page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
const hasFocus = (locator) => waitUntil(() => locator.evaluate((element) => element === document.activeElement));

async function deployedSite(t) {
  const site = new FleetSite(t);
  await site.serve();
  await site.deployed('s');
  return site;
}

// Lets the test move the page's clock forward.
async function controlClock(page) {
  await page.clock.install();
  await page.reload();
}

suite(
  'every page',
  () => {
    test('says when the server hangs, and is fresh again once it answers', async (t) => {
      const site = await deployedSite(t);
      const page = await signedIn(t, site, { address: '#/sets/s' });
      await cell(page, 'a1 in r1: Current').waitFor();
      site.server.kill('SIGSTOP');
      try {
        await refresh(page);
        await shows(page.getByRole('alert'), 'The server does not answer in time');
        await cell(page, 'a1 in r1: Current').waitFor();
      } finally {
        site.server.kill('SIGCONT');
      }
      await site.cli('deploy s --var days=2');
      await shows(page, 'revision 2');
      await page.getByRole('alert').waitFor({ state: 'detached' });
    });

    test('pauses briefly after a slow answer, and says when one route alone hangs', async (t) => {
      const page = await signedIn(t, await deployedSite(t));
      await controlClock(page);
      await link(page, 's').waitFor();
      await page.clock.pauseAt(await page.evaluate(() => Date.now() + 2000));
      const held = [];
      await page.route(OVERVIEW, (route) => held.push(route));
      // A health check that came back while the clock jumps would make every view start again.
      await page.route('**/healthz', () => {});
      await refresh(page);
      await waitUntil(() => held.length === 1);
      await page.clock.runFor(20_000);
      const response = await held[0].fetch();
      await held[0].fulfill({
        response,
        body: (await response.text()).replace('"stack_set_name":"s"', '"stack_set_name":"late"'),
      });
      await link(page, 'late').waitFor();
      await page.clock.runFor(10_000);
      await waitUntil(() => held.length === 2);

      await page.clock.runFor(30_000);
      await page.unroute('**/healthz');
      await page.clock.resume();
      await page.waitForResponse((answer) => answer.url().endsWith('/healthz') && answer.ok());
      await shows(page.getByRole('alert'), 'What you see may be out of date');
      await page.unroute(OVERVIEW);
      await refresh(page);
      await link(page, 's').waitFor();
      await page.getByRole('alert').waitFor({ state: 'detached' });
    });

    test('shows an error in a card, a drawer or a page there alone, until the address changes', async (t) => {
      const page = await signedIn(t, await deployedSite(t));
      const failure = (scope) => shows(scope.getByRole('alert'), 'This part cannot be shown');
      const spoil = (pattern) => page.route(pattern, (route) => route.fulfill({ json: {} }));
      await spoil('**/revisions*');
      await go(page, '#/sets/s?tab=settings');
      await failure(card(page, 'Revisions'));
      await shows(card(page, 'Settings'), 'noop');
      await expectAccessible(page);

      await spoil('**/history*');
      await go(page, '#/sets/s?at=r1/a1&show=history');
      const drawer = page.getByRole('dialog');
      await failure(drawer);
      await link(drawer, 'Variables').click();
      await drawer.getByRole('alert').waitFor({ state: 'detached' });
      await page.keyboard.press('Escape');
      await cell(page, 'a1 in r1: Current').waitFor();

      await spoil(OVERVIEW);
      await refresh(page);
      await failure(page);
      await page.unroute(OVERVIEW);
      await go(page, '#/sets/s?q=a2');
      await cell(page, 'a2 in r1: Current').waitFor();
      assert(page.troubles.length >= 3);
      assert.deepEqual(
        page.troubles.splice(0).filter((text) => !text.startsWith('TypeError')),
        [],
      );
    });

    test("sends a confirmation's reason with that write alone", async (t) => {
      const page = await signedIn(t, await deployedSite(t));
      const sentFor = async (text) => {
        await go(page, '#/sets/s');
        const request = page.waitForRequest((each) => each.method() === 'POST');
        await confirm(page, 'Check for drift', async (dialog) => {
          await dialog.getByLabel('Reason').focus();
          await page.keyboard.insertText(text);
        });
        await page.waitForURL(/\/operations\//);
        await hasStatus(page, 'Complete');
        return (await request).headers()['x-stackfan-reason'];
      };
      assert.equal(await sentFor(' 变更 #7: 100% '), '%E5%8F%98%E6%9B%B4%20%237%3A%20100%25');
      assert.equal(await sentFor(''), undefined);
      assert.equal(await sentFor('x'.repeat(1025)), 'x'.repeat(1024));
    });

    test('keeps a Stop confirmation open at a gate, and says what has changed', async (t) => {
      const site = new FleetSite(t);
      await site.serve();
      await site.probeSet('--wave 1,gate');
      site.write('hold', '');
      await site.cli('instances create s --ou /a --region r1 --no-wait');
      const page = await signedIn(t, site, { address: '#/sets/s/operations/latest' });
      await shows(card(page, 'Progress'), '1 running');
      await confirm(page, 'Stop', async (dialog) => {
        await dialog.getByLabel('Reason').fill('typed before the gate');
        site.remove('hold');
        await shows(dialog.getByRole('status'), /has changed since you opened it. Now: Awaits approval after wave 1/);
        assert.equal(await dialog.getByLabel('Reason').inputValue(), 'typed before the gate');
        await expectAccessible(page);
      });
      await page.getByRole('dialog').waitFor({ state: 'detached' });
      assert.equal((await site.json('op show s')).status, 'STOP_COMPLETE');
    });

    test('keeps an Approve confirmation open when its button has gone, and shows the refusal', async (t) => {
      const site = new FleetSite(t);
      await site.serve();
      await site.cli('set create s --template t --executor noop --wave 1,gate');
      const { stack_set_operation_id: id } = await site.json('instances create s --ou /a --region r1', 4);
      const page = await signedIn(t, site, { address: '#/sets/s/operations/latest' });
      await confirm(page, 'Approve', async (dialog) => {
        await site.cli(`approve s ${id}`);
        await site.cli('deploy s --var days=2', 4);
        await refresh(page);
        await shows(dialog.getByRole('status'), 'The page no longer offers it');
      });
      await shows(page.getByRole('dialog').getByRole('alert'), /already|approved/);
      await hasFocus(button(page.getByRole('dialog'), 'Approve'));
      await button(page, 'Cancel').click();
      await hasFocus(page.locator('main'));
      assert.equal((await site.json('op show s')).hold, 'gate');
    });

    test("keeps the keyboard's place, and lets a pending g lapse", async (t) => {
      const page = await signedIn(t, await deployedSite(t), { address: '#/audit' });
      await controlClock(page);
      const field = page.locator('input[name=action]');
      await field.fill('*:create');
      await field.press('Enter');
      await link(page, 'Clear').waitFor();
      await hasFocus(field);
      await link(page, 'Clear').press('Enter');
      await hasFocus(page.locator('main'));

      await page.keyboard.press('g');
      await page.clock.fastForward(2000);
      await page.keyboard.press('d');
      assert.equal(await page.evaluate(() => location.hash), '#/audit');
      await page.keyboard.type('gs');
      await page.waitForURL(/#\/schedules$/);

      await button(page, 'Sign out').click();
      await page.getByLabel('Password').fill('a wrong password');
      await button(page, 'Sign in').click();
      await shows(page.getByRole('alert'), 'password is wrong');
      await hasFocus(page.getByLabel('Password'));
      await signIn(page, 'boss', 'ops', PASSWORD);
      await button(page, 'Sign out').waitFor();
    });

    test('names its user on a phone, and keeps a share on one line', async (t) => {
      const page = await signedIn(t, await deployedSite(t));
      await page.setViewportSize({ width: 390, height: 800 });
      await shows(page.getByRole('banner'), 'ops in boss');
      await shows(page.locator('.share'), '100%');
      assert((await page.locator('.share').boundingBox()).height < 30);
    });
  },
  2,
);
