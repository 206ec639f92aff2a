// A first rollout, a verified redeploy and a drift check, against the peers: node rollout.js [ROUNDS [ACCOUNTS]]
import assert from 'node:assert/strict';
import { judge, takeTurns } from './measure.js';
import { bareLoop, JOBS, readPolicies, stackfanHome, stackfanRollout, Terragrunt } from './peers.js';

const [rounds = 3, accounts = 100] = process.argv.slice(2).map(Number);
const fleet = { accounts, regions: 2 };
const count = fleet.accounts * fleet.regions;

async function stackfan() {
  const home = stackfanHome(fleet);
  const first = await stackfanRollout(home, fleet);
  const policies = readPolicies(home.directory, fleet);
  const redeploy = await home.operate('deploy s', 'complete', count);
  const drift = await home.operate('drift s', 'complete', count);
  assert.equal(drift.json.changing_count, 0);
  assert.deepEqual(readPolicies(home.directory, fleet), policies);
  home.remove();
  return { 'stackfan first': first, 'stackfan redeploy': redeploy.seconds, 'stackfan drift': drift.seconds };
}

async function terragrunt() {
  const units = new Terragrunt(fleet);
  const figures = {
    'terragrunt first': await units.runAll('apply', '2 added'),
    'terragrunt redeploy': await units.runAll('apply', '0 added'),
    'terragrunt drift': await units.runAll('plan', 'No changes.'),
  };
  units.remove();
  return figures;
}

console.log(`${count} instances of the baseline, ${JOBS} at once, in seconds`);
const medians = await takeTurns(rounds, [stackfan, async () => ({ 'bare loop': await bareLoop(fleet) }), terragrunt]);
for (const [work, target] of [
  ['first', 3],
  ['redeploy', 3],
  ['drift', 3],
]) {
  const ratio = medians[`terragrunt ${work}`] / medians[`stackfan ${work}`];
  judge(`${work}: ${ratio.toFixed(2)} times as fast as Terragrunt`, `at least ${target}`, ratio >= target);
}
const overhead = medians['stackfan first'] / medians['bare loop'];
judge(`first: ${overhead.toFixed(2)} times the bare loop`, 'at most 1.15', overhead <= 1.15);
