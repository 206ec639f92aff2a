// What really happened, as tofu.sh and template/cloud.sh wrote it down. Stackfan never sees it.
import assert from 'node:assert/strict';
import fs from 'node:fs';

export class Ledger {
  constructor(path) {
    this.path = path;
    fs.writeFileSync(path, '');
  }

  /** Each is {event, account, value, id}. The id of a run of tofu, a 'job' or a 'check', is its attempt's. */
  entries() {
    const lines = fs.readFileSync(this.path, 'utf8').split('\n').slice(0, -1);
    return lines.map((line) => line.split(' ')).map(([event, account, value, id]) => ({ event, account, value, id }));
  }

  /** The entries that have all of the given fields. */
  find(fields) {
    return this.entries().filter((entry) => Object.entries(fields).every(([name, value]) => entry[name] === value));
  }

  /** The entries that created what still exists. Fails if the history breaks a rule. */
  live() {
    const live = new Map();
    for (const entry of this.entries()) {
      assert.notEqual(entry.event, 'overlap', `two jobs ran at once in ${entry.account}`);
      if (entry.event === 'create') live.set(entry.id, entry);
      if (entry.event === 'destroy')
        assert(live.delete(entry.id), `${entry.id} was destroyed twice in ${entry.account}`);
    }
    return [...live.values()];
  }
}
