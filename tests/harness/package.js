import assert from 'node:assert/strict';
import { run } from './program.js';

export { PROGRAM, run, scratchDirectory } from './program.js';

// Every command's name, as --help lists them.
export async function commandNames(program) {
  const help = await run([program, '--help']);
  const names = [...help.matchAll(/^ {2}([a-z][a-z-]*(?: [a-z][a-z-]*)?) /gm)]
    .map((match) => match[1])
    .filter((name) => !name.startsWith('stackfan'));
  assert(names.includes('deploy') && names.includes('set create'), help);
  return names;
}
