// The continuous copy, by the real Litestream into a directory. The drill of ./dev chaos uses S3, and real losses.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { lagOf, LITESTREAM, startLitestream, storageEnv } from '../../harness/litestream.js';
import { expectStatus, ORG, Site, waitUntil } from '../../harness/server.js';

async function copy(t, site) {
  const litestream = await startLitestream(site, `file://${site.dir}/copy`);
  const stop = () => {
    litestream.kill('SIGKILL');
    return litestream.ended;
  };
  t.after(stop);
  return Object.assign(stop, { litestream });
}

const waitsForCopy = (site) =>
  waitUntil(async () => /Litestream does not answer/.test((await site.json('op show s', [0, 1])).waiting_for_executor));
const replicaChecks = async (site) =>
  (await site.json('doctor', [0, 1])).checks.filter(({ name }) => name === 'replica').map(({ result }) => result);
const download = (site) =>
  execFileSync(LITESTREAM, ['restore', '-o', `${site.dir}/copy.db`, `file://${site.dir}/copy`], { env: storageEnv() });
const dump = (file) =>
  execFileSync('sqlite3', [file, 'PRAGMA integrity_check', '.sha3sum audit', '.sha3sum file_contents']).toString();
const restore = (site, words, expected = 0) =>
  site.cli(`restore --replica file://${site.dir}/copy --home new ${words}`, expected, storageEnv());

describe('the continuous copy', { concurrency: 2 }, () => {
  test('jobs wait for it through a restart, can be stopped, and are then decided afresh', async (t) => {
    const site = await Site.start(t, 'replica: {}');
    await site.probeSet();
    await site.cli('instances create s --account a1 --region r0 --no-wait');
    await waitsForCopy(site);
    assert.deepEqual(await replicaChecks(site), ['failed']);
    await site.cli('op stop s');
    assert.equal((await site.json('op watch s', 1)).counts.cancelled, 1);
    await site.cli('preview s');

    await site.cli('instances create s --ou /prod --region r1 --max-concurrent 2 --soft --no-wait');
    await waitsForCopy(site);
    assert.equal(await site.stop('SIGTERM'), 0);
    await site.serve();
    await waitsForCopy(site);
    const lag = await waitUntil(async () => (await lagOf(site)) > 1 && lagOf(site));
    assert.equal(site.ledger('begin'), 0);
    site.write('org.yaml', ORG.replace('id: a2,', 'id: a2, status: suspended,'));
    await copy(t, site);
    const { counts } = await site.json('op watch s');
    assert.deepEqual([counts.complete, counts.skipped, site.ledger('begin')], [1, 1, 1]);
    await waitUntil(async () => (await lagOf(site)) < lag);
    assert.deepEqual(await replicaChecks(site), ['ok']);
    assert.match(await site.refusal('rotate-key'), /a key that only this machine has/);
  });

  test('an outage gets round no freeze, approval or gate, and neither does a restore', async (t) => {
    const site = await Site.start(t, 'replica: {}');
    const approve = async (exit) =>
      site.cli(`approve s ${(await site.json('op watch s', 4)).stack_set_operation_id}`, exit);
    let stop = await copy(t, site);
    await site.probeSet();
    await site.cli('instances create s --account a1,a2 --region r1 --max-concurrent 2 --soft');
    await site.cli('set update s --approval always');
    const id = (await site.json('deploy s --var value=two --wave 1,gate', 4)).stack_set_operation_id;
    await stop();
    await site.cli(`approve s ${id} --no-wait`);
    await waitsForCopy(site);
    const freeze = await site.json('freeze add s --for 1h --reason outage');
    await site.cli('rotate-key --yes');
    stop = await copy(t, site);
    assert.equal((await site.json(`op watch s ${id}`, 4)).counts.skipped, 2);
    assert.equal(site.ledger('begin destroy'), 0);
    await site.cli(`freeze remove ${freeze.freeze_id}`);
    // The catch-up asks for approval again, and then stops at the gate.
    await waitUntil(async () => (await site.json('op show s', [0, 1, 4])).stack_set_operation_id !== id);
    await approve(4);
    assert.equal(site.ledger('end create'), 3);
    assert.deepEqual(await replicaChecks(site), ['ok']);
    await site.stop('SIGKILL');
    await stop();

    const { json } = await restore(site, '--key home/secret.key --json');
    assert.deepEqual([json.stopped_operations, json.inoperable_instances, json.needs_replica], [1, 0, true]);
    site.env.STACKFAN_HOME = `${site.dir}/new`;
    // The advice is a new URL, but the old one is what a restored replica.env has.
    await copy(t, site);
    await site.serve();
    await site.cli('op retry s', 4);
    await approve(4);
    assert.equal(site.ledger('begin create'), 3);
    await approve(0);
    assert.equal(site.ledger('begin create'), 4);
    assert.deepEqual(await replicaChecks(site), ['ok']);
    download(site);
    assert.equal(dump(`${site.dir}/copy.db`), dump(`${site.dir}/new/stackfan.db`));
  });

  test('a restore from it has the files and the safeguards of one from a backup', async (t) => {
    const site = new Site(t, 'replica:', '');
    site.writeProgram('home/scripts/check.sh', 'echo private-script');
    site.write('home/notes', 'to be damaged');
    site.write('home/large', '');
    fs.truncateSync(`${site.dir}/home/large`, 65 << 20);
    const key = await site.key('boss');
    const stop = await copy(t, site);
    await site.probeSet();
    await site.cli('instances create s --account a1 --region r1');
    site.write('old.key', site.read('home/secret.key'));
    await site.cli('rotate-key --yes');
    const damage = "UPDATE home_files SET content = x'00' WHERE name = 'home/notes'";
    execFileSync('sqlite3', [`${site.dir}/home/stackfan.db`, '.timeout 30000', damage]);
    assert.deepEqual(await replicaChecks(site), ['ok', 'warning']);
    site.remove('home/large');
    assert.deepEqual((await site.json('backup b.zip')).left_out, []);
    assert.doesNotMatch(execFileSync('unzip', ['-l', `${site.dir}/b.zip`]).toString(), /litestream/);
    const state = (await site.cli('state pull s --account a1 --region r1')).out;
    await stop();
    site.write('kept.key', site.read('home/secret.key'));
    site.remove('home', 'org.yaml');

    assert.match(await site.refusal('restore'), /either a backup's FILE or --replica URL/);
    assert.match(await site.refusal('restore --replica copy'), /takes the URL/);
    assert.match(
      await site.refusal('restore --replica file:///none', { STACKFAN_LITESTREAM: 'absent' }),
      /install Litestream/,
    );
    const nowhere = await site.refusal(`restore --replica file://${site.dir}/none?password=private`, storageEnv());
    assert(/cannot restore from/.test(nowhere) && !nowhere.includes('private'), nowhere);
    assert.match((await restore(site, '--key old.key', 2)).err, /is not the key of this backup/);
    assert.deepEqual(fs.readdirSync(`${site.dir}/new`), []);

    const { json } = await restore(site, '--key kept.key --revoke-keys --json');
    assert.deepEqual(
      [json.knows_every_job, json.left_out, json.keys[0].access_key],
      [true, [`${site.dir}/home/large`, 'home/notes (damaged)'], key.access_key],
    );
    assert.match((await restore(site, '--key kept.key', 2)).err, /is not empty/);
    site.env.STACKFAN_HOME = `${site.dir}/new`;
    assert.equal(site.read('new/restored-org.yaml'), ORG);
    assert.equal(execFileSync(`${site.dir}/new/scripts/check.sh`, { shell: true }).toString(), 'private-script\n');
    assert.equal(fs.statSync(`${site.dir}/new/stackfan.db`).mode & 0o777, 0o600);
    assert(!fs.readFileSync(`${site.dir}/new/stackfan.db`).includes('private-script'));
    assert.equal((await site.cli('state pull s --account a1 --region r1')).out, state);
    assert.deepEqual(
      (await site.audit()).slice(1, 3).map(({ action }) => action),
      ['stackfan:key:revoke', 'stackfan:home:restore'],
    );
  });

  test('a change by hand is in it before its command ends, or the command warns', async (t) => {
    const site = await Site.start(t, 'replica: {}');
    const [a1, a2] = ['a1', 'a2'].map((account) => `--account ${account} --region r1`);
    const stop = await copy(t, site);
    site.write('t/main.tf', 'resource "terraform_data" "a" {}');
    await site.cli('set create s --template t');
    await site.cli(`instances create s ${a1}`);
    const state = (await site.cli(`state pull s ${a1}`)).out;
    // Litestream is frozen at once, so that it copies nothing more by itself.
    const inCopy = async (command, sql) => {
      assert.doesNotMatch((await site.cli(command)).err, /continuous copy/);
      stop.litestream.kill('SIGSTOP');
      fs.rmSync(`${site.dir}/copy.db`, { force: true });
      download(site);
      stop.litestream.kill('SIGCONT');
      return Number(execFileSync('sqlite3', [`${site.dir}/copy.db`, sql]));
    };
    const [STATES, LOCKS] = ['states', 'restrictions'].map((table) => `SELECT count(*) FROM ${table}`);
    assert.equal(await inCopy(`state mv s terraform_data.a terraform_data.b --yes`, STATES), 2);
    assert.equal(await inCopy(`checkout s ${a1} d`, LOCKS), 1);
    site.write('d/terraform.tfstate', state.replace(/"serial": ?\d+/, '"serial": 9'));
    assert.equal(await inCopy('checkin d', STATES), 3);

    await stop();
    const WARNING = /does not have this change yet.*Litestream does not answer/;
    for (const command of ['state rm s terraform_data.a --yes', `checkout s ${a1} e`, 'checkin e'])
      assert.match((await site.cli(command)).err, WARNING, command);
    assert.doesNotMatch((await site.cli(`checkout s ${a1} f --read-only`)).err, WARNING);
    const body = { stack_domain_id: 'a2', region: 'r1', state: '{"version": 4, "lineage": "x"}' };
    const pushed = await site.call(await site.key('boss'), 'PUT', '/stackfan/v1/stack-sets/s/state', { body });
    assert.match(expectStatus(pushed, 200).replica_warning, WARNING);
    assert.match((await site.cli(`state pull s ${a2}`)).out, /"lineage": ?"x"/);
  });

  test('it has every page, though the log fills and starts afresh while Litestream runs, and while it does not', async (t) => {
    const site = await Site.start(t, 'replica: {}');
    const key = await site.key('boss');
    const database = `${site.dir}/home/stackfan.db`;
    const salt = () => fs.readFileSync(`${database}-wal`).toString('hex', 16, 24);
    let sets = 0;
    const write = async (kib) => {
      const text = `# ${randomBytes(kib << 9).toString('hex')}\noutput "x" { value = 1 }`;
      const body = {
        stack_set_name: `s${sets++}`,
        permission_model: 'SERVICE_MANAGED',
        executor: 'noop',
        template_files: [{ path: 'main.tf', content_base64: btoa(text) }],
      };
      expectStatus(await site.call(key, 'POST', '/stackfan/v1/stack-sets', { body }), 201);
    };
    const stop = await copy(t, site);
    await write(400);
    assert.deepEqual(await replicaChecks(site), ['ok']);
    await stop();
    // That is past SQLite's checkpoint, and the next write would start the log afresh.
    for (const kib of [4200, 1]) await write(kib);
    await copy(t, site);
    const first = salt();
    await waitUntil(() => write(1).then(() => salt() !== first));
    await write(1);
    assert.deepEqual(await replicaChecks(site), ['ok']);
    download(site);
    assert.equal(dump(`${site.dir}/copy.db`), dump(database));
  });

  test('with hold_jobs off, jobs run without it, and a restore promises less', async (t) => {
    const site = new Site(t, 'replica: {hold_jobs: false}', '');
    await site.probeSet();
    await site.cli('instances create s --account a1 --region r1');
    await copy(t, site);
    assert.deepEqual(await replicaChecks(site), ['warning']);
    assert.match((await restore(site, '--key home/secret.key')).out, /preview each set before you deploy/);
  });
});

test('an interrupted backup leaves nothing', async (t) => {
  const site = new Site(t, '', '');
  await site.cli('set list');
  // The backup stays in the middle of its work for as long as this is being compressed.
  site.write('home/large', '');
  fs.truncateSync(`${site.dir}/home/large`, 200 << 20);
  site.write('out/.stackfan-backup-AbC123/archive', 'left by a power cut');
  const names = () => fs.readdirSync(`${site.dir}/out`);
  for (const signal of ['SIGINT', 'SIGKILL']) {
    const backup = site.spawn('backup out/b.zip');
    await waitUntil(() => names().some((name) => !name.endsWith('AbC123') && site.exists(`out/${name}/archive`)));
    backup.kill(signal);
    await backup.exits(signal);
    assert.deepEqual(names(), []);
  }
});
