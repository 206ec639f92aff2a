// What RFS's stacks hold, and how their deployments and deletions unfold.
import { randomUUID } from 'node:crypto';

export const now = () => new Date().toISOString().replace(/\.\d+/, '');
export const isBusy = ({ status }) => status.endsWith('_IN_PROGRESS');

const STEPS = {
  ADD: ['CREATION', 'Creating...', 'Creation complete'],
  UPDATE: ['UPDATE', 'Modifying...', 'Modifications complete'],
  DELETE: ['DELETION', 'Destroying...', 'Destruction complete'],
};

// The changes that turn one map of resources into another.
export function difference(from, to) {
  return [...new Set([...to.keys(), ...from.keys()])].flatMap((address) => {
    const [before, after] = [from.get(address), to.get(address)];
    const attributes = Object.keys({ ...before?.attributes, ...after?.attributes })
      .map((name) => ({ name, previous_value: before?.attributes[name], target_value: after?.attributes[name] }))
      .filter((each) => each.previous_value !== each.target_value);
    if (before && after && attributes.length === 0) return [];
    const action = before && after ? 'UPDATE' : before ? 'DELETE' : 'ADD';
    return [{ address, action, attributes, resource: { ...before, ...after } }];
  });
}

export class Stacks {
  // Milliseconds that a deployment, deletion or plan takes.
  duration = 0;
  // Whether a busy stack's metadata still shows the variables from before. RFS allows either.
  showsOldWhileBusy = true;
  // The most stacks that were busy at once.
  peak = 0;

  #cloud;
  #stacks = new Map();
  #timers = new Set();
  #busy = 0;

  constructor(cloud) {
    this.#cloud = cloud;
  }

  get busy() {
    return this.#busy;
  }

  all() {
    return [...this.#stacks.values()];
  }

  // By the account's name. Without `name`, its only stack in the region.
  find(account, region, name) {
    if (name !== undefined) return this.#stacks.get(`${account} ${region} ${name}`);
    return this.all().find((stack) => stack.account === account && stack.region === region);
  }

  remove(stack) {
    this.#stacks.delete(`${stack.account} ${stack.region} ${stack.name}`);
  }

  // Changes a resource behind RFS's back, or deletes it if `attributes` is null.
  tamper(stack, address, attributes) {
    const resource = stack.live.get(address);
    if (attributes === null) stack.live.delete(address);
    else stack.live.set(address, { ...resource, attributes: { ...resource.attributes, ...attributes } });
  }

  // `resources` is what RFS has on record, and `live` what exists.
  create(call, settings) {
    const stack = {
      id: randomUUID(),
      name: call.body.stack_name,
      account: call.account,
      region: call.region,
      status: 'CREATION_COMPLETE',
      created: now(),
      updated: now(),
      settings,
      resources: new Map(),
      live: new Map(),
      outputs: {},
      events: [],
      deployments: [],
      plans: new Map(),
    };
    this.#stacks.set(`${stack.account} ${stack.region} ${stack.name}`, stack);
    this.#cloud.ledger.record({ action: 'create', key: call.key, region: stack.region, stack: stack.name });
    return stack;
  }

  // `input` holds the `template`, its `vars`, and the request's `body`. Returns the deployment's id.
  deploy(call, stack, input, done, id = randomUUID()) {
    stack.deployments.push(id);
    stack.earlierInput = stack.input;
    stack.input = input;
    this.#run(call, stack, 'deploy', input.template.render(input.vars), id, done);
    return id;
  }

  delete(call, stack) {
    this.#run(call, stack, 'delete', { resources: new Map(), outputs: {} });
  }

  later(action) {
    const timer = setTimeout(() => this.#timers.delete(timer) && action(), this.duration);
    this.#timers.add(timer);
  }

  close() {
    this.#timers.forEach(clearTimeout);
  }

  #run(call, stack, action, wanted, deployment, done) {
    const { ledger } = this.#cloud;
    const { vars = {}, body } = stack.input ?? {};
    const entry = ledger.record({
      action,
      key: call.key,
      region: stack.region,
      stack: stack.name,
      vars,
      template: body?.template_body,
    });
    const kind = action === 'delete' ? 'DELETION' : 'DEPLOYMENT';
    const note = (event_type, event_message, fields) =>
      stack.events.unshift({ deployment, time: now(), event_type, event_message, ...fields });
    Object.assign(stack, { status: `${kind}_IN_PROGRESS`, message: undefined, updated: now() });
    this.peak = Math.max(this.peak, ++this.#busy);
    note('LOG', `Starting to ${action} the stack`);
    this.later(async () => {
      const failure = (await ledger.outcome(entry)) ?? wanted.problem;
      if (wanted.resources) this.#apply(stack, wanted, failure, note);
      if (failure) note('ERROR', failure);
      Object.assign(stack, { status: `${kind}_${failure ? 'FAILED' : 'COMPLETE'}`, message: failure, updated: now() });
      if (action === 'delete' && !failure) this.remove(stack);
      this.#busy--;
      done?.();
    });
  }

  // A failure strikes the last change, so the others are left behind.
  #apply(stack, wanted, failure, note) {
    const about = ({ type, name, id }) => ({
      resource_type: type,
      resource_name: name,
      resource_id_key: id && 'id',
      resource_id_value: id,
    });
    for (const drift of difference(stack.resources, stack.live))
      note('DRIFT', `${drift.address}: Drift detected`, about(drift.resource));
    const changes = difference(stack.live, wanted.resources);
    for (const change of changes) {
      const { address, action, resource } = change;
      const [type, begun, ended] = STEPS[action];
      note(`${type}_IN_PROGRESS`, `${address}: ${begun}`, about(resource));
      if (failure && change === changes.at(-1)) {
        note(`${type}_FAILED`, `${address}: failed after 0s`, { ...about(resource), elapsed_seconds: 0 });
        continue;
      }
      resource.id ??= randomUUID();
      if (action === 'DELETE') stack.live.delete(address);
      else stack.live.set(address, resource);
      note(`${type}_COMPLETE`, `${address}: ${ended} after 0s [id=${resource.id}]`, {
        ...about(resource),
        elapsed_seconds: 0,
      });
    }
    stack.resources = new Map(stack.live);
    if (failure) return;
    stack.outputs = wanted.outputs;
    const count = (action) => changes.filter((change) => change.action === action).length;
    note(
      'SUMMARY',
      `Apply complete! Resources: ${count('ADD')} added, ${count('UPDATE')} changed, ${count('DELETE')} destroyed.`,
    );
  }
}
