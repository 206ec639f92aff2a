// What a preview says of values that differ among instances, and of values that are hard to keep whole.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { closeSync, openSync, renameSync } from 'node:fs';
import test from 'node:test';
import { expectHidden, suite } from '../../harness/cloud.js';
import { FleetSite } from '../../harness/fleet.js';
import { idOfOperation, LocalSite, namesIn, WIDE } from '../../harness/changes.js';

const TRUST = `variable "stackfan_account_id" { type = string }
variable "trusted" { default = { all = "200000000001" } }
resource "terraform_data" "trust" { input = lookup(var.trusted, var.stackfan_account_id, var.trusted.all) }
resource "terraform_data" "logs" { input = "logs-\${var.stackfan_account_id}" }
`;
const THREE = '--account a1,a2,member --region r1';
const BIG = '12345678901234567890';

const inputOf = (operation, name) =>
  operation.groups[0].changes
    .find((change) => change.address === `terraform_data.${name}`)
    .attributes.find((attribute) => attribute.name === 'input');
const variantsOf = (attribute) => attribute.variants.map((each) => [each.after, ...namesIn(each.instances)]);

suite(
  'variants',
  () => {
    test('the odd value shows first in every form, and its instance has its own diff', async (t) => {
      const site = new LocalSite(t);
      site.write('s.tf', TRUST);
      site.write('odd.tfvars', 'trusted = { all = "200000000001", a2 = "999999999999" }');
      await site.cli(`set create s --template s.tf --var-file odd.tfvars --approval always ${WIDE}`);
      const held = await site.json(`instances create s ${THREE}`, 4);
      assert.equal(held.groups.length, 1);
      assert.deepEqual(variantsOf(inputOf(held, 'trust')), [
        ['999999999999', 'a2'],
        ['200000000001', 'a1', 'member'],
      ]);
      assert.equal(inputOf(held, 'logs').variants, undefined);

      const show = async (options) => (await site.cli(`op show s ${idOfOperation(held)} ${options}`, [0, 4])).out;
      for (const options of ['--tasks', '--diff', '--format markdown'])
        assert.match(
          await show(options),
          /input: 2 different values\n +"999999999999"\n +1 instance: a2.* in r1\n +"200000000001"\n +2 instances: .*a1/,
        );
      assert.match(await show('--diff'), /input: "logs-\$\{account_id\}" \(pattern\)/);
      const own = await show('--diff --account a2 --region r1');
      assert.match(own, /input: "logs-a2"[^]*input: "999999999999"/);
      assert.doesNotMatch(own, /200000000001/);
      assert.match(await site.refusal('op show s --diff --account a2 --region r9'), /no instance in that account/);

      await site.cli(`approve s ${idOfOperation(held)}`);
      assert.equal(inputOf(JSON.parse(await show('--json --account a1 --region r1')), 'trust').after, '200000000001');
    });

    test('secrets that differ are told apart, and not shown', async (t) => {
      const site = new LocalSite(t);
      site.write(
        's.tf',
        `variable "stackfan_account_id" { type = string }
resource "terraform_data" "same" { input = sensitive("hunter-one") }
resource "terraform_data" "odd" { input = sensitive(var.stackfan_account_id == "a2" ? "hunter-two" : "hunter-one") }`,
      );
      await site.cli('set create s --template s.tf');
      const preview = await site.json(`preview s ${THREE}`);
      assert.deepEqual(inputOf(preview, 'same'), { name: 'input', after: '<sensitive>' });
      assert.deepEqual(variantsOf(inputOf(preview, 'odd')), [
        ['<sensitive>', 'a2'],
        ['<sensitive>', 'a1', 'member'],
      ]);
      const { out } = await site.cli(`op show s ${idOfOperation(preview)} --diff`);
      assert.match(out, /<sensitive> {2}\(differs in what is masked or cut\)\n +1 instance: a2/);
      expectHidden(out + JSON.stringify(preview), ['hunter', 'digest', 'original']);
    });

    test('the odd value shows in retyped, long, partly unknown and longer values, and in outputs', async (t) => {
      const site = new LocalSite(t);
      site.write('s.tf', 'resource "terraform_data" "retyped" { input = ["x"] }');
      await site.cli(`set create s --template s.tf ${WIDE}`);
      await site.cli(`instances create s ${THREE}`);
      const head = `variable "stackfan_account_id" { type = string }
locals {
  id      = var.stackfan_account_id
  trusted = local.id == "a2" ? "999999999999" : "200000000001"
}
resource "terraform_data" "key" {}
`;
      site.write(
        's.tf',
        `${head}resource "terraform_data" "retyped" { input = { trusted = local.trusted, key = terraform_data.key.id } }
resource "terraform_data" "masked" { input = sensitive({ own = local.id, t = local.trusted, key = terraform_data.key.id }) }
resource "terraform_data" "policy" {
  input = jsonencode({ Id = "logs-\${local.id}", List = [for i in range(300) : "obs:get\${i}"], Principal = local.trusted })
}
resource "terraform_data" "literal" { input = "logs-$\${account_id}" }
resource "terraform_data" "pattern" { input = "logs-\${local.id}" }
output "trusted" { value = "for \${local.id == "a2" ? "all" : "one"}" }
output "later" { value = terraform_data.key.id }`,
      );
      const preview = await site.json('preview s --template s.tf');
      const show = async (options, operation = preview) =>
        (await site.cli(`op show s ${idOfOperation(operation)} ${options}`)).out;
      assert.deepEqual(variantsOf(inputOf(preview, 'masked')), [
        ['<sensitive>', 'a2'],
        ['<sensitive>', 'a1', 'member'],
      ]);
      assert.ok(preview.groups[0].changes.every((change) => change.type !== 'output'));
      assert.equal(preview.groups[0].output_changes.length, 2);
      const brief = await show('--format text');
      assert.match(brief, /input.trusted: 2 different values\n +"999999999999"\n +1 instance: a2/);
      assert.match(brief, /2 different values\n.*Principal.*999999999999.*\n +1 instance: a2/);
      assert.match(brief, /output.trusted\n +value: 2 different values\n +"for all"/);
      assert.doesNotMatch(brief, /output.later/);
      const diff = await show('--diff');
      assert.match(diff, /output.later/);
      assert.match(diff, /literal\n.*\n +input: "logs-\$\{account_id\}"\n/);
      assert.match(diff, /pattern\n.*\n +input: "logs-\$\{account_id\}" \(pattern\)\n/);
      assert.match(await show('--diff --account a2 --region r1'), /logs-a2.*obs:get150.*999999999999/);

      site.write(
        's.tf',
        `${head}resource "terraform_data" "list" { input = distinct(["200000000001", local.trusted]) }
resource "terraform_data" "empty" { input = { a = 1, allow = local.id == "a2" ? [] : null } }`,
      );
      const longer = await site.json('preview s --template s.tf');
      for (const format of ['text', 'markdown']) {
        const out = await show(`--format ${format}`, longer);
        assert.match(out, /input.allow: \[\]\n[^]*input\[1\]: "999999999999"/);
        assert.doesNotMatch(out, /200000000001/);
      }
    });

    test('the rarest groups show, however many groups there are', async (t) => {
      const site = new LocalSite(t);
      const regions = Array.from({ length: 11 }, (_, index) => `r${index + 1}`).join();
      site.write(
        's.tf',
        `variable "stackfan_account_id" { type = string }
variable "stackfan_region" { type = string }
resource "terraform_data" "a" { for_each = toset([md5("\${var.stackfan_account_id} \${var.stackfan_region}")]) }`,
      );
      await site.cli('set create s --template s.tf');
      const preview = await site.json(`preview s --account a1,a2 --region ${regions}`);
      const { out } = await site.cli(`op show s ${idOfOperation(preview)}`);
      assert.equal(preview.groups.length, 22);
      assert.ok(out.includes(preview.groups.at(-1).changes[0].address));
    });

    test("a sensitive map's numbers and keys show nowhere", async (t) => {
      const site = new LocalSite(t);
      site.write(
        's.tf',
        `variable "v" { default = 1 }
resource "terraform_data" "p" { input = sensitive({ pin = 48151623420000 + var.v, "hunter-key" = true }) }`,
      );
      await site.cli('set create s --template s.tf');
      await site.cli('instances create s --account a1 --region r1');
      const preview = await site.json('preview s --var v=2');
      const id = idOfOperation(preview);
      expectHidden(JSON.stringify(preview) + (await site.cli(`op show s ${id} --diff`)).out, ['481516', 'hunter']);
    });

    test('the reason for a stop stays text in Markdown', async (t) => {
      const site = new FleetSite(t, { a1: 'a' });
      // The plan waits at the pipe until the pipe is closed.
      execFileSync('mkfifo', [`${site.dir}/pipe`]);
      const pipe = openSync(`${site.dir}/pipe`, 'r+');
      site.write('s.tf', `variable "name" { default = "${site.dir}/pipe" }\noutput "o" { value = file(var.name) }`);
      await site.serve();
      await site.cli('set create s --template s.tf');
      const id = idOfOperation(await site.json('preview s --account a1 --region r1 --no-wait'));
      await site.cli(`op stop s ${id} --reason **None**[a](http://e.example)<!--`).finally(() => {
        site.write('empty', '');
        renameSync(`${site.dir}/empty`, `${site.dir}/pipe`);
        closeSync(pipe);
      });
      await site.cli(`op watch s ${id}`, [0, 1]);
      const { out } = await site.cli(`op show s ${id} --format markdown`, [0, 1]);
      assert.match(out, /```text\n.*\*\*None.*\n```/);
      assert.doesNotMatch(out.replaceAll(/```text[^]*?```/g, ''), /None/);
    });

    test('a preview whose plans all failed says that its changes are unknown', async (t) => {
      const site = new LocalSite(t);
      site.write('s.tf', 'variable "name" { default = "absent" }\noutput "text" { value = file(var.name) }');
      await site.cli('set create s --template s.tf');
      for (const format of ['text', 'markdown']) {
        const { out } = await site.cli(`preview s --ou /prod --region r1 --format ${format}`, 1);
        assert.match(out, /2 instances were not planned, so what would change there is unknown/);
        assert.doesNotMatch(out, /no changes/);
      }
    });

    test('numbers stay as written in plans, outputs and dependencies', async (t) => {
      const site = new LocalSite(t);
      site.write(
        'up.tf',
        `resource "terraform_data" "n" {
  count = 1
  input = [${BIG}, 400, 0.12345678901234567891]
}
output "big" { value = ${BIG} }
output "small" { value = 400 }
output "secret" {
  value     = 7
  sensitive = true
}`,
      );
      await site.cli('set create up --template up.tf');
      assert.match(
        (await site.cli('preview up --account a1 --region r1 --diff')).out,
        RegExp(`input\\[0\\]: ${BIG}\n +input\\[1\\]: 400\n +input\\[2\\]: 0.12345678901234567891\n`),
      );
      await site.cli('instances create up --account a1 --region r1');
      assert.match((await site.cli('outputs up --json')).out, RegExp(`"big": ${BIG},[^]*"small": 400\n`));
      assert.match((await site.cli('outputs up')).out, RegExp(` ${BIG}\\b`));

      site.write(
        'down.tf',
        'variable "a" {}\nvariable "b" {}\noutput "sum" { value = nonsensitive(sensitive(var.a + var.b)) }',
      );
      await site.cli('set create down --template down.tf --var-from a=up.big --var-from b=up.secret');
      await site.cli('instances create down --account a1 --region r1');
      assert.match((await site.cli('outputs down --json')).out, /"sum": 12345678901234567897\n/);
    });

    test('a secret that is a for_each key is masked in its escaped form', async (t) => {
      const site = new LocalSite(t);
      const env = { TOKEN: 'hunter"a\\b${c}%{d}-hunter' };
      site.write(
        's.tf',
        'variable "token" { type = string }\nresource "terraform_data" "a" { for_each = toset([var.token]) }',
      );
      await site.cli('set create s --template s.tf --var-env token=TOKEN', 0, env);
      let shown = '';
      for (const command of [
        'preview s --account a1 --region r1 --diff',
        'instances create s --account a1 --region r1',
        'op logs s',
        'instances show s --account a1 --region r1',
        'instances show s --account a1 --region r1 --json',
      ])
        shown += (await site.cli(command)).out;
      assert.match(shown, /terraform_data\.a\["<sensitive>"\]: Creating/);
      expectHidden(shown, ['hunter']);
    });
  },
  2,
);
