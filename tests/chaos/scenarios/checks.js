// Plants each kind of damage that the other scenarios rule out, and sees that it is found.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { waitUntil } from '../../harness/server.js';
import { Workload } from '../workload.js';
import { checkAtRest, checkTracked } from '../invariants.js';
import { grows } from '../trend.js';

const append = (world, line) => fs.appendFileSync(world.cloudLedger.path, `${line}\n`);
const sql = (world, statement) => execFileSync('sqlite3', [`${world.home}/stackfan.db`, statement]);

function spoilDatabase(world) {
  const lie = "UPDATE sqlite_schema SET sql = replace(sql, '(set_id)', '(caller_id)') WHERE name = 'operations_by_set'";
  sql(world, `PRAGMA writable_schema = ON; ${lie}`);
}

function runBesideJob(world) {
  world.write('variables', 'stackfan_account_id = "a1"\n');
  const second = [world.env.STACKFAN_TOFU, 'apply', `-var-file=${world.dir}/variables`];
  execFileSync('flock', [`${world.cloud}/lock.a1`, ...second], { env: { ...world.env, CHAOS_TOFU: 'true' } });
}

async function leaveProcess(world) {
  await once(spawn('sleep', ['600'], { env: world.env }), 'spawn');
  await waitUntil(() => world.processes().length > 0);
}

const temporaryOf = (world) => `/tmp/sf-planted-${world.dir.split('-').at(-1)}`;

function leaveTemporary(world) {
  fs.mkdirSync(temporaryOf(world));
  append(world, `job a1 - ${temporaryOf(world).slice('/tmp/sf-'.length)}`);
}

const DAMAGE = [
  [/is untracked/, (world) => append(world, 'create a1 v0 planted')],
  [/does not exist/, (world) => append(world, `destroy a1 v0 ${world.cloudLedger.live()[0].id}`)],
  [/destroyed twice/, (world) => append(world, 'destroy a1 v0 planted')],
  [/two jobs ran at once/, runBesideJob],
  [/INOPERABLE/, (world) => sql(world, "UPDATE instances SET status = 'INOPERABLE'")],
  [/a job directory is left/, (world) => world.write('home/jobs/planted/job.json', '')],
  [/a temporary directory is left/, leaveTemporary],
  [/a process is left/, leaveProcess],
  [/malformed/, spoilDatabase],
];

async function checkAll(world) {
  await checkTracked(world);
  await checkAtRest(world);
}

export async function run({ newWorld }) {
  const world = newWorld({ accounts: 1 });
  await world.createSet('--tolerance 0');
  const workload = new Workload(world);
  const [create, deploy] = workload.steps({ rollbacks: false });
  const print = async (command) => Object.values(await world.cli(command)).join(' ');
  await workload.run(create, async () => {
    const printed = await print(create.command);
    assert.match(printed, /operation [0-9a-f]{8}\b/i, 'a command no longer announces its operation');
    return printed;
  });
  await checkAll(world);
  assert(world.exists('cloud/fronted'), 'jobs no longer go through the schema cache');

  const sound = [`${world.home}/stackfan.db`, world.cloudLedger.path].map((path) => [path, fs.readFileSync(path)]);
  for (const [complaint, plant] of DAMAGE) {
    await plant(world);
    await assert.rejects(checkAll(world), complaint);
    await world.killAll();
    for (const path of [`${world.home}/jobs`, temporaryOf(world)]) fs.rmSync(path, { recursive: true, force: true });
    for (const [path, bytes] of sound) fs.writeFileSync(path, bytes);
  }

  const faultyDrivers = [
    [/made no operation/, async () => ''],
    [/was lost/, async () => `Operation 00000000 ${await print(deploy.command)}`],
    [/work was repeated/, async () => (await print(deploy.command)) && print(deploy.command)],
  ];
  for (const [complaint, drive] of faultyDrivers) await assert.rejects(workload.run(deploy, drive), complaint);
  await assert.rejects(workload.checkHistory(), /lost or made twice/);
  assert(grows([1, 2, 3, 4, 5, 6], 1) && !grows([5, 9, 5, 9, 9, 5], 1));
  return `${DAMAGE.length + faultyDrivers.length + 2} planted faults, all found`;
}
