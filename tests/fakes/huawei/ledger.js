// What was done in which account, through either executor. Tests hold up or fail that work here.

export class Ledger {
  // Each has `action` (create, deploy, delete or plan), `account` (the name of the keys' account), `chain`
  // (the agencies that led to the keys), `region`, `vars`, and `result` once it has ended.
  entries = [];
  // Given an entry, returns the message with which that work fails, if it does.
  failWhen = () => undefined;

  #report;
  #holds = new Set();

  constructor(report) {
    this.#report = report;
  }

  // Keeps matching work from ending until the returned function is called.
  hold(matches = () => true) {
    const hold = { matches };
    hold.released = new Promise((resolve) => (hold.release = resolve));
    this.#holds.add(hold);
    return () => this.#holds.delete(hold) && hold.release();
  }

  releaseAll() {
    for (const hold of this.#holds) hold.release();
    this.#holds.clear();
  }

  // Sorted lines of "ACCOUNT REGION", followed by the variable `value` for a deployment that has one.
  lines(action) {
    const entries = this.entries.filter((entry) => entry.action === action);
    return entries
      .map(({ account, region, vars }) =>
        `${account} ${region} ${action === 'deploy' ? (vars.value ?? '') : ''}`.trim(),
      )
      .sort();
  }

  // A template that declares Stackfan's variables says where it was meant to land.
  record({ key, vars = {}, ...fields }) {
    const entry = { account: key.account.name, chain: key.chain, key, vars, ...fields };
    const { stackfan_account_id: id = key.account.id, stackfan_region: region = entry.region } = vars;
    if (id !== key.account.id || region !== entry.region)
      this.#report(`work for ${id} in ${region} went to ${entry.account} in ${entry.region}`);
    this.entries.push(entry);
    return entry;
  }

  // Waits out the holds, and gives the failure's message, if any.
  async outcome(entry) {
    await Promise.all([...this.#holds].filter((hold) => hold.matches(entry)).map((hold) => hold.released));
    const failure = this.failWhen(entry) || undefined;
    entry.result = failure ? 'failed' : 'complete';
    return failure;
  }
}
