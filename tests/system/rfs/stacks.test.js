import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { expectStatus, PLAIN, PROBE, Project, suite, waitUntil } from '../../harness/rfs.js';

const RICH = `variable "secret" { sensitive = true }
variable "names" { type = list(string) }
variable "size" { type = number }
resource "terraform_data" "each" {
  for_each = toset(var.names)
  input    = each.key
}
resource "terraform_data" "vault" { input = var.secret }
output "size" {
  value       = var.size
  description = "How many"
}
output "names" { value = var.names }
output "secret" {
  value     = var.secret
  sensitive = true
}`;

suite(
  'stand-alone stacks',
  () => {
    test('values come from three sources, and events, outputs and resources show what was made', async (t) => {
      const project = await Project.start(t);
      const vars_structure = [{ var_key: 'secret', var_value: 'hunter2-${x}' }];
      const inputs = {
        template_body: RICH,
        vars_structure,
        vars_body: 'names = ["a", "b", "c", "d", "e"]',
        vars_uri: project.upload('v.tfvars', 'size = 3'),
      };
      await project.refused('400 051 vars_body and vars_structure', 'POST', 'stacks', {
        stack_name: 'a',
        ...inputs,
        vars_body: 'secret = "x"',
      });
      const stack = await project.create('a', inputs);
      assert.deepEqual(
        [stack.status, stack.vars_uri_content, stack.vars_structure],
        ['DEPLOYMENT_COMPLETE', 'size = 3', vars_structure],
      );
      assert.deepEqual((await project.get('stacks/a/outputs')).outputs, [
        { name: 'names', type: '["list","string"]', value: '["a","b","c","d","e"]', sensitive: false },
        { name: 'secret', type: '<sensitive>', value: '<sensitive>', sensitive: true },
        { name: 'size', description: 'How many', type: 'number', value: '3', sensitive: false },
      ]);
      const resources = (await project.get('stacks/a/resources')).stack_resources;
      assert.deepEqual(
        resources.map((each) => each.index_key),
        ['a', 'b', 'c', 'd', 'e', undefined],
      );
      assert.equal(resources[0].resource_attributes.find((each) => each.key === 'triggers_replace').value, 'null');
      assert(!JSON.stringify(resources).includes('hunter2'));
      assert((await project.site.cli('stack state a --region r1')).out.includes('"hunter2-${x}"'));

      const all = await project.events('a');
      assert.deepEqual([all[0].event_type, all.at(-1).event_type, all.length], ['SUMMARY', 'LOG', 14]);
      const page = await project.get('stacks/a/events', { limit: 10 });
      assert.deepEqual(
        [...page.stack_events, ...(await project.events('a', { limit: 10, marker: page.page_info.next_marker }))],
        all,
      );
      const filter = 'event_type==CREATION_COMPLETE|event_type==ERROR,resource_name==vault';
      assert.deepEqual(await project.events('a', { filter, field: 'resource_type' }), [
        { event_type: 'CREATION_COMPLETE', resource_type: 'terraform_data' },
      ]);
      assert.deepEqual(await project.events('a', { filter: 'a;b' }), all);
      for (const [refusal, query] of [
        ['400 087', { filter: 'status==x' }],
        ['400 088', { filter: 'event_type' }],
        ['400 089', { filter: 'event_type==NEWS' }],
        ['400 093', { field: 'timestamp,timestamp' }],
        ['400 027', { field: 'colour' }],
        ['404 001', { deployment_id: 'unknown' }],
      ])
        await project.refused(refusal, 'GET', 'stacks/a/events', query);

      expectStatus(
        await project.site.call(project.key, 'GET', `/v1/${project.id}/stacks/a/events`, {
          body: { deployment_id: 'unknown', stack_id: null },
        }),
        404,
      );

      await project.refused('400 051 no value', 'POST', 'stacks/a/deployments', {
        template_body: RICH,
        vars_body: null,
      });
      await project.expect(204, 'PATCH', 'stacks/a', { enable_deletion_protection: true });
      await project.refused('403 544 protection', 'DELETE', 'stacks/a');
      await project.expect(204, 'PATCH', 'stacks/a', { enable_deletion_protection: false });
      assert.equal((await project.run('a', 'deletion', { retain_all_resources: true })).status, 'gone');
      assert.equal(
        JSON.parse((await project.site.cli('stack state a --region r1 --retained')).out).resources.length,
        2,
      );
    });

    test("a refusal has RFS's status and code, and changes nothing", async (t) => {
      const project = await Project.start(t);
      const agency = { provider_name: 'huaweicloud', agency_name: 'a' };
      const importing = 'import {\n to = terraform_data.it\n id = "x"\n}\nresource "terraform_data" "it" {}';
      for (const [refusal, fields] of [
        ['400 010', { stack_name: '1a' }],
        ['400 005', { description: 'x'.repeat(1025) }],
        ['400 002', { template_files: [] }],
        ['400 003', { template_body: PLAIN, template_uri: 'https://example.com/a.tf' }],
        ['400 056', { vars_body: 'a = 1' }],
        ['400 074', { template_body: 'resource "terraform_data" "a" { colour = 1 }' }],
        ['400 074 auto rollback off', { template_body: importing, enable_auto_rollback: true }],
        ['400 039', { template_body: PLAIN, vars_structure: [{ var_key: '1', var_value: 'x' }] }],
        ['400 055', { template_body: PLAIN, vars_structure: Array(101).fill({ var_key: 'a', var_value: 'x' }) }],
        ['400 065', { agencies: [agency, agency] }],
        ['400 028', { agencies: [{ provider_name: 'huaweicloud' }] }],
        ['400 028 own account', { agencies: [{ provider_name: 'huaweicloud', agency_urn: 'iam::a1:agency:admin' }] }],
      ])
        await project.refused(refusal, 'POST', 'stacks', { stack_name: 'a', ...fields });
      assert.deepEqual((await project.get('stacks')).stacks, []);

      assert.deepEqual((await project.create('a', { agencies: [agency] })).agencies, [agency]);
      await project.refused('409 502', 'POST', 'stacks', { stack_name: 'a' });
      await project.refused('400 015', 'GET', 'stacks/a/metadata', { stack_id: 'other' });
      await project.refused('400 084', 'PATCH', 'stacks/a');
      await project.refused('404 023', 'GET', 'stacks/a/templates');
      await project.refused('404 002', 'GET', 'stacks/a/execution-plans/p');
      await project.refused('400 016', 'GET', '/v1/XYZ/stacks');
      assert.equal((await project.run('a', 'deployments', { template_body: importing })).status, 'DEPLOYMENT_COMPLETE');
      assert.equal((await project.get('stacks/a/resources')).stack_resources[0].physical_resource_id, 'x');

      const answers = await Promise.all(
        Array.from({ length: 102 }, (_, i) => project.call('POST', 'stacks', { stack_name: `s${i}` })),
      );
      assert.deepEqual(
        answers.filter((answer) => answer.status !== 201).map((answer) => answer.body.error_code),
        Array(3).fill('RF.10012538'),
      );
      await (await Project.open(project.site, 'boss', 'r2')).create('a');
      assert.deepEqual((await project.get('/v1/stack-sets')).stack_sets, []);
    });

    test('a busy stack refuses changes, and its deployment outlives the server', async (t) => {
      const project = await Project.start(t);
      const { site } = project;
      site.write('hold', '');
      await site.cli(`stack create a --region r1 --template ${PROBE} --var dir=${site.dir} --no-wait`);
      await waitUntil(() => site.ledger('begin'));
      assert.equal((await project.get('stacks/a/metadata')).status, 'DEPLOYMENT_IN_PROGRESS');
      await project.refused('403 519', 'PATCH', 'stacks/a', { description: 'x' });
      await project.refused('403 519', 'POST', 'stacks/a/deployments', { template_body: PLAIN });
      await project.refused('403 519', 'POST', 'stacks/a/execution-plans', {
        execution_plan_name: 'p',
        template_body: PLAIN,
      });
      await project.refused('403 544', 'DELETE', 'stacks/a');
      await site.stop('SIGKILL');
      assert.match((await site.cli('stack deploy a --region r1', 2)).err, /was interrupted; 'stackfan stack wait a/);
      site.remove('hold');
      assert.equal((await site.cli('stack wait a --region r1 --json')).json.status, 'DEPLOYMENT_COMPLETE');
      assert.equal(site.read('ledger'), 'begin create boss r1 one\nend create boss r1 one\n');

      await site.cli('stack update a --region r1 --auto-rollback');
      site.write('fail.two', '');
      assert.match(
        (await site.cli('stack deploy a --region r1 --var value=two', 1)).out,
        /ROLLBACK_COMPLETE[^]*quota exceeded/,
      );
      assert.equal((await site.cli('stack outputs a --region r1')).out, 'value = "one"\n');
      await site.cli('stack delete a --region r1', 2);
      site.write('fail.one', '');
      assert.match((await site.cli('stack delete a --region r1 --yes', 1)).out, /DELETION_FAILED/);
      site.remove('fail.one');
      await site.cli('stack delete a --region r1 --yes');
      await site.cli('stack show a --region r1', 2);
    });

    test("a project is one account's, and an instance's stack can only be read there", async (t) => {
      const project = await Project.start(t, 'member_sets: true');
      const { site } = project;
      site.write('t/main.tf', `${PLAIN}output "text" { value = var.text }`);
      await site.cli('set create s --template t');
      await site.cli('instances create s --account a1 --region r1 --var text=own');
      const member = await Project.open(site, 'a1');
      expectStatus(await site.call(project.key, 'GET', `/v1/${member.id}/stacks`), 403);
      assert.deepEqual((await project.get('stacks')).stacks, []);
      const [{ stack_name, stack_id, status }] = (await member.get('stacks')).stacks;
      const [instance] = (await project.get('/v1/stack-sets/s/stack-instances')).stack_instances;
      assert.deepEqual([stack_name, stack_id, status], [instance.stack_name, instance.stack_id, 'DEPLOYMENT_COMPLETE']);
      const stack = `stacks/${stack_name}`;
      assert.equal((await member.get(`${stack}/metadata`)).vars_body, 'text = "own"\n');
      assert.equal((await member.get(`${stack}/outputs`)).outputs[0].value, '"own"');
      assert.equal((await member.events(stack_name))[0].event_type, 'SUMMARY');
      assert.equal(
        (await member.download(`${stack}/templates`)).text,
        fs.readFileSync(`${site.dir}/t/main.tf`, 'utf8'),
      );
      for (const request of [
        ['DELETE', stack],
        ['PATCH', stack, { description: 'x' }],
        ['POST', `${stack}/deployments`, { template_body: PLAIN }],
        ['POST', `${stack}/execution-plans`, { execution_plan_name: 'p', template_body: PLAIN }],
        ['GET', `/stackfan/v1/${member.id}/${stack}/state`],
      ])
        await member.refused("403 507 the stack set 's'", ...request);
      await member.refused('409 502', 'POST', 'stacks', { stack_name });
      assert.equal((await member.create('s', { template_body: PLAIN })).status, 'DEPLOYMENT_COMPLETE');
      await member.refused('404 001', 'GET', '/v1/stack-sets/s/metadata');
    });
  },
  2,
);
