// A deployment that finds every instance current: node skip.js [ROUNDS]
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { Home, judge, regionNames, takeTurns } from './measure.js';
import { BASELINE, Terragrunt } from './peers.js';

const [rounds = 5] = process.argv.slice(2).map(Number);
const [ACCOUNTS, REGIONS, UNITS] = [800, 8, 10];
const COUNT = ACCOUNTS * REGIONS;

// Real applies would take a quarter of an hour to set the scene. The noop executor makes the same
// records but for states, which a skip never reads; the set is then handed to the tofu executor.
const home = new Home(ACCOUNTS, (directory) => ({ tofu: { binary: `${directory}/tofu` } }));
delete home.env.STACKFAN_TOFU;
const starts = `${home.directory}/starts`;
fs.writeFileSync(
  home.config.tofu.binary,
  `#!/bin/sh\necho "$1" >>${starts}\nexec ${process.env.STACKFAN_TOFU} "$@"\n`,
  { mode: 0o755 },
);
await home.run(
  `set create s --template ${BASELINE} --var out=${home.directory}/out --max-concurrent 50 --soft --parallel-regions`,
);
await home.sql("UPDATE stack_sets SET executor = 'noop'");
await home.operate(`instances create s --ou / --region ${regionNames(REGIONS)}`, 'complete', COUNT);
await home.sql("UPDATE stack_sets SET executor = 'tofu'");
assert.match(fs.readFileSync(starts, 'utf8'), /init/);
fs.writeFileSync(starts, '');

const units = new Terragrunt({ accounts: UNITS, regions: 1 });
await units.runAll('apply', '2 added');

console.log(`--skip-unchanged over ${COUNT} instances, and ${UNITS} Terragrunt units that apply nothing, in seconds`);
const medians = await takeTurns(rounds, [
  async () => ({ stackfan: (await home.operate('deploy s --skip-unchanged', 'unchanged', COUNT)).seconds }),
  async () => ({ terragrunt: await units.runAll('apply', '0 added') }),
]);
const started = fs.readFileSync(starts, 'utf8').split('\n').length - 1;
judge(
  `${(medians.stackfan / medians.terragrunt).toFixed(2)} times Terragrunt's time`,
  'under 1',
  medians.stackfan < medians.terragrunt,
);
judge(`tofu started ${started} times`, '0', started === 0);
