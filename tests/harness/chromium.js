// Real Chromium, and a visitor to the dashboard in it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { chromium } from 'playwright-core';

// The path in the environment's `variable`, or else of the first of `names` that is on PATH.
export function findBrowser(variable, names) {
  const onPath = names.flatMap((name) => process.env.PATH.split(':').map((directory) => `${directory}/${name}`));
  const found = process.env[variable] ?? onPath.find((file) => fs.existsSync(file));
  assert(found, `install ${names[0]}, or set ${variable} to a browser's path`);
  return found;
}

// The headless shell is Chromium without its toolbar, which costs two seconds of CPU a window.
export function launch() {
  return chromium.launch({
    executablePath: findBrowser('CHROMIUM', ['chromium-headless-shell', 'chromium', 'chromium-browser']),
    args: ['--disable-gpu', '--disable-quic', '--no-proxy-server'],
    timeout: 180_000,
  });
}

// A page with no cookies or storage. Its `troubles` are its exceptions, its breaches of the content
// security policy, and its requests to anywhere but `url`.
export async function visit(browser, url, options = {}) {
  const context = await browser.newContext({
    viewport: { width: 1360, height: 860 },
    locale: 'en',
    reducedMotion: 'reduce',
    ...options,
  });
  context.setDefaultTimeout(180_000);
  const page = await context.newPage();
  const troubles = [];
  page.on('pageerror', (error) => troubles.push(error.stack));
  page.on(
    'console',
    (message) =>
      message.type() === 'error' &&
      !message.text().startsWith('Failed to load resource') &&
      troubles.push(message.text()),
  );
  page.on(
    'request',
    (request) => request.url() === url || request.url().startsWith(new URL(url).origin) || troubles.push(request.url()),
  );
  await page.goto(url);
  return Object.assign(page, { troubles });
}

export async function signIn(page, account, user, password) {
  await page.getByLabel('Account', { exact: true }).fill(account);
  await page.getByLabel('User', { exact: true }).fill(user);
  await page.getByLabel('Password').fill(password);
  await page.keyboard.press('Enter');
}
