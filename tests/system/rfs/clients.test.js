// What Huawei's Go SDK and Terraform provider rely on.
import assert from 'node:assert/strict';
import test from 'node:test';
import { expectStatus, MODULES, PLAIN, Project, suite } from '../../harness/rfs.js';
import { newSet, PROD, SETS } from '../../harness/server.js';

const SECRETS = `variable "plain" { default = "" }
variable "secret" {
  default   = ""
  sensitive = true
}
variable "token" {
  default   = ""
  ephemeral = true
}`;
const sent = (secret) => `plain="1" # as typed\nsecret="${secret}"`;
const MASKED = 'plain = "1"\nsecret = "<sensitive>"\n';

// The set "s" on the noop executor, which `ann` has given values through RFS's routes.
async function startWithSet(t) {
  const ann = await Project.start(t);
  const { site } = ann;
  site.write('t/main.tf', SECRETS);
  await site.cli('set create s --template t --executor noop');
  await site.cli('instances create s --ou /prod --region r1');
  const deploy = async (who, fields) =>
    site.finish(
      who.key,
      's',
      await who.call('POST', `${SETS}/s/deployments`, { deployment_targets: PROD, template_body: SECRETS, ...fields }),
    );
  await deploy(ann, { vars_body: sent('first-secret') });
  return { site, ann, bob: await Project.open(site, 'boss'), deploy };
}

const readBy = (...readers) =>
  Promise.all(readers.map(async (reader) => (await reader.get(`${SETS}/s/metadata`)).vars_body));

suite("Huawei's clients", () => {
  test("a set's secrets come back only to those who sent them, whatever happens later", async (t) => {
    const { site, ann, bob, deploy } = await startWithSet(t);
    assert.deepEqual(await readBy(ann, bob), [sent('first-secret'), MASKED]);
    const asAnn = { STACKFAN_ACCESS_KEY: ann.key.access_key, STACKFAN_SECRET_KEY: ann.key.secret_key };
    assert.equal((await site.json('set show s')).vars_body, MASKED);
    assert.equal((await site.json(`set show s --endpoint ${site.url}`, 0, asAnn)).vars_body, MASKED);

    site.write('t/more.tf', 'locals {}');
    await site.cli('deploy s --template t');
    assert.deepEqual(await readBy(ann, bob), [sent('first-secret'), MASKED]);
    await site.cli('preview s --var secret=previewed');
    assert.deepEqual(await readBy(ann, bob), [sent('first-secret'), MASKED]);
    await site.cli('deploy s --var secret=patched');
    assert.deepEqual(await readBy(ann, bob), [MASKED, MASKED]);
    await deploy(bob, { vars_body: sent('second-secret') });
    assert.deepEqual(await readBy(ann, bob), [MASKED, sent('second-secret')]);
    await site.cli('rollback s --to 2 --yes');
    assert.deepEqual(await readBy(ann, bob), [sent('first-secret'), MASKED]);
    await deploy(bob, { vars_body: sent('first-secret') });
    assert.deepEqual(await readBy(ann, bob), [sent('first-secret'), sent('first-secret')]);

    await deploy(ann, { vars_uri: ann.upload('v.tfvars', sent('fetched-secret')) });
    assert.equal((await ann.get(`${SETS}/s/metadata`)).vars_uri_content, MASKED);
    assert.doesNotMatch(JSON.stringify(await site.audit()) + site.log, /(first|second|fetched)-secret/);
  });

  test('overrides come back to their sender, at an address with a plain slash', async (t) => {
    const { site, ann, bob } = await startWithSet(t);
    const update = { deployment_targets: PROD, var_overrides: { vars_body: sent('override') } };
    await site.finish(bob.key, 's', await bob.call('PATCH', `${SETS}/s/stack-instances`, update));
    const overrides = async (who) => (await who.get(`${SETS}/s/stack-instances/r1/a1`)).var_overrides.vars_body;
    assert.deepEqual([await overrides(ann), await overrides(bob)], [MASKED, sent('override')]);
    await site.cli('instances update s --ou /prod --region r1 --var secret=patched');
    assert.equal(await overrides(bob), MASKED);
  });

  test('a user of the same name as the sender is someone else', async (t) => {
    const { site } = await Project.start(t);
    const signIn = async () => {
      const password = 'a long enough password';
      await site.cli('user create ann --account boss --allow * --password-env PASSWORD', 0, { PASSWORD: password });
      const user = { name: 'ann', password, domain: { id: 'boss' } };
      const auth = { identity: { methods: ['password'], password: { user } } };
      return {
        token: (await site.call(null, 'POST', '/v3/auth/tokens', { body: { auth } })).headers['x-subject-token'],
      };
    };
    const read = async (who) => expectStatus(await site.call(who, 'GET', `${SETS}/s/metadata`), 200).vars_body;
    const first = await signIn();
    expectStatus(
      await site.call(first, 'POST', SETS, newSet('s', { template_body: SECRETS, vars_body: sent('x') })),
      201,
    );
    assert.equal(await read(first), sent('x'));
    await site.cli('user revoke ann --account boss');
    assert.equal(await read(await signIn()), MASKED);
  });

  test('an ephemeral value is a secret, even if an override file says that it is not sensitive', async (t) => {
    const { site } = await Project.start(t);
    site.write('t/main.tf', SECRETS);
    site.write('t/override.tf', 'variable "token" { sensitive = false }');
    await site.cli('set create s --template t --executor noop --var token=passing-secret');
    assert.deepEqual((await site.json('set show s')).variables, { token: '<sensitive>' });
    assert.doesNotMatch((await site.cli('set show s')).out + JSON.stringify(await site.audit()), /passing-secret/);
  });

  test('a plan ignores undeclared values with a warning, and is applied with no body', async (t) => {
    const ann = await Project.start(t);
    const bob = await Project.open(ann.site, 'boss');
    await ann.create('a');
    const values = { vars_body: 'secrte = "typo"', vars_structure: [{ var_key: 'secret', var_value: 'hidden' }] };
    const plan = await ann.plan('a', 'p', { template_body: `${PLAIN}${SECRETS}`, ...values });
    assert.deepEqual(
      [plan.status, plan.vars_body, plan.vars_structure],
      ['AVAILABLE', values.vars_body, values.vars_structure],
    );
    assert.match(plan.status_message, /does not declare secrte/);
    const bare = (action) => ann.site.call(ann.key, 'POST', `/v1/${ann.id}/stacks/a/${action}`);
    expectStatus(await bare('execution-plans/p'), 202);
    assert.deepEqual((await ann.settled('stacks/a')).vars_structure, values.vars_structure);
    for (const path of ['stacks/a', 'stacks/a/execution-plans/p'])
      assert.doesNotMatch(JSON.stringify(await bob.get(`${path}/metadata`)), /typo|hidden/);

    for (const action of ['continuations', 'rollbacks'])
      expectStatus(await bare(action), 403, undefined, 'continues only');
    expectStatus(await bare('deployments'), 400, 'RF.10011032');
    expectStatus(await bare('deletion'), 202);
    assert.equal((await ann.settled('stacks/a')).status, 'gone');
  });

  test('a module with a version and no content is empty', async (t) => {
    const project = await Project.start(t);
    await project.expect(201, 'POST', MODULES, { module_name: 'm', module_version: '1.0.0' });
    assert.deepEqual((await project.get(`${MODULES}/m/versions`)).versions, []);
  });

  test('paging backward gives the same pages as paging forward', async (t) => {
    const project = await Project.start(t);
    for (let i = 0; i < 23; i++) await project.expect(201, 'POST', MODULES, { module_name: `m${i}` });
    const template_body = (count) => `resource "terraform_data" "it" { count = ${count} }`;
    await project.create('a', { template_body: template_body(12) });
    await project.run('a', 'deployments', { template_body: template_body(23) });
    for (const [path, query] of [
      [MODULES],
      [MODULES, { sort_key: 'create_time', sort_dir: 'asc' }],
      ['stacks/a/resources'],
      ['stacks/a/events'],
    ]) {
      const page = (marker) => project.get(path, { ...query, limit: 10, ...(marker && { marker }) });
      const pages = [await page()];
      while (pages.at(-1).page_info.next_marker) pages.push(await page(pages.at(-1).page_info.next_marker));
      const back = [pages.at(-1)];
      while (back[0].page_info.previous_marker) back.unshift(await page(back[0].page_info.previous_marker));
      assert(pages.length >= 3, path);
      assert.deepEqual(back, pages, path);
    }
  });

  test("doctor runs a policy in a hook's sandbox", async (t) => {
    const { site } = await Project.start(t);
    const hooks = async () => (await site.json('doctor', [0, 1])).checks.find((check) => check.name === 'hooks');
    assert.deepEqual(await hooks(), {
      name: 'hooks',
      result: 'ok',
      message: 'a trial policy ran in the sandbox, with no network',
    });
    // As under a unit that forbids network namespaces.
    await site.stop('SIGTERM');
    site.writeProgram(
      'bin/bwrap',
      '#!/bin/sh\ncase "$*" in *--share-net*) exec /usr/bin/bwrap "$@" ;; esac\necho "bwrap: no namespace" >&2\nexit 1\n',
    );
    site.env.PATH = `${site.dir}/bin:${site.env.PATH}`;
    await site.serve();
    const check = await hooks();
    assert.equal(check.result, 'warning');
    assert.match(check.message, /no hook can run: bwrap: no namespace.*RestrictNamespaces=/s);
  });
});
