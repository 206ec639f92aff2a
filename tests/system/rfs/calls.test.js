import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { HOOKS, MODULES, PLAIN, Project, PROVIDERS, ROUTES, SOURCE, verdict } from '../../harness/rfs.js';

const RFS_CALLS = ROUTES.filter((route) => route.pattern.startsWith('/v1/'))
  .map((route) => route.operationId)
  .sort();
const URN = 'urn:fss:cn-north-4:0123456789abcdef:function:default:cmdb:latest';

async function driveSets(project) {
  const set = '/v1/stack-sets/s';
  const deployment_targets = { regions: ['r1'], organizational_unit_ids: ['ou-prod'] };
  const finish = async (method, path, fields) => {
    const operation = await project.site.finish(
      project.key,
      's',
      await project.call(method, set + path, { deployment_targets, ...fields }),
    );
    assert.equal(operation.status, 'OPERATION_COMPLETE');
  };
  await project.expect(201, 'POST', '/v1/stack-sets', {
    stack_set_name: 's',
    permission_model: 'SERVICE_MANAGED',
    template_body: PLAIN,
  });
  await project.site.cli('set update s --executor noop');
  await project.expect(204, 'PATCH', set, { stack_set_description: 'd' });
  await finish('POST', '/stack-instances');
  await finish('PATCH', '/stack-instances', { var_overrides: {} });
  await finish('POST', '/deployments', { template_body: PLAIN });
  assert.equal((await project.get('/v1/stack-sets')).stack_sets.length, 1);
  assert.equal((await project.get(`${set}/metadata`)).stack_set_description, 'd');
  assert.equal((await project.get(`${set}/stack-instances`)).stack_instances.length, 2);
  assert.equal(
    (await project.site.call(project.key, 'GET', `${set}/stack-instances/r1%2Fa1`)).body.stack_domain_id,
    'a1',
  );
  assert.equal((await project.get(`${set}/operations`)).stack_set_operations.length, 3);
  assert.equal((await project.download(`${set}/templates`)).text, PLAIN);
  await finish('POST', '/stack-instances/deletion');
  await finish('POST', '/stack-instances');
  const accepted = await project.site.call(project.key, 'DELETE', `${set}/stack-instances`, {
    body: { deployment_targets },
  });
  await project.site.finish(project.key, 's', accepted);
  await project.expect(204, 'DELETE', set);
}

// `content(n)` is the fields that give the nth version its content.
async function driveCatalog(project, kind, path, content) {
  const isTemplate = kind === 'template';
  const field = isTemplate ? 'version_id' : `${kind}_version`;
  const [first, second] = isTemplate ? ['V1', 'V2'] : ['1.0.0', '1.1.0-rc.1+b'];
  const version = (name, n) => ({ ...content(n), [field]: isTemplate ? undefined : name });
  const name = kind === 'provider' ? 'it' : '网络-1';
  const item = `${path}/${name}`;
  const created = await project.expect(isTemplate ? 200 : 201, 'POST', path, {
    [`${kind}_name`]: name,
    ...version(first, 1),
  });
  const id = { [`${kind}_id`]: created[`${kind}_id`] };
  await project.expect(isTemplate ? 200 : 201, 'POST', `${item}/versions`, version(second, 2));
  await project.expect(204, 'PATCH', `${item}/metadata`, { ...id, [`${kind}_description`]: 'changed' });
  const metadata = await project.get(`${item}/metadata`, id);
  assert.deepEqual([metadata[`${kind}_name`], metadata[`${kind}_description`]], [name, 'changed']);
  assert.deepEqual((await project.get(path))[`${kind}s`], [metadata]);
  const { versions } = await project.get(`${item}/versions`, id);
  assert.deepEqual(
    versions.map((each) => each[field]),
    [second, first],
  );
  assert.deepEqual(await project.get(`${item}/versions/${first}/metadata`), versions[1]);
  const file =
    kind === 'provider'
      ? undefined
      : await project.download(`${item}/versions/${first}${kind === 'hook' ? '/policies' : ''}`);
  await project.expect(204, 'DELETE', `${item}/versions/${second}`);
  await project.refused('404 001', 'GET', `${item}/versions/${second}/metadata`);
  await project.expect(204, 'DELETE', item, id);
  await project.refused('404 001', 'GET', `${item}/metadata`);
  return file;
}

// Its resource cannot be created while the file "broken" exists.
const fragile = (project, version) => ({
  template_body: `resource "terraform_data" "it" {
  triggers_replace = ${version}
  provisioner "local-exec" { command = "test ! -e ${project.site.dir}/broken" }
}
output "version" { value = ${version} }`,
});

async function driveStacks(project) {
  const { site } = project;
  const stack = 'stacks/a';
  const plan = `${stack}/execution-plans/p`;
  site.write('broken', '');
  assert.equal((await project.create('a', fragile(project, 1))).status, 'DEPLOYMENT_FAILED');
  assert.equal((await project.get(`${stack}/resources`)).stack_resources[0].resource_status, 'CREATION_FAILED');
  await project.refused('403 546', 'PATCH', stack, { enable_auto_rollback: true });
  await project.refused('403 547', 'POST', `${stack}/rollbacks`);
  site.remove('broken');
  assert.equal((await project.run('a', 'continuations')).status, 'DEPLOYMENT_COMPLETE');
  await project.refused('403 547', 'POST', `${stack}/continuations`);
  await project.expect(204, 'PATCH', stack, { enable_auto_rollback: true });
  site.write('broken', '');
  assert.equal((await project.run('a', 'deployments', fragile(project, 2))).status, 'ROLLBACK_FAILED');
  site.remove('broken');
  const { status, deployment_id } = await project.run('a', 'rollbacks');
  assert.equal(status, 'ROLLBACK_COMPLETE');
  assert.equal((await project.get(`${stack}/outputs`)).outputs[0].value, '1');
  assert.equal((await project.download(`${stack}/templates`)).text, fragile(project, 1).template_body);
  assert.equal((await project.events('a', { deployment_id, filter: 'event_type==CREATION_COMPLETE' })).length, 1);

  assert.equal((await project.plan('a', 'p', fragile(project, 3))).execution_plan_items[0].action, 'DELETE_THEN_ADD');
  assert.deepEqual(await project.get(`${plan}/prices`), { currency: 'USD', items: [] });
  assert.equal((await project.run('a', 'execution-plans/p')).status, 'DEPLOYMENT_COMPLETE');
  assert.equal((await project.get(`${stack}/execution-plans`)).execution_plans[0].status, 'APPLIED');
  await project.expect(204, 'DELETE', plan);
  site.write('broken', '');
  assert.equal((await project.run('a', 'deployments', fragile(project, 4))).status, 'ROLLBACK_FAILED');
  assert.equal(
    (await project.run('a', 'deployments', { template_body: 'output "x" { value = file(plantimestamp()) }' })).status,
    'DEPLOYMENT_FAILED',
  );
  assert.equal((await project.run('a', 'deletion')).status, 'gone');
  await project.create('a');
  assert.deepEqual(
    (await project.get('stacks')).stacks.map((each) => each.status),
    ['CREATION_COMPLETE'],
  );
  await project.expect(202, 'DELETE', stack);
  assert.deepEqual((await project.get('stacks')).stacks, []);
}

test("each of RFS's 75 calls succeeds over HTTP, with an answer that fits the schema", async (t) => {
  const project = await Project.start(t);
  await driveSets(project);
  await driveStacks(project);
  const template = await driveCatalog(project, 'template', 'templates', (n) => ({ template_body: `# ${n}\n${PLAIN}` }));
  assert.equal(template.text, `# 1\n${PLAIN}`);
  const hook = await driveCatalog(project, 'hook', HOOKS, (n) => ({ policy_body: verdict(n === 1) }));
  assert.equal(hook.text, verdict(true));
  const module = await driveCatalog(project, 'module', MODULES, (n) => ({
    module_uri: project.upload(`${n}.zip`, { 'main.tf': PLAIN }),
  }));
  assert.equal(module.text.slice(0, 2), 'PK');
  await driveCatalog(project, 'provider', PROVIDERS, () => ({ function_graph_urn: URN }));
  assert.equal(
    (await project.expect(200, 'POST', 'template-analyses/variables', { template_body: PLAIN })).variables[0].default,
    'one',
  );

  assert.equal(RFS_CALLS.length, 75);
  assert.deepEqual(
    RFS_CALLS.filter((call) => !project.site.succeeded.has(call)),
    [],
  );
  const entries = await project.site.audit('--action rf:stack:createStack');
  assert.deepEqual(
    entries.map((entry) => [entry.resource, entry.result]),
    Array(2).fill([`/v1/${project.id}/stacks/a`, 'success']),
  );
});

test('the docs list each of them', () => {
  const page = fs.readFileSync(`${SOURCE}/docs/reference/rfs.md`, 'utf8');
  assert.deepEqual(
    RFS_CALLS.filter((call) => !new RegExp(`\\b${call}\\b`).test(page)),
    [],
  );
});
