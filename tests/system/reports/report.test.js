import assert from 'node:assert/strict';
import test from 'node:test';
import { FleetSite, SOURCE, suite } from '../../harness/fleet.js';

const states = ({ accounts }) =>
  accounts.map((row) => `${row.stack_domain_id} ${row.compliant} ${row.instances.map((each) => each.state)}`);

suite('report', () => {
  test('each state shows, and only current is compliant', async (t) => {
    const site = new FleetSite(t, { a1: 'a', a2: 'a', a3: 'a', a4: 'a' });
    await site.cli(
      `set create s --template ${SOURCE}/examples/demo/baseline --var cloud=${site.dir}/cloud --max-concurrent 4 --soft --tolerance 4`,
    );
    site.write('cloud/a4', 'a file where its directory should be');
    await site.cli('instances create s --ou /a --region r1', 1);
    await site.cli('deploy s --var retention_days=7 --account a1,a2');
    site.remove('cloud/a2/r1.json');
    await site.cli('drift s --account a2', 3);
    site.place({ a5: 'a', b1: 'b' });
    const report = await site.json('report');
    assert.deepEqual(states(report), [
      'a1 true current',
      'a2 false drifted',
      'a3 false behind',
      'a4 false failed',
      'a5 false not_deployed',
    ]);
    assert.deepEqual(
      report.accounts.map((row) => row.counts.never_checked),
      [1, 0, 1, 0, 0],
    );
    assert.match((await site.cli('report')).out, /Compliant: 1 of 5/);
  });

  test('CSV spans the sets, and is safe for a spreadsheet', async (t) => {
    const site = new FleetSite(t, { '007': { parent: 'a', name: '=1+1, "x"' }, a2: 'a' });
    await site.deployed('s');
    await site.deployed('other');
    await site.cli('deploy other --var days=7 --account a2');
    site.place({ a2: null });
    assert.deepEqual((await site.cli('report --format csv')).out.trim().split(/\r?\n/), [
      'stack_domain_id,account_name,ou_path,account_status,compliant,current,behind,not_deployed,drifted,failed,never_checked,problems,check_failed,inactive,overrides,stated_sources,exempt,checked_out,exemptions',
      `"007","'=1+1, ""x""","/a","active",no,1,1,0,0,0,2,"other/r1 behind",0,0,"","",0,0,""`,
      '"a2","a2","","departed",no,0,0,0,0,0,0,"s/r1 inactive; other/r1 inactive",0,2,"","",0,0,""',
    ]);
    assert.deepEqual(states(await site.json('report s')), ['007 true current', 'a2 false inactive']);
  });

  test('a caller sees only its own sets', async (t) => {
    const site = new FleetSite(t);
    await site.deployed('s');
    assert.deepEqual(await site.json('report --as-account a1'), { accounts: [] });
    assert.match(await site.refusal('report s --as-account a1'), /no stack set/);
    assert.equal((await site.json('report --as-account admin --call-identity DELEGATED_ADMIN')).accounts.length, 2);
  });
});
