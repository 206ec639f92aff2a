// Single sign-on in a real browser, through a real provider, to a role with limits.
import assert from 'node:assert/strict';
import test from 'node:test';
import { button, expectAccessible, go, link, open, shows } from '../harness/browser.js';
import { IdentityProvider } from '../harness/identity.js';
import { Site } from '../harness/server.js';

test('a person signs on, comes back to the same page, and sees only their part', async (t) => {
  const provider = await IdentityProvider.start(t);
  const site = new Site(t, '', 'rate_limit: 100000');
  const groups = "  groups: [{group: ops, role: auditor, sets: 's*', ous: /prod}]\n";
  site.write('home/config.yaml', `${site.read('home/config.yaml')}sso:\n${provider.settings(site)}${groups}`);
  await site.serve();
  await provider.register(site.url);
  provider.people.ann = { email: 'ann@example.com', groups: ['ops'] };
  await site.probeSet('--executor noop');
  await site.cli('instances create s --ou / --region r1');
  await site.cli('set rename s hidden');
  await site.probeSet('--executor noop');
  await site.cli('instances create s --ou / --region r1');
  const page = await open(t, `${site.url}/?code=planted&state=another#/sets/s`);
  const signOn = async (login) => {
    await button(page, 'Use single sign-on').click();
    await page.getByLabel('Login').fill(login);
    await button(page, 'Go').click();
  };

  await shows(page, 'This sign-on was not started in this tab');
  await expectAccessible(page);
  await go(page, '#/sets/s');
  await signOn('nobody');
  await shows(page, 'The identity provider refused: <b>who?</b>');
  await signOn('ann');
  await shows(page, 'You have auditor for the sets s* and the accounts in /prod');
  assert.equal(page.url(), `${site.url}/#/sets/s`);
  await shows(page.locator('.caller'), 'ann@example.com');
  await page.getByRole('grid').waitFor();

  for (const [address, sign] of [
    ['#/sets/s', 'a1'],
    ['#/', 'instances'],
    ['#/organization', 'prod'],
    ['#/audit', 'createInstances'],
  ]) {
    await go(page, address);
    await shows(page.locator('main'), sign);
    await page.waitForFunction(() => !document.querySelector('.loading'));
    assert.doesNotMatch(await page.locator('main').innerText(), /\bmember\b|\badmin\b/);
    assert.equal(await link(page, 'hidden').count(), 0);
  }
  assert.deepEqual(await site.audit('--principal ann@example.com --result denied'), []);
  await button(page, 'Sign out').click();
  await button(page, 'Use single sign-on').waitFor();
  assert.equal(await page.getByRole('alert').count(), 0);
  page.troubles = page.troubles.filter((trouble) => !trouble.startsWith(provider.url));
});
