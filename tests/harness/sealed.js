// Reads a database's sealed values without Stackfan's help.
import { execFileSync } from 'node:child_process';

const query = (database, sql) =>
  JSON.parse(
    execFileSync('sqlite3', ['-json', '-cmd', '.timeout 180000', database, sql], { maxBuffer: Infinity }).toString() ||
      '[]',
  );

// The start of every BLOB in any column, as {place, hex}. That is its nonce, which each sealing draws afresh.
export function sealedValues(database) {
  const columns = query(
    database,
    "SELECT t.name AS t, c.name AS c FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'",
  );
  const reads = Object.entries(columns.reduce((all, { t, c }) => ({ ...all, [t]: [...(all[t] ?? []), c] }), {})).map(
    ([table, names]) =>
      `SELECT * FROM (${names.map((name) => `SELECT '${table}.${name}' AS place, hex(substr("${name}", 1, 24)) AS hex FROM "${table}" WHERE typeof("${name}") = 'blob' AND length("${name}")`).join(' UNION ALL ')})`,
  );
  return query(database, reads.join(' UNION ALL '));
}

// The places of the `earlier` values that the database still has.
export function survivors(earlier, database) {
  const present = new Set(sealedValues(database).map(({ hex }) => hex));
  return earlier.filter(({ hex }) => present.has(hex)).map(({ place }) => place);
}
