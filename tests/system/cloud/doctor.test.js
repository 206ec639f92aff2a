import assert from 'node:assert/strict';
import test from 'node:test';
import {
  ACCESS_AGENCY,
  answer,
  at,
  CloudSite,
  idOf,
  NORTH,
  PROD,
  SOUTH,
  STACK_SETS,
  suite,
} from '../../harness/cloud.js';

const withResult = (report, result) => report.checks.filter((check) => check.result === result);
const targetsOf = (site, check) =>
  check.targets.map((target) => `${site.nameOf(target.stack_domain_id)} ${target.region ?? ''}`.trim()).sort();

suite('doctor', () => {
  test('a sound home passes, and nothing is deployed', async (t) => {
    const site = await CloudSite.start(t);
    site.cloud.world.addAccount('closed', { status: 'suspended' });
    const report = await site.json('doctor');
    assert.equal(report.ok, true);
    for (const subject of [/tofu/, /sandbox/, /directory/, /trust/, /agenc/])
      assert(
        report.checks.some((check) => subject.test(check.name)),
        `${subject}`,
      );
    const assumed = site.cloud
      .callsTo('CreateTemporaryAccessKey')
      .map((call) => site.nameOf(call.body.auth.identity.assume_role.domain_id));
    assert.deepEqual(assumed.sort(), ['a1', 'a2', 'admin']);
    assert.deepEqual(
      site.cloud.calls.filter((call) => call.service.name === 'rfs' && call.method !== 'GET'),
      [],
    );
  });

  test('accounts that fail alike are listed together, with the missing trust', async (t) => {
    const site = await CloudSite.start(t, { accounts: 4 });
    const { world } = site.cloud;
    for (const name of ['a1', 'a2']) world.account(name).agencies[ACCESS_AGENCY] = [];
    world.account('a3').handsOut = { account: 'boss' };
    const report = await site.json(`doctor --region ${NORTH}`, 1);
    const failed = withResult(report, 'failed');
    assert.equal(report.ok, false);
    assert.deepEqual(failed.map((check) => targetsOf(site, check)).sort(), [
      [`a1 ${NORTH}`, `a2 ${NORTH}`],
      [`a3 ${NORTH}`],
    ]);
    const trust = new RegExp(`${ACCESS_AGENCY}[^]*trusts\\s+account\\s+${idOf('boss')}`);
    assert.match(failed.find((check) => check.targets.length === 2).message, trust);
    assert.match((await site.cli('doctor', 1)).out, trust);
  });

  test("another account's keys are caught with no region to look up", async (t) => {
    const site = await CloudSite.start(t);
    site.cloud.world.account('a2').handsOut = { account: 'boss' };
    assert.deepEqual(
      withResult(await site.json('doctor', 1), 'failed').map((check) => targetsOf(site, check)),
      [['a2']],
    );
  });

  test("a set's instances are checked, or the targets that are given", async (t) => {
    const site = await CloudSite.start(t, { accounts: 3 });
    const { world, ledger } = site.cloud;
    const failures = async (options) =>
      withResult(await site.json(`doctor s ${options}`, 1), 'failed')
        .map((check) => targetsOf(site, check))
        .sort();
    world.account('a2').regions = [NORTH];
    world.account('a3').agencies = {};
    await site.createSet('rfs');
    assert.deepEqual(await failures(`${PROD} --region ${SOUTH}`), [[`a2 ${SOUTH}`], [`a3 ${SOUTH}`, `a3 ${NORTH}`]]);
    assert.deepEqual(ledger.entries, []);

    await site.cli(`instances create s ${at('a1')}`);
    await site.cli('doctor s');
    world.account('a1').agencies = {};
    assert.deepEqual(await failures(''), [[`a1 ${NORTH}`]]);
    await site.refusal('doctor nosuch');
  });

  test("a SELF_MANAGED set's first hop is named when it is what fails", async (t) => {
    const site = await CloudSite.start(t);
    await site.createSet('tofu', '--permission-model SELF_MANAGED');
    const [check, ...others] = withResult(await site.json(`doctor s ${at('a1')} --account ${idOf('a2')}`, 1), 'failed');
    assert.deepEqual([check.targets.length, others], [2, []]);
    assert.match(check.message, /StackfanAdministrationAgency/);
  });

  test('missing trust, an unknown service principal, a broken directory and a missing tofu are each named', async (t) => {
    const site = await CloudSite.start(t);
    const { world, faults } = site.cloud;
    const complaints = async (env) =>
      JSON.stringify((await site.json('doctor', 1, env)).checks.filter((check) => check.result !== 'ok'));
    assert.match(await complaints({ STACKFAN_TOFU: `${site.dir}/no-tofu` }), /no-tofu/);
    world.trustedServices = [];
    assert.match(await complaints(), new RegExp(STACK_SETS));
    world.services = ['service.CTS'];
    assert.match(await complaints(), /service_principal/);
    faults.add(answer(403, 'Organizations.1007'), { when: 'ListRoots', times: Infinity });
    assert.match(await complaints(), /Organizations\.1007/);
  });
});
