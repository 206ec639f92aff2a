import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { MODULES, PLAIN, Project, PROVIDERS, suite } from '../../harness/rfs.js';

const URN = 'urn:fss:cn-north-4:0123456789abcdef:function:default:cmdb:latest';
const DECLARATIONS = `module "far" { source = "terraform-aws-modules/vpc/aws" }
variable "plain" {}
variable "rich" {
  type        = map(list(number))
  description = <<-EOT
    Two lines,
      one indented.
  EOT
  default     = { a = [1, 2.5] } # a comment
  sensitive   = true
  nullable    = false
  validation {
    condition     = length(var.rich) > 0
    error_message = "It needs \${"a"} key."
  }
}
variable "none" { default = null }`;

suite(
  'the catalog',
  () => {
    test("a template's variables are read from HCL, JSON and zip alike", async (t) => {
      const project = await Project.start(t);
      const parse = (fields) => project.expect(200, 'POST', 'template-analyses/variables', fields);
      const usual = { sensitive: false, nullable: true };
      const rich = {
        type: 'map(list(number))',
        description: 'Two lines,\n  one indented.\n',
        default: { a: [1, 2.5] },
        sensitive: true,
        nullable: false,
      };
      const validation = { condition: '${length(var.rich) > 0}', error_message: 'It needs ${"a"} key.' };
      const variables = [
        { name: 'plain', ...usual },
        { name: 'rich', ...rich, validations: [validation] },
        { name: 'none', ...usual, default: null },
      ];
      assert.deepEqual(await parse({ template_body: DECLARATIONS }), { variables });
      assert.deepEqual(
        await parse({
          template_uri: project.upload('t.zip', {
            'v.tf': `\ufeff${DECLARATIONS.replaceAll('\n', '\r\n')}`,
            'm/v.tf': PLAIN,
          }),
        }),
        { variables },
      );
      assert.deepEqual(
        await parse({
          template_body: JSON.stringify({
            variable: { plain: {}, rich: { ...rich, validation }, none: { default: null } },
          }),
        }),
        { variables },
      );
      assert.deepEqual(await parse({ template_body: 'output "x" { value = 1 }' }), {});
      await project.refused('400 074', 'POST', 'template-analyses/variables', { template_body: 'variable "x" {' });
    });

    test('names, versions, ids and quotas are held to the rules', async (t) => {
      const project = await Project.start(t);
      const provider = { provider_name: 'p', provider_version: '1.0.0', function_graph_urn: URN };
      for (const [refusal, path, fields] of [
        ['400 166', PROVIDERS, { provider_name: 'Upper' }],
        ['400 167', PROVIDERS, { ...provider, function_graph_urn: 'x'.repeat(40) }],
        ['400 001', PROVIDERS, { ...provider, provider_version: undefined }],
        ['400 001', PROVIDERS, { ...provider, function_graph_urn: undefined }],
        ['400 028', PROVIDERS, { ...provider, provider_version: '01.0.0' }],
        ['400 028', PROVIDERS, { ...provider, provider_version: '1.18446744073709551616.0' }],
        ['400 028', PROVIDERS, { ...provider, provider_agency_name: 'a', provider_agency_urn: 'b' }],
        ['400 001', MODULES, { module_name: 'm', module_uri: project.upload('m.zip', { 'main.tf': PLAIN }) }],
        ['400 022', MODULES, { module_name: 'm', module_version: '1.0.0', module_uri: project.upload('m.tf', PLAIN) }],
        [
          '400 025',
          MODULES,
          { module_name: 'm', module_version: '1.0.0', module_uri: project.upload('m.zip', { 'a.tfvars': '' }) },
        ],
        ['400 010', 'templates', { template_name: '_t', template_body: PLAIN }],
        ['400 074', 'templates', { template_name: 't', template_body: 'resource {{' }],
        ['400 005', 'templates', { template_name: 't', template_body: `#${'x'.repeat(51200)}` }],
      ])
        await project.refused(refusal, 'POST', path, fields);
      for (const [path, key] of [
        [PROVIDERS, 'providers'],
        [MODULES, 'modules'],
        ['templates', 'templates'],
      ])
        assert.deepEqual((await project.get(path))[key], []);

      await project.expect(201, 'POST', PROVIDERS, provider);
      await project.refused('409 502', 'POST', PROVIDERS, { provider_name: 'p' });
      await project.refused('409 502', 'POST', `${PROVIDERS}/p/versions`, { ...provider, provider_name: undefined });
      await project.refused('400 015', 'DELETE', `${PROVIDERS}/p`, { provider_id: 'other' });
      await project.refused('400 084', 'PATCH', `${PROVIDERS}/p/metadata`);
      for (let i = 1; i < 100; i++) await project.expect(201, 'POST', PROVIDERS, { provider_name: `p${i}` });
      await project.refused('403 538', 'POST', PROVIDERS, { provider_name: 'more' });
      const page = await project.get(PROVIDERS, { limit: 10, sort_key: 'create_time', sort_dir: 'asc' });
      assert.deepEqual(
        [page.providers[0].provider_name, page.providers.length, Boolean(page.page_info.next_marker)],
        ['p', 10, true],
      );
      assert.deepEqual((await (await Project.open(project.site, 'a1')).get(PROVIDERS)).providers, []);

      await project.expect(200, 'POST', 'templates', { template_name: 't', template_body: PLAIN });
      await project.refused('403 519 only version', 'DELETE', 'templates/t/versions/V1');
      for (let i = 2; i <= 100; i++)
        assert.equal(
          (await project.expect(200, 'POST', 'templates/t/versions', { template_body: PLAIN })).version_id,
          `V${i}`,
        );
      await project.refused('403 538', 'POST', 'templates/t/versions', { template_body: PLAIN });
      await project.expect(204, 'DELETE', 'templates/t/versions/V7');
      assert.equal(
        (await project.expect(200, 'POST', 'templates/t/versions', { template_body: PLAIN })).version_id,
        'V101',
      );
      assert.deepEqual((await (await Project.open(project.site, 'boss', 'r2')).get('templates')).templates, []);
    });

    test("a set deploys a stored version, with modules inside modules, but none of another account's", async (t) => {
      const project = await Project.start(t, 'member_sets: true');
      const { site } = project;
      const source = (name) => `rf://rfs.cn-north-4.myhuaweicloud.com/private/boss/${name}?version==1.0.0`;
      const passing = (from) => `module "m" { source = "${from}" }\noutput "text" { value = module.m.text }`;
      site.write('inner/main.tf', 'output "text" { value = "deep" }');
      site.write('outer/main.tf', passing('./part'));
      site.write('outer/part/main.tf', passing(source('inner')));
      site.write(
        'base.tf.json',
        JSON.stringify({ module: { m: { source: source('outer') } }, output: { text: { value: '${module.m.text}' } } }),
      );
      site.write('top.tf', passing('stackfan://templates/base?version=V1'));
      for (const name of ['inner', 'outer']) await site.cli(`module create ${name} --from ${name}`);
      await site.cli('template create base --template base.tf.json --region r1');
      await site.cli('template add-version base --template top.tf --region r1');
      await site.cli('set create s --template stored:base');
      await site.cli('instances create s --account a1 --region r9');
      assert.deepEqual((await site.cli('outputs s --json')).json.instances[0].outputs, { text: 'deep' });
      assert.equal((await site.cli('template pull base --region r1')).out, site.read('top.tf'));

      await site.cli('template create base --template top.tf --region r2');
      assert.match(
        (await site.cli('deploy s --template stored:base@V1', 2)).err,
        /2 regions have a template named 'base'/,
      );
      await site.cli('deploy s --template stored:r1/base@V1');
      const member = await Project.open(site, 'a1');
      await member.refused('400 074 can use no module', 'POST', 'stacks', {
        stack_name: 'a',
        template_body: passing(source('inner')),
      });
      const narrow = await Project.open(site, 'boss', 'r1', '--allow rf:stack:*');
      await narrow.refused('403 507 rf:privateModule:showVersionContent', 'POST', 'stacks', {
        stack_name: 'a',
        template_body: passing(source('inner')),
      });
    });

    test('a private provider runs from its archive, even to destroy after it was dropped and deleted', async (t) => {
      const project = await Project.start(t);
      const { site } = project;
      const mirror = process.env.STACKFAN_PROVIDER_MIRROR;
      const program = fs
        .readdirSync(mirror, { recursive: true })
        .find((name) => /terraform-provider-random[^/]*$/.test(name));
      const using = (version) => `terraform {
  required_providers {
    random = { source = "huawei.com/private-provider/DICE", version = "${version}" }
  }
}
resource "random_id" "it" { byte_length = 4 }`;
      await project.expect(201, 'POST', PROVIDERS, {
        provider_name: 'dice',
        provider_version: '1.0.0',
        function_graph_urn: URN,
      });
      await project.refused('400 074 has only a FunctionGraph URN', 'POST', 'stacks', {
        stack_name: 'a',
        template_body: using('1.0.0'),
      });
      await project.refused('400 074 pin one exact version', 'POST', 'stacks', {
        stack_name: 'a',
        template_body: using('>= 1.0.0'),
      });
      project.upload('wrong.zip', { README: '' });
      assert.match(
        (await site.cli('provider add-version dice 2.0.0 --from out.zip', 2)).err,
        /needs a program whose name starts with terraform-provider-dice/,
      );
      await site.cli(`provider add-version dice 2.0.0 --from ${mirror}/${program}`);
      await project.create('a', { template_body: PLAIN, enable_auto_rollback: true });
      const failing =
        'resource "terraform_data" "bad" {\n input = random_id.it.id\n provisioner "local-exec" { command = "false" }\n}';
      assert.equal(
        (await project.run('a', 'deployments', { template_body: `${using('2.0.0')}\n${failing}` })).status,
        'ROLLBACK_COMPLETE',
      );
      assert.equal(
        (await project.run('a', 'deployments', { template_body: using('2.0.0') })).status,
        'DEPLOYMENT_COMPLETE',
      );
      assert.match((await site.cli('stack state a --region r1')).out, /huawei\.com\/private-provider\/dice/);
      await project.expect(204, 'DELETE', `${PROVIDERS}/dice`);
      const { status, deployment_id } = await project.run('a', 'deployments', { template_body: PLAIN });
      assert.equal(status, 'DEPLOYMENT_COMPLETE');
      assert.equal(fs.readdirSync(`${site.dir}/home/cache/private`).length, 1);
      assert.equal(
        (await project.events('a', { deployment_id, filter: 'event_type==DELETION_COMPLETE' }))[0].resource_type,
        'random_id',
      );
    });
  },
  2,
);
