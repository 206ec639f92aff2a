// Sets on other binaries than the home's own, and what differs between engines.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { CliSite, CREATE_ALL, CREATE_ONE, expectHas, expectLacks, expectResults, suite } from '../../harness/cli.js';
import { ENGINES, pose } from '../../harness/engines.js';

function siteWithEngines(t, accounts = 1, more = {}) {
  const site = new CliSite(t, accounts);
  site.configure({ tofu: { engines: { ...ENGINES, ...more } } });
  return site;
}

const fileTemplate = (site) => `
variable "text" { default = "one" }
variable "stackfan_account_id" { type = string }
resource "local_file" "f" {
  filename = "${site.dir}/out/\${var.stackfan_account_id}"
  content = var.text
}
`;

const changesOf = (preview) => preview.groups.flatMap((group) => group.changes);
const providerIn = async (site, account) => (await site.state(account)).resources[0].provider;

suite('engines', () => {
  for (const [engine, version] of [
    ['tofu19', /^1\.9\./],
    ['terraform', /^1\.15\./],
  ])
    test(`deploy, preview and approve, drift and destroy on ${engine}`, async (t) => {
      const site = siteWithEngines(t);
      site.useSandbox({ engines: ENGINES });
      await site.setFrom(fileTemplate(site), `--engine ${engine}`);
      await site.cli(CREATE_ONE);
      assert.match((await site.state('a1')).terraform_version, version);
      const preview = await site.json('preview s --var text=two');
      assert.deepEqual(
        changesOf(preview).map((change) => change.action),
        ['replace'],
      );
      await site.cli(`approve s ${preview.stack_set_operation_id}`);
      assert.equal(site.read('out/a1'), 'two');
      await site.cli('drift s');
      site.remove('out/a1');
      await site.cli('drift s --repair');
      assert.equal(site.read('out/a1'), 'two');
      await site.cli('instances delete s --account a1 --region r1 --yes');
      assert(!site.exists('out/a1'));
    });

  test('a set moves from Terraform to OpenTofu and back as a revision, and keeps its resources', async (t) => {
    const site = siteWithEngines(t, 2);
    await site.setFrom(fileTemplate(site), '--engine terraform');
    await site.cli(CREATE_ONE);
    const { ino, mtimeMs } = fs.statSync(`${site.dir}/out/a1`);
    await site.cli('set update s --engine default');
    const created = await site.cli('instances create s --account a2 --region r1');
    expectHas(created.out + created.err, "Revision 1 runs on the engine 'terraform'");
    expectHas(await providerIn(site, 'a2'), 'registry.terraform.io');

    expectResults(await site.json('deploy s --account a1 --region r1 --skip-unchanged'), { complete: 1 });
    expectHas(await providerIn(site, 'a1'), 'registry.opentofu.org');
    const [engine, version, lock] = (
      await site.sql('SELECT engine, engine_version, provider_lock FROM revisions WHERE number = 2')
    ).split('|');
    assert.deepEqual([engine, version.split(' ')[0]], ['', 'OpenTofu']);
    expectLacks(lock, 'registry.terraform.io');
    await site.cli('drift s --account a2 --region r1');
    expectHas(await providerIn(site, 'a2'), 'registry.terraform.io');

    await site.cli('rollback s');
    expectHas(await providerIn(site, 'a1'), 'registry.terraform.io');
    const now = fs.statSync(`${site.dir}/out/a1`);
    assert.deepEqual([now.ino, now.mtimeMs], [ino, mtimeMs]);
  });

  test('a manifest rolls out its engine, and a stack keeps the one that it was given', async (t) => {
    const site = siteWithEngines(t);
    site.write('t/main.tf', 'resource "terraform_data" "x" {}');
    const apply = (more, options = '') => {
      const set = { name: 's', template: 't', targets: [{ ou: ['/prod'], regions: ['r1'] }], ...more };
      site.write('m.yaml', JSON.stringify({ name: 'm', sets: [set] }));
      return site.cli(`apply -f m.yaml ${options}`);
    };
    await apply({});
    await apply({ engine: 'tofu19' }, '--upgrade');
    assert.match((await site.state('a1')).terraform_version, /^1\.9\./);
    expectHas((await apply({ engine: 'tofu19' }, '--upgrade')).out, 'matches');

    await site.cli('stack create k --region r1 --template t --engine tofu19');
    await site.cli('stack deploy k --region r1 --upgrade');
    assert.equal((await site.json('stack show k --region r1')).engine, 'tofu19');
    assert.match(JSON.parse((await site.cli('stack state k --region r1')).out).terraform_version, /^1\.9\./);
  });

  test('providers keep their versions on another engine, until --upgrade', async (t) => {
    const site = siteWithEngines(t);
    const real = `${site.env.STACKFAN_PROVIDER_MIRROR}/registry.opentofu.org/hashicorp/random`;
    const [version] = fs.readdirSync(real);
    const offer = (as) =>
      site.shell(
        `to=mirror/registry.terraform.io/hashicorp/random/${as}; mkdir -p $to; ln -s ${real}/${version}/* $to`,
      );
    const locked = () => site.sql("SELECT group_concat(provider_lock LIKE '%99.0.0%') FROM revisions");
    site.env.STACKFAN_PROVIDER_MIRROR = `${site.dir}/mirror`;
    await offer(version);
    await site.setFrom('resource "random_id" "x" { byte_length = 2 }', '--engine terraform');
    await offer('99.0.0');
    await site.cli('set update s --engine default');
    await site.cli('deploy s');
    await site.cli('deploy s');
    assert.equal(await locked(), '0,0');
    await site.cli('deploy s --upgrade');
    assert.equal(await locked(), '0,0,1');
  });

  test("with no mirror, init lists a template's modules and leaves out those of its tests", async (t) => {
    const site = new CliSite(t, 1);
    site.useSandbox({ engines: ENGINES });
    delete site.env.STACKFAN_PROVIDER_MIRROR;
    site.write('t/main.tf', 'variable "v" {}\nmodule "m" { source = "./m" }');
    site.write('t/m/main.tf', 'resource "terraform_data" "x" {}');
    site.write('t/tests/a.tftest.hcl', `run "r" {\n module { source = "git::file://${site.dir}/none" }\n}`);
    for (const engine of ['default', 'terraform']) {
      await site.cli(`set create s-${engine} --template t --var v=1 --engine ${engine}`);
      expectHas((await site.cli(`instances create s-${engine} --account a1 --region r1`)).out, '1 added');
    }
  });

  test('a saved plan lapses when its engine has another version', async (t) => {
    const site = siteWithEngines(t, 1, { mine: '../mine' });
    pose(site, 'mine', 'OpenTofu v1.11.0');
    await site.setFrom('resource "terraform_data" "x" {}', '--engine mine');
    const preview = await site.json('preview s --account a1 --region r1');
    pose(site, 'mine', 'OpenTofu v1.11.10');
    expectHas(
      (await site.cli(`approve s ${preview.stack_set_operation_id}`, 1)).out,
      'made by the engine mine (OpenTofu 1.11.0)',
    );
    assert.equal(await site.sql('SELECT count(*) FROM states'), '0');
  });

  test('unknown and old engines are refused, and so are .tofu files under Terraform', async (t) => {
    const site = siteWithEngines(t, 1, { old: '../old' });
    pose(site, 'old', 'Terraform v1.4.7');
    site.write('t/main.tofu', 'resource "terraform_data" "x" {}');
    await site.refused('set create s --template t --engine other', 'choose one of: default, tofu19, terraform, old');
    await site.refused('set create s --template t --engine old', 'Terraform 1.4.7, and the oldest supported');
    await site.refused('set create s --template t --engine terraform', 'main.tofu: Terraform 1.15');
    const { out } = await site.cli('doctor', 1);
    expectHas(out, "the engine 'terraform': Terraform v1.15");
    expectHas(out, 'the oldest supported');
    for (const [engines, message] of [
      [{ default: 'tofu' }, 'already an engine'],
      [{ 'a b': 'tofu' }, "an engine's name"],
      [{ a: [] }, 'needs the path'],
      [['tofu'], "'engines' maps"],
    ]) {
      site.configure({ tofu: { engines } });
      await site.refused('set list', message);
    }
  });

  test('Terraform takes .tofu files that no module loads, or that have a sound twin', async (t) => {
    const site = siteWithEngines(t);
    const create = 'set create s --template t --engine terraform';
    site.write('t/main.tf', 'module "m" { source = "./m" }');
    site.write('t/examples/main.tofu', 'locals {}');
    site.write('t/m/main.tf', 'variable "v" { default = 1 }\nresource "terraform_data" "x" {}');
    site.write('t/m/more.tofu', 'resource "terraform_data" "y" {}');
    await site.refused(create, 'm/more.tofu: Terraform');
    site.write('t/m/more.tf', 'variable "unseen" { sensitive = true }');
    await site.refused(create, 'm/more.tofu: Terraform');
    site.write('t/m/more.tf', 'resource "terraform_data" "y" { input = 1 }');
    await site.cli(create);
    expectHas((await site.cli(CREATE_ONE)).out, '2 added');
  });

  test("Terraform's actions are listed, and need approval", async (t) => {
    const site = siteWithEngines(t);
    site.touch('victim');
    await site.setFrom(
      `action "local_command" "clean" {
  config {
    command = "rm"
    arguments = ["${site.dir}/victim"]
  }
}
resource "terraform_data" "x" {
  lifecycle {
    action_trigger {
      events = [after_create]
      actions = [action.local_command.clean]
    }
  }
}`,
      '--engine terraform --approval destructive',
    );
    const held = await site.json(CREATE_ONE, 4);
    const { out } = await site.cli(`op show s ${held.stack_set_operation_id} --diff`);
    expectHas(out, '! invoke action.local_command.clean');
    expectHas(out, '/victim');
    assert(site.exists('victim'));
    await site.cli(`approve s ${held.stack_set_operation_id}`);
    assert(!site.exists('victim'));
    await site.cli('stack create k --region r1');
    expectHas(
      (await site.cli('plan create k p --region r1 --template main.tf --engine terraform')).out,
      'invoke  action.local_command.clean',
    );
  });

  test('forgotten and deposed objects are named for what they are', async (t) => {
    const site = siteWithEngines(t);
    const source = (command) => `resource "terraform_data" "x" {
  triggers_replace = "${command}"
  provisioner "local-exec" {
    when = destroy
    command = "test -e ${site.dir}/may-go"
  }
  lifecycle { create_before_destroy = true }
}`;
    await site.setFrom(source('one'));
    await site.cli(CREATE_ONE);
    const state = await site.state('a1');
    state.serial += 1;
    state.resources[0].instances.push({ ...state.resources[0].instances[0], deposed: '00000001' });
    site.write('state.json', JSON.stringify(state));
    await site.cli('state push s --account a1 --region r1 <state.json');
    expectHas((await site.cli('preview s')).out, 'delete terraform_data.x (deposed object)');

    await site.cli('stack create k --region r1 --template main.tf');
    site.write('main.tf', 'removed {\n from = terraform_data.x\n lifecycle { destroy = false }\n}');
    expectHas((await site.cli('plan create k p --region r1 --template main.tf')).out, 'forget  terraform_data.x');
  });

  // No package of OpenTofu 1.12 is at hand, so the real tofu stands in for what its source does.
  test('on OpenTofu 1.12, an object that is only forgotten is no replacement and fails no deletion', async (t) => {
    const site = siteWithEngines(t, 1, { next: '../next' });
    const script = `case "$*" in
show*) '${site.env.STACKFAN_TOFU}' "$@" | sed 's/\\["delete","create"\\]/["forget","create"]/'; exit;;
apply*-destroy*) case "$*" in *-suppress-forget-errors*) ;; *) exit 1;; esac;;
esac
for word; do shift; [ $word = -suppress-forget-errors ] || set -- "$@" $word; done`;
    pose(site, 'next', 'OpenTofu v1.12.0', script);
    await site.setFrom(
      'variable "v" { default = 1 }\nresource "terraform_data" "x" { triggers_replace = var.v }',
      '--engine next',
    );
    await site.cli(CREATE_ONE);
    const preview = await site.json('preview s --var v=2');
    assert.deepEqual(
      changesOf(preview)
        .map((change) => change.action)
        .sort(),
      ['create', 'forget'],
    );
    assert.equal(preview.groups[0].destructive, false);
    await site.cli('instances delete s --account a1 --region r1 --yes');
  });

  test('values that OpenTofu evaluates early reach init, and stay out of the cache and errors', async (t) => {
    const site = new CliSite(t, 2);
    const source = (each) => `variable "names" { type = map(set(string)) }
provider "random" {
  alias = "each"
  for_each = ${each}
}
resource "terraform_data" "x" {}`;
    site.write('main.tf', source('var.names.all'));
    const { err } = await site.refused(
      `set create s --template main.tf --var 'names={needle=["x"]}'`,
      'main.tf line 4',
    );
    expectLacks(err, 'needle');
    await site.cli(`set create s --template main.tf --var 'names={all=["needle"]}'`);
    await site.cli(CREATE_ONE);
    assert.equal(await site.shell('grep -rl needle home/cache --exclude-dir=providers || true'), '');

    // Only a2 has a value that suits, and no stand-in does.
    site.write('main.tf', `${source('var.names[var.stackfan_account_id]')}\nvariable "stackfan_account_id" {}`);
    await site.cli(`deploy s --template main.tf --var 'names={a2=["x"]}'`, 1);
    expectResults(await site.json(`${CREATE_ALL} --tolerance 1`, 1), { complete: 1, failed: 1 });
    assert.equal((await site.instance('a2')).status, 'OPERATION_COMPLETE');
  });
});
