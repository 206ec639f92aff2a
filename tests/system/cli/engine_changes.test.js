// What happens when an engine's binary is replaced or removed, or a set moves to another.
import assert from 'node:assert/strict';
import test from 'node:test';
import { CliSite, CREATE_ALL, CREATE_ONE, expectHas, expectResults, suite } from '../../harness/cli.js';
import { pose } from '../../harness/engines.js';

const SOURCE = 'variable "v" { default = 1 }\nresource "terraform_data" "x" { input = var.v }';
const idOf = (operation) => operation.stack_set_operation_id;

// The default engine is the script `mine`, which `install` makes claim a version.
function siteOn(t, accounts, version) {
  const site = new CliSite(t, accounts);
  const real = site.env.STACKFAN_TOFU;
  const install = (text) =>
    pose({ dir: site.dir, env: { STACKFAN_TOFU: real }, writeProgram: site.writeProgram.bind(site) }, 'mine', text);
  site.env.STACKFAN_TOFU = install(version);
  site.configure({ tofu: { engines: { next: real } } });
  return { site, install };
}

suite('changes of engine', () => {
  test('a version that is recorded for the first time changes no instance, and a later one does', async (t) => {
    const { site, install } = siteOn(t, 1, 'no version, as an earlier release recorded none');
    await site.setFrom(SOURCE);
    await site.cli(`${CREATE_ONE},r2`);
    install('OpenTofu v1.11.0');
    for (const value of [2, 3]) {
      const deployed = await site.json(`deploy s --skip-unchanged --when region=r2 --var v=${value}`);
      expectResults(deployed, { complete: 1, unchanged: 1 });
      assert.equal(deployed.version_changes, undefined);
    }
    install('OpenTofu v1.11.10');
    expectResults(await site.json('deploy s --skip-unchanged'), { complete: 2 });
  });

  test('later waves run only on the binary that the canaries ran', async (t) => {
    const { site, install } = siteOn(t, 2, 'OpenTofu v1.11.0');
    await site.setFrom(SOURCE);
    await site.cli(CREATE_ALL);
    await site.cli('set update s --wave 1,gate');
    const held = await site.json('deploy s --var v=2', 4);
    install('OpenTofu v1.11.10');
    expectHas((await site.cli(`approve s ${idOf(held)}`, 1)).out, 'made with OpenTofu 1.11.0');
    assert.equal((await site.state('a2')).resources[0].instances[0].attributes.input.value, 1);
    expectHas((await site.cli('set show s')).out, "the engine 'default' is now OpenTofu 1.11.10");
    expectHas((await site.cli('doctor')).out, "was OpenTofu 1.11.0 for revision 1 of the set 's' and 1 more");

    // The way on takes the same waves again, and the way back is open too.
    const again = await site.json('deploy s --skip-unchanged', 4);
    assert.equal(again.counts.complete, 1);
    await site.cli(`op stop s ${idOf(again)}`, [0, 1]);
    await site.cli('rollback s');
    assert.equal((await site.state('a1')).resources[0].instances[0].attributes.input.value, 1);
  });

  test('a later revision that keeps an unproved engine goes through its waves', async (t) => {
    const { site } = siteOn(t, 2, 'OpenTofu v1.11.0');
    await site.setFrom(SOURCE);
    await site.cli(CREATE_ALL);
    await site.cli('set update s --engine next');
    await site.cli(`op stop s ${idOf(await site.json('deploy s --wave 1,gate', 4))}`, [0, 1]);
    assert.equal((await site.json('deploy s --var v=2', 4)).counts.complete, 1);
  });

  test('a promoted revision takes a new version, and the other program only to check and delete', async (t) => {
    const { site, install } = siteOn(t, 3, 'OpenTofu v1.11.0');
    site.write('t/main.tofu', SOURCE);
    await site.cli('set create s --template t');
    await site.cli(CREATE_ONE);
    install('OpenTofu v1.11.10');
    await site.cli('instances create s --account a2 --region r1 --wave 1');
    for (const version of ['OpenTofu v1.7.0', 'Terraform v1.15.0']) {
      install(version);
      expectHas((await site.cli('instances update s --account a1 --region r1 --var v=2', 1)).out, 'Nothing was run');
    }
    expectHas((await site.cli('doctor s', 1)).out, "cannot apply revision 1 of the set 's'");
    await site.cli('drift s');
    await site.cli('instances delete s --account a1,a2 --region r1 --yes');
  });

  test('a move needs approval though its plans are empty, is named both ways, and keeps its engine in use', async (t) => {
    const { site } = siteOn(t, 1, 'no version');
    await site.setFrom(SOURCE);
    await site.cli(CREATE_ONE);
    await site.cli('set update s --engine next --approval always');
    const held = await site.json('deploy s', 4);
    const [change] = held.version_changes;
    assert.deepEqual([change.field, change.before], ['engine', 'default (version not recorded)']);
    assert.match(change.after, /^next \(OpenTofu /);
    await site.cli(`approve s ${idOf(held)}`);
    await site.cli('deploy s');
    const back = await site.json('rollback s', 4);
    assert.deepEqual(back.version_changes, [{ field: 'engine', before: change.after, after: change.before }]);
    await site.cli(`op stop s ${idOf(back)}`, [0, 1]);

    site.configure();
    expectHas((await site.cli('doctor', 1)).out, "the set 's' has an unknown engine 'next'");
    await site.cli('set update s --engine default');
    expectHas((await site.cli('doctor', 1)).out, "the engine 'next' is in use by revision 2 of the set 's'");
    expectHas((await site.cli('set show s')).out, "needs the engine 'next'");
  });

  test('jobs run on a machine that cannot make network namespaces, and doctor warns', async (t) => {
    const site = new CliSite(t, 1);
    site.useSandbox();
    site.writeProgram('bin/bwrap', '#!/bin/sh\ncase "$*" in *--share-net*) exec /usr/bin/bwrap "$@" ;; esac\nexit 1\n');
    site.env.PATH = `${site.dir}/bin:${site.env.PATH}`;
    await site.setFrom('resource "random_id" "x" { byte_length = 2 }');
    await site.cli(CREATE_ONE);
    assert.match(await site.shell('ls home/cache/schemas'), /random.*-[0-9a-f]{32}$/m);
    expectHas((await site.cli('doctor')).out, 'cannot make a network namespace');
  });
});
