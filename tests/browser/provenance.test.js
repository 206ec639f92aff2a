// What a caller states about where its request came from, in Chromium.
import assert from 'node:assert/strict';
import test from 'node:test';
import { FleetSite, TEMPLATE } from '../harness/fleet.js';
import { expectStatus } from '../harness/server.js';
import { card, expectAccessible, go, shows, signedIn } from '../harness/browser.js';

const COMMIT = '0123456789abcdef0123456789abcdef01234567';
const stating = (provenance) => ({ 'X-Stackfan-Provenance': encodeURIComponent(JSON.stringify(provenance)) });
const linksIn = (scope) => scope.getByRole('link').evaluateAll((all) => all.map((a) => [a.textContent, a.href, a.rel]));

test("provenance is marked as the caller's word, and a link shows its real host", async (t) => {
  const site = new FleetSite(t);
  await site.serve();
  const key = await site.key('boss');
  const repository = 'javascript://git.example/<b>infra</b>';
  const headers = stating({ repository, commit: COMMIT, dirty: true, pull_request: 'https://git.example/pull/7' });
  const post = async (route, body, status) =>
    expectStatus(await site.call(key, 'POST', `/stackfan/v1/${route}`, { body, headers }), status);
  const files = [{ path: 'main.tf', content_base64: btoa(TEMPLATE) }];
  const set = { stack_set_name: 's', permission_model: 'SERVICE_MANAGED', executor: 'noop', template_files: files };
  await post('stack-sets', set, 201);
  await post(
    'stack-sets/s/stack-instances',
    { deployment_targets: { regions: ['r1'], organizational_unit_ids: ['a'] } },
    202,
  );
  const { review_id: id } = await post(
    'manifest-reviews',
    { sets: [{ definition: { ...set, stack_set_name: 'other' }, targets: [] }] },
    202,
  );

  const page = await signedIn(t, site);
  const stated = page.locator('.provenance').first();
  for (const [address, text] of [
    ['#/sets/s?tab=settings', 'An instance is destroyed'],
    ['#/audit', 'Every write'],
    ['#/reviews', 'Made by'],
    [`#/reviews/${id}`, 'Plans expire'],
    ['#/sets/s/operations/latest', 'Pace'],
  ]) {
    await go(page, address);
    await shows(page, text);
    await stated.waitFor();
    assert.deepEqual(await stated.locator('p').allTextContents(), [
      'As stated by the caller:',
      `Repository ${repository}`,
      'Commit 0123456789ab',
      'With uncommitted changes',
      'Pull request git.example/pull/7',
    ]);
    assert.deepEqual(await linksIn(stated), [
      ['git.example/pull/7', 'https://git.example/pull/7', 'noopener noreferrer'],
    ]);
  }
  await expectAccessible(page);

  // The page does not rely on the server to refuse these.
  const provenance = { repository: 'https://git.example@\u0435lse.example/infra', pull_request: 'javascript:alert(1)' };
  await page.route(/operations\/latest\/metadata/, async (route) =>
    route.fulfill({ json: { ...(await (await route.fetch()).json()), provenance } }),
  );
  await page.reload();
  await shows(card(page, 'Details'), 'Pull request javascript:alert(1)');
  const { host } = new URL(provenance.repository);
  assert.match(host, /^xn--/);
  assert.deepEqual(await linksIn(stated), [[`${host}/infra`, `https://${host}/infra`, 'noopener noreferrer']]);
  await page.unrouteAll({ behavior: 'wait' });
});
