// Measures a release build against the fake cloud, by default with 50 ms of latency for each call:
//   STACKFAN_PROGRAM=build/stackfan node tests/bench/cloud.js [SCALE [directory|stacks [LATENCY]]]
// SCALE multiplies the numbers of accounts and stacks; the targets are for 1. Exits 1 if one is missed.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import { fileURLToPath } from 'node:url';
import { FakeHuawei } from '../fakes/huawei/cloud.js';
import { REGIONS } from '../fakes/huawei/world.js';
import { judge, PROGRAM, run, WORK } from './measure.js';

const SCALE = Number(process.argv[2] ?? 1);
const BENCHMARKS = { directory: readDirectory, stacks: rollOut };
const CHOSEN = process.argv[3] ? [BENCHMARKS[process.argv[3]]] : Object.values(BENCHMARKS);
assert(
  PROGRAM && SCALE > 0 && CHOSEN[0],
  'usage: STACKFAN_PROGRAM=PATH node cloud.js [SCALE [directory|stacks [LATENCY]]]',
);

const TEMPLATE = fileURLToPath(new URL('../templates/native', import.meta.url));
const LATENCY = Number(process.argv[4] ?? 50);
const STACK_SECONDS = 2;
const scaled = (count) => Math.max(1, Math.round(count * SCALE));

// Gives `work` a function that runs a command in a new home, and returns its JSON, seconds and peak MB.
async function inHome(cloud, { huawei, ...settings }, work) {
  const home = fs.mkdtempSync(`${WORK}/home-`);
  const env = { PATH: process.env.PATH, STACKFAN_HOME: home, ...cloud.environment('boss') };
  const config = {
    credentials: { huawei: { via: 'iam' } },
    huawei: { endpoints: cloud.endpoints, ...huawei },
    ...settings,
  };
  fs.writeFileSync(`${home}/config.yaml`, JSON.stringify(config));
  return work(async (...words) => {
    const measured = await run([PROGRAM, ...words, '--json'], { env });
    return { ...measured, json: JSON.parse(measured.out) };
  });
}

async function withCloud(work) {
  const cloud = await FakeHuawei.start({ latency: LATENCY, pageSizes: [1000] });
  try {
    await work(cloud);
    assert.deepEqual(cloud.violations, []);
  } finally {
    await cloud.close();
  }
}

async function readDirectory(cloud) {
  const { world } = cloud;
  const count = scaled(5000);
  const divisions = Array.from({ length: scaled(10) }, (_, i) => world.addUnit(`division${i}`));
  const teams = Array.from({ length: scaled(90) }, (_, i) =>
    world.addUnit(`team${i}`, divisions[i % divisions.length]),
  );
  for (let i = world.accounts.size; i < count; i++)
    world.addAccount(`a${i}`, { parent: teams[i % teams.length], tags: { number: `${i}` } });
  console.log(`Reading ${count} accounts in ${world.units.size} OUs, with their tags`);

  const summary = (accounts) => accounts.map(({ id, parent, tags }) => JSON.stringify([id, parent, tags])).sort();
  const read = (huawei) =>
    inHome(cloud, { directory: { huawei: { tags: true } }, huawei }, async (run) => {
      cloud.calls.length = 0;
      const { seconds, megabytes } = await run('org', 'sync');
      console.log(
        `  huawei: ${JSON.stringify(huawei)}: ${seconds.toFixed(1)} s, ${cloud.calls.length} calls, ${megabytes.toFixed(0)} MB`,
      );
      assert.deepEqual(summary((await run('org', 'show')).json.accounts), summary([...world.accounts.values()]));
      return seconds;
    });
  const concurrent = await read({ rate_limit: 1000, concurrency: 32 });
  const ratio = (await read({ rate_limit: 1000, concurrency: 1 })) / concurrent;
  judge(`${ratio.toFixed(1)} times as fast as one call at a time`, 'at least 5', ratio >= 5);
}

async function rollOut(cloud) {
  const [accounts, atOnce] = [scaled(1000), scaled(500)];
  const count = accounts * REGIONS.length;
  const settings = {
    directory: { huawei: { tags: false }, max_age: '1h' },
    huawei: { rate_limit: 5000, concurrency: 500 },
    rfs: { max_stacks: atOnce },
  };
  cloud.world.addProd(accounts);
  cloud.stacks.duration = STACK_SECONDS * 1000;
  console.log(`Creating ${count} stacks of ${STACK_SECONDS} s each, ${atOnce} at once\n  ${JSON.stringify(settings)}`);

  await inHome(cloud, settings, async (run) => {
    await run('set', 'create', 's', '--executor', 'rfs', '--template', TEMPLATE);
    cloud.calls.length = 0;
    const preferences = ['--parallel-regions', '--max-concurrent', `${atOnce}`, '--soft'];
    const cpuBefore = process.cpuUsage();
    const { json, seconds, megabytes } = await run(
      'instances',
      'create',
      's',
      '--ou',
      '/prod',
      '--region',
      REGIONS.join(),
      ...preferences,
    );
    const { user, system } = process.cpuUsage(cpuBefore);
    assert.equal(json.counts.complete, count);
    assert.equal(cloud.ledger.lines('deploy').length, count);
    assert.equal(cloud.stacks.all().filter((stack) => stack.status === 'DEPLOYMENT_COMPLETE').length, count);
    assert.equal(
      (await run('outputs', 's')).json.instances.filter((instance) => instance.outputs.value === 'one').length,
      count,
    );
    assert(cloud.stacks.peak <= atOnce);

    const ideal = Math.ceil(count / atOnce) * STACK_SECONDS;
    console.log(`  ${seconds.toFixed(1)} s, ${cloud.calls.length} calls, at most ${cloud.stacks.peak} stacks busy`);
    console.log(`  the fake itself took ${((user + system) / 1e6).toFixed(1)} s of CPU`);
    judge(`${(seconds / ideal).toFixed(2)} times the ideal ${ideal} s`, 'at most 1.5', seconds <= 1.5 * ideal);
    judge(`${megabytes.toFixed(0)} MB at the peak`, 'under 100', megabytes < 100);
  });
}

console.log(`${LATENCY} ms for each call; the fake and Stackfan share ${os.cpus().length} cores`);
for (const benchmark of CHOSEN) await withCloud(benchmark);
