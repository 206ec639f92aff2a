// Decides which calls go wrong. The gateway carries it out.

// "throttle", "fail", "garbage" and "reset" turn the call away: with 429, 500, a 502 in HTML, or a closed
// connection. "stall" never answers. "drop", "timeout" and "mute" act first, and then close the connection,
// answer 504, or never answer.
export const FAULT_KINDS = ['throttle', 'fail', 'garbage', 'reset', 'stall', 'drop', 'timeout', 'mute'];

export class Faults {
  #rules = [];
  #accepted = new Map();

  // `kind` is one of FAULT_KINDS, an answer {status, body}, or a function that runs, and is awaited, before
  // the call goes ahead. `when` is an operation's name or a predicate of the call. The fault starts at
  // the `nth` such call and strikes `times` times.
  add(kind, { when = () => true, nth = 1, times = 1 } = {}) {
    if (typeof kind === 'string' && !FAULT_KINDS.includes(kind)) throw new Error(`no such fault: ${kind}`);
    const matches = typeof when === 'string' ? (call) => call.operation === when : when;
    const rule = { kind, matches, nth, times, seen: 0, hits: [] };
    rule.clear = () => (this.#rules = this.#rules.filter((other) => other !== rule));
    this.#rules.push(rule);
    return rule;
  }

  pick(call) {
    const due = this.#rules.filter(
      (rule) => rule.matches(call) && ++rule.seen >= rule.nth && rule.hits.length < rule.times,
    );
    due[0]?.hits.push(call);
    return due[0]?.kind;
  }

  // Whether a service in a region has already accepted `limit` calls within the last second.
  isOverLimit(call, limit) {
    if (limit === Infinity) return false;
    const bucket = `${call.service.name} ${call.region}`;
    const now = performance.now();
    const times = (this.#accepted.get(bucket) ?? []).filter((time) => time > now - 1000);
    this.#accepted.set(bucket, times);
    if (times.length >= limit) return true;
    times.push(now);
    return false;
  }
}
