// What the schema cache saves, what it keeps apart, and how it steps aside.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { CREATE_ALL, CREATE_ONE, expectHas, expectLacks, suite } from '../../harness/cli.js';
import { processesWith } from '../../harness/processes.js';
import { ProviderSite, SECRET } from './site.js';

const PET = 'resource "random_pet" "p" {}\n';
const provisioning = (command) =>
  `resource "random_pet" "p" {\n  provisioner "local-exec" { command = ${JSON.stringify(command)} }\n}\n`;
const NOTE_START = 'echo "$STACKFAN_ATTEMPT_ID ${KEYCLOAK_CLIENT_SECRET:-none}" >>$dir/starts';
const IS_FILLING = '[ "$KEYCLOAK_CLIENT_SECRET" = placeholder ]';

suite('the schema cache', () => {
  test("is filled once, without keys, and no provider's process serves two jobs or two configurations", async (t) => {
    const site = await ProviderSite.start(t, { sandbox: false });
    site.wrapProvider('random', NOTE_START);
    await site.setFrom(PET);
    site.remove('starts');
    await site.cli(`${CREATE_ALL} --max-concurrent 2 --tolerance 1`);
    const [filling, ...jobs] = site.lines('starts');
    expectHas(filling, ' placeholder');
    // Each job validates and plans with one process, and applies with another.
    assert.equal(jobs.length, 4);
    for (const job of jobs) assert.equal(jobs.filter((other) => other === job && other.endsWith(SECRET)).length, 2);

    site.remove('starts');
    await site.cli('preview s --account a1');
    assert.equal(site.lines('starts').length, 1);
    assert.deepEqual(processesWith(`KEYCLOAK_URL=${site.url}`), []);
    assert.equal(await site.shell(`grep -rl ${SECRET} home/cache || true`), '');
  });

  test('gives tofu only the types in use, and a tofu that a provisioner runs all of them', async (t) => {
    const site = await ProviderSite.start(t);
    site.wrapTofu(`[ $1 != apply ] || "$tofu" providers schema -json >$dir/outer`);
    site.write('inner/main.tf', 'resource "random_string" "s" { length = 1 }');
    await site.setFrom(provisioning(`cd ${site.dir}/inner && ${site.engine} apply -auto-approve`));
    await site.cli(CREATE_ONE);
    expectHas(site.read('inner/terraform.tfstate'), 'random_string');
    expectHas(site.read('outer'), '"random_pet"');
    expectLacks(site.read('outer'), '"random_string"');
  });

  test('cannot be written by a job', async (t) => {
    const site = await ProviderSite.start(t);
    const places = '$fronts $fronts/names $fronts/*/entry/ $fronts/*/entry/schema $fronts/*/terraform-provider-*';
    await site.setFrom(
      provisioning(
        `fronts=$(dirname $TF_CLI_CONFIG_FILE); for p in ${places}; do test -e $p && ! touch $p || exit 1; done`,
      ),
    );
    await site.cli(CREATE_ONE);
  });

  test('steps aside for a provider that gives it no schema, and says why', async (t) => {
    const site = await ProviderSite.start(t);
    site.wrapProvider('random', `if ${IS_FILLING}; then echo filling >>$dir/tries; echo '1|7|unix|/x|grpc|'; exit; fi`);
    await site.setFrom(PET);
    await site.cli(CREATE_ALL);
    assert.deepEqual([site.entries(), site.lines('tries').length], [{}, 1]);
    expectHas(await site.shell('cat home/cache/schemas/*.failed'), "It printed '1|7|unix|/x|grpc|'");
  });

  test('mends what is damaged or half written, and shows why a provider does not start', async (t) => {
    const site = await ProviderSite.start(t);
    site.wrapProvider('random', '[ ! -e $dir/broken ] || { echo no licence; exit 1; }');
    await site.setFrom('resource "random_pet" "p" { separator = "+" }');
    await site.cli(CREATE_ONE);
    for (const damage of ['sed -i s/separator/separatoX/ */schema', 'truncate -s 999 front-*', 'rm *.stamp */schema']) {
      await site.shell(`cd home/cache/schemas; chmod u+w front-*; ${damage}`);
      await site.cli('deploy s');
      assert.deepEqual(Object.values(site.entries()), ['identities protocol schema']);
    }
    site.touch('broken');
    await site.cli('deploy s', 1);
    expectHas((await site.cli('op logs s')).out, "It printed 'no licence'");
  });

  test('works, as jobs do, on a host that makes no network namespaces', async (t) => {
    const site = await ProviderSite.start(t);
    const real = (await site.shell('command -v bwrap')).trim();
    const refusal = `case "$*" in *--share-net*) ;; *) echo 'bwrap: No permissions' >&2; exit 1; esac`;
    site.writeProgram('bin/bwrap', `#!/bin/sh\n${refusal}\nexec '${real}' "$@"\n`);
    site.env.PATH = `${site.dir}/bin:${site.env.PATH}`;
    await site.setFrom(PET);
    await site.cli(CREATE_ONE);
    assert.deepEqual(site.entries(), { random: 'identities protocol schema' });
  });

  test('is filled with no network on any other host', async (t) => {
    const site = await ProviderSite.start(t);
    site.wrapProvider('random', `! ${IS_FILLING} || readlink /proc/self/ns/net >$dir/network`);
    await site.setFrom(PET);
    await site.cli(CREATE_ONE);
    assert.match(site.read('network'), /^net:/);
    assert.notEqual(site.read('network').trim(), fs.readlinkSync('/proc/self/ns/net'));
  });

  test('is turned off only by a switch', async (t) => {
    const site = await ProviderSite.start(t);
    site.configure({ tofu: { schema_cache: 'sometimes' } });
    expectHas(await site.refusal('set list'), 'schema_cache');
  });
});

suite('a stored provider', () => {
  // Each run of init notes the size of the package that it installed, and so hashed.
  async function siteThatNotesSizes(t) {
    const site = await ProviderSite.start(t);
    site.wrapProvider('random', `# ${'padding'.repeat(100)}`);
    site.wrapTofu(`if [ $1 = init ]; then
      "$tofu" "$@" || exit
      find -L $TF_DATA_DIR/providers -name 'terraform-provider*' -printf '%s\\n' >>$dir/sizes; exit
    elif [ $1 = validate ]; then grep -c dev_overrides $TF_CLI_CONFIG_FILE >>$dir/unhashed; fi`);
    let count = 0;
    site.create = (expected = 0) => {
      site.write('t/main.tf', `${PET}# ${++count}\n`);
      return site.cli(`set create s${count} --template t`, expected);
    };
    site.hashed = () => site.lines('sizes').map((size) => size > 700);
    site.locks = () =>
      new Set(
        fs
          .readdirSync(`${site.dir}/home/cache/workspaces`)
          .map((name) => site.read(`home/cache/workspaces/${name}/.terraform.lock.hcl`)),
      );
    return site;
  }

  test('is hashed again for a new template only once a file of it has changed', async (t) => {
    const site = await siteThatNotesSizes(t);
    await site.create();
    await site.create();
    site.write('t/.terraform.lock.hcl', [...site.locks()][0]);
    await site.create();
    site.remove('t');
    assert.deepEqual(
      [site.hashed(), site.lines('unhashed')],
      [
        [true, false, false],
        ['1', '1', '1'],
      ],
    );
    assert.equal(site.locks().size, 1);
    await site.cli('instances create s2 --account a1 --region r1');

    await site.shell('find mirror -type f -exec touch {} +');
    await site.create();
    await site.create();
    assert.deepEqual(site.hashed().slice(3), [true, false]);

    await site.shell(`for f in $(find home/cache/providers -type f); do
      touch -r $f time; chmod u+w $f; printf X | dd of=$f bs=1 seek=99 conv=notrunc status=none; touch -r time $f; done`);
    expectHas((await site.create([1, 2])).err, 'a stored provider is not the one that the lock file names');
  });

  test("is not taken in place of the one that a template's lock names, nor given that lock's other hashes", async (t) => {
    const site = await siteThatNotesSizes(t);
    await site.create();
    const [lock] = site.locks();
    const other = `"h1:${'A'.repeat(43)}="`;
    site.write('t/.terraform.lock.hcl', lock.replace(/"h1:.*"/, other));
    expectHas((await site.create(2)).err, 'checksums');

    site.remove('home/cache');
    site.write('t/.terraform.lock.hcl', lock.replace('"h1:', `${other},\n    "h1:`));
    await site.create();
    site.remove('t', 'home/cache/workspaces');
    await site.create();
    await site.create();
    assert.deepEqual([...site.locks()], [lock]);
  });
});
