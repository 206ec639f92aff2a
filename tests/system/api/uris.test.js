import assert from 'node:assert/strict';
import test from 'node:test';
import { expectStatus, newSet, PROD, SETS, Site } from '../../harness/server.js';
import { storage, zip } from '../../harness/storage.js';

test('templates, variables and account lists come from allowed URIs, within the limits', async (t) => {
  const outside = await storage(t, { '/a.tf': '' });
  const files = {
    '/moved.zip': { to: '/good.zip' },
    '/v.tfvars': '\uFEFFa = "from uri"\r\n',
    '/ids.csv': 'a2\r\n',
    '/bad.csv': 'a2\n1.2E+11',
    '/away.tf': { to: `${outside.url}/a.tf` },
    '/local.tf': { to: 'file:///etc/hostname' },
    '/loop.tf': { to: '/loop.tf' },
    '/big.tf': '#'.repeat(2 ** 20 + 1),
    '/big.zip': '#'.repeat(2 ** 20 + 1),
    '/junk.zip': 'junk',
    '/latin.tf': Buffer.from([0x23, 0xe9]),
  };
  const { url } = await storage(t, files);
  const site = await Site.start(t, `uris: {allow: ["${url}"]}`);
  const boss = await site.key('boss');
  files['/good.zip'] = zip(site, {
    'main.tf': 'variable "a" {}\nvariable "b" {}\nmodule "m" { source = "./m" }',
    'm/x.tf': '',
  });
  files['/vars.zip'] = zip(site, { 'main.tf': '', 'm/x.tfvars': '' });
  files['/bomb.zip'] = zip(site, { 'main.tf': '#'.repeat(2 ** 20 + 1) });
  files['/nested.zip'] = zip(site, { 'm/main.tf': '' });
  files['/many.zip'] = zip(site, Object.fromEntries(Array.from({ length: 101 }, (_, i) => [`f${i}.tf`, ''])));
  const create = (template_uri, fields) =>
    site.call(boss, 'POST', SETS, newSet('s', { template_body: null, template_uri, ...fields }));

  for (const [uri, code, message] of [
    [`${outside.url}/a.tf?signature=s3cret`, '035', 'uris.allow'],
    [`${url}/away.tf`, '035', 'redirects to a URL that is not'],
    [`${url}/local.tf`, '035', 'redirects to a URL that is not'],
    [`${url}/loop.tf`, '035', 'more than 5 times'],
    [`${url}/missing.tf?signature=s3cret`, '035', 'answered 404'],
    [`${url}@${outside.url.slice(7)}/a.tf`, '035', 'user name'],
    ['file:///etc/a.tf', '035', 'http or https'],
    [`${url}/ids.csv`, '022', '.zip'],
    [`${url}/big.tf`, '013', 'larger than'],
    [`${url}/big.zip`, '042', 'larger than'],
    [`${url}/latin.tf`, '085', 'UTF-8'],
    [`${url}/junk.zip`, '102', 'readable'],
    [`${url}/vars.zip`, '025', 'm/x.tfvars'],
    [`${url}/bomb.zip`, '026', '1 MiB'],
    [`${url}/many.zip`, '041', '100 files'],
    [`${url}/nested.zip`, '157', 'top level'],
  ])
    assert(!expectStatus(await create(uri), 400, `RF.10011${code}`, message).error_msg.includes('s3cret'));
  assert.deepEqual(outside.asked, []);

  const vars_uri = `${url}/v.tfvars`;
  expectStatus(await create(`${url}/good.zip`, { vars_uri, vars_body: 'a = 1' }), 400, undefined, 'in both');
  expectStatus(await create(`${url}/good.zip`, { vars_uri: `${url}/big.tf` }), 400, 'RF.10011014');
  expectStatus(await create(`${url}/moved.zip`, { vars_uri, vars_body: 'b = 2' }), 201);
  const set = (await site.call(boss, 'GET', `${SETS}/s/metadata`)).body;
  assert.deepEqual([set.vars_body, set.vars_uri_content], ['b = 2', 'a = "from uri"\n']);

  const add = (fields) =>
    site.call(boss, 'POST', `${SETS}/s/stack-instances`, {
      body: { deployment_targets: { ...PROD, domain_id_filter_type: 'DIFFERENCE', ...fields } },
    });
  expectStatus(await add({ domain_ids_uri: `${url}/bad.csv` }), 400, undefined, 'domain_ids_uri:2');
  expectStatus(await add({ domain_ids_uri: `${url}/ids.csv`, domain_ids: ['a1'] }), 400, undefined, 'not both');
  const operation = await site.finish(boss, 's', await add({ domain_ids_uri: `${url}/ids.csv?Signature=s3cret` }));
  assert.deepEqual([operation.counts.complete, operation.deployment_targets.domain_ids_uri], [1, `${url}/ids.csv`]);
});
