// Flips one bit of a stored value. Nothing may hold the home.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';

/** Triggers are off, as they are for a failing disk. */
export function change(world, statement) {
  execFileSync('sqlite3', [`${world.home}/stackfan.db`, '.dbconfig enable_trigger off', statement]);
}

function isJson(bytes) {
  try {
    JSON.parse(new TextDecoder('utf8', { fatal: true }).decode(bytes));
    return true;
  } catch {
    return false;
  }
}

/** The last row that meets `where` is hit. A flip that leaves JSON valid cannot be found, and is drawn again. */
export function flip(world, random, { table, column, where = 'true', bit }) {
  const [row] = world.query(
    `SELECT rowid AS n, typeof(${column}) AS type, hex(${column}) AS hex FROM ${table} WHERE ${where} ORDER BY 1 DESC LIMIT 1`,
  );
  assert(row?.hex, `the home has no ${table}.${column} where ${where}`);
  const sound = Buffer.from(row.hex, 'hex');
  let bytes;
  do {
    bytes = Buffer.from(sound);
    bytes[random.integer(0, bytes.length - 1)] ^= 1 << (bit ?? random.integer(0, 7));
  } while (isJson(bytes));
  world.note(`${table}.${column} of row ${row.n} becomes ${bytes.toString('hex').slice(0, 400)}`);
  change(
    world,
    `UPDATE ${table} SET ${column} = CAST(x'${bytes.toString('hex')}' AS ${row.type}) WHERE rowid = ${row.n}`,
  );
}
