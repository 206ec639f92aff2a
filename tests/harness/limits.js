// Runs the program under caps on memory and CPU time, and makes large inputs for it.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { gzipSync } from 'node:zlib';
import { Site } from './server.js';

export const MIB = 1 << 20;
export const PLACE = '--account a1 --region r1';

export const repeat = (count, make, separator = '') => Array.from({ length: count }, (_, i) => make(i)).join(separator);

// Names that all have one value under g_str_hash.
export const colliding = (i) => repeat(20, (bit) => ((i >> bit) & 1 ? 'az' : 'bY'));

// `files` are pairs of a path and its content.
export function zip(files) {
  const number = (size, value) => Buffer.from(Array.from({ length: size }, (_, i) => value >>> (8 * i)));
  const [entries, directory] = [[], []];
  let offset = 0;
  for (const [path, content] of files) {
    // Between its header and its checksum, gzip holds the same stream as zip.
    const gzipped = gzipSync(content, { level: 1 });
    const [name, packed] = [Buffer.from(path), gzipped.subarray(10, -8)];
    const sizes = [gzipped.readUInt32LE(gzipped.length - 8), packed.length, Buffer.byteLength(content)].map((value) =>
      number(4, value),
    );
    const fields = Buffer.concat([number(4, 20), number(2, 8), number(4, 0), ...sizes, number(4, name.length)]);
    entries.push(Buffer.concat([Buffer.from('PK\x03\x04'), fields, name, packed]));
    directory.push(Buffer.concat([Buffer.from('PK\x01\x02\x14\0'), fields, Buffer.alloc(10), number(4, offset), name]));
    offset += entries.at(-1).length;
  }
  const listing = Buffer.concat(directory);
  const count = number(2, files.length);
  return Buffer.concat([
    ...entries,
    listing,
    Buffer.from('PK\x05\x06\0\0\0\0'),
    count,
    count,
    number(4, listing.length),
    number(4, offset),
    number(2, 0),
  ]);
}

// `wrapper` is a command that runs `program`, such as prlimit with its options.
export class WrappedSite extends Site {
  constructor(t, program, wrapper) {
    super(t, '', 'rate_limit: 100000');
    this.program = program;
    this.wrapper = wrapper;
    this.write('empty/main.tf', '');
  }

  commandLine(command, wrapper = this.wrapper) {
    return [...wrapper, this.program, ...command.split(' ')];
  }

  // A last word of the form <FILE is the standard input.
  run(command, expected, wrapper = this.wrapper) {
    const [words, file] = command.split(' <');
    const input = file ? fs.openSync(file.startsWith('/') ? file : `${this.dir}/${file}`) : 'ignore';
    const options = {
      cwd: this.dir,
      env: this.env,
      stdio: [input, 'ignore', 'pipe'],
      encoding: 'utf8',
      maxBuffer: 64 * MIB,
    };
    const [program, ...args] = this.commandLine(words, wrapper);
    const result = spawnSync(program, args, options);
    if (file) fs.closeSync(input);
    assert.ifError(result.error);
    assert.equal(
      result.status ?? result.signal,
      expected,
      `${command.slice(0, 200)}: ${result.signal ?? result.status}\n${result.stderr.slice(0, 1000)}`,
    );
    return result.stderr;
  }
}
