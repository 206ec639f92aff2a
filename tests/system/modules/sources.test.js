// Modules from Git, registries and archives, which the command fetches and the revision keeps.
import assert from 'node:assert/strict';
import test from 'node:test';
import { CliSite, CREATE_ONE, expectHas, expectLacks, expectResults, suite, waitUntil } from '../../harness/cli.js';
import { FleetSite } from '../../harness/fleet.js';
import { call, commit, gives, outputIn, Registry, storedFiles, using, writeAll } from '../../harness/modules.js';

suite('fetched modules', () => {
  test('a revision deploys, rolls back and is destroyed after its sources have gone', async (t) => {
    const site = new CliSite(t, 2);
    const registry = await Registry.start(t, site, 'registry-token');
    const inner = await registry.publish('acme/inner/any', '1.0.0', { 'top/main.tf': gives('inner') }, '//top');
    const first = await commit(
      site,
      'repo',
      {
        'modules/role/main.tf': `${call('inner', inner, 'version = "~> 1.0"')}${call('near', '../near')}
output "v" { value = "\${module.inner.v} \${module.near.v} \${file("\${path.module}/../../policy.txt")} \${path.module}" }`,
        'modules/near/main.tf': gives('near'),
        'policy.txt': 'policy',
        'examples/broken/main.tf': 'not HCL {',
      },
      'v1',
    );
    site.write('t/main.tf', using(`${first.address}//modules/role?ref=v1`));
    await site.cli('set create s --template t');
    assert.equal(site.exists('t/.terraform'), false);
    const { modules } = (await site.json('set show s')).versions;
    assert.deepEqual(
      modules.map((each) => [each.name, each.commit ?? each.version]),
      [
        ['m', first.commit],
        ['m.inner', '1.0.0'],
      ],
    );
    site.remove('repo', 'tofurc', 'archives');
    delete site.env.TF_CLI_CONFIG_FILE;
    const asked = registry.requests.length;
    await site.cli(CREATE_ONE);
    const value = 'inner near policy .terraform/modules/m/modules/role';
    assert.equal(await outputIn(site), value);
    expectResults(await site.json('deploy s --template t --skip-unchanged'), { unchanged: 1 });
    site.write('other.tf', gives('other'));
    await site.cli('deploy s --template other.tf');
    site.remove('home/cache/workspaces');
    await site.cli('rollback s --yes');
    assert.equal(await outputIn(site), value);
    expectHas((await site.cli('instances delete s --account a1 --region r1 --yes')).out, '2 destroyed');
    assert.equal(registry.requests.length, asked);
  });

  test('an unchanged template keeps its modules until an upgrade, which is reviewed like any change', async (t) => {
    const site = new CliSite(t, 2);
    const registry = await Registry.start(t, site);
    const address = await registry.publish('acme/role/any', '1.0.0', { 'main.tf': gives('one') });
    site.write('t/main.tf', using(address, 'version = "~> 1.0"'));
    await site.cli('set create s --template t');
    await site.cli('instances create s --ou /prod --region r1');
    await registry.publish('acme/role/any', '1.1.0', { 'main.tf': gives('two') });
    await registry.publish('acme/role/any', '2.0.0', { 'main.tf': gives('three') });
    expectResults(await site.json('deploy s --template t --skip-unchanged'), { unchanged: 2 });

    const preview = await site.json('preview s --upgrade');
    const [change] = preview.version_changes;
    assert.match(`${change.field}: ${change.before} -> ${change.after}`, /^module m: \S+ 1\.0\.0 .* -> \S+ 1\.1\.0 /);
    expectHas((await site.cli(`op show s ${preview.stack_set_operation_id} --format markdown`)).out, '#### Versions');
    assert.equal((await site.json('set show s')).versions.modules[0].version, '1.0.0');
    await registry.publish('acme/role/any', '1.2.0', { 'main.tf': gives('unreviewed') });
    await site.cli(`approve s ${preview.stack_set_operation_id}`);
    assert.equal(await outputIn(site, 'a2'), 'two');
    assert.match((await site.cli('set revisions s')).out, /Revision 2 changed\n {2}module m: .*1\.0\.0.*1\.1\.0/);

    await site.cli('deploy s --template t --upgrade --account a1 --region r1');
    expectHas((await site.cli('preview s')).out, 'This changes the module m: ');
    await site.cli('rollback s --yes');
    expectResults(await site.json('deploy s --template t --skip-unchanged'), { unchanged: 2 });
    assert.equal(await outputIn(site), 'two');
  });

  test('a change of values or prose keeps the modules, and one at an absolute path is always read', async (t) => {
    const site = new CliSite(t, 1);
    const { address } = await commit(site, 'repo', { 'main.tf': gives('one') });
    writeAll(site, 't', {
      'main.tf': `variable "x" {}\n${call('m', address)}${call('n', `${site.dir}/n`)}
output "v" { value = "\${module.m.v} \${module.n.v} \${var.x}" }`,
      'terraform.tfvars': 'x = 1',
    });
    site.write('n/main.tf', gives('near'));
    await site.cli('set create s --template t');
    await site.cli(CREATE_ONE);
    await commit(site, 'repo', { 'main.tf': gives('two') });
    writeAll(site, 't', { 'terraform.tfvars': 'x = 2', 'README.md': 'New' });
    await site.cli('deploy s --template t');
    assert.equal(await outputIn(site), 'one near 2');
    site.write('n/main.tf', gives('edited'));
    await site.cli('deploy s --template t');
    assert.equal(await outputIn(site), 'two edited 2');
  });

  test('an unknown parameter of an address is not stored, and a change to it still counts', async (t) => {
    const site = new CliSite(t, 1);
    const registry = await Registry.start(t, site);
    for (const [command, build] of [
      ['set create', 'first'],
      ['deploy', 'second'],
    ]) {
      const path = await registry.archive('role', { 'main.tf': gives(`${build.length}`) });
      site.write('t/main.tf', using(`${registry.url}${path}?build=${build}`));
      await site.cli(`${command} s --template t`);
      if (command !== 'deploy') await site.cli(CREATE_ONE);
    }
    assert.equal(await outputIn(site), '6');
    expectLacks(JSON.stringify((await site.json('set show s')).versions), 'second');
    await site.refused('deploy s --upgrade', 'give the original template');
  });

  test("a source may rest on variables and locals, and then on the set's values alone", async (t) => {
    const site = new CliSite(t, 2);
    await commit(site, 'repo', { 'main.tf': gives('one') }, 'v1');
    const { address } = await commit(site, 'repo', { 'main.tf': gives('two') }, 'v2');
    writeAll(site, 't', {
      'main.tf': `variable "ref" {}\nvariable "other" { default = 1 }\nlocals { near = "./\${local.name}" }
module "m" {\n source = local.near\n tag = "v\${var.ref}"\n}\noutput "v" { value = module.m.v }\n`,
      'names.tf.json': '{"locals": {"name": "near"}}',
      'near/main.tf': `variable "tag" {}\n${using(`${address}?ref=\${var.tag}`)}`,
    });
    await site.refused(
      'set create s --template t',
      'near/main.tf:3: module "m": its source cannot be worked out: it rests on \'ref\'',
    );
    await site.cli('set create s --template t --var ref=1');
    await site.cli(CREATE_ONE);
    assert.equal(await outputIn(site), 'one');
    await site.refused('instances update s --account a1 --region r1 --var ref=2', "a module's source rests on 'ref'");
    await site.refused('deploy s --when region=r1 --var ref=2', "a module's source rests on 'ref'");
    await site.refused('deploy s --var ref=2', '--template');
    await site.cli('deploy s --template t --var ref=2');
    assert.equal(await outputIn(site), 'two');
    site.remove('repo');
    await site.cli('deploy s --template t --var other=2');
    site.write('t/main.tf', `variable "stackfan_region" {}\n${using('./${var.stackfan_region}')}`);
    await site.refused('set create u --template t', 'differs between instances');
  });

  test('a credential in a source is used, and is neither stored nor shown', async (t) => {
    const site = new FleetSite(t);
    await site.serve();
    const key = await site.key('boss');
    const registry = await Registry.start(t, site);
    const path = await registry.archive('private', { 'main.tf': gives('private') }, 'robot:hunter-two');
    const at = (password) => `${registry.url.replace('://', `://robot:${password}@`)}${path}?token=open-sesame`;
    site.write('t/main.tf', using(at('wrong-word')));
    const { err } = await site.as(key, 'set create s --template t', 2);
    expectHas(err, 'main.tf:2: module "m": cannot fetch');
    assert.doesNotMatch(err, /wrong-word|open-sesame|absent/);
    site.write('t/main.tf', `# Was ${at('hunter-two').split('?')[0]}\n${using(at('hunter-two'))}`);
    site.write('t/old.tf', `# module "old" {\n#   source = "${at('older-word')}"\n# }\n`);
    site.write(
      't/more.tf.json',
      JSON.stringify({ module: { n: { source: at('hunter-two') } }, output: { big: { value: 1 } } }),
    );
    const created = await site.as(key, 'set create s --template t');
    await site.as(key, CREATE_ONE);
    assert.equal(await outputIn(site), 'private');
    const seen = [
      created.err,
      await storedFiles(site, key),
      await site.json('set show s'),
      await site.audit(),
      site.log,
    ];
    assert.doesNotMatch(JSON.stringify(seen), /hunter-two|open-sesame|older-word/);
    site.write('t/main.tf', `locals { at = "${at('hunter-two')}" }\nmodule "m" { source = local.at }`);
    expectHas((await site.as(key, 'deploy s --template t', 2)).err, 'built with a credential');
  });

  test('a failed or interrupted fetch names the call, and changes nothing', async (t) => {
    const site = new CliSite(t, 1);
    const registry = await Registry.start(t, site);
    const address = await registry.publish('acme/role/any', '1.0.0', {
      'main.tf': gives('one'),
      'escapes/main.tf': call('up', '../../..'),
      'loops/main.tf': call('again', 'modules.example.com/acme/role/any//loops'),
    });
    await site.setFrom(gives('none'));
    for (const [text, message] of [
      [using(address, 'version = "9.9"'), 'main.tf:2: module "m": cannot fetch'],
      [`\n${using(`git::file://${site.dir}/nothing`)}`, 'main.tf:3: module "m": cannot fetch'],
      [using(`${address}//nope`), "no one directory 'nope'"],
      [using(`${address}//escapes`), "leads out of the module's package"],
      [using(`${address}//loops`), 'does one call itself?'],
      [using('../missing'), 'holds no module at "../missing"'],
    ]) {
      site.write('t/main.tf', text);
      await site.refused('deploy s --template t', message);
    }
    site.write('t/main.tf', using(address));
    site.write('tmp/keep', '');
    registry.hangs = true;
    registry.requests.length = 0;
    const command = site.spawn('deploy s --template t', { TMPDIR: `${site.dir}/tmp` });
    await waitUntil(() => registry.requests.length > 0);
    command.kill('SIGINT');
    expectHas((await command.exits(2)).err, 'interrupted');
    assert.equal(site.countFiles('tmp'), 1);
  });

  test('a template can itself be an address, for a command and for a manifest', async (t) => {
    const site = new FleetSite(t);
    const registry = await Registry.start(t, site);
    const files = { 'sets/audit/main.tf': using('../../modules/m'), 'modules/m/main.tf': gives('one') };
    const first = await commit(site, 'repo', files);
    const manifest = (template) =>
      site.write(
        'ci/fleet.yaml',
        JSON.stringify({ sets: [{ name: 's', template, targets: [{ ou: ['/a'], regions: ['r1'] }] }] }),
      );
    manifest(`${first.address}//sets/audit?ref=main`);
    await site.cli('apply -f ci/fleet.yaml');
    assert.equal(await outputIn(site), 'one');
    expectHas((await site.cli('set show s')).out, `(commit ${first.commit.slice(0, 12)})`);
    await commit(site, 'repo', { 'sets/other/main.tf': gives('unrelated') });
    assert.deepEqual((await site.json('apply -f ci/fleet.yaml')).steps, []);
    await commit(site, 'repo', { 'modules/m/main.tf': gives('two') });
    expectHas((await site.cli('apply -f ci/fleet.yaml')).out, 'modules/m/main.tf is changed');
    assert.equal(await outputIn(site), 'two');

    const address = await registry.publish('acme/whole/any', '1.0.0', { 'main.tf': gives('old') });
    await registry.publish('acme/whole/any', '1.1.0', { 'main.tf': gives('new') });
    await site.cli(`deploy s --template ${address}?version=1.0.0`);
    assert.equal(await outputIn(site), 'old');
    const typo = await site.refusal('deploy s --template ci/sets/audit');
    expectHas(typo, 'No such file');
    expectLacks(typo, 'fetch');
  });

  test("a manifest's sets fetch a module once, and again only when asked to upgrade", async (t) => {
    const site = new FleetSite(t);
    const registry = await Registry.start(t, site);
    const address = await registry.publish('acme/role/any', '1.0.0', { 'main.tf': gives('one') });
    site.write('t/main.tf', using(address));
    const sets = ['s', 'u'].map((name) => ({ name, template: 't', targets: [{ accounts: ['a1'], regions: ['r1'] }] }));
    site.write('fleet.yaml', JSON.stringify({ sets }));
    await site.cli('apply -f fleet.yaml');
    await registry.publish('acme/role/any', '1.1.0', { 'main.tf': gives('two') });
    assert.deepEqual((await site.json('apply -f fleet.yaml')).steps, []);
    assert.equal(registry.requests.filter((path) => path.endsWith('/download')).length, 1);
    expectHas((await site.cli('apply -f fleet.yaml --upgrade')).out, 'module m: ');
    assert.equal(await outputIn(site, 'a1', 'u'), 'two');
  });

  test('revisions share the files that they have in common, and the last one takes them along', async (t) => {
    const site = new CliSite(t, 1);
    const { address } = await commit(site, 'repo', { 'main.tf': gives('one') });
    for (const [index, command] of ['set create s', 'deploy s', 'set create u'].entries()) {
      site.write('t/main.tf', `# ${index}\n${using(address)}`);
      await site.cli(`${command} --template t ${command.startsWith('set') ? '--executor noop' : ''}`);
    }
    // Three main.tf, the module's file and the record of the call.
    assert.equal(await site.sql('SELECT count(*) FROM file_contents'), '5');
    await site.cli('set delete s');
    assert.equal(await site.sql('SELECT count(*) FROM file_contents'), '3');
    await site.cli('instances create u --account a1 --region r1');
  });
});
