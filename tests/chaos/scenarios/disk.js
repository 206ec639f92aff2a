// The home's file system fills while a rollout runs: first below the limit, and then to the last byte.
// Then a job fills it itself, and nobody comes to make room.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { SOURCE, waitUntil } from '../../harness/server.js';
import { checkAtRest, checkTracked } from '../invariants.js';
import { EVERYWHERE, REGION } from '../world.js';

export const mounts = true;

const MIB = 2 ** 20;
const SIZE_MIB = 64;
const MIN_FREE_MIB = 16;
const AT_ONCE = 2;

/** A tmpfs in place of the home. */
class Disk {
  constructor(home) {
    this.home = home;
    this.ballast = `${home}/ballast`;
    const config = fs.readFileSync(`${home}/config.yaml`);
    execFileSync('mount', ['-t', 'tmpfs', '-o', `size=${SIZE_MIB}m,nr_inodes=1000,mode=0700`, 'chaos', home]);
    fs.writeFileSync(`${home}/config.yaml`, config);
    fs.mkdirSync(this.ballast);
  }

  leave(mebibytes) {
    const { bavail, bsize } = fs.statfsSync(this.home);
    fs.writeFileSync(`${this.ballast}/most`, Buffer.alloc(bavail * bsize - mebibytes * MIB));
  }

  /** Adds files of that size until one does not fit. */
  exhaust(bytes) {
    assert.throws(() => {
      for (;;) fs.writeFileSync(`${this.ballast}/${crypto.randomUUID()}`, Buffer.alloc(bytes));
    }, /ENOSPC/);
  }

  free() {
    for (const name of fs.readdirSync(this.ballast)) fs.rmSync(`${this.ballast}/${name}`);
  }

  /** Leaves the home's files where it was mounted, as evidence. */
  unmount() {
    this.free();
    // What a job filled the disk with is too deep to copy.
    execFileSync('find', [this.home, '-name', '0'.repeat(60), '-prune', '-exec', 'rm', '-rf', '{}', '+']);
    execFileSync('cp', ['-a', this.home, `${this.home}-kept`]);
    execFileSync('umount', ['--lazy', this.home]);
    fs.rmSync(this.home, { recursive: true });
    fs.renameSync(`${this.home}-kept`, this.home);
  }
}

/** Starts a rollout, and returns when its first jobs have created their resources and not yet saved them. */
async function startHeld(world, command, value) {
  for (const account of world.accounts) world.steer(`hold.${account}`);
  await world.cli(`${command} --no-wait`);
  await waitUntil(() => world.cloudLedger.find({ event: 'create', value }).length === AT_ONCE);
}

function releaseAll(world) {
  for (const account of world.accounts) world.release(`hold.${account}`);
}

async function checkFinished(world, value) {
  const operation = await world.settled();
  await checkTracked(world);
  assert(!operation.waiting_for_disk);
  assert.equal(operation.counts.complete, world.accounts.length, JSON.stringify(operation));
  assert.deepEqual(
    world.cloudLedger.live().map((entry) => entry.value),
    world.accounts.map(() => value),
  );
}

async function runLow(world, disk, random) {
  await world.createSet('--executor noop', 'other');
  await startHeld(world, `instances create s ${EVERYWHERE}`, 'v0');
  disk.leave(random.integer(MIN_FREE_MIB / 2, MIN_FREE_MIB - 2));
  const { err } = await world.cli(`instances create other ${EVERYWHERE}`, [1, 2]);
  assert.match(err, /disk/);
  assert.deepEqual((await world.json('op list other')).stack_set_operations, []);
  releaseAll(world);
  await waitUntil(async () => {
    const operation = await world.json('op show s');
    assert.equal(world.cloudLedger.find({ event: 'job' }).length, AT_ONCE, 'a job started with the disk low');
    return operation.waiting_for_disk && operation.counts.complete === AT_ONCE;
  });
  await checkTracked(world);
  assert.equal(world.cloudLedger.find({ event: 'job' }).length, AT_ONCE, 'a job started with the disk low');
  disk.free();
  await checkFinished(world, 'v0');
}

/** The running jobs end with no room for their states, logs or results. Returns their operation. */
async function endWithoutRoom(world, disk, value, fill) {
  await startHeld(world, `deploy s --var value=${value} --var padded_account=${world.accounts[0]}`, value);
  fill();
  releaseAll(world);
  await waitUntil(() => !world.processes().some((each) => each.argv[0] === world.env.CHAOS_TOFU));
  assert.equal(world.cloudLedger.find({ event: 'create', value }).length, AT_ONCE, 'a job started with no room');
  disk.free();
  return world.settled();
}

/** Tofu prints a state that it cannot write, so nothing may be lost. */
async function runOutOfBytes(world, disk) {
  const operation = await endWithoutRoom(world, disk, 'v1', () => disk.exhaust(MIB));
  await checkTracked(world);
  for (const task of operation.failed_tasks) assert.match(task.reason, /Stackfan has saved the state/);
  await world.cli('deploy s');
  await checkFinished(world, 'v1');
  return operation.counts.failed;
}

/** Tofu drops a state for which it cannot create a file. That must be said. */
async function runOutOfFiles(world, disk) {
  const operation = await endWithoutRoom(world, disk, 'v2', () => disk.exhaust(0));
  const lost = operation.failed_tasks.filter((task) => task.cause === 'inoperable');
  await checkTracked(
    world,
    lost.map((task) => task.stack_domain_id),
  );
  assert(lost.length <= AT_ONCE);
  for (const task of lost) assert.match(task.reason, /could not write its state.*resources may exist/s);
  return lost.length;
}

/** Starts a deployment whose first job fills the disk from `place`, and then hangs. Returns the command. */
async function startFilling(world, value, place, options = '--no-wait') {
  world.steer('fill.a1', place);
  world.steer('hang.a1');
  // The padding makes the state grow, so that tofu cannot write it.
  const ended = world.cli(`deploy s --var value=${value} --var padded_account=a1 ${options}`, [0, 1]);
  ended.catch(() => {}); // Whoever awaits it later sees that.
  await waitUntil(() => world.cloudLedger.find({ event: 'full', value }).length);
  world.release('fill.a1');
  return { ended };
}

function hasRoom(world) {
  const { bavail, bsize } = fs.statfsSync(world.home);
  return bavail * bsize > MIN_FREE_MIB * MIB;
}

/** Checks that a1's job ended for that reason with its state and log, and that the set can go on. */
async function checkSaved(world, reason) {
  await waitUntil(() => hasRoom(world));
  const operation = await world.settled();
  const instances = await checkTracked(world);
  assert.match(instances.find((each) => each.stack_domain_id === 'a1').status_message, reason);
  assert.match(
    (await world.cli(`op logs s --account a1 --region ${REGION}`)).out,
    /terraform_data.tracked: Creation complete/,
  );
  await world.cli('deploy s --var padded_account=none --account a1');
  return operation;
}

async function stopFilling(world, value, options) {
  const { ended } = await startFilling(world, value, 'home', options);
  await world.cli('op stop s --now');
  await ended;
  world.release('hang.a1');
  const operation = await checkSaved(world, /Interrupted; the state is saved/);
  assert.match(operation.status, /^STOP_/);
  assert.equal(
    world.cloudLedger.find({ event: 'create', value, account: 'a2' }).length,
    0,
    'a job started after the stop',
  );
}

/** Each way in which a job that has filled the disk can end. */
const ENDINGS = {
  async 'a stop with no server'(world) {
    await stopFilling(world, 'v1', '--max-concurrent 1');
  },

  async 'by itself'(world) {
    await world.serve();
    await startFilling(world, 'v2', 'work');
    world.release('hang.a1');
    await checkSaved(world, /Stackfan has saved the state/);
  },

  async 'a stop'(world) {
    await stopFilling(world, 'v3');
  },

  async 'a timeout'(world) {
    await world.cli('set update s --timeout 8s');
    await startFilling(world, 'v4', 'work');
    await waitUntil(() => !world.processes().some((each) => each.argv[0] === world.env.CHAOS_TOFU));
    world.release('hang.a1');
    await checkSaved(world, /Timed out after 8s; the state is saved/);
    await world.cli('set update s --timeout 1h');
  },

  // The disk fills between the plan and its report, which the padding makes larger than the end of a log.
  async 'a preview'(world) {
    world.steer('fill.show', 'home');
    const preview = await world.json('preview s --var value=p --var padded_account=a1 --account a1');
    world.release('fill.show');
    assert.equal(world.cloudLedger.find({ event: 'full', account: 'show' }).length, 1);
    await world.cli(`approve s ${preview.stack_set_operation_id} --yes`);
    await checkTracked(world);
    assert.equal(world.cloudLedger.live().find((entry) => entry.account === 'a1').value, 'p');
    await world.cli('deploy s --var padded_account=none --account a1');
  },

  async 'while the server is down'(world) {
    await startFilling(world, 'v5', 'home');
    await world.stop('SIGKILL');
    world.release('hang.a1');
    await waitUntil(() => world.processes().length === 0);
    await world.serve();
    await checkSaved(world, /Stackfan has saved the state/);
  },

  async 'with its runner'(world) {
    await startFilling(world, 'v6', 'work');
    await world.killAll();
    world.release('hang.a1');
    await world.serve();
    await world.settled();
    await checkTracked(world, ['a1']);
  },

  async "a stack's stop"(world) {
    world.steer('fill.boss', 'work');
    world.steer('hang.boss');
    await world.cli(
      `stack create k --region ${REGION} --template ${SOURCE}/tests/chaos/template --var value=v7 --no-wait`,
    );
    await waitUntil(() => world.cloudLedger.find({ event: 'full', value: 'v7' }).length);
    await world.cli(`stack stop k --region ${REGION}`, [0, 1]);
    await waitUntil(() => hasRoom(world));
    const [{ id }] = world.cloudLedger.find({ event: 'create', value: 'v7' });
    await waitUntil(async () =>
      (await world.cli(`stack resources k --region ${REGION} --json`, [0, 2])).out.includes(id),
    );
  },
};

async function onSmallDisk(world, run) {
  const disk = new Disk(world.home);
  try {
    return await run(disk);
  } finally {
    await world.killAll();
    disk.unmount();
  }
}

async function fillFromJobs(world) {
  await world.createSet('--max-concurrent 1 --tolerance 100% --no-auto-rollback');
  await world.cli(`instances create s ${EVERYWHERE}`);
  for (const [name, end] of Object.entries(ENDINGS)) {
    world.note(`ending: ${name}`);
    await end(world);
  }
  await checkAtRest(world);
  return `filled by a job: room again after ${Object.keys(ENDINGS).length} kinds of ending`;
}

async function fillFromOutside(world, disk, random) {
  await world.createSet(`--max-concurrent ${AT_ONCE} --tolerance 100%`);
  await world.serve();
  await runLow(world, disk, random);
  const rescued = await runOutOfBytes(world, disk);
  const lost = await runOutOfFiles(world, disk);
  await checkAtRest(world);
  return `low: ${world.accounts.length - AT_ONCE} held back; no bytes: ${rescued} of ${AT_ONCE} states rescued, none lost; no inodes: ${lost} of ${AT_ONCE} INOPERABLE, none in silence`;
}

export async function run({ short, random, newWorld }) {
  const settings = `min_free_disk_mib: ${MIN_FREE_MIB}`;
  const own = newWorld({ accounts: 2, settings });
  const byJobs = await onSmallDisk(own, () => fillFromJobs(own));
  const world = newWorld({ accounts: short ? 3 : 6, settings });
  return `${await onSmallDisk(world, (disk) => fillFromOutside(world, disk, random))}; ${byJobs}`;
}
