// rotate-key. The scenario "rotation" of ./dev chaos kills it at every step.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { IdentityProvider } from '../../harness/identity.js';
import { scratchDirectory } from '../../harness/program.js';
import { sealedValues, survivors } from '../../harness/sealed.js';
import { expectStatus, send, SETS, Site, SOURCE, waitUntil } from '../../harness/server.js';

const A1 = '--account a1 --region r1';
const databaseOf = (site) => `${site.dir}/home/stackfan.db`;
const sqlite = (site, sql) => execFileSync('sqlite3', ['-cmd', '.timeout 180000', databaseOf(site), sql]).toString();

function newKey(directory, name) {
  fs.writeFileSync(`${directory}/${name}`, `${randomBytes(32).toString('base64')}\n`);
  return `${directory}/${name}`;
}

// The newest recorded home has a value in most sealed columns, and needs no job to make.
function recordedSite(t) {
  const site = new Site(t, '', '');
  const homes = `${SOURCE}/tests/system/data/homes`;
  const newest = fs
    .readdirSync(homes)
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }))
    .at(-1);
  for (const file of ['config.yaml', 'org.yaml', 'secret.key', 'stackfan.db'])
    site.write(`home/${file}`, fs.readFileSync(`${homes}/${newest}/${file}`));
  site.commands = Object.keys(JSON.parse(fs.readFileSync(`${homes}/${newest}/shown.json`))).filter(
    (each) => !/audit/.test(each),
  );
  return site;
}

describe('rotate-key', { concurrency: 2 }, () => {
  test('under a server, nothing looks changed and nothing lapses', async (t) => {
    const site = await Site.start(t);
    const key = await site.key('boss');
    await site.probeSet();
    await site.cli(`instances create s ${A1}`);
    const preview = (await site.json('preview s --var value=two')).stack_set_operation_id;
    site.write('t/main.tf', 'output "x" { value = 1 }');
    site.write('fleet.yaml', 'name: f\nsets: [{name: m, template: t, targets: [{accounts: [a2], regions: [r1]}]}]');
    const { review_id: review } = await site.json('apply -f fleet.yaml --preview');
    await site.cli(`set create running --template ${SOURCE}/tests/templates/probe --var dir=${site.dir}`);
    site.write('hold.a2', '');
    await site.cli('instances create running --account a2 --region r1 --no-wait');
    await waitUntil(() => site.ledger('begin create a2'));

    await site.cli('user create ann --account boss --allow * --password-env PASSWORD', 0, { PASSWORD: 'long enough' });
    const user = { name: 'ann', password: 'long enough', domain: { id: 'boss' } };
    const login = await site.call(null, 'POST', '/v3/auth/tokens', {
      body: { auth: { identity: { methods: ['password'], password: { user } } } },
    });
    const token = { token: login.headers['x-subject-token'] };
    const link = (await site.call(key, 'GET', `${SETS}/s/templates`)).headers.location;
    const repeatable = {
      headers: { 'Client-Request-Id': 'f2b9c1de-0000-4000-8000-000000000001' },
      body: { stack_set_name: 'once', permission_model: 'SERVICE_MANAGED', template_body: site.read('t/main.tf') },
    };
    const first = expectStatus(await site.call(key, 'POST', SETS, repeatable), 201);
    const earlier = sealedValues(databaseOf(site));
    const oldKey = site.read('home/secret.key');

    expectStatus(await site.call(key, 'POST', '/stackfan/v1/key-rotation'), 403);
    const rotation = await site.json('rotate-key --reason audit');
    assert.deepEqual([rotation.status, rotation.remaining, rotation.notices], ['COMPLETE', 0, []]);
    assert(rotation.resealed >= earlier.length - 1);
    assert.deepEqual(survivors(earlier, databaseOf(site)), []);
    assert.notEqual(site.read('home/secret.key'), oldKey);
    assert.equal(fs.readFileSync(rotation.previous_key_file, 'utf8'), oldKey);
    const [entry] = await site.audit('--action rotate --result success');
    assert.deepEqual(
      [entry.reason, entry.changes],
      ['audit', [{ field: 'key_id', before: rotation.previous_key_id, after: rotation.key_id }]],
    );
    assert.throws(() => sqlite(site, "UPDATE audit SET principal = 'x'"), /append-only/);

    // A new server has only the new key's file.
    await site.stop('SIGKILL');
    site.remove('home/secret.key.old');
    await site.serve(new URL(site.url).host);
    expectStatus(await site.call(token, 'GET', SETS), 200);
    assert.equal((await send(link, 'GET', {})).status, 200);
    assert.deepEqual(expectStatus(await site.call(key, 'POST', SETS, repeatable), 201), first);
    site.remove('hold.a2');
    await site.cli('op watch running');
    assert.equal((await site.json('deploy running --skip-unchanged')).counts.unchanged, 1);
    assert.equal((await site.json(`approve s ${preview}`)).counts.complete, 1);
    await site.cli(`apply -f fleet.yaml --reviewed ${review}`);
    assert.equal(site.ledger('begin create'), 3);
  });

  test("people's logins, checkouts, state edits and known drift outlast it; no login outlasts a restore", async (t) => {
    const provider = await IdentityProvider.start(t);
    const site = await Site.start(t);
    const restart = async () => {
      await site.stop('SIGKILL');
      await site.serve(new URL(site.url).host);
    };
    const sso = `sso:\n${provider.settings(site)}  recheck: 1s\n  groups: [{group: staff, role: viewer}]\n`;
    site.write('home/config.yaml', site.read('home/config.yaml') + sso);
    await restart();
    await provider.register(site.url);
    provider.people.ann = { email: 'ann@example.com', groups: ['staff'] };
    const signOn = (route, body) => site.call(null, 'POST', `/stackfan/v1/sign-on/${route}`, { body });
    const { authorization_url: url, code_verifier } = expectStatus(await signOn('code-requests'), 200);
    const code = (await provider.visit(url, 'ann')).searchParams.get('code');
    const ann = expectStatus(await signOn('code', { code, code_verifier }), 200);
    // Each recheck would replace her refresh token, and a kill in the middle of one would lose it.
    provider.isDown = true;

    site.write('t/main.tf', `resource "local_file" "log" {\n filename = "${site.dir}/log"\n content = "x"\n}\n`);
    await site.cli('set create s --template t');
    await site.cli(`instances create s ${A1}`);
    await site.cli('drift ignore s local_file.log --reason scanner');
    site.remove('log');
    const drift = await site.json('drift s');
    assert.equal(drift.known_drift.length, 1);
    const key = await site.key('boss');
    const edit = (route, body) => site.call(key, 'POST', `/stackfan/v1/stack-sets/s/state/${route}`, { body });
    const remove = ['local_file.log'];
    const [{ state_mark }] = expectStatus(await edit('edit-preview', { remove }), 200).stack_instances;
    await site.cli(`checkout s ${A1} d`);
    const earlier = sealedValues(databaseOf(site));
    for (const place of ['plans.known_drift', 'credentials.secret'])
      assert(earlier.some((each) => each.place === place));

    // After the second, no record has the first key.
    for (let i = 0; i < 2; i++) await site.cli('rotate-key');
    assert.deepEqual(survivors(earlier, databaseOf(site)), []);
    await restart();
    const changes = `/stackfan/v1/stack-sets/s/operations/${drift.stack_set_operation_id}/changes`;
    assert.deepEqual(expectStatus(await site.call(ann, 'GET', changes), 200).known_drift, drift.known_drift);
    await site.cli('checkin d');
    const stack_instances = [{ stack_domain_id: 'a1', region: 'r1', state_mark }];
    assert.equal(
      expectStatus(await edit('edits', { remove, stack_instances }), 200).stack_instances[0].result,
      'edited',
    );
    // Only her refresh token can find this out.
    provider.people.ann.groups = ['staff', 'later'];
    provider.isDown = false;
    const [recheck] = await waitUntil(async () => {
      const entries = await site.audit('--action recheck');
      return entries.length && entries;
    });
    assert.deepEqual(recheck.changes[0].after, ['staff', 'later']);

    await site.cli('backup b.zip');
    await site.stop('SIGKILL');
    await site.cli('restore b.zip --home revoked --revoke-keys');
    assert((await site.json('user list --home revoked')).users[0].revoke_time);
    assert.equal((await site.json('restore b.zip --home kept')).users[0].user_name, 'ann@example.com');
    site.env.STACKFAN_HOME = `${site.dir}/kept`;
    await site.serve();
    expectStatus(await site.call(key, 'GET', SETS), 200);
    expectStatus(await site.call(ann, 'GET', SETS), 401);
  });

  test('it says when jobs could read the earlier key', async (t) => {
    const site = new Site(t, "key_file: 'DIR/shared.key'", '');
    assert.match(await site.refusal('rotate-key'), /jobs can read/);
    const { notices } = await site.json(`rotate-key --key ${newKey(scratchDirectory(t), 'next.key')}`);
    assert.match(notices[0], /^Jobs can read .* Move the earlier key/);
  });

  test('it finds the sealed columns of any table, and leaves no earlier value on the disk', async (t) => {
    const site = recordedSite(t);
    const shown = () => Promise.all(site.commands.map(async (command) => (await site.cli(command, [0, 1, 4])).out));
    await site.cli('set list');
    const before = await shown();
    sqlite(
      site,
      `CREATE TABLE later (name TEXT PRIMARY KEY, secret BLOB) STRICT, WITHOUT ROWID;
      INSERT INTO later SELECT rowid, body FROM states;
      CREATE TABLE "loose one" (anything);
      INSERT INTO "loose one" SELECT body FROM states, generate_series(1, 150) UNION ALL VALUES ('text'), (NULL), (x'0102')`,
    );
    const earlier = sealedValues(databaseOf(site));
    const { notices } = await site.json('rotate-key');
    assert.match(notices[0], /^Left 1 damaged value /);
    assert.deepEqual(survivors(earlier, databaseOf(site)), ['loose one.anything']);
    const file = fs.readFileSync(databaseOf(site));
    assert.deepEqual(
      earlier.filter(({ hex }) => hex.length > 4 && file.includes(hex, 'hex')),
      [],
    );
    await site.cli('rotate-key');
    assert.deepEqual(await shown(), before);
    assert.equal((await site.json(`deploy s --skip-unchanged --tolerance 5 ${A1}`)).counts.unchanged, 1);
  });

  test('each backup restores with the key of its time, and holds no key', async (t) => {
    const site = recordedSite(t);
    const state = (await site.cli(`state pull s ${A1}`)).out;
    const first = await site.json('backup first.zip');
    site.write('first.key', site.read('home/secret.key'));
    assert.match((await site.cli('rotate-key')).out, /Keep a copy of that file[^]*Earlier backups need the key/);
    site.write('home/secret.key.new.AbC123', 'half of a next key');
    await site.cli('backup second.zip');
    assert.doesNotMatch(execFileSync('unzip', ['-l', `${site.dir}/second.zip`]).toString(), /\.key/);

    const wrong = await site.refusal('restore first.zip --key home/secret.key --home a');
    assert(
      wrong.includes(`needs the key ${first.key_id}`) && wrong.includes(`secret.key.old/${first.key_id}.key`),
      wrong,
    );
    assert.match(await site.refusal('restore second.zip --key first.key --home a'), /is not the key of this backup/);
    for (const [home, words] of Object.entries({ a: 'first.zip --key first.key', b: 'first.zip', c: 'second.zip' })) {
      await site.cli(`restore ${words} --home ${home}`);
      assert.equal((await site.cli(`state pull s ${A1} --home ${home}`)).out, state);
    }
    assert.equal((await site.json(`deploy s --skip-unchanged --tolerance 5 ${A1} --home c`)).counts.unchanged, 1);
    site.write('home/secret.key', site.read('first.key'));
    assert.match((await site.cli('set list', 1)).err, /key_file is not the key/);
  });

  test('--key moves key_file to a key that the owner brings', async (t) => {
    const site = await Site.start(t);
    const keys = scratchDirectory(t);
    const key = await site.key('boss');
    const { key_id: original } = await site.json('rotate-key --dry-run');
    site.write('original.key', site.read('home/secret.key'));
    fs.copyFileSync(`${site.dir}/original.key`, `${keys}/original.key`);
    site.write('short.key', 'c2hvcnQ=');
    for (const [file, message] of [
      ['short.key', /is not a key/],
      ['absent.key', /cannot read/],
      [newKey(site.dir, 'visible.key'), /jobs can read/],
      [newKey(`${site.dir}/home`, 'inside.key'), /is in the home/],
    ])
      assert.match(await site.refusal(`rotate-key --key ${file}`), message);
    assert.equal((await site.json('rotate-key --dry-run')).key_id, original);

    for (const name of ['second.key', 'third.key']) {
      const { key_id: id } = await site.json(`rotate-key --key ${newKey(keys, name)}`);
      assert.deepEqual(site.read('home/config.yaml').match(/key_file.*/g), [`key_file: "${keys}/${name}"`]);
      assert.match(
        (await site.cli(`rotate-key --key ${keys}/${name}`)).out,
        new RegExp(`is ${id}. Nothing was changed`),
      );
    }
    assert.match(await site.refusal(`rotate-key --key ${keys}/original.key`), /has used the key \w+ before/);
    assert.match((await site.json('rotate-key')).previous_key_file, /third\.key\.old/);
    assert.equal(await site.stop('SIGTERM'), 0);
    site.remove('home/secret.key');
    await site.serve();
    expectStatus(await site.call(key, 'GET', SETS), 200);
  });
});
