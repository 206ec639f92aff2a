// Runs the fake until it is interrupted, and prints a config.yaml for it:
//   node main.js [--accounts N] [--latency MS] [--rate-limit N] [--duration MS] [--log] >HOME/config.yaml
// The keys to export, violations and, with --log, every call go to stderr.
import { parseArgs } from 'node:util';
import { FakeHuawei } from './cloud.js';
import { idOf, REGIONS } from './world.js';

const number = { type: 'string' };
const { values } = parseArgs({
  options: { accounts: number, latency: number, 'rate-limit': number, duration: number, log: { type: 'boolean' } },
});
const cloud = await FakeHuawei.start({
  latency: Number(values.latency ?? 0),
  rateLimit: Number(values['rate-limit'] ?? Infinity),
});
cloud.world.addProd(Number(values.accounts ?? 5));
cloud.stacks.duration = Number(values.duration ?? 1000);

console.log(`directory: {huawei: {tags: true}}
credentials: {huawei: {via: iam}}
huawei:
  endpoints: ${JSON.stringify(cloud.endpoints)}`);

const keys = Object.entries(cloud.environment('boss')).map((pair) => pair.join('='));
console.error(`# ${cloud.url} serves the OU /prod in ${REGIONS.join(' and ')}. The delegated administrator is ${idOf('admin')}.
export ${keys.join(' ')}`);

setInterval(() => {
  const pending = cloud.calls.findIndex((call) => !call.status);
  const answered = cloud.calls.splice(0, pending < 0 ? cloud.calls.length : pending);
  if (values.log)
    for (const call of answered) console.error(`# ${call.status} ${call.account} ${call.method} ${call.target}`);
  for (const violation of cloud.violations.splice(0)) console.error(`# VIOLATION ${violation}`);
}, 100);
