// Folders as teams keep them: modules beside the template, ignore files, backends and files of values.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { CliSite, CREATE_ONE, expectHas, expectLacks, expectResults, suite } from '../../harness/cli.js';
import { FleetSite } from '../../harness/fleet.js';
import { commit, gives, outputIn, storedFiles, using, writeAll } from '../../harness/modules.js';

async function served(t) {
  const site = new FleetSite(t);
  await site.serve();
  const key = await site.key('boss');
  site.stored = async () => Object.keys(await storedFiles(site, key)).filter((path) => !path.includes('.stackfan-'));
  return { site, key };
}

suite('ordinary folders', () => {
  test('a template takes what it can reach, and not the whole repository', async (t) => {
    const { site } = await served(t);
    await commit(site, 'repo', {
      'envs/prod/main.tf': `module "m" { source = "../../modules/m" }
locals { waf = "../../../org.yaml" }
output "v" { value = "\${module.m.v} \${file("../../policies/a.txt")} \${local.shared}" }`,
      'envs/dev/main.tf': gives('dev'),
      'common/shared.tf': 'locals { shared = "linked" }',
      'modules/m/main.tf': 'locals { n = "b" }\noutput "v" { value = file("${path.module}/files/${local.n}.txt") }',
      'modules/m/files/b.txt': 'b',
      'modules/m/examples/e/main.tf': gives('example'),
      'modules/m/terraform.tfstate': '{}',
      'modules/unused/main.tf': gives('unused'),
      'policies/a.txt': 'a',
      'policies/other.txt': 'other',
    });
    fs.symlinkSync('../../common/shared.tf', `${site.dir}/repo/envs/prod/shared.tf`);
    await site.cli('set create s --template repo/envs/prod');
    assert.deepEqual(await site.stored(), [
      'envs/prod/main.tf',
      'envs/prod/shared.tf',
      'modules/m/files/b.txt',
      'modules/m/main.tf',
      'policies/a.txt',
    ]);
    await site.cli(CREATE_ONE);
    assert.equal(await outputIn(site), 'b a linked');
    for (const target of ['../../../org.yaml', '../../.git/config']) {
      fs.symlinkSync(target, `${site.dir}/repo/envs/prod/link`);
      expectHas(await site.refusal('deploy s --template repo/envs/prod'), 'outside the template');
      site.remove('repo/envs/prod/link');
    }
  });

  test('ROOT//SUBDIR takes the whole root, and two subdirectories are two templates', async (t) => {
    const { site } = await served(t);
    const reading = (name) => `output "v" { value = file(join("/", ["..", "data", "${name}"])) }`;
    writeAll(site, 'root', { 'a/main.tf': reading('a'), 'b/main.tf': reading('b'), 'data/a': 'A', 'data/b': 'B' });
    writeAll(site, 'root', {
      'c/terraform.tfstate': '{}',
      'c/main.tf': '',
      '.terraformignore': '*.log',
      'data/x.log': '',
    });
    await site.cli('set create s --template root//a');
    assert.deepEqual(await site.stored(), [
      '.terraformignore',
      'a/main.tf',
      'b/main.tf',
      'c/main.tf',
      'data/a',
      'data/b',
    ]);
    await site.cli(CREATE_ONE);
    await site.cli('deploy s --template root//b --skip-unchanged');
    assert.equal(await outputIn(site), 'B');
    expectHas(await site.refusal('deploy s --template root//c'), 'c/terraform.tfstate is a state file');
  });

  test('.terraformignore is obeyed, however it was saved', async (t) => {
    const { site } = await served(t);
    const rules = '\uFEFF# Local things\r\n.venv/\r\n\r\nsecret.env  \r\n/*.tfstate\r\ndocs/\r\n!docs/keep.md\r\n';
    writeAll(site, 't', { '.terraformignore': rules, '.venv/x': '', 'secret.env': '', 'deep/secret.env': '' });
    writeAll(site, 't', { 'terraform.tfstate': '{}', 'docs/a.md': '', 'docs/keep.md': '' });
    await site.cli('set create z --template t --executor noop');
    fs.symlinkSync('/usr/bin/env', `${site.dir}/t/.venv/python`);
    await site.cli('set create s --template t --executor noop');
    assert.deepEqual(await site.stored(), ['.terraformignore', 'docs/keep.md', 'main.tf']);
  });

  test('a backend is set aside with a notice, in HCL and in JSON', async (t) => {
    const site = new CliSite(t, 1);
    const text = `terraform {\n  backend "s3" {\n    bucket = "b"\n  }\n}\n${gives('one')}`;
    expectHas((await site.setFrom(text)).err, 'main.tf:2: the backend block is set aside');
    expectHas((await site.cli('set show s')).out, 'stackfan state push');
    await site.cli(CREATE_ONE);
    assert.equal((await site.state('a1')).resources.length, 1);
    site.write('main.tf', `${text}output "bad" { value = var.nope }\n`);
    await site.refused('deploy s --template main.tf', 'on main.tf line 8');
    const big = '12345678901234567890123';
    site.write('j/main.tf.json', `{"terraform": {"cloud": {"organization": "o"}}, "output": {"v": {"value": ${big}}}}`);
    expectHas((await site.cli('deploy s --template j')).err, 'the cloud block is set aside');
    expectHas((await site.cli('instances show s --account a1 --region r1')).out, big);
  });

  test("values in .tfvars files are the set's weakest, and its secrets stay hidden", async (t) => {
    const { site, key } = await served(t);
    writeAll(site, 't', {
      'main.tf': `variable "a" {}\nvariable "b" {}\nvariable "c" { default = "default" }\nvariable "stackfan_region" {}
variable "token" { sensitive = true }
output "v" { value = "\${var.a} \${var.b} \${var.c} \${var.stackfan_region} \${nonsensitive(length(var.token))}" }`,
      'terraform.tfvars':
        '\uFEFFa = "file"\r\nb = "file"\r\ntoken = "hunter-two"\r\nstackfan_region = "mine"\r\ngone = 1\r\n',
      'z.auto.tfvars.json': '{"b": "auto", "c": "auto"}',
      'prod.tfvars': 'a = "not read"',
    });
    expectHas((await site.cli('set create s --template t --var c=given')).err, 'stackfan_region, gone');
    await site.cli(CREATE_ONE);
    assert.equal(await outputIn(site), 'file auto given r1 10');
    const set = await site.json('set show s');
    assert.deepEqual(set.variables, { a: 'file', b: 'auto', c: 'given', token: '<sensitive>' });
    assert.deepEqual(set.file_variables, ['a', 'b', 'token']);
    const files = await storedFiles(site, key);
    expectLacks(JSON.stringify([files, await site.audit()]), 'hunter-two');

    // A downloaded copy is the same template for this set, and does not pass for it in another.
    writeAll(site, 'copy', files);
    expectResults(await site.json('deploy s --template copy --skip-unchanged'), { unchanged: 1 });
    expectHas(await site.refusal('set create u --template copy'), "mask of a downloaded copy for 'token'");

    const preview = await site.json('preview s --unset-var c --var a=given');
    await site.cli(`approve s ${preview.stack_set_operation_id}`);
    assert.equal(await outputIn(site), 'given auto auto r1 10');
    site.remove('t/z.auto.tfvars.json');
    await site.cli('deploy s --template t');
    assert.equal(await outputIn(site), 'given file default r1 10');
  });

  test("Huawei's provider needs no required_providers, in the root or in a module", async (t) => {
    const site = new CliSite(t, 1);
    // Any provider will do under that name, since the template only has to find it.
    await site.shell(`set -e; from=$(echo "$STACKFAN_PROVIDER_MIRROR"/registry.opentofu.org/hashicorp/random/*/linux_*/ | cut -d' ' -f1)
      to=mirror/registry.opentofu.org/huaweicloud/huaweicloud/1.80.0/$(basename $from); mkdir -p $to
      cp $from/terraform-provider-* $to/terraform-provider-huaweicloud_v1.80.0`);
    site.env.STACKFAN_PROVIDER_MIRROR = `${site.dir}/mirror`;
    writeAll(site, 't', {
      'main.tf': `provider "huaweicloud" {}\n${using('./m')}`,
      'm/main.tf': `terraform {\n required_providers {\n huaweicloud = { version = ">= 1.0" }\n }\n}\n${gives('one')}`,
    });
    await site.cli('set create s --template t');
    assert.deepEqual((await site.json('set show s')).versions.providers, [
      { source: 'huaweicloud/huaweicloud', version: '1.80.0' },
    ]);
    await site.cli(CREATE_ONE);
    site.write('vpc.tf', 'resource "huaweicloud_vpc" "v" {}');
    expectHas(await site.refusal('deploy s --template vpc.tf'), 'huaweicloud/huaweicloud does not support');
  });
});
