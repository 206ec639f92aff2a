// Stackfan's own cost for a large fleet, on the noop executor: node fleet.js [ROUNDS [ACCOUNTS]]
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { Home, judge, regionNames, run, takeTurns, WORK } from './measure.js';
import { BASELINE } from './peers.js';

const [rounds = 3, accounts = 5000] = process.argv.slice(2).map(Number);
const REGIONS = 20;
const STARTS = 10_000;

/** @param {string} name @param {number} size in accounts */
async function rollOut(name, size) {
  const count = size * REGIONS;
  const home = new Home(size);
  await home.run(
    `set create s --executor noop --template ${BASELINE} --var out=none --max-concurrent 50 --soft --parallel-regions`,
  );
  const created = await home.operate(`instances create s --ou / --region ${regionNames(REGIONS)}`, 'complete', count);
  const figures = { [`${name} µs`]: (created.seconds * 1e6) / count };
  if (size === accounts) {
    const redeployed = await home.operate('deploy s --var retention_days=60', 'complete', count);
    const listed = await home.run('instances list s --json');
    assert.equal(JSON.parse(listed.out).stack_instances.filter((instance) => instance.revision === 2).length, count);
    Object.assign(figures, {
      'create MB': created.megabytes,
      'redeploy MB': redeployed.megabytes,
      'redeploy µs': (redeployed.seconds * 1e6) / count,
      'list MB': listed.megabytes,
    });
  }
  home.remove();
  return figures;
}

async function startTrue() {
  fs.writeFileSync(`${WORK}/words`, 'x\n'.repeat(STARTS));
  return { 'xargs µs': ((await run(['xargs', '-P2', '-n1', '-a', `${WORK}/words`, 'true'])).seconds * 1e6) / STARTS };
}

console.log(`${accounts * REGIONS} noop instances (large) and a tenth of that (small); times are for one instance`);
const medians = await takeTurns(rounds, [
  () => rollOut('large', accounts),
  startTrue,
  () => rollOut('small', accounts / 10),
]);
const [toXargs, toSmall] = ['xargs µs', 'small µs'].map((other) => medians['large µs'] / medians[other]);
const peak = Math.max(medians['create MB'], medians['redeploy MB'], medians['list MB']);
judge(`${toXargs.toFixed(2)} times what xargs -P2 takes to start true`, 'under 1', toXargs < 1);
judge(`${toSmall.toFixed(2)} times the cost in the small fleet`, 'at most 1.3', toSmall <= 1.3);
judge(`${peak.toFixed(0)} MB at the peak`, 'under 200', peak < 200);
