import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';

export const PROGRAM = process.env.STACKFAN_PROGRAM;

// The standard output of a program that must exit with `expected`. `input` is written to it, and not ended.
export function run(argv, { expected = 0, input, ...options } = {}) {
  return new Promise((resolve, reject) => {
    const child = execFile(
      argv[0],
      argv.slice(1),
      { maxBuffer: Infinity, timeout: 600_000, ...options },
      (error, out, err) => {
        if ([expected].flat().includes(error ? (error.code ?? error.signal) : 0)) resolve(out);
        else reject(new Error(`${argv.join(' ')}: ${error?.code ?? error?.signal ?? 0}\n${out}${err}`));
      },
    );
    if (input) child.stdin.write(input);
  });
}

export function scratchDirectory(t) {
  const directory = fs.mkdtempSync('/tmp/stackfan-test-');
  t.after(() => fs.rmSync(directory, { recursive: true, force: true }));
  return directory;
}

// Every command's name, as --help lists them.
export async function commandNames(program) {
  const help = await run([program, '--help']);
  const names = [...help.matchAll(/^ {2}([a-z][a-z-]*(?: [a-z][a-z-]*)?) /gm)]
    .map((match) => match[1])
    .filter((name) => !name.startsWith('stackfan'));
  assert(names.includes('deploy') && names.includes('set create'), help);
  return names;
}
