// Jobs of a template with fetched modules, against the same code inline: node modules.js [ROUNDS]
import fs from 'node:fs';
import path from 'node:path';
import { call, commit, gives } from '../harness/modules.js';
import { Home, judge, takeTurns } from './measure.js';

const [rounds = 5] = process.argv.slice(2).map(Number);
const [INSTANCES, MODULES, EXTRAS] = [40, 5, 200];

const home = new Home(INSTANCES, () => ({ workers: 2, sandbox: { enabled: true } }));
const site = {
  dir: home.directory,
  /** @param {string} name @param {string} text */
  write(name, text) {
    fs.mkdirSync(path.dirname(`${home.directory}/${name}`), { recursive: true });
    fs.writeFileSync(`${home.directory}/${name}`, text);
  },
};

// The repository has examples and docs, as public ones do.
const code = {
  'main.tf': `${gives('one')}output "policy" { value = file("\${path.module}/policy.json") }\n`,
  'policy.json': '{}',
};
const extras = Array.from({ length: EXTRAS }, (_, i) => [
  i % 2 ? `examples/e${i}/main.tf` : `docs/page${i}.md`,
  `# ${i}\n`.repeat(1000),
]);
const { address } = await commit(site, 'repo', { ...code, ...Object.fromEntries(extras) });
const names = Array.from({ length: MODULES }, (_, i) => `m${i}`);
site.write('fetched/main.tf', names.map((name) => call(name, address)).join(''));
site.write('inline/main.tf', names.map((name) => call(name, `./${name}`)).join(''));
for (const name of names) for (const [file, text] of Object.entries(code)) site.write(`inline/${name}/${file}`, text);

const sets = ['fetched', 'inline'];
for (const set of sets) {
  await home.run(`set create ${set} --template ${home.directory}/${set} --max-concurrent 2 --soft`);
  await home.operate(`instances create ${set} --ou / --region r1`, 'complete', INSTANCES);
}
console.log(`A redeploy of ${INSTANCES} instances with ${MODULES} modules, in seconds`);
const medians = await takeTurns(
  rounds,
  sets.map((set) => async () => ({ [set]: (await home.operate(`deploy ${set}`, 'complete', INSTANCES)).seconds })),
);
const ratio = medians.fetched / medians.inline;
judge(`${ratio.toFixed(2)} times as long as inline`, '1, within a noise of 0.05', ratio <= 1.05);
