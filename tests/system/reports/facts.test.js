// One fact about an instance never hides another, in any view.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { suite } from '../../harness/fleet.js';
import { PolicySite } from '../../harness/policies.js';

const problems = (health) => health.problems.map(({ state, count }) => `${count} ${state}`);
const states = async (site, name = '') =>
  (await site.json(`report ${name}`.trim())).accounts
    .flatMap((row) => row.instances.map((each) => each.state))
    .join(' ');

async function fleet(t, count, options) {
  const site = new PolicySite(t, count);
  await site.serve();
  await site.rolledOut('s', options);
  return site;
}

suite('facts', () => {
  test('drift whose repair fails is still drift, and its finding says so', async (t) => {
    const site = await fleet(t, 3);
    for (const account of ['a1', 'a2', 'a3']) site.drifts(account);
    await site.cli('set update s --no-auto-rollback');
    site.write('stuck/a2', '');
    await site.cli('drift s --repair', 1);
    const health = await site.health();
    assert.deepEqual(problems(health), ['1 failed', '1 drifted']);
    assert.deepEqual([health.problems[1].cause, health.attention_count], ['repair_failed', 1]);
    assert.deepEqual([health.fact_counts.drifted, await site.metric('instances_drifted')], [1, 1]);
    assert.match((await site.cli('report')).out, /s\/r1 failed; s\/r1 drifted/);
    const outcomes = async () =>
      (await site.route('stack-sets/s/drift')).drift.map((each) => `${each.stack_domain_id} ${each.outcome}`).sort();
    assert.deepEqual(await outcomes(), ['a1 repaired', 'a2 repair_failed', 'a3 repaired']);
    assert.match((await site.cli('drift s --history')).out, /a2.* repair failed, in operation \w{8}\n/);

    site.remove('stuck/a2');
    await site.cli('op retry s');
    assert.deepEqual(await outcomes(), ['a1 repaired', 'a2 repaired', 'a3 repaired']);
    site.drifts('a1');
    await site.cli('drift s --account a1', 3);
    assert.deepEqual((await outcomes()).slice(0, 2), ['a1 open', 'a1 repaired']);
    site.write('cloud/s/a1', 'a1 30');
    await site.cli('drift s --account a1');
    assert.deepEqual((await outcomes()).slice(0, 2), ['a1 gone', 'a1 repaired']);
    assert.equal(await states(site), 'current current current');
  });

  test('a plan from before a finding does not repair it, and retention keeps the finding', async (t) => {
    const site = new PolicySite(t, 2);
    site.write('home/config.yaml', `${site.read('home/config.yaml')}retention: {operations: 2}\n`);
    await site.rolledOut();
    const preview = await site.json('preview s');
    site.drifts('a1');
    await site.cli('drift s', 3);
    await site.cli(`approve s ${preview.stack_set_operation_id} --yes`);
    for (let i = 0; i < 4; i++) await site.cli('drift s --account a2');
    assert.deepEqual([await states(site), site.read('cloud/s/a1')], ['drifted current', '']);
    assert.deepEqual(
      (await site.json('drift s --history')).drift.map((each) => each.outcome),
      ['open'],
    );
    await site.cli('drift s --repair');
    assert.match((await site.cli('account show a1')).out, /current .*found, .*; redeployed since/);
  });

  test('the check after a failed repair finds the drift again, and its repair clears the failure', async (t) => {
    const site = await fleet(t, 2, '--no-auto-rollback');
    site.write('broken/a1', 'No quota');
    await site.cli('deploy s --tolerance 0 --max-concurrent 1', 1);
    site.drifts('a2');
    fs.symlinkSync(`${site.dir}/nowhere/file`, `${site.dir}/cloud/s/a2`);
    for (let night = 0; night < 2; night++) {
      await site.cli('drift s --account a2 --repair', 1);
      const { facts } = (await site.instances()).a2;
      assert.deepEqual([facts.drift, facts.repair_failed], ['found', true]);
    }
    site.drifts('a2');
    await site.cli('drift s --account a2 --repair');
    assert.deepEqual([await states(site), site.read('cloud/s/a2')], ['failed current', 'a2 30']);
  });

  test('an instance that a hook has blocked is not skipped as unchanged', async (t) => {
    const site = await fleet(t, 1);
    site.write('no.rego', 'package policy\nhook_result := {"is_passed": false, "err_msg": "not today"}\n');
    await site.cli('hook create no --from no.rego --target-stacks ALL --failure-mode FAIL');
    await site.cli('deploy s', 1);
    await site.cli('deploy s --skip-unchanged', 1);
    assert.match((await site.instances()).a1.facts.failure.reason, /not today/);
    await site.cli('hook update no --target-stacks NONE');
    await site.cli('deploy s --skip-unchanged');
    assert.equal(await states(site), 'current');
  });

  test('the person who opens a gate is not named as the approver of its canary', async (t) => {
    const site = new PolicySite(t, 2);
    await site.deployed('s');
    const gated = await site.json('deploy s --var days=7 --wave 1,gate', 4);
    await site.cli(`approve s ${gated.stack_set_operation_id} --yes`);
    const { accounts } = await site.json('report');
    assert.deepEqual(
      accounts.map((row) => row.instances[0].deployment.approvers.length),
      [0, 1],
    );
  });

  test('the audit entry of a change to a long scope has the rule that changed', async (t) => {
    const site = new PolicySite(t, 1);
    await site.serve();
    await site.deployed('s');
    for (let i = 0; i < 40; i++) await site.cli(`instances create s --account a1 --region ${'r'.repeat(50)}${i}`);
    await site.cli('instances delete s --account a1 --region r1 --retain --yes');
    const [{ changes }] = (await site.json('audit list')).entries;
    const [resources, scope] = changes;
    assert.equal(resources.after, 'retained');
    assert.deepEqual(
      [scope.truncated, scope.after.map((rule) => [rule.include, rule.targets.regions])],
      [true, [[false, ['r1']]]],
    );
  });

  test('a drift check that failed is not clean, until one succeeds', async (t) => {
    const site = await fleet(t, 4);
    await site.cli('drift s');
    const { oldest_drift_check_time: first } = await site.health();
    for (const account of ['a1', 'a2', 'a3']) site.write(`broken/${account}`, 'Access denied');
    await site.cli('drift s', 1);
    const health = await site.health();
    assert.deepEqual([problems(health), health.counts.current], [['3 check_failed'], 1]);
    assert.match(health.problems[0].reason, /Access denied/);
    assert(health.oldest_drift_check_time >= first && health.oldest_drift_check_time < health.drift_check_time);
    assert.equal(await states(site), 'check_failed check_failed check_failed current');
    assert.equal((await site.instances()).a1.drift_status, 'check_failed');
    assert.equal(await site.metric('instance_facts{fact="check_failed"}'), 3);
    assert.match(
      (await site.cli('account show a1')).out,
      /Its drift check failed in operation \w{8}: [^]*Access denied/,
    );
    site.remove('broken');
    await site.cli('drift s');
    assert.equal(await states(site), 'current current current current');
  });

  test('failures and drift stay while a rollout waits at a gate', async (t) => {
    const site = await fleet(t, 4);
    site.write('broken/a3', 'No quota');
    await site.cli('deploy s --account a3', 1);
    site.drifts('a4');
    await site.cli('drift s --account a4', 3);
    await site.cli('deploy s --var days=7 --wave 1,gate', 4);
    const { counts, fact_counts: facts, ...health } = await site.health();
    assert.deepEqual([counts.failed, counts.drifted, counts.waiting, counts.current], [1, 1, 1, 1]);
    assert.deepEqual([facts.waiting, facts.behind, problems(health)], [3, 3, ['1 failed', '1 drifted']]);
    assert.match(health.problems[0].reason, /No quota/);
    assert.equal(await states(site), 'current behind failed drifted');
  });

  test('cancelled tasks hide no failure, and every cause is counted', async (t) => {
    const site = await fleet(t, 7);
    const causes = ['quota', 'policy', 'region', 'billing', 'network', 'storage', 'naming'];
    causes.forEach((cause, i) => site.write(`broken/a${i + 1}`, `Refused for ${cause}`));
    const first = await site.json('deploy s --var days=7', 1);
    const second = await site.json('deploy s --tolerance 0 --max-concurrent 1', 1);
    assert.deepEqual([second.counts.failed, second.counts.cancelled], [1, 6]);
    const health = await site.health();
    assert.equal(health.counts.failed, 7);
    assert.deepEqual(
      health.problems.map(({ reason }) => /Refused for (\w+)/.exec(reason)[1]).sort(),
      causes.toSorted(),
    );
    assert.equal((await site.json('instances list s --status failed')).stack_instances.length, 7);
    assert.equal((await site.json('instances list s --status OPERATION_FAILED')).stack_instances.length, 1);
    assert.equal(await site.metric('instance_facts{fact="failed"}'), 7);
    const { facts } = (await site.instances()).a7;
    assert.deepEqual([facts.last_job, facts.last_job_operation_id], ['failed', first.stack_set_operation_id]);
    assert.match((await site.cli('instances show s --account a7 --region r1')).out, /Refused for naming/);

    // One cause, from two operations: neither of them has all its accounts, but the map does.
    site.write('broken/a2', 'Refused for quota');
    await site.cli('deploy s --account a2', 1);
    const [shared] = (await site.health()).problems;
    assert.deepEqual([shared.count, shared.stack_set_operation_id], [2, undefined]);
    const map = await site.route(`stack-sets/s/heat-map?cause=${shared.cause}`);
    assert.deepEqual(
      map.accounts.map((each) => each.stack_domain_id),
      ['a1', 'a2'],
    );
  });

  test('retention keeps the operations that explain an instance', async (t) => {
    const site = new PolicySite(t, 2);
    site.write('home/config.yaml', `${site.read('home/config.yaml')}retention: {operations: 1}\n`);
    await site.rolledOut();
    site.write('broken/a2', 'No quota');
    await site.cli('deploy s --account a2', 1);
    await site.cli('drift s --account a2', 1);
    for (let i = 0; i < 3; i++) {
      await site.cli('deploy s --account a1 --skip-unchanged');
      await site.cli('drift s --account a1');
    }
    const [entry] = (await site.json('account show a2')).instances;
    assert.match(entry.facts.failure.reason + entry.facts.check_failure.reason, /No quota[^]*No quota/);
    assert.equal(entry.deployment.kind, 'rollout');
  });

  test('the report and apply both name an override that the manifest lacks', async (t) => {
    const site = new PolicySite(t, 2);
    site.write('fleet.yaml', 'sets: [{name: s, template: t, executor: noop, targets: [{ou: /a, regions: r1}]}]\n');
    await site.cli('apply -f fleet.yaml');
    await site.cli('instances update s --account a2 --region r1 --var days=7');
    const { out, err } = await site.cli('apply -f fleet.yaml');
    assert.match(out + err, /not in the manifest[^]*s, in a2.* and r1: days/);
    assert.doesNotMatch(out, /Everything matches/);
    assert.deepEqual((await site.json('apply -f fleet.yaml --dry-run')).overrides[0].variables, ['days']);
    assert.match((await site.cli('report')).out, /a2 .*overrides: s\/r1 days/);
    assert.match((await site.cli('report --format csv')).out, /"s\/r1 days"/);
    await site.cli('instances update s --account a2 --region r1 --unset-var days');
    assert.match((await site.cli('apply -f fleet.yaml')).out, /Everything matches/);
  });

  test('an inactive account is not compliant, and a renamed one is behind under its new name', async (t) => {
    const site = await fleet(t, 3);
    site.place({ a1: { parent: 'out', status: 'suspended' }, a2: { name: 'shop' } });
    assert.equal(await states(site), 'inactive behind current');
    assert.match((await site.cli('report')).out, /Compliant: 1 of 2 active, with 1 inactive/);
    const { a1, a2 } = await site.instances();
    assert.deepEqual([a1.facts.account_status, a1.facts.out_of_scope], ['suspended', true]);
    assert.deepEqual([a2.account_name, a2.behind, a2.facts.behind_in], ['shop', true, ['account']]);
    await site.cli('deploy s --account a2 --skip-unchanged');
    assert.deepEqual([await states(site), site.read('cloud/s/a2')], ['inactive current current', 'shop 30']);
  });

  test("undeployed overrides and another set's new outputs make an instance behind", async (t) => {
    const site = await fleet(t, 2);
    await site.rolledOut('app');
    await site.cli('deploy app --var-from days=s.days');
    await site.cli('instances update s --ou /a --region r1 --var days=7 --wave 1,gate', 4);
    const behind = async (name) =>
      Object.values(await site.instances(name)).map(({ facts }) => facts.behind_in?.join());
    assert.deepEqual(
      [await behind('s'), await behind('app')],
      [
        [undefined, 'overrides'],
        ['outputs', undefined],
      ],
    );
    await site.cli('op stop s --wait', [0, 1]);
    assert.equal(await states(site, 's'), 'current behind');
  });

  test('a deployment that waited for a rollback does not bring its overrides back', async (t) => {
    const site = await fleet(t, 1);
    await site.cli('instances update s --account a1 --region r1 --var days=7');
    await site.cli('set update s --parallel-operations --approval always');
    const rollback = await site.json('rollback s --yes', 4);
    const deployment = await site.json('deploy s --no-wait');
    await site.cli(`approve s ${rollback.stack_set_operation_id} --yes`);
    await site.cli(`op watch s ${deployment.stack_set_operation_id}`, [0, 1]);
    assert.deepEqual([site.read('cloud/s/a1'), (await site.instances()).a1.facts.activity], ['a1 30', 'none']);
  });
});

suite('one account', () => {
  test('account show has every set, and a member sees only what its own sets reach', async (t) => {
    const site = new PolicySite(t, 2);
    await site.serve();
    await site.deployed('one');
    await site.deployed('two', '', { targets: '--account a1 --ou /a --region r1,r2' });
    await site.cli('deploy two --var days=7 --region r2');
    site.place({ a1: { tags: { team: 'shop' } }, b1: 'b' });
    const account = await site.route('accounts/a1');
    assert.deepEqual(await site.json('account show a1'), account);
    assert.deepEqual(
      account.instances.map((each) => `${each.stack_set_name}/${each.region} ${each.state}`),
      ['one/r1 current', 'two/r1 behind', 'two/r2 current'],
    );
    assert.deepEqual([account.compliant, account.ou_path, account.tags], [false, '/a', { team: 'shop' }]);
    assert.match((await site.cli('account show a1')).out, /two in r1\n {2}It is not on the latest revision/);
    assert.match((await site.cli('account show b1')).out, /Compliant: +no set covers it/);
    assert.match(await site.refusal('account show nobody'), /no account with the id 'nobody'/);
    assert.match(await site.refusal('account show a1 --as-account a2'), /no account with the id 'a1'/);

    const key = await site.json('key create --account boss --allow stackfan:report:show');
    const limited = JSON.parse((await site.as(key, 'account show a1 --json')).out);
    assert.deepEqual(Object.keys(limited.instances[0].deployment).sort(), ['kind', 'stack_set_operation_id', 'time']);
  });
});
