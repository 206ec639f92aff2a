// Flips a bit in each kind of stored row, and sees that only its owner fails; see ../damages.js.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { expectStatus } from '../../harness/server.js';
import { at, KINDS, OF_THE_COPY, reachGate, repeatable, TEMPLATE, UNFLIPPED, valueIn } from '../damages.js';
import { flip } from '../flips.js';
import { REGION } from '../world.js';

const SHORT_RUN = 6;
const MANIFEST = `name: fleet
sets:
  - {name: drafted, template: drafted, vars: {value: d0}, targets: [{accounts: [a4], regions: [${REGION}]}]}
`;

/** Refuses notifications, so that they stay in the outbox, until the world has a list for them. */
async function startReceiver(world) {
  const receiver = http.createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    world.received?.push(body);
    response.writeHead(world.received ? 200 : 503).end();
  });
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  return receiver;
}

/** The directory is a command, since a file needs no snapshot. */
function configure(world, port) {
  const accounts = ['boss', ...world.accounts].map((id) => ({ id, parent: 'r-1' }));
  world.write('org.json', JSON.stringify({ management_account: 'boss', root: 'r-1', accounts }));
  world.write('webhook.secret', 'secret');
  const webhooks = `webhooks: [{url: "http://127.0.0.1:${port}/", secret_file: ../webhook.secret, events: [approval.pending]}]\n`;
  world.write(
    'home/config.yaml',
    world.read('home/config.yaml').replace('file: ../org.yaml', 'command: [cat, ../org.json]') + webhooks,
  );
}

/**
 * Set s is in a1, which overrides its value, and a2. "other" is in a3, and "gated" waits between a4 and a5.
 * A review would create "drafted" in a4.
 */
async function build(world) {
  for (const name of ['other', 'gated', 'kept', 'drafted']) {
    fs.cpSync(TEMPLATE, `${world.dir}/${name}`, { recursive: true });
    world.write(`${name}/own.tf`, `# ${name}\n`);
  }
  world.write('guard.rego', 'package policy\n\nhook_result := {"is_passed": true}\n');
  const commands = [
    `set create s --template ${TEMPLATE} --var value=s0 --tolerance 1 --max-concurrent 2 --auto-deploy`,
    `instances create s ${at('a2')}`,
    `instances create s ${at('a1')} --var value=own`,
    'deploy s --var value=s1 --var padded_account=nobody',
    'set create other --template other --var value=o0',
    `instances create other ${at('a3')}`,
    'set create gated --template gated --var value=g0',
    `instances create gated ${at('a4,a5')}`,
    'set update gated --approval always',
    'schedule add s --rate 30d --do drift',
    'schedule add other --rate 30d --do drift',
    `template create kept --template kept --region ${REGION}`,
    'hook create guard --from guard.rego --target-stacks NONE',
  ];
  for (const command of commands) await world.cli(command);
  world.freeze = (await world.json('freeze add s --account a5 --for 30d --reason test')).freeze_id;
  await copyState(world);
  await world.cli('deploy s');
  world.gate = await reachGate(world, 'g1');
  world.preview = (await world.json('preview s --var value=s2')).stack_set_operation_id;
  world.write('fleet.yaml', MANIFEST);
  await world.cli('apply -f fleet.yaml --preview');
  world.review = world.query('SELECT uuid FROM reviews')[0].uuid;
  await world.serve();
  world.spare = await world.key('boss');
  expectStatus(await repeatable(world), 201);
  assert.equal(await world.stop('SIGTERM'), 0);
  await world.cli('backup backup.zip');
}

/** Gives a1 a second version of its state, with the same resources. */
async function copyState(world) {
  const { out } = await world.cli(`state pull s ${at('a1')}`);
  const push = world.cli(`state push s ${at('a1')}`);
  push.child.stdin.end(out);
  await push;
}

function checkCoverage(world) {
  const tables = world
    .query("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%'")
    .map((row) => row.name);
  const known = new Set([...KINDS.map((kind) => kind.table), ...UNFLIPPED, ...OF_THE_COPY]);
  assert.deepEqual(tables.sort(), [...known].sort(), 'damages.js must say what a flipped bit does in each table');
}

async function checkBystanders(world, kind) {
  const ofSets = ['s', 'gated', 'other']
    .filter((name) => name !== kind.listsNot)
    .flatMap((name) => [`instances list ${name}`, `op list ${name} --all`, `outputs ${name}`]);
  for (const command of [
    ...ofSets,
    'set list',
    'schedule list',
    'key list',
    'audit list',
    `template list --region ${REGION}`,
  ])
    await world.cli(command);
  await world.cli('deploy other --var value=o1');
  assert.equal(valueIn(world, 'a3'), 'o1');
  assert((await world.json('report')).accounts.find((each) => each.stack_domain_id === 'a3').compliant);
  if (world.server) expectStatus(await world.call(world.caller, 'GET', '/stackfan/v1/overview'), 200);
}

async function tryDamage(world, random, { kind, column, isServed }) {
  flip(world, random, { ...kind, column });
  kind.before?.(world);
  if (isServed) await world.serve();
  await kind.fails(world);
  if (!kind.isEveryones) await checkBystanders(world, kind);
  await kind.back?.(world);
  if (kind.isEveryones) await checkBystanders(world, kind);
  if (isServed) assert.equal(await world.stop('SIGTERM'), 0);
  const valuesMade = (account) => world.cloudLedger.find({ event: 'create', account }).map((entry) => entry.value);
  assert.deepEqual(valuesMade('a1'), ['own'], 'a1 was deployed without its overrides or its state');
  assert.deepEqual(valuesMade('a5'), ['g0'], 'the gate was passed');
}

/** A full run has each column with and without a server. A short one has a few kinds, once each. */
function chooseTrials(random, short) {
  const trialsOf = (kind) =>
    kind.columns.flatMap((column) => (kind.served ?? [false, true]).map((isServed) => ({ kind, column, isServed })));
  if (!short) return KINDS.flatMap(trialsOf);
  const left = [...KINDS];
  return Array.from({ length: SHORT_RUN }, () =>
    random.pick(trialsOf(left.splice(random.integer(0, left.length - 1), 1)[0])),
  );
}

export async function run({ short, random, newWorld }) {
  const world = newWorld({ accounts: 5 });
  const receiver = await startReceiver(world);
  try {
    configure(world, receiver.address().port);
    await build(world);
    checkCoverage(world);
    const sound = [`${world.home}/stackfan.db`, world.cloudLedger.path].map((path) => [path, fs.readFileSync(path)]);
    const trials = chooseTrials(random, short);
    for (const [index, trial] of trials.entries()) {
      await tryDamage(world, random.fork(index), trial).catch((cause) => {
        throw new Error(
          `${trial.kind.table}.${trial.column}, ${trial.isServed ? 'under a server' : 'with no server'}: ${cause.stack}`,
        );
      });
      world.received = undefined;
      for (const suffix of ['-wal', '-shm']) fs.rmSync(`${world.home}/stackfan.db${suffix}`, { force: true });
      for (const [path, bytes] of sound) fs.writeFileSync(path, bytes);
    }
    return `${trials.length} flipped bits in ${new Set(trials.map((trial) => trial.kind.table)).size} tables, each contained`;
  } finally {
    receiver.close();
  }
}
