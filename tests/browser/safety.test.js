// What the page must not do, and how it fails.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import test from 'node:test';
import { expectStatus, waitUntil } from '../harness/server.js';
import { suite } from '../harness/cloud.js';
import { FleetSite } from '../harness/fleet.js';
import { button, card, cell, go, link, open, PASSWORD, shows, signedIn, signIn } from '../harness/browser.js';

const MARKUP = '<img src=x class=planted><b class=planted>&amp;"\'';

const TEMPLATE = `variable "stackfan_account_name" { type = string }
resource "terraform_data" "note" {
  provisioner "local-exec" {
    command     = "echo \\"said $NAME\\""
    environment = { NAME = var.stackfan_account_name }
  }
}
output "name" { value = var.stackfan_account_name }
output "large" { value = 9007199254740993 }
`;

suite(
  'the dashboard',
  () => {
    test('shows markup as text, and its policy stops any that gets in', async (t) => {
      const site = new FleetSite(t, { a1: { parent: 'a', name: MARKUP, tags: { note: MARKUP } } });
      await site.serve();
      site.write('t/main.tf', TEMPLATE);
      await site.cli('set create 基线 --template t');
      await site.cli('instances create 基线 --ou /a --region r1');
      const page = await signedIn(t, site);
      const expectText = async (scope, text) => {
        await shows(scope, text);
        assert.equal(await page.locator('.planted').count(), 0);
      };
      await link(page, '基线').click();
      await cell(page, `${MARKUP} in r1: Current`).click();
      const drawer = page.getByRole('dialog');
      await expectText(drawer.locator('.log'), `said ${MARKUP}`);
      await link(drawer, 'Outputs').click();
      await expectText(drawer.getByRole('row', { name: /^name/ }), MARKUP);
      await shows(drawer, '9007199254740993');
      await link(drawer, 'Variables').click();
      await expectText(drawer.getByRole('row', { name: /built in$/ }), MARKUP);
      await go(page, '#/organization');
      await expectText(page, `note=${MARKUP}`);
      await go(page, `#/sets/${encodeURIComponent(MARKUP)}`);
      await expectText(page.getByRole('alert'), `no stack set named '${MARKUP}'`);
      await go(page, '#/sets/%E5');
      await shows(page, 'No such page');

      assert.deepEqual(page.troubles, []);
      await assert.rejects(
        page.evaluate((text) => (document.body.innerHTML = text), MARKUP),
        /TrustedHTML/,
      );
      await waitUntil(() => page.troubles.length > 0);
      assert.match(page.troubles.splice(0).join(), /TrustedHTML/);
    });

    test("another site's page can neither write nor frame it", async (t) => {
      const site = new FleetSite(t);
      await site.serve();
      await signedIn(t, site);
      const other = http.createServer((_, response) =>
        response.setHeader('content-type', 'text/html').end(`<iframe src="${site.url}"></iframe>`),
      );
      t.after(() => other.close());
      await once(other.listen(0, '127.0.0.1'), 'listening');
      const page = await open(t, `http://127.0.0.1:${other.address().port}`);
      const body = JSON.stringify({
        auth: {
          identity: {
            methods: ['password'],
            password: { user: { name: 'ops', password: PASSWORD, domain: { id: 'boss' } } },
          },
        },
      });
      await page.evaluate(
        (request) => fetch(request.url, { method: 'POST', mode: 'no-cors', body: request.body }).catch(() => {}),
        { url: `${site.url}/v3/auth/tokens`, body },
      );
      assert.deepEqual(
        (await site.audit('--action iam:token:create')).map((entry) => entry.result),
        ['denied', 'success'],
      );
      await waitUntil(() => page.troubles.some((text) => text.includes('frame-ancestors')));
      page.troubles.length = 0;
      other.closeAllConnections();
    });

    test("keeps to a user's permissions, and outlasts the server and the session", async (t) => {
      const site = new FleetSite(t);
      await site.serve();
      await site.deployed('s');
      const grants = '--allow rf:stackSet:list* --allow rf:stackSet:show* --deny rf:stackSet:listLogs';
      const page = await signedIn(t, site, { account: 'admin', grants });
      await shows(card(page, 'Next scheduled runs'), 'needs the permission stackfan:schedule:list');
      await page.getByLabel('Call identity').selectOption('SELF');
      await shows(page, 'There are no stack sets yet');
      await page.getByLabel('Call identity').selectOption('DELEGATED_ADMIN');
      await go(page, '#/sets/s?at=r1/a1');
      await shows(page.getByRole('dialog'), 'needs the permission rf:stackSet:listLogs');
      await page.keyboard.press('Escape');
      assert(await button(page, 'Check for drift').isDisabled());
      assert.deepEqual(await site.audit('--result denied'), []);
      await go(page, '#/audit');
      await shows(page.getByRole('alert'), 'not allowed stackfan:audit:list');

      const lookAgain = () => page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
      await go(page, '#/sets/s?q=a2');
      await cell(page, 'a2 in r1: Current').waitFor();
      await shows(page, 'revision 1');
      await site.stop('SIGTERM');
      await lookAgain();
      await shows(page.getByRole('alert'), 'The server does not answer');
      await cell(page, 'a2 in r1: Current').waitFor();
      await site.serve(new URL(site.url).host);
      await lookAgain();
      await page.getByRole('alert').waitFor({ state: 'detached' });

      await site.cli('user revoke ops --account admin');
      await lookAgain();
      await shows(page, 'Your session has ended');
      await site.cli('user create ops --account admin --allow * --password-env PASSWORD', 0, { PASSWORD });
      await signIn(page, 'admin', 'ops', PASSWORD);
      await shows(page.getByRole('grid'), '1 account');

      const token = await page.evaluate(() => JSON.parse(localStorage.getItem('stackfan.session')).token);
      await button(page, 'Sign out').click();
      await button(page, 'Sign in').waitFor();
      expectStatus(await site.call({ token }, 'GET', '/stackfan/v1/caller'), 401);
    });
  },
  2,
);
