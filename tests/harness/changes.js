// Sites and small views for the tests of previews, approval, waves, rollback, drift and dependencies.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { Site, waitUntil } from './server.js';
import { CloudSite, NORTH, PROD } from './cloud.js';

// Tests, in one file. They spend most of their time waiting for the fake's stacks.
export const AT_ONCE = 12;
export const OWN = '/stackfan/v1/stack-sets/s';
export const WIDE = '--max-concurrent 100% --soft';
export const idOfOperation = (operation) => operation.stack_set_operation_id;
export const namesIn = (items) => items.map((item) => item.account_name).sort();
export const causes = (operation) => operation.skipped_tasks.map((task) => `${task.account_name} ${task.cause}`).sort();
export const actions = (group) => group.changes.map((change) => `${change.action} ${change.address}`).sort();
export const failOn = (value, account) => (entry) =>
  entry.action === 'deploy' &&
  entry.vars.value === value &&
  (account ?? entry.account) === entry.account &&
  `no quota for ${value}`;

// The set "s" on the rfs executor, with the value "one" in each account of /prod.
export async function rfsFleet(t, { options = '', ...settings } = {}) {
  const site = await CloudSite.start(t, settings);
  await site.createSet('rfs');
  await site.cli(`instances create s ${PROD} ${WIDE}`);
  if (options) await site.cli(`set update s ${options}`);
  site.cloud.ledger.entries.length = 0;
  return site;
}

// The value that each account really holds, in the order a1, a2 and so on.
export const live = (site) =>
  site.cloud.stacks
    .all()
    .filter((stack) => stack.region === NORTH && stack.live.has('huaweicloud_vpc.main'))
    .sort((a, b) => a.account.localeCompare(b.account))
    .map((stack) => stack.live.get('huaweicloud_vpc.main').attributes.description)
    .join(' ');

// What has been deployed or deleted since the last call.
export function takeWork(site) {
  const { ledger } = site.cloud;
  // A preview of a new instance makes and deletes an empty stack.
  ledger.entries = ledger.entries.filter((entry) => entry.template);
  const lines = [...ledger.lines('deploy'), ...ledger.lines('delete').map((line) => `${line} deleted`)];
  ledger.entries.length = 0;
  return lines.map((line) => line.replace(` ${NORTH}`, '')).join(', ');
}

// "LATEST/PROMOTED"
export async function revisions(site, set = 's') {
  const shown = await site.json(`set show ${set}`);
  return `${shown.latest_revision}/${shown.promoted_revision}`;
}

export const showOperation = (site, id = '') => site.json(`op show s ${id}`.trim(), [0, 1, 3, 4]);
export const waitForHold = (site, hold) => waitUntil(async () => (await showOperation(site)).hold === hold);

// Runs the command until `condition` holds, and then kills it outright.
export async function crash(site, command, condition) {
  const running = site.cli(command, 'SIGKILL');
  await waitUntil(condition);
  running.child.kill('SIGKILL');
  await running;
}

// With no cloud and no server: a1 and a2 are in /prod of org.yaml, and the region is r1.
export class LocalSite extends Site {
  constructor(t) {
    super(t, '', '');
  }

  // Creates the set from this text, and its instances in /prod.
  async deployed(name, template, options = '', env = {}) {
    this.write(`${name}.tf`, template);
    await this.cli(`set create ${name} --template ${name}.tf ${WIDE} ${options}`.trim(), 0, env);
    await this.cli(`instances create ${name} --ou /prod --region r1`);
  }

  async outputs(set, name) {
    return (await this.json(`outputs ${set}`)).instances.map((instance) => instance.outputs[name]);
  }
}

export function expectNotStored(site, secrets) {
  const home = `${site.dir}/home`;
  for (const name of fs.readdirSync(home, { recursive: true })) {
    if (!fs.lstatSync(`${home}/${name}`).isFile()) continue;
    const bytes = fs.readFileSync(`${home}/${name}`);
    for (const secret of secrets) assert(!bytes.includes(secret), `${secret} is in ${name}`);
  }
}
