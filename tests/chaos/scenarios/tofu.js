// Tofu is killed, hangs, or floods its log, each in one instance of the same operation.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { waitUntil } from '../../harness/server.js';
import { checkAtRest, checkTracked, trackedIds } from '../invariants.js';
import { processesWith, signal, statusOf } from '../../harness/processes.js';
import { waitForAll } from '../wait_for_all.js';
import { EVERYWHERE, REGION } from '../world.js';

const MIB = 2 ** 20;
// The limits in support/bounds.h, and room for the note between them.
const MAX_LOG_BYTES = 5 * MIB + 1024;
const MAX_RUNNER_MIB = 32;
const MAX_SERVER_MIB = 128;
const PREFERENCES = '--max-concurrent 100% --tolerance 100%';

const reached = (world, account, value) => world.cloudLedger.find({ event: 'finish', account, value }).length > 0;
const instanceIn = (instances, account) => instances.find((each) => each.stack_domain_id === account);

/** The runner and the tofu of the account's latest job. */
function processesOf(world, account) {
  const attempt = world.cloudLedger.find({ event: 'job', account }).at(-1).id;
  const all = processesWith(`STACKFAN_ATTEMPT_ID=${attempt}`);
  const tofu = all.find((each) => each.argv[0] === world.env.CHAOS_TOFU).pid;
  let runner = tofu;
  while (runner > 1 && !fs.readFileSync(`/proc/${runner}/comm`, 'utf8').startsWith('sf-runner'))
    runner = statusOf(runner, 'PPid');
  assert(runner > 1);
  return { attempt, runner, tofu };
}

async function checkInoperable(world, instance, cause, earlierIds) {
  assert.match(instance.status_message, cause);
  assert.match(instance.status_message, /resources may exist that it does not track/);
  assert.deepEqual(await trackedIds(world, instance), earlierIds, 'the last whole state was not kept');
}

async function killed(world, random) {
  const deaths = [
    ['tofu', 'SIGKILL', /Tofu was killed by signal 9/],
    ['tofu', 'SIGSEGV', /Tofu (crashed|was killed)/],
    ['runner', 'SIGKILL', /runner was killed/],
  ];
  const [spared] = world.accounts.toSpliced(0, random.integer(0, deaths.length));
  const victims = world.accounts.filter((account) => account !== spared);
  await world.createSet(PREFERENCES);
  await world.serve();
  await world.cli(`instances create s ${EVERYWHERE}`);
  const before = world.cloudLedger.live();
  for (const account of victims) world.steer(`hang.${account}`);
  await world.cli('deploy s --var value=v1 --no-wait');
  for (const [index, [target, name]] of deaths.entries()) {
    await waitUntil(() => reached(world, victims[index], 'v1'));
    signal(processesOf(world, victims[index])[target], name);
  }
  const { counts } = await world.settled();
  assert.deepEqual([counts.failed, counts.complete], [deaths.length, 1]);
  const instances = await checkTracked(world, victims);
  for (const [index, account] of victims.entries()) {
    const earlierIds = before.filter((entry) => entry.account === account).map((entry) => entry.id);
    await checkInoperable(world, instanceIn(instances, account), deaths[index][2], earlierIds);
  }
  const jobs = world.cloudLedger.find({ event: 'job' }).length;
  await world.cli('deploy s', 1);
  assert.deepEqual(
    world.cloudLedger
      .find({ event: 'job' })
      .slice(jobs)
      .map((job) => job.account),
    [spared],
    'an INOPERABLE instance was run',
  );
  await checkAtRest(world);
  return `${deaths.length} killed`;
}

/** A busy machine can use up the time before the hang does. Then it tries again, with more. */
async function hung(newWorld, seconds = 2) {
  const world = newWorld({ accounts: 3, stopGrace: seconds });
  const [hanging, deaf, sound] = world.accounts;
  for (const name of [`hang.${hanging}`, `hang.${deaf}`, `deaf.${deaf}`]) world.steer(name);
  await world.createSet(`${PREFERENCES} --timeout ${seconds}s`);
  await world.serve();
  await world.cli(`instances create s ${EVERYWHERE}`, 1);
  const instances = (await world.json('instances list s')).stack_instances;
  const message = (account) => instanceIn(instances, account).status_message ?? '';
  const rushed =
    !reached(world, hanging, 'v0') ||
    !reached(world, deaf, 'v0') ||
    /Timed out|grace/.test(message(sound)) ||
    /grace/.test(message(hanging));
  if (rushed && seconds < 60) {
    await world.killAll();
    return hung(newWorld, seconds * 2);
  }
  await checkTracked(world, [deaf]);
  assert.match(message(hanging), /Timed out after .*; the state is saved/);
  await checkInoperable(world, instanceIn(instances, deaf), /did not stop within the grace period/, []);
  assert.equal(instanceIn(instances, sound).status, 'OPERATION_COMPLETE');
  await checkAtRest(world);
  return '2 hung, 1 of them deaf to SIGINT';
}

async function flooding(world, mebibytes) {
  const [loud] = world.accounts;
  world.steer(`flood.${loud}`, mebibytes * MIB);
  world.steer(`hang.${loud}`);
  await world.createSet(PREFERENCES);
  await world.serve();
  await world.cli(`instances create s ${EVERYWHERE} --no-wait`);
  await waitUntil(() => reached(world, loud, 'v0'));
  const { attempt, runner } = processesOf(world, loud);
  const log = fs.openSync(`${world.home}/jobs/${attempt}/output`);
  world.release(`hang.${loud}`);
  let runnerKib = 0;
  await waitUntil(() => {
    const peak = statusOf(runner, 'VmHWM');
    runnerKib = Math.max(runnerKib, peak);
    return peak === 0;
  });
  assert.equal((await world.settled()).counts.complete, world.accounts.length);
  await checkTracked(world);

  const { size } = fs.fstatSync(log);
  fs.closeSync(log);
  const { out } = await world.cli(`op logs s --account ${loud} --region ${REGION}`);
  assert(Math.max(size, out.length) <= MAX_LOG_BYTES, `the log has ${size} bytes on disk, and ${out.length} stored`);
  assert(out.includes('the middle is left out') && out.includes('Apply complete'), 'the log lacks its note or its end');
  const [runnerMib, serverMib] = [runnerKib, statusOf(world.server.pid, 'VmHWM')].map((kib) => Math.ceil(kib / 1024));
  assert(
    runnerMib <= MAX_RUNNER_MIB && serverMib <= MAX_SERVER_MIB,
    `the runner took ${runnerMib} MiB, and the server ${serverMib}`,
  );
  await checkAtRest(world);
  return `a flood of ${mebibytes} MiB kept ${(size / MIB).toFixed(1)}, with peaks of ${runnerMib} MiB in the runner and ${serverMib} in the server`;
}

export async function run({ short, random, newWorld }) {
  const parts = await waitForAll([
    killed(newWorld({ accounts: 4 }), random),
    hung(newWorld),
    flooding(newWorld({ accounts: 2 }), short ? 128 : 2048),
  ]);
  return parts.join('; ');
}
