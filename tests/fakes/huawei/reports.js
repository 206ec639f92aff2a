// Stands in for the Terraform provider: tests/templates/keys reports each job's keys here. A report is
// no call of Stackfan's, so it meets no faults and is not among the calls.
import { Refusal, Violation } from './checks.js';
import { findKey } from './gateway.js';
import { projectOf } from './world.js';

export function reports(cloud) {
  async function receive({ bytes, params }) {
    const { environment, ...vars } = Object.fromEntries(new URLSearchParams(bytes.toString()));
    const env = Object.fromEntries([...environment.matchAll(/^(\w+)=(.*)$/gm)].map((match) => match.slice(1)));
    const region = env.HW_REGION_NAME;
    const key = findKey(cloud.world, env.HW_ACCESS_KEY, env.HW_SECURITY_TOKEN);
    if (env.HW_SECRET_KEY !== key.secret) throw new Violation(401, 'APIGW.0301', 'verify aksk signature fail');
    if (env.HW_DOMAIN_ID !== key.account.id || env.HW_PROJECT_ID !== projectOf(key.account.id, region))
      throw new Violation(401, 'APIGW.0301', "the account or project is not the key's");
    const failure = await cloud.ledger.outcome(cloud.ledger.record({ action: params.action, key, region, vars, env }));
    if (failure) throw new Refusal(400, 'VPC.0001', failure);
    // Keys that expired while the work was held fail it.
    findKey(cloud.world, key.access, key.token);
  }

  return {
    name: 'reports',
    prefix: '/reports',
    isOutside: true,
    routes: [{ name: 'Report', at: 'POST /{action}', run: receive }],
  };
}
