import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { expectStatus, SETS, Site, waitUntil } from '../../harness/server.js';

const PROD = '--ou /prod --region r1';
const A1 = '--account a1 --region r1';

// Takes away all that a restore could lean on, and returns the key's copy.
function loseMachine(site) {
  fs.renameSync(`${site.dir}/home/secret.key`, `${site.dir}/kept.key`);
  fs.rmSync(`${site.dir}/home`, { recursive: true });
  site.remove('org.yaml');
  return 'kept.key';
}

async function everything(site) {
  const shown = [];
  for (const command of [
    'set show s',
    'instances list s',
    'op list s',
    'op logs s',
    'outputs s',
    `state history s ${A1}`,
    'key list',
  ])
    shown.push((await site.cli(`${command} --json`)).json);
  return [...shown, (await site.cli(`state pull s ${A1}`)).out];
}

describe('backup and restore', { concurrency: 2 }, () => {
  test('a home comes back whole from the backup and the key alone', async (t) => {
    const site = new Site(t, '', '');
    await site.probeSet();
    await site.cli(`instances create s ${PROD}`);
    await site.cli('deploy s --var value=private-value');
    const key = await site.key('boss');
    site.write('home/scripts/密钥.sh', 'echo private-script');
    fs.chmodSync(`${site.dir}/home/scripts/密钥.sh`, 0o755);
    const before = await everything(site);
    const audit = await site.audit();

    assert.match((await site.cli('backup b.zip')).out, /does not hold the encryption key[^]*secret\.key/);
    assert.equal(fs.statSync(`${site.dir}/b.zip`).mode & 0o777, 0o600);
    const contents = execFileSync('unzip', ['-p', `${site.dir}/b.zip`], { maxBuffer: Infinity });
    for (const secret of ['private-value', 'private-script', key.secret_key, site.read('home/secret.key')])
      assert(!contents.includes(secret), secret);

    const kept = loseMachine(site);
    assert.match((await site.cli('restore b.zip', 2)).err, /does not hold its encryption key.*secret\.key.*--key/);
    site.write('other.key', Buffer.alloc(32, 1).toString('base64'));
    assert.match((await site.cli('restore b.zip --key other.key', 2)).err, /is not the key of this backup/);
    assert(!fs.existsSync(`${site.dir}/home`));
    const { json } = await site.cli(`restore b.zip --key ${kept} --json`);
    assert.deepEqual([json.stack_sets, json.stopped_operations, json.missing_paths], [1, 0, []]);
    assert.equal(json.organization_file, `${site.dir}/home/restored-org.yaml`);

    const [restored, ...earlier] = await site.audit();
    assert.deepEqual([restored.action, earlier], ['stackfan:home:restore', audit]);
    assert.deepEqual(await everything(site), before);
    assert.equal(execFileSync(`${site.dir}/home/scripts/密钥.sh`, { shell: true }).toString(), 'private-script\n');
    const created = site.ledger('begin create');
    await site.serve();
    expectStatus(await site.call(key, 'GET', SETS), 200);
    await site.cli('deploy s');
    assert.equal(site.ledger('begin create'), created);
  });

  test('a backup amid a rollout is one snapshot, and its restore runs nothing twice', async (t) => {
    const site = await Site.start(t);
    await site.probeSet();
    site.write('hold.a2', '');
    await site.cli('instances create s --ou /prod --region r1,r2 --no-wait');
    await waitUntil(() => site.ledger('begin create a2 r1'));
    assert.equal((await site.cli('backup b.zip --json')).json.unfinished_operations, 1);

    const elsewhere = '--home restored';
    const { json } = await site.cli(`restore b.zip ${elsewhere} --json`);
    assert.deepEqual([json.stopped_operations, json.inoperable_instances], [1, 1]);
    const instances = (await site.cli(`instances list s ${elsewhere} --json`)).json.stack_instances;
    assert.deepEqual(
      instances.map((each) => `${each.stack_domain_id} ${each.region} ${each.status}`),
      ['a1 r1 OPERATION_COMPLETE', 'a1 r2 CANCEL_COMPLETE', 'a2 r1 INOPERABLE', 'a2 r2 CANCEL_COMPLETE'],
    );
    assert.match(instances[2].status_message, /running when the home was backed up/);
    assert.equal((await site.cli(`op show s ${elsewhere} --json`, [0, 1])).json.status, 'STOP_FAILED');

    site.remove('hold.a2');
    assert.equal((await site.cli('op watch s --json')).json.counts.complete, 4);
    assert.equal(site.ledger('begin create'), 4);
  });

  test('a damaged backup is refused, and nothing is overwritten', async (t) => {
    const site = new Site(t, '', '');
    assert.match((await site.cli('backup b.zip', 2)).err, /nothing to back up/);
    await site.probeSet('--executor noop');
    await site.cli('backup b.zip');
    await site.cli('backup b.zip');
    assert.match((await site.cli('backup org.yaml', 2)).err, /is not a backup.*--yes/);
    for (const own of ['stackfan.db', 'secret.key', 'config.yaml'])
      assert.match((await site.cli(`backup home/${own} --yes`, 2)).err, /home's own/);
    assert.match((await site.cli('restore b.zip', 2)).err, /is not empty/);

    const whole = fs.readFileSync(`${site.dir}/b.zip`);
    const flipped = (at) => whole.map((byte, index) => (index === Math.floor(at) ? byte ^ 0x55 : byte));
    const inLastFile = whole.lastIndexOf('PK\x07\x08') - 20;
    for (const bytes of [
      Buffer.alloc(0),
      whole.subarray(0, whole.length / 2),
      whole.subarray(0, -30),
      flipped(whole.length / 2),
      flipped(inLastFile),
    ]) {
      site.write('bad.zip', bytes);
      assert.match((await site.cli('restore bad.zip --home new', 2)).err, /damaged/);
    }
    await site.cli('restore b.zip --home new');
    assert.equal((await site.cli('set list --home new --json')).json.stack_sets.length, 1);
  });

  test('absolute paths into the old home follow it', async (t) => {
    const site = new Site(t, '', '');
    fs.renameSync(`${site.dir}/org.yaml`, `${site.dir}/home/org.yaml`);
    site.write(
      'home/config.yaml',
      `directory: {file: "${site.dir}/home/org.yaml"}\nkey_file: ${site.dir}/home/secret.key\n`,
    );
    await site.probeSet('--executor noop');
    await site.cli('backup b.zip');
    await site.cli('restore b.zip --home new');
    fs.rmSync(`${site.dir}/home`, { recursive: true });
    await site.cli(`instances create s ${PROD} --home new`);
  });

  test('a restore lists the keys and users that it brings back, or revokes them', async (t) => {
    const site = await Site.start(t);
    const [key, gone] = [await site.key('boss', '--allow * --description ci'), await site.key('boss')];
    await site.cli(`key revoke ${gone.access_key}`);
    await site.cli('user create ann --account boss --allow * --password-env PASSWORD', 0, {
      PASSWORD: 'correct horse',
    });
    const user = { name: 'ann', password: 'correct horse', domain: { id: 'boss' } };
    const login = await site.call(null, 'POST', '/v3/auth/tokens', {
      body: { auth: { identity: { methods: ['password'], password: { user } } } },
    });
    const token = { token: login.headers['x-subject-token'] };
    expectStatus(await site.call(token, 'GET', SETS), 200);
    await site.cli('backup b.zip');
    await site.stop('SIGTERM');

    const { out } = await site.cli('restore b.zip --home kept');
    assert.match(
      out,
      new RegExp(`work again.*\nKIND.*\nkey +${key.access_key} +boss +ci\nuser +ann +boss\n[^]*reconcile --yes`),
    );
    assert(!out.includes(gone.access_key));

    const { json } = await site.cli(`restore b.zip --key ${loseMachine(site)} --revoke-keys --json`);
    assert.deepEqual(json.keys, [{ access_key: key.access_key, account_id: 'boss', description: 'ci' }]);
    assert.deepEqual([json.users, json.keys_revoked], [[{ user_name: 'ann', account_id: 'boss' }], true]);
    const entries = (await site.audit()).slice(0, 2).map((entry) => `${entry.action} ${entry.resource}`);
    assert.deepEqual(entries, ['stackfan:user:revoke ann', `stackfan:key:revoke ${key.access_key}`]);
    await site.serve();
    for (const who of [key, token]) expectStatus(await site.call(who, 'GET', SETS), 401);
  });

  test('a key that is kept outside the home stays outside', async (t) => {
    const site = new Site(t, "key_file: 'DIR/vault.key'  # apart", '');
    await site.probeSet('--executor noop');
    await site.cli('backup home/b.zip');
    await site.cli('backup c.zip');
    fs.renameSync(`${site.dir}/vault.key`, `${site.dir}/moved.key`);
    await site.cli('restore c.zip --home new --key moved.key');
    assert(site.read('new/config.yaml').includes(`key_file: "${site.dir}/moved.key"  # apart`));
    assert.deepEqual(fs.readdirSync(`${site.dir}/new`).sort(), ['config.yaml', 'stackfan.db']);
    await site.cli('set show s --home new');
  });
});
