// Builds shim.c, and steers it.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { constants } from 'node:os';
import { SOURCE } from '../harness/server.js';

// In the order of the struct in shim.c.
const FIELDS = ['clockOffset', 'errorNumber', 'countdown', 'failures'];
const FIELD_BYTES = BigInt64Array.BYTES_PER_ELEMENT;

export class Shim {
  /** Puts the shim under every program that the world starts from now on, runners included. */
  constructor(world) {
    const library = `${world.cloud}/shim.so`;
    this.controls = `${world.cloud}/shim.controls`;
    execFileSync('cc', ['-D_GNU_SOURCE', '-O1', '-shared', '-fPIC', '-o', library, `${SOURCE}/tests/chaos/shim.c`]);
    fs.writeFileSync(this.controls, new BigInt64Array(FIELDS.length));
    Object.assign(world.env, { LD_PRELOAD: library, CHAOS_SHIM: this.controls });
  }

  #set(field, value) {
    const fd = fs.openSync(this.controls, 'r+');
    fs.writeSync(fd, BigInt64Array.of(BigInt(value)), 0, FIELD_BYTES, FIELDS.indexOf(field) * FIELD_BYTES);
    fs.closeSync(fd);
  }

  /** Sets the wall clock that many seconds from the true time. */
  setClock(seconds) {
    this.#set('clockOffset', seconds);
  }

  /** Makes the nth write or sync of the database from now fail, once, with an error such as 'EIO'. */
  failWrite(n, error) {
    this.#set('errorNumber', constants.errno[error]);
    this.#set('countdown', n);
  }

  /** Kills the process in place of its nth write of the database, or sync of any file, from now. */
  killAtWrite(n) {
    this.#set('errorNumber', 0);
    this.#set('countdown', n);
  }

  disarm() {
    this.#set('countdown', 0);
  }

  /** How many writes it has failed. */
  get failures() {
    const bytes = Uint8Array.from(fs.readFileSync(this.controls));
    return Number(new BigInt64Array(bytes.buffer)[FIELDS.indexOf('failures')]);
  }
}
