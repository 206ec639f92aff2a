// Signing in and out, whose sets a page is about, and what a user is told that it may not do.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import test from 'node:test';
import { expectStatus, Site } from '../harness/server.js';
import { FleetSite, suite } from '../harness/fleet.js';
import {
  button,
  confirm,
  expectAccessible,
  go,
  hasStatus,
  link,
  open,
  PASSWORD,
  shows,
  signedIn,
  signIn,
} from '../harness/browser.js';

const tokenOf = (page) => page.evaluate(() => JSON.parse(localStorage.getItem('stackfan.session')).token);
const addUser = (site) => site.cli('user create ops --account boss --allow * --password-env PASSWORD', 0, { PASSWORD });

function makeCertificate(site) {
  const request = 'req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test';
  execFileSync('openssl', request.split(' '), { cwd: site.dir, stdio: 'ignore' });
  return { key: site.read('key.pem'), cert: site.read('cert.pem') };
}

// Signs in at `url`, writes, and signs out. The certificates are the test's own.
async function useDashboard(t, site, url) {
  site.write('t/main.tf', 'output "x" { value = 1 }');
  await site.cli('set create s --template t --executor noop');
  await site.cli('instances create s --account a1 --region r1');
  await addUser(site);
  const page = await open(t, `${url}/#/sets/s`, { ignoreHTTPSErrors: true });
  await signIn(page, 'boss', 'ops', PASSWORD);
  await confirm(page, 'Check for drift');
  await page.waitForURL(`${url}/#/sets/s/operations/*`);
  await hasStatus(page, 'Complete');
  await button(page, 'Sign out').click();
  await button(page, 'Sign in').waitFor();
  assert.equal(await page.locator('.notice').count(), 0);
  const entries = (await site.audit()).filter((entry) => entry.principal === 'user:ops');
  assert.deepEqual(
    entries.map((entry) => `${entry.action} ${entry.result}`),
    ['iam:token:revoke success', 'stackfan:drift:check success', 'iam:token:create success'],
  );
}

suite(
  'sessions',
  () => {
    test('a user signs in, writes and signs out over TLS', async (t) => {
      const site = new Site(t, '', 'tls_certificate: DIR/cert.pem, tls_key: DIR/key.pem');
      makeCertificate(site);
      await site.serve();
      assert.match(site.url, /^https:/);
      await useDashboard(t, site, site.url);
    });

    test('a user signs in, writes and signs out behind a proxy that ends TLS', async (t) => {
      const proxy = https.createServer((request, response) => {
        const { method, headers } = request;
        const forwarded = http.request(site.url + request.url, { method, headers, agent: false }, (answer) =>
          answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
        );
        request.pipe(forwarded.on('error', () => response.destroy()));
      });
      t.after(() => proxy.close().closeAllConnections());
      await once(proxy.listen(0, '127.0.0.1'), 'listening');
      const url = `https://127.0.0.1:${proxy.address().port}`;
      const site = new Site(t, '', `public_url: "${url}"`);
      proxy.setSecureContext(makeCertificate(site));
      await site.serve();
      await useDashboard(t, site, url);
    });

    test('the address keeps the call identity through another tab and a new sign-in', async (t) => {
      const site = new FleetSite(t, undefined, 'member_sets: true');
      await site.serve();
      await site.deployed('s', '--description theirs');
      const key = await site.key('admin');
      site.place({ a1: { agencies: { deployer: ['admin'] } } });
      await site.as(
        key,
        'set create s --template t --executor noop --description mine --permission-model SELF_MANAGED --administration-agency boss --managed-agency deployer',
      );
      await site.as(key, 'instances create s --account a1 --region r1');
      const page = await signedIn(t, site, { account: 'admin', address: '#/sets/s' });
      await shows(page, 'theirs');
      const theirs = page.url();
      assert.match(theirs, /call_identity=DELEGATED_ADMIN/);
      await button(page, 'Check for drift').click();
      await shows(page.getByRole('dialog'), "on the organization's sets, with the call identity DELEGATED_ADMIN");
      await button(page, 'Cancel').click();

      await page.getByLabel('Call identity').selectOption('SELF');
      await shows(page, 'mine');
      await link(page, 's').click();
      await page.getByRole('grid').waitFor();
      const links = await page.locator('a').evaluateAll((all) => all.map((each) => each.hash));
      assert.deepEqual(
        links.filter((hash) => !hash.includes('call_identity=SELF')),
        [],
      );

      const other = await page.context().newPage();
      await other.goto(theirs);
      await shows(other, 'theirs');
      await button(other, 'Sign out').click();
      await signIn(other, 'admin', 'ops', PASSWORD);
      await shows(other, 'theirs');
      await other.close();
      await shows(page, 'mine');
      await confirm(page, 'Check for drift', (dialog) =>
        shows(dialog, "on this account's own sets, with the call identity SELF"),
      );
      await page.waitForURL(/operations.*call_identity=SELF/);
      assert.deepEqual(
        (await site.audit('--action stackfan:drift:check')).map((entry) => entry.call_identity),
        ['SELF'],
      );

      const management = await signedIn(t, site, { address: new URL(theirs).hash });
      await shows(management, 'theirs');
      const member = await signedIn(t, site, { account: 'a1', address: new URL(theirs).hash });
      await shows(member.getByRole('alert'), 'is not a delegated administrator');
    });

    test('what is withheld shows its reason, and a refusal its own remedy', async (t) => {
      const site = new FleetSite(t);
      await site.serve();
      await site.deployed('s');
      const grants = '--allow rf:* --deny rf:*:listOperations';
      const page = await signedIn(t, site, { grants, address: '#/sets/s?tab=operations' });
      await shows(page.locator('.heading'), "This needs the permission stackfan:drift:check. Ask the home's owner");
      await shows(page.getByRole('alert'), "create it again without --deny 'rf:*:listOperations'");
      await expectAccessible(page);
      await go(page, '#/audit');
      await shows(page.getByRole('alert'), 'create it again with --allow stackfan:audit:list');

      const member = await signedIn(t, site, { account: 'a1', address: '#/organization' });
      await shows(member.getByRole('alert'), 'Only the management account');
      assert.doesNotMatch(await member.getByRole('alert').textContent(), /user create|--allow/);
    });

    test('signing out works on a double click, with a revoked token and in a suspended account', async (t) => {
      const site = new FleetSite(t);
      await site.serve();
      const page = await signedIn(t, site, { account: 'a1' });
      const expectSignedOut = async (token) => {
        await button(page, 'Sign in').waitFor();
        expectStatus(await site.call({ token }, 'GET', '/stackfan/v1/caller'), 401);
        assert.deepEqual(await page.locator('.notice').allTextContents(), []);
      };
      const signInAgain = async () => {
        await signIn(page, 'a1', 'ops', PASSWORD);
        await shows(page, 'There are no stack sets yet');
        return tokenOf(page);
      };
      let token = await tokenOf(page);
      await button(page, 'Sign out').evaluate((element) => [element.click(), element.click()]);
      await expectSignedOut(token);
      assert.equal((await site.audit('--action iam:token:revoke')).length, 1);

      token = await signInAgain();
      await page.route(
        '**/v3/auth/tokens',
        async (route) => {
          await site.call({ token }, 'DELETE', '/v3/auth/tokens', { headers: { 'X-Subject-Token': token } });
          await route.continue();
        },
        { times: 1 },
      );
      await button(page, 'Sign out').click();
      await expectSignedOut(token);

      token = await signInAgain();
      site.place({ a1: { status: 'suspended' } });
      await site.cli('org sync');
      await page.reload();
      await shows(page.getByRole('alert'), 'it can call once it is active in the organization again');
      assert.doesNotMatch(await page.locator('main').textContent(), /user create/);
      await button(page, 'Sign out').click();
      await expectSignedOut(token);
      await signIn(page, 'a1', 'ops', 'a wrong password');
      await shows(page.getByRole('alert'), 'password is wrong');
      await signIn(page, 'a1', 'ops', PASSWORD);
      await shows(page.getByRole('alert'), 'Account a1 is suspended');
    });
  },
  2,
);
