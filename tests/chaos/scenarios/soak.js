// One server works for a long time. After it has warmed up, it must hold no more than it did.
import assert from 'node:assert/strict';
import { expectStatus, SETS } from '../../harness/server.js';
import { Workload } from '../workload.js';
import { checkAtRest } from '../invariants.js';
import { descriptorCount, statusOf } from '../../harness/processes.js';
import { floors, grows } from '../trend.js';
import { REGION } from '../world.js';

const OWN_SETS = '/stackfan/v1/stack-sets';
const TARGETS = { regions: [REGION, 'r2', 'r3', 'r4'], organizational_unit_ids: ['r-1'] };
const MEASURES = [
  // The slack is for SQLite's page caches, which fill as the database grows, and for malloc's arenas.
  { name: 'RSS', unit: ' KiB', slack: 2048, read: (pid) => statusOf(pid, 'VmRSS') },
  // Pools start their threads when they first need them.
  { name: 'threads', unit: '', slack: 2, read: (pid) => statusOf(pid, 'Threads') },
  { name: 'descriptors', unit: '', slack: 2, read: descriptorCount },
];

class Load {
  operations = 0;
  reads = 0;
  refusals = 0;

  constructor(world, random) {
    Object.assign(this, { world, random, workload: new Workload(world) });
  }

  #call(method, path, options) {
    return this.world.call(this.world.caller, method, path, options);
  }

  async #operate(path, body) {
    const accepted = await this.#call('POST', `${OWN_SETS}/quick/${path}`, { body });
    const operation = await this.world.finish(this.world.caller, 'quick', accepted);
    assert.equal(operation.status, 'OPERATION_COMPLETE');
    this.operations++;
    await this.#read(operation.stack_set_operation_id);
    await this.#beRefused();
  }

  async #read(operation) {
    const paths = [
      ...['', '/quick/metadata', '/quick/stack-instances', '/s/stack-instances'].map((path) => SETS + path),
      ...[
        'outputs',
        'revisions',
        ...['tasks', 'logs', 'progress'].map((view) => `operations/${operation}/${view}`),
      ].map((path) => `${OWN_SETS}/quick/${path}`),
      ...['/stackfan/v1/report', '/stackfan/v1/organization', '/metrics', '/healthz'],
    ];
    const answers = await Promise.all(Array.from({ length: 4 }, () => this.#call('GET', this.random.pick(paths))));
    for (const answer of answers) expectStatus(answer, 200);
    this.reads += answers.length;
  }

  async #beRefused() {
    const deploy = (options) => this.#call('POST', `${OWN_SETS}/quick/deployments`, options);
    const [status, request] = this.random.pick([
      [404, () => this.#call('GET', `${SETS}/missing/metadata`)],
      [400, () => deploy({ raw: '{"broken' })],
      [400, () => deploy({ body: { unknown: true } })],
      [400, () => deploy({ body: { deployment_targets: { ...TARGETS, regions: ['unmanaged'] } } })],
      [401, () => this.world.call(null, 'GET', SETS)],
    ]);
    expectStatus(await request(), status);
    this.refusals++;
  }

  /** The pool keeps a connection for each request that has run beside others, up to its limit. */
  async fillPool() {
    await Promise.all(Array.from({ length: 64 }, () => this.#call('GET', '/stackfan/v1/report')));
  }

  async onNoop() {
    await this.#operate('stack-instances', { deployment_targets: TARGETS });
    await this.#operate('deployments', {});
    await this.#operate('stack-instances/deletion', { deployment_targets: TARGETS });
  }

  async onTofu(rollbacks) {
    for (const step of this.workload.steps({ rollbacks })) {
      await this.workload.run(step, async () => (await this.world.cli(step.command, step.failing ? 1 : 0)).out);
      this.operations++;
    }
  }
}

export async function run({ short, random, newWorld }) {
  const [warmUp, rounds, noopRounds, tofuEvery] = short ? [2, 6, 4, 4] : [8, 20, 20, 3];
  const world = newWorld({ accounts: 2 });
  await world.createSet('--max-concurrent 100% --tolerance 100%');
  await world.createSet('--executor noop --max-concurrent 100% --tolerance 100% --parallel-regions', 'quick');
  await world.serve();
  const load = new Load(world, random);
  const samples = [];
  for (let round = 0; round < warmUp + rounds; round++) {
    if (round < warmUp) await load.fillPool();
    if (round % tofuEvery === 0) await load.onTofu(!short);
    for (let i = 0; i < noopRounds; i++) {
      await load.onNoop();
      if (round >= warmUp) samples.push(MEASURES.map((measure) => measure.read(world.server.pid)));
    }
  }
  world.write('samples', [MEASURES.map((measure) => measure.name), ...samples].join('\n'));
  const trends = MEASURES.map(({ name, unit, slack }, index) => {
    const series = samples.map((sample) => sample[index]);
    const trend = `${name} ${floors(series).join(' to ')}${unit}`;
    assert(!grows(series, slack), `the server grows: ${trend}`);
    return trend;
  });
  await checkAtRest(world);
  return `${load.operations} operations, ${load.reads} reads, ${load.refusals} refusals; ${trends.join(', ')}`;
}
