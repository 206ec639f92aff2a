// A site whose organization a test edits, for automation and manifests.
import fs from 'node:fs';
import { PROBE, Site, waitUntil } from './server.js';

export { PROBE, SOURCE, waitUntil } from './server.js';
export { expectCounts, expectHidden, suite } from './cloud.js';

export const TEMPLATE = `variable "stackfan_account_id" { type = string }
variable "days" {
  type    = number
  default = 30
}
variable "token" { default = "" }
variable "extra" {
  type    = any
  default = null
}
output "days" { value = var.days }
`;

export class FleetSite extends Site {
  accounts = {};

  // `accounts` is as for `place`, and `settings` are lines of config.yaml. The template "t" needs no
  // provider.
  constructor(t, accounts = { a1: 'a', a2: 'a' }, settings = '') {
    super(t, settings, 'rate_limit: 100000');
    this.write('t/main.tf', TEMPLATE);
    this.place(accounts);
  }

  // Maps an account to its OU (a, b, child, which is below b, or out), to its fields, or to null if
  // it leaves the organization.
  place(changes) {
    for (const [id, change] of Object.entries(changes)) {
      if (change)
        this.accounts[id] = { id, ...this.accounts[id], ...(typeof change === 'string' ? { parent: change } : change) };
      else delete this.accounts[id];
    }
    const units = Object.entries({ a: 'root', b: 'root', child: 'b', out: 'root' }).map(([id, parent]) => ({
      id,
      name: id,
      parent,
    }));
    const accounts = [{ id: 'boss', parent: 'root' }, { id: 'admin', parent: 'root' }, ...Object.values(this.accounts)];
    this.write(
      'org.new',
      JSON.stringify({
        management_account: 'boss',
        delegated_admins: ['admin'],
        root: 'root',
        units,
        accounts,
        ...this.orgFields,
      }),
    );
    fs.renameSync(`${this.dir}/org.new`, `${this.dir}/org.yaml`);
  }

  // Runs the command through the server, with a key.
  as(key, command, expected) {
    return this.cli(`${command} --endpoint ${this.url}`, expected, {
      STACKFAN_ACCESS_KEY: key.access_key,
      STACKFAN_SECRET_KEY: key.secret_key,
    });
  }

  // A deployed set on the noop executor or, with `probe`, on real tofu.
  async deployed(name, options = '', { targets = '--ou /a --region r1', probe = false } = {}) {
    const template = probe ? `${PROBE} --var dir=${this.dir}` : 't --executor noop';
    await this.cli(`set create ${name} --template ${template} ${options}`.trim());
    await this.cli(`instances create ${name} ${targets}`);
  }

  // Such as "a1/r1@1 a2/r1@2": each instance and its revision.
  async places(set = 's') {
    const { stack_instances: instances } = await this.json(`instances list ${set}`);
    return instances
      .map((each) => `${each.stack_domain_id}/${each.region}@${each.revision}`)
      .sort()
      .join(' ');
  }

  // Oldest first.
  async operations(set = 's') {
    return (await this.json(`op list ${set} --all`)).stack_set_operations.reverse();
  }

  // The probe's finished work, in order.
  work() {
    return this.read('ledger')
      .split('\n')
      .filter((line) => line.startsWith('end '))
      .map((line) => line.slice(4));
  }

  logged(event) {
    return this.log
      .split('\n')
      .slice(0, -1)
      .filter((line) => line.includes(`"${event}"`))
      .map((line) => JSON.parse(line));
  }

  async settles(wanted, set = 's') {
    await waitUntil(async () => (await this.places(set)) === wanted);
  }
}
