// The operations that faults are aimed at, and what each must have done however it was disturbed.
import assert from 'node:assert/strict';
import { checkTracked } from './invariants.js';
import { EVERYWHERE } from './world.js';

/**
 * @typedef {object} Step
 * @property {string} name
 * @property {string} command
 * @property {string} [value] what every instance has afterwards; none if they are gone
 * @property {string} [failing] a value whose apply fails, and is rolled back
 */

/** Takes the set "s" from no instances to none, again and again, with new values each time. */
export class Workload {
  #values = 0;
  #latest = 'v0';
  #operations = [];

  constructor(world) {
    this.world = world;
  }

  /** One round. The steps must be run in order. @returns {Step[]} */
  steps({ rollbacks }) {
    const first = this.#latest;
    const second = this.#nextValue();
    const steps = [
      { name: 'create', command: `instances create s ${EVERYWHERE}`, value: first },
      { name: 'deploy', command: `deploy s --var value=${second}`, value: second },
    ];
    if (rollbacks) {
      const failing = this.#nextValue();
      steps.push({ name: 'rollback', command: 'rollback s --yes', value: first });
      steps.push({ name: 'deploy', command: `deploy s --var value=${failing}`, value: first, failing });
    }
    return [...steps, { name: 'delete', command: `instances delete s ${EVERYWHERE} --yes` }];
  }

  #nextValue() {
    this.#latest = `v${++this.#values}`;
    return this.#latest;
  }

  /** The id of the operation that the last step made. */
  get lastId() {
    return this.#operations.at(-1);
  }

  /**
   * Runs a step by `drive`, which returns all that its commands printed once the operation has
   * ended. Then checks what came of it.
   */
  async run(step, drive) {
    const { world } = this;
    const start = world.cloudLedger.entries().length;
    if (step.failing) world.steer(`fail.${step.failing}`);
    const printed = await drive();
    if (step.failing) world.release(`fail.${step.failing}`);

    const operation = await world.json('op show s', [0, 1]);
    const id = operation.stack_set_operation_id;
    assert.notEqual(id, this.lastId, `'${step.command}' made no operation`);
    this.#operations.push(id);
    const announced = [...printed.matchAll(/operation ([0-9a-f]{8})\b/gi)].map((match) => match[1]);
    for (const each of announced) assert(id.startsWith(each), `the accepted operation ${each} was lost`);
    assert.equal(
      operation.counts[step.failing ? 'failed' : 'complete'],
      world.accounts.length,
      JSON.stringify(operation),
    );

    const instances = await checkTracked(world);
    assert.equal(instances.length, step.value ? world.accounts.length : 0);
    const live = world.cloudLedger.live();
    const jobs = world.cloudLedger
      .entries()
      .slice(start)
      .filter((entry) => entry.event === 'job');
    for (const account of world.accounts) {
      const own = (entry) => entry.account === account;
      assert.deepEqual(
        live.filter(own).map((entry) => entry.value),
        step.value ? [step.value] : [],
        `${account} has the wrong resources`,
      );
      assert.equal(jobs.filter(own).length, step.failing ? 2 : 1, `work was repeated or left out in ${account}`);
    }
  }

  /** Checks that each step made one operation, and that all are still known. Returns their number. */
  async checkHistory() {
    const known = (await this.world.json('op list s')).stack_set_operations.map((each) => each.stack_set_operation_id);
    assert.deepEqual(known.sort(), [...this.#operations].sort(), 'an operation was lost or made twice');
    return known.length;
  }
}
