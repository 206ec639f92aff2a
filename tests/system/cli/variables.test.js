// Values, overrides and secrets.
import assert from 'node:assert/strict';
import test from 'node:test';
import {
  CliSite,
  countIn,
  CREATE_ALL,
  expectHas,
  expectLacks,
  expectResults,
  PROBE,
  PROGRAM,
  suite,
} from '../../harness/cli.js';

// The last column of the table of outputs.
const outputValues = (site) => site.shell(`'${PROGRAM}' outputs s | awk 'NR > 1 { printf "%s ", $5 }'`);

suite('variables', () => {
  test('values reach tofu as tofu would read them', async (t) => {
    const site = new CliSite(t);
    site.write(
      'org.yaml',
      `management_account: m
root: r
units: [{id: u, name: "\${prod}", parent: r}]
accounts:
  - {id: m, parent: r}
  - {id: '007', name: "物流 \\"%{x}\\"", parent: u, tags: {tier: '$\${gold}'}}
`,
    );
    site.configure();
    site.write(
      'a.tfvars',
      '\ufeffnumber = 1 # replaced\r\ndoc = <<-EOT\r\n  two\r\n  lines\r\n  EOT\r\n' +
        'huge = 123456789012345678901234567890\r\n',
    );
    site.write('b.tfvars.json', '{"number": 0.1, "map": {"${k}": [null, true]}}');
    await site.setFrom(
      `variable "text" {}
variable "number" { type = number }
variable "list" { type = list(string) }
variable "map" { type = any }
variable "doc" {}
variable "huge" { type = string }
variable "stackfan_account_id" {}
variable "stackfan_account_name" {}
variable "stackfan_account_tags" { type = map(string) }
variable "stackfan_ou_path" {}
variable "stackfan_region" {}
variable "stackfan_set_name" {}
output "given" { value = [var.text, var.number, var.list, var.map, var.doc, var.huge] }
output "told" { value = [var.stackfan_account_id, var.stackfan_account_name, var.stackfan_account_tags,
  var.stackfan_ou_path, var.stackfan_region, var.stackfan_set_name] }
`,
      '--var number=2 --var-file a.tfvars --var-file b.tfvars.json --var \'list=["a,b", "c"]\'' +
        " --var 'text=a=${b} $${c} $$${d} %%{e} $%{f} \\n [1]'",
    );
    await site.cli('instances create s --ou / --region r1');
    const { outputs } = await site.instance('007');
    assert.deepEqual(outputs.given, [
      'a=${b} $${c} $$${d} %%{e} $%{f} \\n [1]',
      0.1,
      ['a,b', 'c'],
      { '${k}': [null, true] },
      'two\nlines\n',
      '123456789012345678901234567890',
    ]);
    assert.deepEqual(outputs.told, ['007', '物流 "%{x}"', { tier: '$${gold}' }, '/${prod}', 'r1', 's']);
  });

  test('bad values are refused once before any job', async (t) => {
    const site = new CliSite(t, 3);
    await site.setFrom(`variable "name" {
  validation {
    condition = var.name != local.reserved
    error_message = "Taken."
  }
}
variable "days" {
  type = number
  default = 30
  validation {
    condition = var.days >= 7
    error_message = "A week at least."
  }
}
variable "zones" {
  type = list(string)
  default = []
}
locals { reserved = "root" }
`);
    site.write('typo.tfvars', 'name = "x"\ndyas = 9\n');
    site.write('short.tfvars', 'name = "x"\n\ndays = 3\n');
    site.write('bare.tfvars', 'name = unquoted\n');
    const rows = [
      ['', "no value for the required variable 'name' (main.tf:1)"],
      ['--var-file typo.tfvars', "typo.tfvars:2: unknown variable 'dyas'. Did you mean 'days'?"],
      ['--var-file short.tfvars', 'A week at least.'],
      ['--var-file short.tfvars', 'The value of days is from short.tfvars:3'],
      ['--var-file bare.tfvars', 'The value of name is from bare.tfvars:1'],
      ['--var name=x --var days=many', 'a number is required'],
      ['--var name=x --var zones=a,b', "the value of 'zones' must be HCL"],
      ["--var name=x --var 'zones=[]\ndays = 9'", 'more text follows the value'],
      ['--var stackfan_region=x', "'stackfan_region' cannot be set"],
      ['--var name', '--var takes NAME=VALUE'],
      ['--var name=x --unset-var name', 'both set and unset'],
      ['--var name=x --unset-var nmae', "unknown variable 'nmae'"],
      ['--var-env name=NOT_SET', 'NOT_SET is unset'],
      ['--var-file missing.tfvars', 'cannot read missing.tfvars'],
    ];
    for (const [given, message] of rows)
      assert.equal(countIn((await site.refused(`${CREATE_ALL} ${given}`, message)).err, message), 1);
    await site.refused('set create t --template main.tf --var days=1', 'A week at least.');
    await site.refused('deploy s --var days=1', 'A week at least.');
    await site.cli(`${CREATE_ALL} --var name=x`);
  });

  test('overrides are patched and stay through deploys', async (t) => {
    const site = new CliSite(t, 3);
    await site.setFrom(
      `variable "a" {}
variable "b" { default = "d" }
output "ab" { value = "\${var.a}\${var.b}" }
`,
      '--var a=1',
    );
    await site.cli(CREATE_ALL);
    await site.cli('instances update s --account a1,a2 --region r1 --var a=x');
    await site.cli('instances update s --account a2,a3 --region r1 --var b=y');
    assert.equal(await outputValues(site), 'xd xy 1y ');
    expectResults(await site.json('deploy s --var a=2 --skip-unchanged'), { complete: 1, unchanged: 2 });
    await site.cli(CREATE_ALL);
    assert.equal(await outputValues(site), 'xd xy 2y ');
    await site.cli('instances update s --account a2 --region r1 --use-set-var a');
    assert.equal(await outputValues(site), 'xd 2y 2y ');

    await site.refused('deploy s --unset-var a', "account a1, region r1 overrides 'a'");
    site.write('main.tf', 'variable "a" {}\n');
    await site.refused('deploy s --template main.tf', '--account a2 --region r1 --use-set-var b');
  });

  test('secrets appear nowhere', async (t) => {
    const site = new CliSite(t, 1);
    site.env.TOKEN = 'from-env-"s3cret';
    await site.setFrom(
      `variable "token" {}
variable "password" { sensitive = true }
variable "builtin" {
  sensitive = true
  default = "default-s3cret"
}
resource "terraform_data" "x" {
  input = var.token
  provisioner "local-exec" {
    command = "echo '\${var.token}' \${nonsensitive(var.password)} \${nonsensitive(var.builtin)}; false"
  }
}
output "careless" { value = "is \${var.token}" }
`,
      '--var-env token=TOKEN --var password=set-s3cret --no-auto-rollback',
    );
    const run = await site.cli(`${CREATE_ALL} --var password=override-s3cret --json`, 1);
    expectHas(run.err, '<sensitive> <sensitive> <sensitive>');
    expectLacks(run.out + run.err, 's3cret');
    const reads = [
      'set show s',
      'op logs s',
      'op show s --tasks',
      'op list s',
      'outputs s',
      'instances list s',
      'instances show s --account a1 --region r1',
    ];
    for (const command of reads)
      expectLacks((await site.cli(command)).out + (await site.cli(`${command} --json`)).out, 's3cret');
    assert.deepEqual((await site.json('set show s')).variables, { token: '<sensitive>', password: '<sensitive>' });

    site.write('main.tf', 'variable "token" { type = number }\nvariable "password" {}\n');
    expectLacks((await site.refused('deploy s --template main.tf', 'a number is required')).err, 's3cret');
    site.write('bad.tfvars.json', '{"password": file-s3cret}');
    expectLacks((await site.refused('deploy s --var-file bad.tfvars.json', 'bad.tfvars.json:1')).err, 's3cret');
    expectLacks((await site.refused('deploy s password=stray-s3cret', 'unexpected argument')).err, 's3cret');
  });

  test('--skip-unchanged starts no tofu', async (t) => {
    const site = new CliSite(t, 2);
    site.wrapTofu('echo "$1" >>$dir/calls');
    await site.probeSet();
    await site.cli(CREATE_ALL);
    assert.equal(site.read('calls'), 'version\ninit\nvalidate\nplan\nplan\napply\napply\n');
    site.remove('calls');
    const run = await site.cli(`deploy s --template '${PROBE}' --var dir=${site.dir} --skip-unchanged --json`);
    expectResults(run.json, { unchanged: 2 });
    expectHas(run.err, 'not checked');
    assert.equal(run.json.revision, 1);
    assert.equal(site.read('calls'), '');
  });

  test('a rotated or encoded secret stays masked', async (t) => {
    const site = new CliSite(t, 1);
    site.env.TOKEN = 'old <s3cret>';
    await site.setFrom(
      `variable "token" {}
resource "terraform_data" "x" {
  triggers_replace = var.token
  provisioner "local-exec" {
    when = destroy
    command = "echo 'revoke \${self.triggers_replace}'"
  }
}
output "a" { value = jsonencode([var.token]) }
output "b" { value = urlencode(var.token) }
output "c" { value = base64encode(var.token) }
`,
      '--var-env token=TOKEN',
    );
    await site.cli(CREATE_ALL);
    assert.equal(await outputValues(site), '<sensitive> <sensitive> <sensitive> ');
    site.env.TOKEN = 'brand-new';
    await site.cli('deploy s --var-env token=TOKEN');
    const log = (await site.cli('op logs s')).out;
    expectHas(log, 'revoke <sensitive>');
    expectLacks(log, 's3cret');
  });
});
