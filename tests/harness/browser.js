// A real server with a user, and pages in one Chromium for each test file.
import assert from 'node:assert/strict';
import { after, before } from 'node:test';
import axe from 'axe-core';
import { launch, signIn, visit } from './chromium.js';

export { signIn };
export const PASSWORD = 'correct horse';

let browser;
before(async () => (browser = await launch()));
after(() => browser?.close());

// Call it after making the server: a hook that fails keeps later ones from running.
export async function open(t, url, options) {
  const page = await visit(browser, url, options);
  t.after(async () => {
    await page.context().close();
    assert.deepEqual(page.troubles, []);
  });
  return page;
}

// Makes a user, and signs it in at `address`, which starts with "#".
export async function signedIn(t, site, { account = 'boss', user = 'ops', grants = '--allow *', address = '' } = {}) {
  await site.cli(`user create ${user} --account ${account} ${grants} --password-env PASSWORD`, 0, { PASSWORD });
  const page = await open(t, `${site.url}/${address}`);
  await signIn(page, account, user, PASSWORD);
  await page.getByRole('button', { name: 'Sign out' }).waitFor();
  return page;
}

export const go = (page, address) => page.evaluate((hash) => (location.hash = hash), address);
export const card = (page, name) => page.getByRole('region', { name, exact: true });
export const link = (scope, name) => scope.getByRole('link', { name, exact: typeof name === 'string' });
export const button = (scope, name) => scope.getByRole('button', { name, exact: true });
export const cell = (page, label) => page.getByRole('grid').getByTitle(label, { exact: true });
export const shows = (scope, text) => scope.getByText(text).first().waitFor();
export const hasStatus = (page, status) => page.locator('.heading').getByText(status, { exact: true }).waitFor();

// Presses a button, and then the one of that name in its question. `meanwhile` gets the question.
export async function confirm(page, name, meanwhile) {
  await button(page, name).click();
  const dialog = page.getByRole('dialog');
  await meanwhile?.(dialog);
  await button(dialog, name).click();
}

// Once all has loaded, axe must find no breach of WCAG 2.1 AA, and the page must fit its window.
export async function expectAccessible(page) {
  await page.waitForFunction(() => !document.querySelector('.loading'));
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() =>
    window.axe.run({
      runOnly: ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa'],
      resultTypes: ['violations'],
      preload: false,
    }),
  );
  assert.deepEqual(
    violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${page.url()}: ${id}: ${node.html} ${node.failureSummary}`),
    ),
    [],
  );
  assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${page.url()} is too wide`);
}
