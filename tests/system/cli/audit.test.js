// The audit log, as commands write and read it.
import assert from 'node:assert/strict';
import test from 'node:test';
import { CliSite, countIn, expectHas, suite, waitUntil } from '../../harness/cli.js';

async function listed(site, options) {
  const entries = await site.audit(options);
  return entries.map((entry) => `${entry.account_id} ${entry.action} ${entry.result}`).join('; ');
}

suite('the audit log', () => {
  test('commands are recorded, filtered and exported', async (t) => {
    const site = new CliSite(t, 1);
    await site.probeSet();
    site.touch('hold');
    const run = site.spawn('instances create s --ou /prod --region r1');
    await waitUntil(() => site.ledger('begin') === 1);
    await site.cli('op stop s --now');
    await run.exits(1);
    await site.cli('set show s');
    await site.cli('set show \'=cmd|"x"\' --as-account a1 --call-identity DELEGATED_ADMIN', 2);
    await site.cli('set delete s', 2);
    assert.equal(
      await listed(site, ''),
      'boss rf:stackSet:delete refused; a1 rf:stackSet:showMetadata denied; ' +
        'boss rf:stackSet:stopOperation success; boss rf:stackSet:createInstances success; boss rf:stackSet:create success',
    );
    assert.equal(
      await listed(site, "--action 'rf:stackset:create*' --since 1h --resource s"),
      'boss rf:stackSet:createInstances success; boss rf:stackSet:create success',
    );
    assert.equal(await listed(site, '--result denied'), await listed(site, '--account a1'));
    assert.equal(await listed(site, '--as-account a1'), 'a1 rf:stackSet:showMetadata denied');
    assert.equal(await listed(site, '--since 2999-01-01'), '');
    assert.equal(countIn((await site.cli('audit list --format jsonl')).out, '"source":"socket"'), 5);
    const csv = (await site.cli('audit list --format csv')).out;
    assert.equal(countIn(csv, '\n'), 6);
    expectHas(csv, ',"\'=cmd|""x""",');
    expectHas((await site.cli('audit list')).out, 'rf:stackSet:stopOperation');
  });

  test('entries cannot be changed or removed', async (t) => {
    const site = new CliSite(t, 1);
    await site.probeSet('--executor noop');
    // The shell of SQLite exits with the statement's result, and 19 is SQLITE_CONSTRAINT.
    await assert.rejects(site.sql("UPDATE audit SET principal = 'x'"), /: exit 19\n/);
    await assert.rejects(site.sql('DELETE FROM audit'), /: exit 19\n/);
  });

  test('a change that cannot be recorded does not happen', async (t) => {
    const site = new CliSite(t, 1);
    await site.probeSet('--executor noop');
    await site.sql("CREATE TRIGGER sabotage BEFORE INSERT ON audit BEGIN SELECT raise(FAIL, 'disk is full'); END");
    expectHas((await site.cli('set delete s', 1)).err, 'disk is full');
    await site.cli('instances create s --ou /prod --region r1', 1);
    assert.equal(await site.places(), '');
    assert.deepEqual((await site.json('op list s')).stack_set_operations, []);
  });
});
