// Each home under homes/ was made by the release of its format; see record_home.js. None may ever change.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { PolicySite } from '../../harness/policies.js';
import { Site, SOURCE } from '../../harness/server.js';

const HOMES = `${SOURCE}/tests/system/data/homes`;
const PRESENT = fs.readdirSync(`${SOURCE}/schema/migrations`).length;
const sqlite = (file, sql) => execFileSync('sqlite3', [file, sql], { maxBuffer: Infinity }).toString().trim();

// A later release may add fields, and nothing else.
function expectKept(now, then, where) {
  if (then === null || typeof then !== 'object') return assert.equal(now, then, where);
  if (Array.isArray(then)) assert.equal(now.length, then.length, where);
  for (const [key, value] of Object.entries(then)) expectKept(now?.[key], value, `${where}.${key}`);
}

function siteWith(t, name) {
  const site = new Site(t, '', '');
  for (const file of ['config.yaml', 'org.yaml', 'secret.key', 'stackfan.db'])
    site.write(`home/${file}`, fs.readFileSync(`${HOMES}/${name}/${file}`));
  return site;
}

async function expectShown(site, name, isWanted = () => true) {
  for (const [command, then] of Object.entries(JSON.parse(fs.readFileSync(`${HOMES}/${name}/shown.json`))))
    if (isWanted(command)) expectKept(JSON.parse((await site.cli(command, [0, 1, 4])).out), then, command);
}

describe('stored homes', { concurrency: 2 }, () => {
  test('there is a fixture of the present format', () => assert(fs.existsSync(`${HOMES}/format-${PRESENT}`)));

  test("an instance's facts are worked out from the tasks that format 5 kept", async (t) => {
    const site = new PolicySite(t, 4);
    for (const file of ['secret.key', 'stackfan.db'])
      site.write(`home/${file}`, fs.readFileSync(`${HOMES}/../troubled/${file}`));
    const entries = (await site.json('report')).accounts.map((row) => row.instances[0]);
    assert.deepEqual(
      entries.map(({ facts }) => `${facts.state} ${facts.last_job} ${facts.drift}`),
      ['failed failed clean', 'failed failed clean', 'check_failed succeeded check_failed', 'current succeeded clean'],
    );
    assert.equal((await site.instances()).a2.status, 'CANCEL_COMPLETE');
    assert.match(
      entries[1].facts.failure.reason + entries[2].facts.check_failure.reason,
      /Refused in a2[^]*Refused in a3/,
    );
    assert.equal(new Set(entries.map(({ deployment }) => deployment.stack_set_operation_id)).size, 1);
  });

  for (const name of fs.readdirSync(HOMES)) {
    const format = Number(name.split('-')[1]);

    test(`${name} opens whole, and its work goes on`, async (t) => {
      const site = siteWith(t, name);
      const database = `${site.dir}/home/stackfan.db`;
      const before = sqlite(database, '.dump');
      await expectShown(site, name);
      assert.equal(
        sqlite(database, 'PRAGMA user_version; PRAGMA foreign_key_check; PRAGMA integrity_check'),
        `${PRESENT}\nok`,
      );
      const copy = `${database}.format-${format}.before-upgrade`;
      if (format < PRESENT)
        assert.equal(sqlite(copy, '.dump').split('\n').sort().join(), before.split('\n').sort().join());
      assert.equal(fs.existsSync(copy) && sqlite(copy, 'PRAGMA journal_mode'), format < PRESENT && 'wal');

      const { counts } = (await site.cli('deploy s --skip-unchanged --tolerance 5 --account a1 --region r1 --json'))
        .json;
      assert.deepEqual([counts.total, counts.unchanged], [1, 1]);
      const failed = (await site.cli('op list s --json')).json.stack_set_operations[1].stack_set_operation_id;
      assert.match((await site.cli(`op retry s ${failed}`, 1)).out, /a2 needs some days/);
      assert.equal((await site.cli('deploy s --var days=7 --json')).json.counts.complete, 3);
      await site.cli('instances delete s --ou /prod --region r1,r2 --yes');
    });

    if (fs.existsSync(`${HOMES}/${name}/backup.zip`))
      test(`a backup of ${name} is restored`, async (t) => {
        const site = new Site(t, '', '');
        site.remove('home/config.yaml');
        await site.cli(`restore ${HOMES}/${name}/backup.zip --key ${HOMES}/${name}/secret.key`);
        await expectShown(site, name, (command) => / s /.test(command));
      });
  }

  test('earlier audit entries are found by operation and by a delegated administrator, and stay unchangeable', async (t) => {
    const site = siteWith(t, 'format-6');
    const database = `${site.dir}/home/stackfan.db`;
    const [{ detail, operation_id: id }] = await site.audit('--action createInstances --resource s');
    assert.equal(id, detail);
    site.write(
      'home/org.yaml',
      `${site.read('home/org.yaml').replace(/^delegated_admins:.*\n/m, '')}\ndelegated_admins: [a1]\n`,
    );
    await site.cli('org sync');
    const seen = await site.audit('--as-account a1 --call-identity DELEGATED_ADMIN --account boss');
    assert(seen.some((entry) => entry.operation_id === id));
    assert(!seen.some((entry) => entry.resource.startsWith('/')));
    assert.throws(() => sqlite(database, "UPDATE audit SET principal = 'x'"), /append-only/);
  });

  test('a database that cannot be copied first is not migrated', async (t) => {
    const site = siteWith(t, 'format-1');
    fs.mkdirSync(`${site.dir}/home/stackfan.db.format-1.before-upgrade.partial`);
    assert.match((await site.cli('set list', 1)).err, /left as it is, since it could not be copied first/);
    assert.equal(sqlite(`${site.dir}/home/stackfan.db`, 'PRAGMA user_version'), '1');
  });
});
