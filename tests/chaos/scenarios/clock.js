// The wall clock jumps by days under the server and its runners. The monotonic clock is left alone.
import assert from 'node:assert/strict';
import { waitUntil } from '../../harness/server.js';
import { checkAtRest, checkTracked } from '../invariants.js';
import { Shim } from '../shim.js';
import { waitForAll } from '../wait_for_all.js';
import { EVERYWHERE } from '../world.js';

const DAY = 86_400;
const HOUR = 3600;

/** A server whose clock can be set. */
class Clock {
  offset = 0;
  jumps = 0;

  constructor(world, random) {
    Object.assign(this, { world, random, shim: new Shim(world) });
  }

  /** Moves by some days: forwards for a direction of 1, and back for -1. */
  jump(direction) {
    this.setOffset(this.offset + direction * this.random.integer(2, 400) * DAY);
  }

  setOffset(offset) {
    this.world.note(`the clock is off by ${offset / DAY} days`);
    this.offset = offset;
    this.jumps++;
    this.shim.setClock(offset);
  }

  get now() {
    return Date.now() + this.offset * 1000;
  }
}

async function noopSet(world, name) {
  await world.createSet('--executor noop', name);
  await world.cli(`instances create ${name} ${EVERYWHERE}`);
}

const runsOf = async (world, set) =>
  (await world.json(`op list ${set} --all`)).stack_set_operations.filter((each) => each.schedule);

async function runningJobs(world, clock, rounds) {
  await world.createSet('--max-concurrent 100% --tolerance 100% --timeout 1h');
  for (let round = 0; round < rounds; round++) {
    const value = `v${round}`;
    for (const account of world.accounts) world.steer(`hold.${account}`);
    await world.cli(round ? `deploy s --var value=${value} --no-wait` : `instances create s ${EVERYWHERE} --no-wait`);
    await waitUntil(() => world.cloudLedger.find({ event: 'create', value }).length === world.accounts.length);
    // The jobs print as they go on, which makes their runners look at the time.
    clock.jump(round % 2 ? -1 : 1);
    for (const account of world.accounts) world.release(`hold.${account}`);
    const operation = await world.settled();
    assert.equal(operation.counts.complete, world.accounts.length, JSON.stringify(operation));
    assert(Math.abs(Date.parse(operation.update_time) - clock.now) < HOUR * 1000, 'the shim is not in effect');
    await checkTracked(world);
  }
  return `${rounds * world.accounts.length} running jobs`;
}

async function startBake(world, duration) {
  await world.cli(`deploy s --wave 1,bake=${duration} --no-wait`);
  await waitUntil(async () => (await world.json('op show s')).counts.complete > 0);
}

async function bakes(world, clock, rounds) {
  await noopSet(world, 's');
  await noopSet(world, 'other');
  for (let round = 0; round < rounds; round += 2) {
    await startBake(world, '1h');
    clock.jump(1);
    // The engine must have looked at the time, to have done this.
    await world.cli('deploy other');
    assert.equal((await world.json('op show s', [0, 1])).hold, 'bake', 'a bake time was cut short');
    await world.cli('op stop s --wait');

    await startBake(world, '2s');
    clock.jump(-1);
    assert.equal((await world.settled()).status, 'OPERATION_COMPLETE');
  }
  return `${rounds} bake times`;
}

/** Waits for the schedule that runs each second to run twice more, which shows that all have had their turn. */
async function twoBeats(world) {
  const before = (await runsOf(world, 'beat')).length;
  await waitUntil(async () => (await runsOf(world, 'beat')).length >= before + 2);
}

async function schedules(world, clock, rounds) {
  for (const name of ['s', 'beat']) await noopSet(world, name);
  // Half a day away, so that it never comes due by itself. Tabs keep a rule in one argument.
  const daily = [0, (new Date().getUTCHours() + 12) % 24, '*', '*', '*'].join('\t');
  await world.cli(`schedule add s --cron ${daily} --do redeploy`);
  const start = performance.now();
  await world.cli('schedule add beat --cron @every\t1s --do redeploy');
  let due = 0;
  for (let round = 0; round < rounds; round++) {
    // Never back to a day that has had its run, for which either answer could be defended.
    const forwards = round % 2 === 0;
    clock.setOffset((forwards ? 1 : -1) * (round * 400 + clock.random.integer(2, 400)) * DAY);
    due += forwards;
    await twoBeats(world);
    assert.equal(
      (await runsOf(world, 's')).length,
      due,
      'a daily schedule did not make up for the missed days just once',
    );
  }
  const beats = (await runsOf(world, 'beat')).length;
  assert(beats <= (performance.now() - start) / 1000 + rounds + 1, `a schedule stormed, with ${beats} runs`);
  await world.cli('schedule remove beat');
  await world.settled('beat');
  return `2 schedules (${due} catch-ups)`;
}

export async function run({ short, random, newWorld }) {
  let jumps = 0;
  const parts = await waitForAll(
    [runningJobs, bakes, schedules].map(async (part) => {
      const world = newWorld({ accounts: 2 });
      const clock = new Clock(world, random.fork(part.name));
      await world.serve();
      const counts = await part(world, clock, short ? 2 : 6);
      await checkAtRest(world);
      jumps += clock.jumps;
      return counts;
    }),
  );
  return `${jumps} jumps, under ${parts.join(', ')}`;
}
