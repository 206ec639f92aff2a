// A fleet on real tofu whose instances a test can make fail or drift; see templates/policy.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { FleetSite, SOURCE } from './fleet.js';

export const LENIENT = '--max-concurrent 100% --soft --tolerance 100%';

export class PolicySite extends FleetSite {
  #reader;

  // The accounts are a1, a2 and so on, all in /a.
  constructor(t, count) {
    super(t, Object.fromEntries(Array.from({ length: count }, (_, i) => [`a${i + 1}`, 'a'])));
  }

  async rolledOut(name = 's', options = '') {
    await this.cli(`set create ${name} --template ${SOURCE}/tests/templates/policy --var dir=${this.dir} ${LENIENT}`);
    await this.cli(`instances create ${name} --ou /a --region r1`);
    if (options) await this.cli(`set update ${name} ${options}`);
  }

  mendAll() {
    for (const name of ['broken', 'stuck']) fs.rmSync(`${this.dir}/${name}`, { recursive: true, force: true });
  }

  drifts(account, set = 's') {
    fs.rmSync(`${this.dir}/cloud/${set}/${account}`, { force: true });
  }

  // Reads one of the dashboard's routes, and checks the answer against the schema.
  async route(path) {
    this.#reader ??= this.json('key create --account boss --allow *');
    const { pathname, searchParams } = new URL(`/stackfan/v1/${path}`, this.url);
    const answer = await this.call(await this.#reader, 'GET', pathname, { query: Object.fromEntries(searchParams) });
    assert.equal(answer.status, 200, answer.text);
    return answer.body;
  }

  async health(name = 's') {
    return (await this.route(`overview?stack_set_name=${name}`)).sets[0];
  }

  // Maps each account to its instance.
  async instances(name = 's') {
    const { stack_instances: all } = await this.json(`instances list ${name}`);
    return Object.fromEntries(all.map((each) => [each.stack_domain_id, each]));
  }

  async metric(name) {
    const { text } = await this.call(undefined, 'GET', '/metrics');
    const line = text.split('\n').find((each) => each.startsWith(`stackfan_${name} `));
    return Number(line.split(' ').at(-1));
  }
}
