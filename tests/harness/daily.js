// A site for the tests of freezes, exemptions, retries and repairs. The set under test is "s".
import { FleetSite } from './fleet.js';
import { receiver, SECRET } from './webhooks.js';

export { expectCounts, SOURCE, suite, waitUntil } from './fleet.js';

export const WHY = '--reason why';
export const at = (accounts) => `--account ${accounts} --region r1`;
export const idOf = (operation) => operation.stack_set_operation_id;
export const skips = (operation) =>
  operation.skipped_tasks
    .map((task) => `${task.stack_domain_id} ${task.cause}`)
    .sort()
    .join(', ');

export class DailySite extends FleetSite {
  // A site whose `events` gives the notifications of that name.
  static async withWebhook(t, accounts) {
    const hook = await receiver(t);
    const site = new DailySite(t, accounts, `webhooks:\n${hook.line()}`);
    site.write('home/hook.secret', SECRET);
    site.events = (name) => hook.taken().filter((body) => body.event === name);
    return site;
  }

  // Returns the id. `options` are the operand and the targets.
  async freeze(options = '') {
    return (await this.json(`freeze add ${options} --for 1h ${WHY}`.replace('  ', ' '))).freeze_id;
  }

  async exempt(account, length = '30d') {
    return (await this.json(`exempt add s --account ${account} --for ${length} ${WHY}`)).exemption_id;
  }

  async instance(account) {
    return this.json(`instances show s ${at(account)}`);
  }

  // Such as "a1 current, a2 exempt".
  async states() {
    const { stack_instances: instances } = await this.json('instances list s');
    return instances
      .map((each) => `${each.stack_domain_id} ${each.facts.state}`)
      .sort()
      .join(', ');
  }

  // "LATEST/PROMOTED"
  async revisions() {
    const shown = await this.json('set show s');
    return `${shown.latest_revision}/${shown.promoted_revision}`;
  }
}
