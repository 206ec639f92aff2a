import assert from 'node:assert/strict';
import test from 'node:test';
import {
  ACCESS_AGENCY,
  at,
  atOnce,
  CloudSite,
  expectCounts,
  expectHidden,
  idOf,
  NORTH,
  PROD,
  projectOf,
  SOUTH,
  suite,
} from '../../harness/cloud.js';

const ORG = {
  management_account: 'boss',
  root: 'r-1',
  accounts: ['boss', 'a1', 'a2'].map((id) => ({ id, parent: 'r-1' })),
};
const inAnHour = () => new Date(Date.now() + 3_600_000).toISOString();
const runs = (site) => site.read('home/runs').split('\n').filter(Boolean).sort();

async function startDirectory(t, timeout) {
  const site = await CloudSite.start(t, {
    directory: { huawei: undefined, command: ['./directory.sh', 'two words; $HOME'], timeout },
    credentials: undefined,
  });
  site.write('home/org.json', JSON.stringify(ORG));
  site.script('directory.sh', 'echo "$1 $OPERATORS_KEY" >>runs; cat org.json');
  return site;
}

// The command notes each run in "runs", and then runs the program that is named for the account.
async function startCredentials(t, { credentials, ...options } = {}) {
  const site = await CloudSite.start(t, {
    credentials: { huawei: undefined, command: ['./credentials.sh'], ...credentials },
    ...options,
  });
  site.script(
    'credentials.sh',
    `echo "$STACKFAN_ACCOUNT_ID,$STACKFAN_REGION,$STACKFAN_AGENCY,$STACKFAN_ADMINISTRATION_ACCOUNT_ID,$STACKFAN_ADMINISTRATION_AGENCY" >>runs
exec "./$STACKFAN_ACCOUNT_ID"`,
  );
  return site;
}

// Shell text that prints working keys for an account. `fields` may spoil or extend them.
function printKeys(site, name, { env, ...fields } = {}) {
  const key = site.cloud.world.issueKey(site.cloud.world.account(name));
  const keys = {
    HW_ACCESS_KEY: key.access,
    HW_SECRET_KEY: key.secret,
    HW_DOMAIN_ID: idOf(name),
    HW_PROJECT_ID: projectOf(idOf(name), NORTH),
    HW_REGION_NAME: NORTH,
  };
  return `echo '${JSON.stringify({ account_id: idOf(name), env: { ...keys, ...env }, ...fields })}'`;
}

suite('sources that are commands', () => {
  test("the directory command runs in the home, with no shell, and with Stackfan's environment", async (t) => {
    const site = await startDirectory(t);
    const org = await site.json('org show');
    assert.match(org.source, /command/);
    assert.equal(org.accounts.length, 3);
    await site.cli('set list');
    assert.deepEqual(runs(site), ['two words; $HOME operators-own']);

    site.write('home/org.json', JSON.stringify({ ...ORG, accounts: ORG.accounts.slice(0, 2) }));
    assert.deepEqual((await site.json('org sync', 4)).missing, ['a2']);
    assert.equal((await site.json('org sync --yes')).account_count, 2);
    assert.deepEqual(site.cloud.calls, []);
  });

  test('a directory command that misbehaves leaves the snapshot alone', async (t) => {
    const site = await startDirectory(t, '3s');
    const before = await site.json('org show');
    for (const [script, pattern] of [
      ['cat org.json; echo stdout-secret; echo "the login lapsed" >&2; exit 3', /the login lapsed/],
      ['head -c 40 org.json', /directory command/],
      ['true', /directory command/],
      ['exec yes', /MiB/],
      ['exec sleep 600', /3s|3 seconds/],
    ]) {
      site.script('directory.sh', script);
      const { out, err } = await site.cli('org sync', [1, 2]);
      assert.match(err, pattern);
      expectHidden(out + err, ['stdout-secret']);
    }
    site.remove('home/directory.sh');
    assert.match((await site.cli('org sync', [1, 2])).err, /directory\.sh/);
    assert.deepEqual(await site.json('org show'), before);
  });

  test('an account that is removed from a file has left at once', async (t) => {
    const site = await CloudSite.start(t, {
      directory: { huawei: undefined, max_age: undefined, file: 'org.json' },
      credentials: undefined,
    });
    site.write('home/org.json', JSON.stringify(ORG));
    await site.cli('org sync');
    site.write('home/org.json', JSON.stringify({ ...ORG, accounts: ORG.accounts.slice(0, 2) }));
    const { missing, account_count } = await site.json('org sync');
    assert.deepEqual([missing, account_count], [[], 2]);
  });

  test('the credentials command learns the target and both hops', async (t) => {
    const site = await startCredentials(t, { accounts: 1 });
    const [a1, boss] = [idOf('a1'), idOf('boss')];
    const expectRun = async (command, expected) => {
      site.write('home/runs', '');
      await site.cli(command);
      assert(runs(site).includes(expected.join()), `${runs(site)}`);
    };
    site.script(a1, printKeys(site, 'a1'));
    site.script(idOf('admin'), printKeys(site, 'admin'));
    await site.createSet('rfs');
    await expectRun(`instances create s ${PROD}`, [a1, NORTH, ACCESS_AGENCY, '', '']);
    await expectRun('doctor', [a1, '', ACCESS_AGENCY, '', '']);
    site.configure({ credentials: { agency: 'Role', administration_agency: 'Hop' } });
    await expectRun(`instances delete s ${PROD} --yes`, [a1, NORTH, 'Role', boss, 'Hop']);
    await site.cli('set delete s');
    await site.createSet('rfs', '--permission-model SELF_MANAGED --administration-agency Admin --managed-agency Exec');
    await expectRun(`instances create s ${at('a1')}`, [a1, NORTH, 'Exec', boss, 'Admin']);
  });

  test('an answer is reused only if it says when it expires, and only in its region', async (t) => {
    const site = await startCredentials(t);
    site.script(idOf('a1'), printKeys(site, 'a1', { expires_at: inAnHour() }));
    site.script(idOf('a2'), printKeys(site, 'a2'));
    const count = (name) => runs(site).filter((line) => line.startsWith(idOf(name))).length;
    await site.serve();
    await site.createSet('rfs', atOnce(2));
    await site.cli(`instances create s ${PROD}`);
    await site.cli('deploy s');
    assert.deepEqual([count('a1'), count('a2')], [1, 2]);
    site.script(idOf('a1'), printKeys(site, 'a1', { env: { HW_PROJECT_ID: projectOf(idOf('a1'), SOUTH) } }));
    await site.cli(`instances create s ${at('a1', SOUTH)}`);
  });

  test('each bad answer fails its own instance, and stdout is never shown', async (t) => {
    const site = await startCredentials(t, { accounts: 0, credentials: { timeout: '5s' } });
    const spoiled = (fields) => (name) => printKeys(site, name, fields);
    const cases = {
      failing: [() => 'echo stdout-secret; echo "the role is gone" >&2; exit 1', /the role is gone/],
      slow: [() => 'exec sleep 600', /5s|5 seconds/],
      endless: [() => 'exec yes stdout-secret', /MiB/],
      garbled: [() => `echo '{"env": stdout-secret'`, /JSON|stdout/],
      silent: [() => 'true', /JSON|stdout/],
      wrong: [() => printKeys(site, 'boss'), /wrong account/],
      numeric: [spoiled({ account_id: 200000000001 }), /quotes/],
      bare: [(name) => `echo '{"account_id": "${idOf(name)}", "env": {}}'`, /empty/],
      blank: [spoiled({ env: { HW_SECRET_KEY: '' } }), /HW_SECRET_KEY is empty/],
      projectless: [spoiled({ env: { HW_PROJECT_ID: undefined } }), /HW_PROJECT_ID/],
      expired: [spoiled({ expires_at: '2020-01-02T03:04:05Z' }), /expired/],
      undated: [spoiled({ expires_at: 'tomorrow' }), /expires_at/],
      ...Object.fromEntries(
        ['HOME', 'TMPDIR', 'TF_LOG', 'STACKFAN_HOME'].map((name) => [
          name,
          [spoiled({ env: { [name]: 'x' } }), new RegExp(name)],
        ]),
      ),
    };
    for (const [name, [script]] of Object.entries(cases))
      site.script(site.cloud.world.addAccount(name, { parent: site.prod }).id, script(name));
    await site.createSet('rfs', atOnce(20));
    const reasons = site.reasons((await site.json(`instances create s ${PROD}`, 1)).failed_tasks);
    for (const [name, [, pattern]] of Object.entries(cases))
      assert.match(reasons[name] ?? `${name} succeeded`, pattern);
    expectHidden(await site.everythingShown(at('garbled')), ['stdout-secret', "near '"]);
    assert.deepEqual(site.cloud.ledger.entries, []);
  });

  test('exit 75 is throttling, which uses none of the tolerance', async (t) => {
    const site = await startCredentials(t, { accounts: 1 });
    site.script(idOf('a1'), `[ "$(wc -l <runs)" -gt 2 ] || exit 75\n${printKeys(site, 'a1')}`);
    await site.createSet('rfs');
    expectCounts(await site.json(`instances create s ${PROD}`), { complete: 1 });
    assert.equal(runs(site).length, 3);
  });

  test('16 commands run at once, and no more', async (t) => {
    const site = await startCredentials(t, { accounts: 24 });
    // None ends before 16 have begun. Each notes how many are running.
    const wait =
      'touch busy/$$; ls busy | wc -l >>counts; until [ "$(wc -l <counts)" -ge 16 ]; do sleep 0.1; done; rm busy/$$';
    site.write('home/busy/.keep', '');
    for (let i = 1; i <= 24; i++) site.script(idOf(`a${i}`), `${wait}\n${printKeys(site, `a${i}`)}`);
    await site.createSet('rfs', atOnce(24));
    await site.cli(`instances create s ${PROD}`);
    assert.equal(Math.max(...site.read('home/counts').trim().split('\n')), 16);
  });

  test("a job gets the command's variables over pass_env, and the secret ones are masked", async (t) => {
    const site = await startCredentials(t, { accounts: 1 });
    const secret = {
      OPERATORS_KEY: 'from-the-command',
      X_KEY_ID: 'key-id-value',
      X_LOGIN: 'https://user:word@x.invalid',
      X_LINK: 'https://x.invalid/?sig=1',
    };
    const plain = {
      X_ACCOUNT: idOf('a1'),
      X_PLACE: NORTH,
      X_FLAG: 'true',
      X_URL: 'https://y.invalid/v3',
      X_REGION: 'far-1',
      X_NAME: 'some-name',
      X_ID: 'some-id',
    };
    site.configure({ tofu: { pass_env: [...site.config.tofu.pass_env, 'OPERATORS_KEY'] } });
    site.script(idOf('a1'), printKeys(site, 'a1', { env: { ...secret, ...plain } }));
    site.write(
      'echo/main.tf',
      `resource "terraform_data" "echo" {
  provisioner "local-exec" { command = "env" }
}
data "local_file" "environment" { filename = "/proc/self/environ" }
${Object.keys({ ...secret, ...plain })
  .map((name) => `output "${name}" { value = regex("${name}=([^\\u0000]*)", data.local_file.environment.content)[0] }`)
  .join('\n')}`,
    );
    await site.cli('set create s --template echo');
    await site.cli(`instances create s ${PROD}`);
    const shown = { ...Object.fromEntries(Object.keys(secret).map((name) => [name, '<sensitive>'])), ...plain };
    assert.deepEqual((await site.json('outputs s')).instances[0].outputs, shown);
    const { out } = await site.cli('op logs s');
    for (const pair of Object.entries(shown)) assert(out.includes(pair.join('=')), `${pair} in ${out}`);
    const state = (await site.cli(`state pull s ${at('a1')}`)).out;
    assert.match(state, /OPERATORS_KEY=from-the-command/);
    expectHidden(state, [site.env.HW_SECRET_KEY]);
  });
});
