// SIGKILL of the server, and of a command that holds the home, at random moments.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Workload } from '../workload.js';
import { checkAtRest } from '../invariants.js';
import { waitForAll } from '../wait_for_all.js';

const PHASES = ['create', 'deploy', 'delete', 'rollback', 'auto rollback', 'recovery'];
const LONGEST_DELAY_MILLISECONDS = 200;
// A job that replaces the resource writes this many lines in the ledger.
const LINES_PER_JOB = 4;

// A victim's `start` begins or recovers the step, and resolves to what was printed when the operation
// has ended or the victim is dead. `kill` resolves to whether it was still alive.

class Holder {
  constructor(world) {
    this.world = world;
  }

  async start(step, accepted) {
    this.command = this.world.cli(accepted ? 'op resume s' : step.command, [step.failing ? 1 : 0, 'SIGKILL']);
    const { out, err } = await this.command;
    return out + err;
  }

  async kill() {
    this.command.child.kill('SIGKILL');
    return (await this.command).code === 'SIGKILL';
  }

  // A command that writes starts an engine, which clears away what the last kill left.
  async restart() {
    await this.world.cli('set update s --description revived');
  }
}

class Server {
  constructor(world) {
    this.world = world;
  }

  async start(step, accepted) {
    const { world } = this;
    this.killed = false;
    if (!world.server && !(await world.launch())) return '';
    let printed = '';
    for (const command of [...(accepted ? [] : [`${step.command} --no-wait`]), 'op watch s']) {
      if (this.killed) break;
      this.client = world.remote(command, [0, 1, 2, 'SIGKILL']);
      const { code, out, err } = await this.client;
      printed += out + err;
      assert(this.killed || code === 0 || (code === 1 && step.failing), `${command}: exit ${code}\n${out}${err}`);
    }
    return printed;
  }

  async kill() {
    const { server } = this.world;
    this.killed = true;
    await this.world.stop('SIGKILL');
    this.client?.child.kill('SIGKILL');
    assert.equal(server.signalCode, 'SIGKILL', 'the server had already ended');
    return true;
  }

  async restart() {
    if (!this.world.server) await this.world.serve();
  }
}

/** Waits for some lines of the ledger, so that moments spread alike on any machine, and then a little more. */
async function randomMoment(world, random, isOver) {
  const lines = random.fraction() < 0.4 ? 0 : random.integer(1, LINES_PER_JOB * 2);
  const delay = random.fraction() ** 2 * LONGEST_DELAY_MILLISECONDS;
  const target = world.cloudLedger.entries().length + lines;
  while (!isOver() && world.cloudLedger.entries().length < target) await sleep(5);
  await sleep(delay);
}

/** What a dead Stackfan had stored of the step's operation; undefined if it had not accepted it. */
function storedProgress(world, workload) {
  const rows = world.query(`SELECT uuid, finished, engine_id, attempt_id, step
    FROM (SELECT * FROM operations ORDER BY id DESC LIMIT 1) AS latest
    LEFT JOIN tasks ON tasks.operation_id = latest.id AND tasks.status = 'running'`);
  if (rows.length === 0 || rows[0].uuid === workload.lastId) return undefined;
  return { finished: rows[0].finished, engine: rows[0].engine_id, running: rows.filter((row) => row.attempt_id) };
}

/** Recovery lasts until the new engine has taken the operation on, and collected the jobs that it found. */
function phaseOf(step, before, after) {
  if (!after) return 'before acceptance';
  if (after.finished) return 'after the end';
  const inherited = (task) => before.running.some((each) => each.attempt_id === task.attempt_id);
  if (before && (before.engine === after.engine || after.running.some(inherited))) return 'recovery';
  return after.running.some((task) => task.step === 'rollback') ? 'auto rollback' : step.name;
}

async function driveWithKills(workload, step, victim, random, tally) {
  const { world } = workload;
  let printed = '';
  let stored;
  while (!stored?.finished) {
    let over = false;
    const life = victim.start(step, Boolean(stored)).finally(() => (over = true));
    await Promise.race([life, randomMoment(world, random, () => over)]);
    const killed = !over && tally.wants(step) && (await victim.kill());
    printed += await life;
    if (!killed) return printed;
    const found = storedProgress(world, workload);
    assert(found || !stored, 'an accepted operation was lost');
    const phase = phaseOf(step, stored, found);
    world.note(`killed: ${phase}`);
    tally.add(phase);
    stored = found;
  }
  await victim.restart();
  return printed;
}

/** Counts kills. Only those that land in an unfinished operation go towards the goal. */
class Tally {
  counts = Object.fromEntries([...PHASES, 'before acceptance', 'after the end'].map((phase) => [phase, 0]));

  constructor(goal) {
    this.goal = goal;
  }

  add(phase) {
    this.counts[phase]++;
  }

  get landed() {
    return PHASES.reduce((sum, phase) => sum + this.counts[phase], 0);
  }

  get done() {
    return this.landed >= this.goal && PHASES.every((phase) => this.counts[phase] > 0);
  }

  wants(step) {
    return this.landed < this.goal || !this.counts.recovery || !this.counts[step.failing ? 'auto rollback' : step.name];
  }

  toString() {
    return `${this.landed} (${Object.entries(this.counts)
      .map(([phase, count]) => `${phase} ${count}`)
      .join(', ')})`;
  }
}

async function torment(world, Victim, random, goal) {
  await world.createSet('--max-concurrent 2 --tolerance 100%');
  const victim = new Victim(world);
  const workload = new Workload(world);
  const tally = new Tally(goal);
  await victim.restart();
  while (!tally.done)
    for (const step of workload.steps({ rollbacks: true }))
      await workload.run(step, () => driveWithKills(workload, step, victim, random, tally));
  const operations = await workload.checkHistory();
  await checkAtRest(world);
  return `${tally} in ${operations} operations`;
}

export async function run({ short, random, newWorld }) {
  const [accounts, goal] = short ? [2, 8] : [4, 100];
  const [server, holder] = await waitForAll(
    [Server, Holder].map((Victim) => torment(newWorld({ accounts }), Victim, random.fork(Victim.name), goal)),
  );
  return `of the server ${server}; of a command ${holder}`;
}
