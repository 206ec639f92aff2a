// After any history, the CLI, the report, the dashboard's routes and the metrics say the same, and it is true.
// STACKFAN_SEEDS=FIRST,COUNT tries other histories.
import assert from 'node:assert/strict';
import test from 'node:test';
import { suite } from '../../harness/fleet.js';
import { PolicySite } from '../../harness/policies.js';

const [FIRST_SEED, SEEDS] = (process.env.STACKFAN_SEEDS ?? '1,3').split(',').map(Number);
const STEPS = 12;
const ACCOUNTS = ['a1', 'a2', 'a3', 'a4'];
const ANY_EXIT = [0, 1, 2, 3, 4];

// Returns a function that picks one item of a list.
function picker(seed) {
  let state = seed;
  return (items) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return items[(state >>> 16) % items.length];
  };
}

// `truth.tampered` holds the accounts that have drifted and that no check has looked at since.
function takeStep(site, pick, truth) {
  const account = pick(ACCOUNTS);
  const run = (command) => site.cli(command, ANY_EXIT).then(() => command);
  const days = `--var days=${pick([7, 14, 60])}`;
  const check = async (options) => {
    const command = await run(`drift s${options}`);
    for (const each of Object.values(await site.instances()))
      if (each.drift_status === 'clean') truth.tampered.delete(each.stack_domain_id);
    return command;
  };
  const change = (words, act) => () => (act(), `${account} ${words}`);
  return pick([
    () => run(`deploy s ${days}`),
    () => run(`deploy s ${days} --wave 1,gate`),
    () => run('deploy s --tolerance 0 --max-concurrent 1'),
    () => run(`instances update s --account ${account} --region r1 ${days}`),
    () => run(pick(['approve s latest --yes', 'op stop s --wait', 'rollback s --yes', 'op retry s'])),
    () => check(''),
    () => check(' --repair'),
    change('drifts', () => (site.drifts(account), truth.tampered.add(account))),
    change('breaks', () =>
      site.write(`${pick(['broken', 'broken', 'stuck'])}/${account}`, `Refused for ${pick(['quota', 'policy'])}`),
    ),
    change('changes', () =>
      site.place({
        [account]: pick([{ name: `n${truth.steps}` }, { status: 'suspended' }, { status: 'active' }, 'out']),
      }),
    ),
    change('is mended, and all others', () => site.mendAll()),
    change('gets a neighbour', () => site.place({ late: 'a' })),
  ])();
}

async function expectAgreement(site, truth) {
  const [instances, report, health, map] = await Promise.all([
    site.instances(),
    site.json('report'),
    site.health(),
    site.route('stack-sets/s/heat-map'),
  ]);
  const entries = report.accounts.map((row) => ({ id: row.stack_domain_id, row, ...row.instances[0] }));
  assert.deepEqual(
    map.accounts.map((each) => each.stack_domain_id).sort(),
    entries.map(({ id }) => id),
  );
  for (const { id, row, facts, state } of entries) {
    if (instances[id]) assert.deepEqual(instances[id].facts, facts);
    assert.deepEqual((await site.route(`accounts/${id}`)).instances, row.instances);
    assert.deepEqual([state, row.compliant], [facts.state, state === 'current']);
    const cell = map.states[map.cells[map.accounts.findIndex((each) => each.stack_domain_id === id)]];
    const waits = facts.activity === 'waiting' && !['failed', 'drifted', 'inactive'].includes(state);
    assert.equal(cell, waits ? 'waiting' : state);
    if (state !== 'current' || truth.tampered.has(id)) continue;
    const { variables } = await site.json(`vars explain s --account ${id} --region r1`);
    const days = variables.find((each) => each.name === 'days').value;
    assert.equal(site.read(`cloud/s/${id}`), `${row.account_name} ${days}`, `${id} is said to be current`);
  }
  const active = entries.filter(({ state }) => state !== 'inactive').map(({ facts }) => facts);
  const expected = {
    failed: active.filter((facts) => facts.failure).length,
    drifted: active.filter((facts) => facts.drift === 'found').length,
    check_failed: active.filter((facts) => facts.drift === 'check_failed').length,
    behind: active.filter((facts) => facts.inputs === 'behind').length,
    current: active.filter((facts) => facts.state === 'current').length,
  };
  for (const [state, count] of Object.entries(expected)) {
    assert.equal(health.fact_counts[state], count, state);
    assert.equal(await site.metric(`instance_facts{fact="${state}"}`), count, state);
    const listed = health.problems.filter((each) => each.state === state).reduce((sum, each) => sum + each.count, 0);
    if (state !== 'behind' && state !== 'current') assert.equal(listed, count, state);
  }
  for (const [mark, state] of map.states.entries())
    assert.equal(health.counts[state], map.cells.split(String(mark)).length - 1, state);
  return entries.map(({ state }) => state);
}

suite('agreement', () => {
  for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
    test(`all views agree after each step of history ${seed}`, async (t) => {
      const site = new PolicySite(t, ACCOUNTS.length);
      await site.serve();
      await site.rolledOut();
      const pick = picker(Math.imul(seed, 2654435761));
      const truth = { tampered: new Set(), steps: 0 };
      const seen = new Set();
      for (; truth.steps < STEPS; truth.steps++) {
        t.diagnostic(await takeStep(site, pick, truth));
        for (const state of await expectAgreement(site, truth)) seen.add(state);
      }
      assert(seen.size > 1, 'the history left every instance in one state');
    });
  }
});
