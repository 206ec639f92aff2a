// What a flipped bit in each kind of row must do, in the home that scenarios/reads.js builds.
// A kind has `columns` to flip, a check that the owner `fails`, and the way `back`. One that
// `isEveryones` may stop other sets too, until that way has been taken.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { expectStatus, newSet, SETS, SOURCE, waitUntil } from '../harness/server.js';
import { change } from './flips.js';
import { REGION } from './world.js';

export const TEMPLATE = `${SOURCE}/tests/chaos/template`;
export const at = (accounts) => `--account ${accounts} --region ${REGION}`;
export const repeatable = (world) =>
  world.call(world.caller, 'POST', SETS, {
    ...newSet('once'),
    headers: { 'Client-Request-Id': '00000000-0000-4000-8000-000000000000' },
  });

/** Tables with only keys, numbers and free text, where any value is valid; and the proof of the home's key. */
export const UNFLIPPED = [
  'earlier_inputs',
  'instance_blocks',
  'key_check',
  'operation_regions',
  'project_regions',
  'retained_stacks',
  'spent_proofs',
  'templates',
  'tokens',
  'verdicts',
];
/** These are empty in a home with no continuous copy. system/data/replica.test.js damages a file there. */
export const OF_THE_COPY = ['home_files', 'replica_manifest'];

const set = (name) => `(SELECT id FROM stack_sets WHERE name = '${name}')`;
const A1 = "(SELECT stack_id FROM instances WHERE account_id = 'a1')";
const ROLLOUT = (name) => `(SELECT max(id) FROM operations WHERE set_id = ${set(name)} AND mode = 'run')`;
const LATEST = `set_id = ${set('s')} AND number = 2`;
const IN_A1 = "the instance in account a1, region r1 of set 's'";

/** Runs a command, which must tell of damage, its owner and the way back. */
async function says(world, command, code, owner, way) {
  const { out, err } = await world.cli(command, code);
  for (const part of ['is damaged', owner, way])
    assert((out + err).includes(part), `${command} does not say "${part}":\n${out}${err}`);
  return out + err;
}

export const valueIn = (world, account) =>
  world.cloudLedger
    .live()
    .flatMap((entry) => (entry.account === account ? [entry.value] : []))
    .join();

async function deploysBoth(world, options = '') {
  await world.cli(`deploy s --var value=s3 ${options}`.trim());
  assert.deepEqual([valueIn(world, 'a1'), valueIn(world, 'a2')], ['own', 's3']);
}

async function failsInA1Alone(world, owner, way) {
  await says(world, 'deploy s --var value=s2 --json', 1, owner, way);
  assert.equal(valueIn(world, 'a2'), 's2');
}

async function pushState(world, version, options) {
  const { out } = await world.cli(`state pull s ${at('a1')} --state-version ${version}`);
  const push = world.cli(`state push s ${at('a1')} ${options}`.trim());
  push.child.stdin.end(out);
  await push;
}

/** `command` must work in the restored home. */
const restores = (command) => async (world) => {
  await world.cli(`restore backup.zip --key ${world.home}/secret.key --home restored`);
  assert.doesNotMatch((await world.cli(`${command} --home restored`)).out, /damaged/);
  fs.rmSync(`${world.dir}/restored`, { recursive: true });
};

/** Returns the operation, which has been approved and has deployed a4. */
export async function reachGate(world, value) {
  const id = (await world.json(`deploy gated --var value=${value} --wave 1,gate`, 4)).stack_set_operation_id;
  await world.cli(`approve gated ${id}`, 4);
  return id;
}

async function asksAgain(world) {
  await world.cli('op stop gated --wait', [0, 2]);
  await reachGate(world, 'g2');
  assert.deepEqual([valueIn(world, 'a4'), valueIn(world, 'a5')], ['g2', 'g0']);
}

/** The engine has ended the operation, or ends it now. */
async function gateHolds(world, owner, way) {
  await world.cli(`approve gated ${world.gate}`, [1, 2]);
  await says(world, 'op list gated --json', 0, owner, way);
}

async function runsOthersSchedule(world) {
  if (!world.server) return;
  const schedules = async () => (await world.json('schedule list')).schedules;
  await waitUntil(async () => (await schedules()).find((each) => each.stack_set_name === 'other').last_operation_id);
  assert(!(await schedules()).find((each) => each.stack_set_name === 's').last_operation_id, 'a damaged schedule ran');
  await waitUntil(async () =>
    (await world.json('op list other --all')).stack_set_operations.every(
      (each) => !each.status.endsWith('_IN_PROGRESS'),
    ),
  );
}

const makeDue = (world) => change(world, 'UPDATE schedules SET next_time = 1');

export const KINDS = [
  {
    table: 'states',
    columns: ['body'],
    where: `stack_id = ${A1}`,
    fails: (world) => failsInA1Alone(world, `version 2 of ${IN_A1}`, 'state history'),
    async back(world) {
      assert.equal((await world.json(`state history s ${at('a1')}`)).state_versions.length, 2);
      await pushState(world, 1, '--yes');
      await deploysBoth(world);
    },
  },
  {
    table: 'states',
    columns: ['body'],
    where: `stack_id = ${A1} AND version = 1`,
    fails: (world) =>
      says(world, `state pull s ${at('a1')} --state-version 1`, 1, `version 1 of ${IN_A1}`, 'state history'),
    back: (world) => world.cli(`state history s ${at('a1')}`).then(() => deploysBoth(world)),
  },
  {
    table: 'stacks',
    columns: ['outputs'],
    where: `id = ${A1}`,
    fails: (world) => says(world, `instances show s ${at('a1')}`, 1, IN_A1, 'state push'),
    back: (world) => pushState(world, 2, '').then(() => world.cli(`instances show s ${at('a1')}`)),
  },
  {
    table: 'instances',
    columns: ['overrides'],
    where: "account_id = 'a1'",
    async fails(world) {
      await says(world, 'instances list s --json', 0, IN_A1, 'instances update');
      await failsInA1Alone(world, IN_A1, 'instances update');
      await says(
        world,
        `instances update s ${at('a1,a2')} --var padded_account=none --json`,
        1,
        IN_A1,
        'instances update',
      );
    },
    back: (world) => world.cli(`instances update s ${at('a1')} --var value=own`).then(() => deploysBoth(world)),
  },
  {
    table: 'instances',
    columns: ['overrides'],
    where: "account_id = 'a1'",
    fails: (world) => says(world, `instances show s ${at('a1')}`, 1, IN_A1, 'instances delete --retain'),
    async back(world) {
      await world.cli(`instances delete s ${at('a1')} --retain --yes`);
      await deploysBoth(world);
    },
  },
  {
    table: 'instances',
    columns: ['status'],
    where: "account_id = 'a1'",
    fails: (world) => says(world, 'instances list s --json', 0, IN_A1, 'op retry --force'),
    async back(world) {
      await world.cli('deploy s --var value=s2', 1);
      assert.equal(valueIn(world, 'a2'), 's2');
      await world.cli('op retry s --force');
      await deploysBoth(world);
    },
  },
  {
    table: 'inputs',
    columns: ['overrides', 'builtins'],
    where: `id = (SELECT good_inputs_id FROM stacks WHERE id = ${A1})`,
    fails: (world) => says(world, 'drift s --json', 1, "revision 2 of set 's'", 'stackfan deploy'),
    back: (world) => world.cli('deploy s').then(() => world.cli('drift s')),
  },
  {
    table: 'revisions',
    columns: ['variables'],
    where: LATEST,
    fails: (world) => says(world, `deploy s --template ${TEMPLATE}`, 1, "revision 2 of set 's'", 'deploy --template'),
    back: (world) => deploysBoth(world, `--template ${TEMPLATE}`),
  },
  {
    table: 'revisions',
    columns: ['variables'],
    where: LATEST,
    fails: (world) => says(world, 'deploy s --var value=s2', 1, "revision 2 of set 's'", 'rollback --to'),
    async back(world) {
      await world.cli('rollback s --to 1');
      assert.equal(valueIn(world, 'a2'), 's0');
      await deploysBoth(world);
    },
  },
  {
    table: 'revisions',
    columns: ['status'],
    where: LATEST,
    fails: (world) => says(world, 'rollback s --to 2', 1, "revision 2 of set 's'", 'stackfan restore'),
    back: restores('set show s'),
  },
  {
    table: 'template_files',
    columns: ['hash'],
    where: `digest = (SELECT template_digest FROM revisions WHERE ${LATEST})`,
    fails: (world) => says(world, 'deploy s', 1, "revision 2 of set 's'", 'deploy --template'),
    back: (world) => world.cli(`deploy s --template ${TEMPLATE}`).then(() => deploysBoth(world)),
  },
  {
    table: 'file_contents',
    columns: ['content'],
    where: `hash IN (SELECT hash FROM template_files WHERE digest = (SELECT template_digest FROM revisions WHERE ${LATEST}))`,
    isEveryones: true,
    fails: (world) => says(world, 'deploy s', 1, 'any other template with that file', 'deploy --template'),
    back: (world) => world.cli(`deploy s --template ${TEMPLATE}`).then(() => deploysBoth(world)),
  },
  {
    table: 'plans',
    columns: ['saved_plan'],
    where: `task_id = (SELECT max(id) FROM tasks WHERE account_id = 'a2')`,
    fails: (world) =>
      says(world, `approve s ${world.preview} --json`, 1, 'account a2, region r1 of operation', 'stackfan preview'),
    async back(world) {
      await world.cli(`approve s ${(await world.json('preview s --var value=s2')).stack_set_operation_id}`);
      assert.equal(valueIn(world, 'a2'), 's2');
    },
  },
  {
    table: 'plans',
    columns: ['changes'],
    where: `task_id = (SELECT max(id) FROM tasks WHERE account_id = 'a2')`,
    fails: (world) =>
      says(world, `op show s ${world.preview} --diff`, 1, 'account a2, region r1 of operation', 'stackfan preview'),
    back: (world) => world.cli('preview s --var value=s2 --diff'),
  },
  {
    table: 'reviews',
    columns: ['contents', 'plan'],
    async fails(world) {
      const owner = `review ${world.review.slice(0, 8)}`;
      await says(world, 'review list --json', 0, owner, 'apply --preview');
      await says(world, `review show ${world.review}`, 1, owner, 'apply --preview');
      for (const review of ['auto', world.review])
        await says(world, `apply -f fleet.yaml --reviewed ${review}`, 1, owner, 'apply --preview');
      assert.equal(valueIn(world, 'a4'), 'g1');
    },
    async back(world) {
      await world.cli('apply -f fleet.yaml --preview');
      await world.cli('apply -f fleet.yaml --reviewed auto');
      assert.equal(valueIn(world, 'a4'), 'g1,d0');
    },
  },
  {
    table: 'job_logs',
    columns: ['log'],
    where: `operation_id = ${ROLLOUT('s')}`,
    fails: async (world) =>
      assert.match(await says(world, 'op logs s', 0, 'region r1 of operation', 'stackfan deploy'), /Apply complete/),
    back: (world) =>
      deploysBoth(world).then(async () => assert.doesNotMatch((await world.cli('op logs s')).out, /damaged/)),
  },
  {
    table: 'job_logs',
    columns: ['events'],
    where: `stack_id = ${A1}`,
    fails: (world) =>
      says(world, `instances show s ${at('a1')}`, 1, 'account a1, region r1 of operation', 'stackfan deploy'),
    back: (world) => deploysBoth(world).then(() => world.cli(`instances show s ${at('a1')}`)),
  },
  {
    table: 'operations',
    columns: ['kind', 'phase', 'targets', 'preferences', 'actor'],
    where: `id = ${ROLLOUT('s')}`,
    async fails(world) {
      await says(world, 'op list s --json', 0, "of set 's'", 'ask for it again');
      await says(world, 'op retry s', 1, "of set 's'", 'ask for it again');
    },
    back: deploysBoth,
  },
  {
    table: 'operations',
    columns: ['kind', 'phase', 'waves', 'preferences', 'actor'],
    where: `id = ${ROLLOUT('gated')}`,
    fails: (world) => gateHolds(world, "of set 'gated'", 'op stop'),
    back: asksAgain,
  },
  {
    table: 'tasks',
    columns: ['status', 'step'],
    where: `operation_id = ${ROLLOUT('s')}`,
    fails: (world) => says(world, 'op show s --tasks', 1, 'region r1 of operation', 'ask for it again'),
    back: deploysBoth,
  },
  {
    table: 'tasks',
    columns: ['status'],
    where: `operation_id = ${ROLLOUT('gated')} AND status = 'waiting'`,
    fails: (world) => gateHolds(world, 'account a5, region r1 of operation', 'op stop'),
    back: asksAgain,
  },
  {
    table: 'changes',
    columns: ['waves'],
    fails: (world) => gateHolds(world, "set 'gated'", 'stackfan restore'),
    back: restores('set show gated'),
  },
  {
    table: 'change_members',
    columns: ['state'],
    fails: (world) => gateHolds(world, "region r1 of set 'gated'", 'stackfan restore'),
    back: restores('set show gated'),
  },
  {
    table: 'stack_sets',
    columns: ['permission_model', 'agencies', 'preferences', 'scope', 'policy', 'auto_deployer'],
    where: "name = 's'",
    listsNot: 's',
    before: makeDue,
    async fails(world) {
      await runsOthersSchedule(world);
      await says(world, 'set list --json', 0, "set 's'", 'stackfan restore');
      await says(world, 'deploy s', 1, "set 's'", 'stackfan restore');
      assert(!(await world.json('report')).accounts.find((each) => each.stack_domain_id === 'a2').compliant);
    },
    back: restores('set show s'),
  },
  {
    table: 'schedules',
    columns: ['definition', 'creator'],
    where: `set_id = ${set('s')}`,
    before: makeDue,
    async fails(world) {
      await runsOthersSchedule(world);
      await says(world, 'schedule list --json', 0, "schedule 'drift' of set 's'", 'schedule remove');
    },
    async back(world) {
      await world.cli('schedule remove s drift');
      await world.cli('schedule add s --rate 30d --do drift');
      assert.doesNotMatch((await world.cli('schedule list --json')).out, /damaged/);
    },
  },
  {
    table: 'restrictions',
    columns: ['kind', 'definition'],
    where: `set_id = ${set('s')}`,
    // It then covers the whole set, whatever it was meant to.
    async fails(world) {
      await says(world, 'deploy s --var value=s2 --json', [0, 4], 'taken to be', 'freeze remove');
      assert.equal(valueIn(world, 'a2'), 's1');
    },
    async back(world) {
      await world.cli(`freeze remove ${world.freeze}`);
      await deploysBoth(world);
    },
  },
  {
    // A key is looked up by its kind, so this one is as good as revoked.
    table: 'principals',
    columns: ['kind'],
    served: [true],
    async fails(world) {
      expectStatus(await world.call(world.spare, 'GET', SETS), 401);
      expectStatus(await world.call(world.caller, 'GET', SETS), 200);
    },
  },
  ...[
    ['credentials', 'secret'],
    ['grants', 'rights'],
  ].map(([table, column]) => ({
    table,
    columns: [column],
    async fails(world) {
      await says(world, 'key list --json', 0, world.spare.access_key, 'key revoke');
      if (!world.server) return;
      expectStatus(await world.call(world.spare, 'GET', SETS), 500, undefined, 'key revoke');
      expectStatus(await world.call(world.caller, 'GET', SETS), 200);
    },
    async back(world) {
      await world.cli(`key revoke ${world.spare.access_key}`);
      if (world.server) expectStatus(await world.call(world.spare, 'GET', SETS), 401);
    },
  })),
  ...[
    ['catalog_items', 'settings'],
    ['catalog_versions', 'details'],
  ].map(([table, column]) => ({
    table,
    columns: [column],
    where: 'id = 1',
    fails: (world) => says(world, `template show kept V1 --region ${REGION}`, 1, "template 'kept'", 'create it again'),
    async back(world) {
      for (const command of ['delete kept --yes', 'create kept --template kept', 'show kept V1'])
        await world.cli(`template ${command} --region ${REGION}`);
    },
  })),
  {
    table: 'catalog_items',
    columns: ['settings'],
    where: "kind = 'hook'",
    isEveryones: true,
    async fails(world) {
      await says(world, 'deploy s --var value=s2 --json', 1, "hook 'guard'", 'create it again');
      assert.equal(valueIn(world, 'a2'), 's1');
    },
    back: (world) => world.cli('hook delete guard --yes').then(() => deploysBoth(world)),
  },
  {
    table: 'organization',
    columns: ['snapshot'],
    isEveryones: true,
    served: [false],
    async fails(world) {
      for (const command of ['deploy s', 'serve --listen 127.0.0.1:0'])
        await says(world, command, [2, 4], 'the organization', 'org sync --yes');
    },
    back: (world) => world.cli('org sync --yes'),
  },
  {
    table: 'outbox',
    columns: ['body'],
    where: 'id = (SELECT min(id) FROM outbox)',
    before(world) {
      change(world, 'UPDATE outbox SET next_time = 0');
      world.received = [];
    },
    async fails(world) {
      await world.cli('org sync');
      await waitUntil(() => world.received.length > 0);
      for (const body of world.received) JSON.parse(body);
      await says(world, 'audit list --json --action stackfan:webhook:send', 0, 'notification 1', 'not sent');
    },
  },
  {
    table: 'answers',
    columns: ['body'],
    where: "instr(body, (SELECT uuid FROM stack_sets WHERE name = 'once'))",
    served: [true],
    fails: async (world) => expectStatus(await repeatable(world), 500, undefined, 'was carried out'),
  },
  {
    table: 'audit',
    columns: ['action', 'result'],
    bit: 7,
    fails: async (world) =>
      assert.equal((await world.audit()).filter((entry) => JSON.stringify(entry).includes('\uFFFD')).length, 1),
  },
  {
    table: 'audit',
    columns: ['changes'],
    where: 'changes IS NOT NULL',
    fails: (world) => says(world, 'audit list', 0, 'this entry', 'backup'),
  },
];
