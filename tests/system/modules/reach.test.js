// Which files outside its own directory a template takes, and what its directory is called.
import assert from 'node:assert/strict';
import test from 'node:test';
import { CREATE_ONE, expectHas, expectLacks, expectResults, suite } from '../../harness/cli.js';
import { FleetSite } from '../../harness/fleet.js';
import { call, commit, outputIn, storedFiles, using, writeAll } from '../../harness/modules.js';

async function served(t) {
  const site = new FleetSite(t);
  await site.serve();
  const key = await site.key('boss');
  site.stored = async (set) =>
    Object.keys(await storedFiles(site, key, set)).filter((path) => !path.includes('.stackfan-'));
  return { site, key };
}

const count = (directory) => `length(fileset(${directory}, "**"))`;

suite('what a template reaches', () => {
  test('paths in values, format and dirname are followed, so that no fileset is empty', async (t) => {
    const { site } = await served(t);
    const counts = [
      'var.from_file',
      'var.given',
      'format("%s/../c", path.module)',
      '"${dirname(abspath(path.module))}/d"',
    ].map(count);
    await commit(site, 'repo', {
      't/main.tf': `variable "from_file" {}\nvariable "given" {}\nmodule "m" { source = "../m" }
output "v" { value = join(" ", [${counts}, module.m.v]) }`,
      't/terraform.tfvars': 'from_file = "../a"',
      'm/main.tf': `output "v" { value = ${count('path.module')} }`,
      'm/test/data': '',
      ...Object.fromEntries(['a', 'b', 'c', 'd', 'unused'].map((name) => [`${name}/x`, ''])),
    });
    await site.cli('set create s --template repo/t --var given=../b');
    await site.cli(CREATE_ONE);
    assert.equal(await outputIn(site), '1 1 1 1 2');
    expectLacks((await site.stored()).join(), 'unused');
    expectResults(await site.json('deploy s --template repo/t --skip-unchanged'), { unchanged: 1 });
    expectHas((await site.cli('preview s --var given=../unused')).err, 'give --template too');
  });

  test('a path that cannot be followed, or is not taken, gets a warning', async (t) => {
    const { site } = await served(t);
    site.write('loose/data/x', '');
    for (const [name, expression, warning] of [
      ['joined', count('join("/", [path.module, "..", "data"])'), 'cannot be followed'],
      ['text', '"../data"', 'loose/data, which is not taken'],
      ['above', count('"${path.module}/../${lower("DATA")}"'), 'loose, which is not taken'],
    ]) {
      site.write('loose/t/main.tf', `output "v" { value = ${expression} }`);
      const { err } = await site.cli(`set create ${name} --template loose/t --executor noop`);
      expectHas(err, warning);
      assert.deepEqual(await site.stored(name), ['main.tf']);
      expectLacks((await site.cli(`set create ${name}-wide --template loose//t --executor noop`)).err, 'Warning');
    }
  });

  test('a directory above the template is taken without its private files', async (t) => {
    const { site, key } = await served(t);
    await commit(site, 'repo', {
      't/main.tf': `variable "token" { sensitive = true }\nlocals { top = "\${path.module}/.." }
output "v" { value = file("\${local.top}/.version") }`,
      't/other.tfvars': 'token = "hunter-two"',
      '.version': '1',
      '.env': '',
      'data/x': '',
      'data/old.tfstate.1700000000.backup': '',
      'dev/terraform.tfvars': 'token = "hunter-two"',
      'home/stackfan.db': '',
      'home/secret.key': '',
    });
    const { err } = await site.cli('set create s --template repo/t --var token=x --executor noop');
    expectHas(err, 'so its files are stored with the template');
    assert.deepEqual(await site.stored(), ['.version', 'data/x', 't/main.tf', 't/other.tfvars']);
    await site.cli('set create wide --template repo//t --var token=x --executor noop');
    assert.doesNotMatch(JSON.stringify(await storedFiles(site, key, 'wide')), /hunter-two|secret\.key/);
  });

  test(".terraformignore holds in all that lies below it, and cannot hide the template's own directory", async (t) => {
    const { site } = await served(t);
    await commit(site, 'repo', {
      '.terraformignore': '*.env\nexamples/\n',
      'examples/t/main.tf': `${using('../../m')}locals { found = fileexists("../../top.env") }`,
      'examples/t/own.env': '',
      'top.env': '',
      'm/main.tf': `output "v" { value = ${count('"${path.module}/files"')} }`,
      'm/.terraformignore': '*.key',
      'm/files/a.key': '',
      'm/files/b.env': '',
      'm/files/c': '',
    });
    await site.cli('set create s --template repo/examples/t --executor noop');
    assert.deepEqual(await site.stored(), ['examples/t/main.tf', 'm/.terraformignore', 'm/files/c', 'm/main.tf']);
  });

  test('an exception above the template takes its directory back in', async (t) => {
    const { site } = await served(t);
    await commit(site, 'repo', {
      '.terraformignore': '*.json\n!envs/prod/\nshared/\n',
      'envs/prod/main.tf': `output "v" { value = ${count('"${path.module}/../shared"')} }`,
      'envs/prod/more.tf.json': '{}',
      'envs/shared/x': '',
    });
    const { err } = await site.cli('set create s --template repo/envs/prod --executor noop');
    assert.deepEqual(await site.stored(), ['main.tf', 'more.tf.json']);
    expectHas(err, 'envs/shared, which is not taken');
  });

  test('code or values that an ignore file above the template leaves out get a warning', async (t) => {
    const { site } = await served(t);
    await commit(site, 'repo', {
      '.terraformignore': '*.tfvars\nold*\n',
      't/.terraformignore': 'mine.auto.tfvars\n',
      't/main.tf': 'variable "v" { default = 1 }',
      't/old.tf': '',
      't/terraform.tfvars': 'v = 2',
      't/mine.auto.tfvars': 'v = 3',
      't/unread.tfvars': 'v = 4',
    });
    const { err } = await site.cli('set create s --template repo/t --executor noop');
    assert.deepEqual(err.match(/[\w.]+(?= is left out)/g), ['old.tf', 'terraform.tfvars']);
  });

  test('code is not mistaken for a state by its name or by that of its call', async (t) => {
    const { site } = await served(t);
    const { address } = await commit(site, 'package', { 'main.tf': '' });
    await commit(site, 'repo', {
      't/main.tf': call('m', '../m'),
      'm/bucket.tfstate.tf': '',
      'm/main.tf': call('tfstate_backend', address),
    });
    await site.cli('set create s --template repo/t --executor noop');
    assert.deepEqual(await site.stored(), [
      'm/bucket.tfstate.tf',
      'm/main.tf',
      't/.terraform/modules/m.tfstate_backend/main.tf',
      't/main.tf',
    ]);
  });

  test("a module beside the template does not open the user's other files to it", async (t) => {
    const { site } = await served(t);
    writeAll(site, 'loose', {
      't/main.tf': `${call('m', '../m')}locals {\n top = "\${path.module}/.."\n text = "../data"\n read = file("../a")\n}`,
      a: '',
      'm/main.tf': '',
      'data/x': '',
      'private.txt': '',
    });
    const { err } = await site.cli('set create s --template loose/t --executor noop');
    assert.deepEqual(await site.stored(), ['a', 'm/main.tf', 't/main.tf']);
    expectHas(err, 'loose, which is not taken');
    expectLacks(err, 'loose/a,');
  });

  test('a home is not stored when it is the template or is named by it', async (t) => {
    const { site } = await served(t);
    await commit(site, 'repo', {
      't/main.tf': 'locals { home = "${path.module}/../home" }',
      'home/main.tf': '',
      'home/stackfan.db': '',
      'home/secret.key': '',
    });
    expectHas((await site.cli('set create s --template repo/t --executor noop')).err, 'home, which is not taken');
    assert.deepEqual(await site.stored(), ['main.tf']);
    expectHas(await site.refusal('set create u --template repo/home --executor noop'), 'is a Stackfan home');
  });

  test('a package may hold only data, which the root reads where tofu puts it', async (t) => {
    const { site } = await served(t);
    const { address } = await commit(site, 'repo', { 'policies/a.txt': 'a', 'other.txt': '' });
    site.write(
      't/main.tf',
      `${call('data', address)}output "v" { value = file(".terraform/modules/data/policies/a.txt") }`,
    );
    await site.cli('set create s --template t');
    await site.cli(CREATE_ONE);
    assert.equal(await outputIn(site), 'a');
    site.write('t/main.tf', call('data', address));
    expectHas((await site.cli('set create u --template t --executor noop')).err, 'the module does nothing');
  });

  test("the template's directory has its own name, and never changes it unasked", async (t) => {
    const { site } = await served(t);
    const { address } = await commit(site, 'repo', { 'main.tf': '' });
    const named = `${call('far', address)}output "v" { value = basename(path.cwd) }\n`;
    site.write('envs/audit/main.tf', named);
    await site.cli('set create s --template envs/audit');
    await site.cli(CREATE_ONE);
    assert.equal(await outputIn(site), 'audit');
    await site.cli('deploy s --template envs/audit/main.tf');
    assert.equal(await outputIn(site), 'audit');

    // A single file lies at the top, like every template that an earlier release stored.
    await site.cli('set create old --template envs/audit/main.tf');
    await site.cli('instances create old --account a1 --region r1');
    site.remove('repo');
    expectResults(await site.json('deploy old --template envs/audit --skip-unchanged'), { unchanged: 1 });
    assert.equal(await outputIn(site, 'a1', 'old'), 'template');
    writeAll(site, 'envs', {
      'audit/main.tf': `${named.replace(call('far', address), '')}${call('m', '../m')}`,
      'm/main.tf': '',
    });
    expectHas(await site.refusal('deploy old --template envs/audit'), 'so the name would change');
  });
});
