// What a home takes on disk, and whether it goes on growing: node disk.js [ACCOUNTS]
import fs from 'node:fs';
import { judge, run } from './measure.js';
import { stackfanHome, stackfanRollout } from './peers.js';

const [accounts = 500] = process.argv.slice(2).map(Number);
const fleet = { accounts, regions: 2 };
// Growth is watched on one account, where a round takes a second and not minutes.
const [ROUNDS, SETTLED] = [30, 10];

const home = stackfanHome(fleet);
const filesOf = async (...test) =>
  (await run(['find', home.path, '-type', 'f', ...test])).out.split('\n').filter(Boolean);
const megabytes = (files) => files.reduce((sum, file) => sum + fs.statSync(file).size, 0) / 1e6;

console.log(`The home of ${accounts * 2} instances`);
await stackfanRollout(home, fleet);
// The schema cache names its small stamps and locks after the provider too.
const providers = await filesOf('-name', 'terraform-provider-*', '-size', '+1M');
console.log(
  `  ${megabytes(await filesOf()).toFixed(1)} MB, of which providers ${megabytes(providers).toFixed(1)} and the database ${megabytes([`${home.path}/stackfan.db`]).toFixed(1)}`,
);
judge(`${providers.length} copies of 2 providers`, '2', providers.length === 2);

home.config.retention = { operations: 3, logs: 2, states: 3, revisions: 3 };
home.save();
const used = async () =>
  Number(
    await home.sql(
      "SELECT sum(payload) FROM dbstat WHERE name NOT IN ('audit', 'answers') AND name NOT LIKE '%answers%'",
    ),
  );
const sizes = [await used()];
for (let round = 1; round <= ROUNDS; round++) {
  const preview = await home.operate(
    `preview s --account account1 --region region-1,region-2 --var retention_days=${100 + round}`,
    'complete',
    2,
  );
  await home.operate(`approve s ${preview.json.stack_set_operation_id}`, 'complete', 2);
  sizes.push(await used());
}
const [early, late] = [sizes[1] - sizes[0], (sizes[ROUNDS] - sizes[SETTLED]) / (ROUNDS - SETTLED)];
console.log(`  a preview and its rollout add ${early} bytes at first, and ${late.toFixed(0)} once retention applies`);
judge(`later rounds add ${(late / early).toFixed(3)} times what the first did`, 'under 0.01', late / early < 0.01);
