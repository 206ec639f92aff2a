import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { at, DailySite, expectCounts, idOf, skips, suite, waitUntil, WHY } from '../../harness/daily.js';
import { run } from '../../harness/program.js';

const TEMPLATE = `variable "stackfan_account_id" { type = string }
variable "value" { default = "one" }
variable "token" { default = "" }
resource "terraform_data" "a" { input = var.value }
resource "terraform_data" "b" {
  count = 2
  input = var.value
}
module "m" { source = "./m" }
output "token" { value = var.token }
`;

async function deployed(t, options = '') {
  const site = new DailySite(t);
  site.write('f/main.tf', TEMPLATE);
  site.write('f/m/main.tf', 'resource "random_id" "c" { byte_length = 4 }\n');
  await site.cli(`set create s --template f --max-concurrent 2 --soft ${options}`.trim(), 0, {
    TOKEN: 'a-secret-value',
  });
  await site.cli('instances create s --ou /a --region r1');
  // Maps each resource's name to its first instance's attributes.
  site.resources = async (account) => {
    const { resources } = JSON.parse((await site.cli(`state pull s ${at(account)}`)).out);
    return Object.fromEntries(resources.map((each) => [each.name, each.instances[0].attributes]));
  };
  site.tofu = (directory, ...words) =>
    run([site.env.STACKFAN_TOFU, ...words], { cwd: `${site.dir}/${directory}`, env: site.env });
  return site;
}

suite('hands-on repair', () => {
  test('--replace goes through preview, approval and waves', async (t) => {
    const site = await deployed(t);
    for (const [options, message] of [
      ['--replace terraform_data.b', /no single resource.* Did you mean 'terraform_data.b\[0\]'/],
      ['--target module.m.random_id.d', /matches nothing in the template/],
      ['--target -destroy', /address/],
      ['--replace terraform_data.a --skip-unchanged', /would skip/],
      ['--replace terraform_data.a --target module.m', /no --target covers/],
    ])
      assert.match(await site.refusal(`deploy s ${options}`), message);
    const before = await Promise.all(['a1', 'a2'].map(site.resources));
    const preview = await site.json('preview s --replace module.m.random_id.c');
    assert.deepEqual(
      preview.groups[0].changes.map((change) => `${change.action} ${change.address}`),
      ['replace module.m.random_id.c'],
    );
    const gated = await site.json(`approve s ${idOf(preview)} --wave 1,gate`, 4);
    const replaced = async () =>
      (await Promise.all(['a1', 'a2'].map(site.resources))).filter((now, i) => now.c.hex !== before[i].c.hex).length;
    assert.deepEqual([await replaced(), gated.replace], [1, ['module.m.random_id.c']]);
    await site.cli(`approve s ${idOf(gated)}`);
    assert.deepEqual([await replaced(), await site.states()], [2, 'a1 current, a2 current']);
  });

  test('a targeted apply does not count as having deployed the revision', async (t) => {
    const site = await deployed(t, '--approval destructive');
    await site.cli('deploy s --var value=two --target terraform_data.a');
    const { a, b } = await site.resources('a1');
    assert.deepEqual([a.input.value, b.input.value], ['two', 'one']);
    assert.deepEqual([await site.places(), await site.revisions()], ['a1/r1@1 a2/r1@1', '2/1']);
    assert.equal(await site.states(), 'a1 behind, a2 behind');
    expectCounts(await site.json('deploy s --skip-unchanged'), { complete: 2 });
    assert.equal(await site.revisions(), '2/2');
  });

  test('state list, mv and rm show their effect first, and keep the revision', async (t) => {
    const site = await deployed(t);
    const list = async (account) => (await site.cli(`state list s ${at(account)}`)).out.trim().split('\n').sort();
    const all = ['module.m.random_id.c', 'terraform_data.a', 'terraform_data.b[0]', 'terraform_data.b[1]'];
    assert.deepEqual(await list('a1'), all);
    assert.match(
      await site.refusal('state rm s terraform_data.a terraform_data.z --yes'),
      /'terraform_data.z' matches/,
    );
    assert.match(await site.refusal('state mv s terraform_data.a random_id.a --yes'), /tofu refuses/);
    const unasked = await site.cli('state rm s terraform_data.b', 2);
    assert.match(unasked.out, /2 instances:[^]*forget terraform_data.b\[0\]\n.*forget terraform_data.b\[1\]/);
    assert.deepEqual(await list('a1'), all);

    const id = await site.freeze('--account a2');
    const moved = (await site.json('state mv s terraform_data.a terraform_data.z --yes', 4)).stack_instances;
    assert.deepEqual(
      moved.map((each) => `${each.result} ${each.cause}`),
      ['edited undefined', 'skipped frozen'],
    );
    await site.cli(`freeze remove ${id}`);
    await site.cli(`state rm s terraform_data.b[1] module.m ${at('a1')} --yes`);
    assert.deepEqual([await list('a1'), await list('a2')], [['terraform_data.b[0]', 'terraform_data.z'], all]);
    assert.equal((await site.json(`state history s ${at('a1')}`)).state_versions.length, 3);
    assert.deepEqual([await site.places(), await site.states()], ['a1/r1@1 a2/r1@1', 'a1 behind, a2 current']);
    assert.match(JSON.stringify((await site.audit('--action stackfan:state:edit'))[0].changes), /module.m.random_id.c/);
    expectCounts(await site.json('deploy s --skip-unchanged'), { complete: 1, unchanged: 1 });
    assert.deepEqual(await list('a1'), all);
  });

  test('plain tofu works in a checkout, which locks the instance until it is checked in', async (t) => {
    const site = await deployed(t, '--var-env token=TOKEN');
    fs.mkdirSync(`${site.dir}/d`, { mode: 0o755 });
    const { lock, initialized } = await site.json(`checkout s ${at('a1')} d --for 1h ${WHY}`);
    assert(initialized);
    await site.tofu('d', 'plan', '-detailed-exitcode');
    for (const name of ['.', 'terraform.tfstate', 'terraform.tfvars'])
      assert.equal(fs.statSync(`${site.dir}/d/${name}`).mode & 0o077, 0);
    assert.match(await site.refusal(`checkout s ${at('a1')} e`), /checked out by owner:.* until .*why/);
    assert(!site.exists('e'));
    assert.match(await site.refusal(`checkout s ${at('a2')} d`), /not an empty directory/);
    assert.equal((await site.json('lock list')).locks[0].lock_id, lock.lock_id);
    assert.equal(await site.states(), 'a1 checked_out, a2 current');
    assert.equal(skips(await site.json(`deploy s --var value=two --break-freeze ${WHY}`, 4)), 'a1 checked_out');

    const before = await site.resources('a1');
    await site.tofu('d', 'apply', '-auto-approve', '-replace=module.m.random_id.c');
    assert.match((await site.cli('checkin d/m')).out, /Its state is saved[^]*Next: stackfan reconcile s/);
    assert.notEqual((await site.resources('a1')).c.hex, before.c.hex);
    assert.doesNotMatch((await site.cli('outputs s')).out + JSON.stringify(await site.audit()), /a-secret-value/);
    assert.match(await site.refusal('checkin d'), /has been checked in/);
    await site.cli('reconcile');
    assert.deepEqual([await site.places(), await site.states()], ['a1/r1@2 a2/r1@2', 'a1 current, a2 current']);
  });

  test('a stale or foreign checkout is refused, and a read-only one takes no lock', async (t) => {
    const site = await deployed(t);
    await site.cli(`checkout s ${at('a1')} old --for 1s`);
    await site.cli(`checkout s ${at('a2')} copy --read-only`);
    await waitUntil(async () => (await site.json('lock list')).locks.length === 0);
    assert.match(await site.refusal('checkin old'), /stale/);
    assert.match((await site.cli('checkin old --discard')).out, /had already ended/);
    assert.match(await site.refusal('checkin copy'), /read-only/);
    assert.match(await site.refusal('checkin f'), /no directory that 'stackfan checkout' wrote/);
    await site.cli(`checkout s ${at('a1')} new`);
    site.write('new/terraform.tfstate', site.read('copy/terraform.tfstate'));
    assert.match(await site.refusal('checkin new'), /not the one that was checked out/);
    await site.cli('checkin new --discard');
    assert.equal(await site.states(), 'a1 current, a2 current');
  });

  test('a checkout waits for no running job, and keeps fetched modules', async (t) => {
    const site = new DailySite(t, { a1: 'a' });
    await site.deployed('s', '', { probe: true });
    site.write('hold', '');
    const deploying = site.cli('deploy s --var value=two');
    await waitUntil(() => site.ledger('begin destroy') === 1);
    assert.match(await site.refusal(`checkout s ${at('a1')} d`), /a job is changing/);
    site.remove('hold');
    await deploying;

    site.write('lib/main.tf', 'resource "terraform_data" "x" { input = path.module }\n');
    const git = 'git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm one';
    await run(['sh', '-c', git], { cwd: `${site.dir}/lib` });
    site.write('g/main.tf', `module "lib" { source = "git::file://${site.dir}/lib" }\n`);
    await site.cli('set create g --template g');
    await site.cli(`instances create g ${at('a1')}`);
    site.remove('lib');
    await site.cli(`checkout g ${at('a1')} d --read-only`);
    for (const words of [['init'], ['plan', '-detailed-exitcode']])
      await run([site.env.STACKFAN_TOFU, ...words], { cwd: `${site.dir}/d`, env: site.env });
  });

  test("the account's keys need a permission of their own", async (t) => {
    const site = new DailySite(t, { a1: 'a' }, 'credentials: {command: [DIR/keys]}');
    site.writeProgram('keys', `#!/bin/sh\necho '{"account_id": "a1", "env": {"CLOUD_KEY": "it'"'"'s short-lived"}}'\n`);
    await site.deployed('s', '', { probe: true });
    await site.serve();
    const weak = await site.key('boss', '--allow * --deny stackfan:checkout:keys');
    assert.match((await site.as(weak, `checkout s ${at('a1')} d --keys`, 2)).err, /stackfan:checkout:keys/);
    const oneWay = await site.key('boss', '--allow * --deny stackfan:state:push');
    assert.match((await site.as(oneWay, `checkout s ${at('a1')} d`, 2)).err, /stackfan:state:push/);
    await site.as(weak, `checkout s ${at('a1')} plain --read-only`);
    assert(!site.exists('plain/.stackfan-checkout/keys.env'));
    await site.as(await site.key('boss'), `checkout s ${at('a1')} d --keys`);
    const shown = await run(['sh', '-c', '. d/.stackfan-checkout/keys.env; echo "$CLOUD_KEY"'], { cwd: site.dir });
    assert.equal(shown, "it's short-lived\n");
    assert.match((await site.audit('--result success'))[0].note, /with the account's keys/);
    await site.cli('checkin d');
    assert(!site.exists('d/.stackfan-checkout/keys.env'));
  });

  test('an earlier template does not destroy what was imported in a checkout', async (t) => {
    const site = new DailySite(t, { a1: 'a' });
    const keyed = `variable "token" { sensitive = true }
resource "terraform_data" "k" { for_each = toset([nonsensitive(var.token)]) }\n`;
    site.write('f/main.tf', keyed);
    await site.cli('set create s --template f --var token=a-secret-value');
    await site.cli(`instances create s ${at('a1')}`);
    const { out } = await site.cli('state rm s terraform_data.k["a-secret-value"] --dry-run');
    assert.match(out, /forget terraform_data.k\["<sensitive>"\]/);

    site.write('f/main.tf', `${keyed}resource "terraform_data" "found" {}\n`);
    await site.cli('deploy s --template f --target terraform_data.k');
    await site.cli(`checkout s ${at('a1')} d --revision 2`);
    await run([site.env.STACKFAN_TOFU, 'import', 'terraform_data.found', 'x'], { cwd: `${site.dir}/d`, env: site.env });
    await site.cli('checkin d');
    await site.serve();
    await site.cli('schedule add s --cron @every\t1s --do redeploy');
    await waitUntil(() => site.logged('schedule_started').length);
    await site.cli('schedule remove s');
    assert.equal(skips(await site.json('op watch s', 1)), 'a1 reshaped');
  });

  test('catching up asks before it undoes a move that was made since', async (t) => {
    const site = new DailySite(t, { a1: 'a' });
    await site.deployed('s', '', { probe: true });
    const id = await site.freeze();
    await site.cli('deploy s --var value=two', 4);
    await site.cli(`state mv s terraform_data.probe terraform_data.moved --yes --break-freeze ${WHY}`);
    await site.cli(`freeze remove ${id}`);
    const [asked] = (await site.json('reconcile', 4)).operations;
    assert.deepEqual([asked.hold, site.work()], ['approval', ['create a1 r1 one']]);
    await site.cli(`approve s ${idOf(asked)}`);
    assert.equal(await site.states(), 'a1 current');
  });
});
