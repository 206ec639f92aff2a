// The Nth write or sync of the database fails, in each of a create, a deploy and a delete.
import assert from 'node:assert/strict';
import { Workload } from '../workload.js';
import { checkAtRest } from '../invariants.js';
import { Shim } from '../shim.js';
import { waitForAll } from '../wait_for_all.js';

// Sweeps side by side, each in its own home. They mostly wait, for tofu or for a server's next try.
const LANES = 3;
// A short run draws one N from each range: roughly a request's own commit, and then the engine's.
const SHORT_RANGES = [
  [1, 45],
  [46, 90],
];

async function latestOperation(world) {
  const { code, json } = await world.cli('op show s --json', [0, 1, 2]);
  assert(json.stack_set_operation_id || code === 2, JSON.stringify(json));
  return json;
}

/** All that a request could change before its operation begins. */
async function outlook(world) {
  const [set, instances] = [await world.json('set show s'), await world.json('instances list s')];
  return { set, instances, jobs: world.cloudLedger.find({ event: 'job' }).length };
}

/** Runs the step with the fault armed, and then does what a person would be told to. */
async function driveWithFault(workload, step, shim, fault, tally) {
  const { world } = workload;
  const served = Boolean(world.server);
  const before = await outlook(world);
  const failures = shim.failures;
  world.note(`write ${fault.n} fails with ${fault.error}`);
  shim.failWrite(fault.n, fault.error);
  const { code, out, err } = await world.cli(served ? `${step.command} --no-wait` : step.command, [0, 1]);
  if (code === 0 && served) await world.settled();
  shim.disarm();
  if (shim.failures === failures) {
    assert.equal(code, 0, out + err);
    return out + err;
  }
  tally.failed++;
  if (code === 0) return out + err;

  assert.match(err, /database/, 'the failure was not explained');
  const operation = await latestOperation(world);
  if (operation.stack_set_operation_id === workload.lastId) {
    assert.deepEqual(await outlook(world), before, 'a refused request changed something');
    tally.refused++;
    await world.cli(step.command);
  } else if (served) {
    await world.settled();
  } else {
    assert.match(err, /op resume/, 'an operation was left, and the command did not say so');
    tally.resumed++;
    await world.cli('op resume s');
  }
  return out + err;
}

/** Runs a round for each N, until a round ends before its Nth write. */
async function sweep(world, served, numbers, random, tally) {
  await world.createSet('--tolerance 0');
  const shim = new Shim(world);
  const workload = new Workload(world);
  if (served) await world.serve();
  for (const n of numbers) {
    const failures = shim.failures;
    for (const step of workload.steps({ rollbacks: false })) {
      const fault = { n, error: random.pick(['EIO', 'ENOSPC']) };
      await workload.run(step, () => driveWithFault(workload, step, shim, fault, tally));
    }
    if (shim.failures === failures) break;
    tally.highest = Math.max(tally.highest, n);
  }
  assert(shim.failures > 0, 'no write failed, so the shim is not in effect');
  await workload.checkHistory();
  await checkAtRest(world);
}

function* every(first, stride) {
  for (let n = first; ; n += stride) yield n;
}

async function sweepAll(served, { short, random, newWorld }) {
  const tally = { failed: 0, refused: 0, resumed: 0, highest: 0 };
  const lanes = Array.from({ length: short ? 1 : LANES }, (_, lane) => {
    const own = random.fork(`${served}/${lane}`);
    const numbers = short ? SHORT_RANGES.map((range) => own.integer(...range)) : every(lane + 1, LANES);
    return sweep(newWorld({ accounts: 1 }), served, numbers, own, tally);
  });
  await waitForAll(lanes);
  const { failed, refused, resumed, highest } = tally;
  const range = short ? 'sampled' : `N from 1 to ${highest}`;
  return `${failed} failed (${range}: ${refused} refused, ${resumed} resumed, ${failed - refused - resumed} needed nothing)`;
}

export async function run(context) {
  const [holder, server] = await waitForAll([sweepAll(false, context), sweepAll(true, context)]);
  return `in a command ${holder}; in the server ${server}`;
}
