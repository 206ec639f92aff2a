// Runs the real program on real tofu under seeded faults. See docs/design/development.md.
import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import fs from 'node:fs';
import { parseArgs } from 'node:util';
import { Random } from './random.js';

const SCENARIOS = ['checks', 'kills', 'tofu', 'disk', 'writes', 'reads', 'clock', 'soak', 'rotation', 'drill'];
const USAGE = `Usage: node tests/chaos/run.js [--short] [--seed N] [${SCENARIOS.join('|')}]...
STACKFAN_PROGRAM and STACKFAN_TOFU must be set, to paths.`;

function readArguments() {
  try {
    // --unshared marks the copy of this program that runs one scenario in a mount namespace.
    const options = { short: { type: 'boolean' }, seed: { type: 'string' }, unshared: { type: 'boolean' } };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const seed = values.seed ?? String(randomInt(1e9));
    const known = /^\d+$/.test(seed) && positionals.every((name) => SCENARIOS.includes(name));
    if (known && process.env.STACKFAN_PROGRAM && process.env.STACKFAN_TOFU)
      return { ...values, seed, names: positionals.length ? positionals : SCENARIOS };
  } catch (error) {
    console.error(error.message);
  }
  console.error(USAGE);
  process.exit(2);
}

function runUnshared(name, { seed, short }) {
  const again = [process.execPath, process.argv[1], '--unshared', '--seed', seed, ...(short ? ['--short'] : []), name];
  const { status, error } = spawnSync('unshare', ['--user', '--map-root-user', '--mount', ...again], {
    stdio: 'inherit',
  });
  if (error) console.log(`${name}: FAILED: ${error.message}`);
  return status === 0;
}

/** Returns whether the scenario passed. If not, its worlds' directories stay. */
async function runScenario(name, options) {
  const { World } = await import('./world.js');
  const scenario = await import(`./scenarios/${name}.js`);
  if (scenario.mounts && !options.unshared) return runUnshared(name, options);
  const worlds = [];
  const newWorld = (settings) => worlds[worlds.push(new World(settings)) - 1];
  const end = () => Promise.all(worlds.map((world) => world.killAll()));
  // Jobs have sessions of their own, so Ctrl-C does not reach them.
  for (const signal of ['SIGINT', 'SIGTERM'])
    process.removeAllListeners(signal).once(signal, () => end().then(() => process.exit(130)));
  const start = performance.now();
  try {
    const counts = await scenario.run({ short: options.short, random: new Random(options.seed).fork(name), newWorld });
    console.log(`${name}: ${counts} (${Math.round((performance.now() - start) / 1000)} s)`);
  } catch (error) {
    console.log(
      `${name}: FAILED with seed ${options.seed}; the evidence is in ${worlds.map((world) => world.dir).join(' ')}\n${error.stack}`,
    );
    return false;
  } finally {
    await end();
  }
  for (const world of worlds) fs.rmSync(world.dir, { recursive: true });
  return true;
}

const options = readArguments();
if (!options.unshared) console.log(`seed ${options.seed}`);
let passed = true;
for (const name of options.names) passed = (await runScenario(name, options)) && passed;
process.exit(passed ? 0 : 1);
