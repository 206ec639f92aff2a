import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { expectHidden, FleetSite, PROBE, SOURCE, suite, TEMPLATE } from '../../harness/fleet.js';

const APPLY = 'apply -f m.yaml';
const on = (ou, regions = 'r1') => [{ ou, regions }];
const set = (name, fields) => ({ name, template: 't', executor: 'noop', targets: on('/a'), ...fields });
const probe = (site, name, fields) =>
  set(name, { template: PROBE, executor: 'tofu', vars: { dir: site.dir, value: name }, ...fields });
const write = (site, sets, name = 'fleet') =>
  site.write('m.yaml', JSON.stringify({ name: name ?? undefined, sets }, null, 1));
const headlines = ({ steps }) => steps.map((step) => `${step.stack_set_name}: ${step.description.split('\n')[0]}`);
const names = async (site) => (await site.json('set list')).stack_sets.map((each) => each.stack_set_name).sort();

// Applies it, and checks that a second run has nothing to do.
async function converge(site, sets, options = '') {
  if (sets) write(site, sets);
  const first = await site.json(`${APPLY} ${options}`.trim());
  assert.deepEqual(headlines(await site.json(APPLY)), []);
  return headlines(first);
}

suite('manifests', () => {
  test('the manifest in the documentation works', async (t) => {
    const site = new FleetSite(t, {}, 'health_checks: {smoke: {command: [/bin/true]}}');
    site.write(
      'org.yaml',
      `management_account: boss
root: r
units: [{id: p, name: prod, parent: r}, {id: d, name: dev, parent: r}]
accounts: [{id: boss, parent: r}, {id: "012345678901", parent: p, tags: {tier: gold}}]
`,
    );
    site.write(
      'm.yaml',
      fs
        .readFileSync(`${SOURCE}/docs/reference/manifests.md`, 'utf8')
        .match(/```yaml\n([^]*?)```/)[1]
        .replace('bake: 15m', 'bake: 1s'),
    );
    site.write('network/main.tf', 'output "vpc_id" { value = "vpc-1" }');
    site.write(
      'audit/main.tf',
      `${['token', 'vpc_id', 'owner'].map((name) => `variable "${name}" { type = string }\n`).join('')}
variable "retention_days" { type = number }
variable "teams" { type = list(string) }
output "all" { value = "\${var.vpc_id} \${var.retention_days} \${var.teams[1]} \${var.owner}" }`,
    );
    site.write('audit.tfvars', 'owner = "ops"');
    site.env.AUDIT_TOKEN = 'hush-hush-token';
    const held = (await site.json(APPLY, 4)).steps.findLast((step) => step.operation).operation;
    assert.equal(held.hold, 'gate');
    await site.serve();
    await site.as(await site.key('boss'), `approve audit ${held.stack_set_operation_id}`);
    await converge(site);
    const { instances } = await site.json('outputs audit');
    assert.deepEqual(instances.map((each) => `${each.region} ${each.outputs.all}`).sort(), [
      'ap-southeast-1 vpc-1 90 platform ops',
      'cn-north-4 vpc-1 365 platform ops',
    ]);
    assert.equal((await site.json('schedule list')).schedules.length, 2);
  });

  test('what it leaves out is reset, and a second run does nothing', async (t) => {
    const site = new FleetSite(t, {
      a1: 'a',
      a2: { parent: 'a', status: 'suspended' },
      b1: { parent: 'child', tags: { tier: 'gold' } },
    });
    const bare = set('s', {
      targets: [
        { ou: ['/a', '/b'], regions: 'r1' },
        { ou: '/out', regions: 'r2' },
        { accounts: 'a1', regions: 'r1' },
      ],
    });
    const shown = async () => {
      const { update_time, latest_revision, promoted_revision, ...rest } = await site.json('set show s');
      assert(update_time && latest_revision === promoted_revision);
      return rest;
    };
    await converge(site, [bare]);
    const before = await shown();
    await site.cli('instances update s --account a1 --region r1 --var token=own');
    await converge(site, [
      {
        ...bare,
        description: 'All of it',
        timeout: '5m',
        parallel_operations: true,
        auto_rollback: false,
        rollback_on_failure: true,
        separate_approver: true,
        vars: { days: 7, extra: { list: [1, '007', true] } },
        rules: [{ tags: { tier: 'gold' }, vars: { days: 365 } }],
        preferences: { max_concurrent: '50%', tolerance: 1, soft: true, region_order: ['r2', 'r1'] },
        waves: [1, '50%'],
        auto_deploy: { leavers: 'destroy', max_destroy: 0 },
        schedules: [
          { do: 'drift', rate: '6h' },
          { name: 'nightly', do: 'repair', cron: '0 3 * * *', preferences: { tolerance: 1 } },
        ],
      },
    ]);
    assert.notDeepEqual(await shown(), before);
    await converge(site, [bare], '--yes');
    assert.deepEqual(await shown(), before);
    assert.deepEqual((await site.json('schedule list')).schedules, []);
    assert.match((await site.cli('vars explain s --account a1 --region r1')).out, /token.*own/);
  });

  test('a mistake anywhere is refused with its line, and nothing changes', async (t) => {
    const site = new FleetSite(t);
    const line = (text) =>
      `  - {name: s, template: t, executor: noop,\n     ${text.startsWith('targets') ? '' : 'targets: {ou: /a, regions: r1}, '}${text}}`;
    for (const [text, message] of [
      ['targets: {ou: /nowhere, regions: r1}', /nowhere/],
      ['targets: {ou: [], regions: r1}', /'ou' is empty/],
      ['targets: [null]', /an item of 'targets' is empty/],
      ['targets: {ou: /a, regions: r1, tags: {a: 1, a: 2}}', /'a' is set twice/],
      ['schedules: {do: drift, cron: "61 * * * *"}', /61/],
      ['schedules: {do: drift, cron: "0 0 30 2 *"}', /never/],
      ['schedules: [{do: drift, rate: 1h}, {do: drift, rate: 2h}]', /two schedules/],
      ['waves: [{gate: true}, 1]', /wave 1/],
      ['waves: {percentage: 101}', /100/],
      ['waves: null', /'waves' is empty/],
      ['preferences: {tolerance: null}', /'tolerance' is empty/],
      ['vars: {days: null}', /'days' is empty/],
      ['vars: {dais: 1}', /dais/],
      ['vars: {extra: {a: 1, a: 2}}', /'a' is set twice/],
      ['var_env: {token: NOT_SET_ANYWHERE}', /unset/],
      ['depends_on: absent', /absent/],
      ['aproval: always', /approval/],
    ]) {
      site.write(
        'm.yaml',
        `sets:\n  - {name: good, template: t, executor: noop, targets: {ou: /a, regions: r1}}\n${line(text)}\n`,
      );
      const refusal = await site.refusal(APPLY);
      assert.match(refusal, message);
      assert.match(refusal, /m\.yaml:4/);
    }
    write(site, [set('x', { depends_on: 'y' }), set('y', { depends_on: 'x' })]);
    assert.match(await site.refusal(APPLY), /cycle: x -> y -> x/);
    assert.deepEqual(await names(site), []);
  });

  test('removals need consent before any step, and --dry-run changes nothing', async (t) => {
    const site = new FleetSite(t, { a1: 'a', a2: 'a', a3: 'a', b1: 'b' });
    await converge(site, [set('s', { targets: on(['/a', '/b']) }), set('old')]);
    site.place({ a2: 'out', a3: null });
    write(site, [set('new'), set('s')]);
    assert.match(await site.refusal(APPLY), /--yes/);
    const { steps } = await site.json(`${APPLY} --dry-run --yes`);
    assert.deepEqual(
      steps.filter((step) => step.stack_set_name === 's' && step.removes).map((step) => step.description),
      ['forget, and keep the resources of, 2 instances in r1\na2, a3', 'destroy 1 instance in r1\nb1'],
    );
    assert.deepEqual(await names(site), ['old', 's']);
    await converge(site, null, '--yes');
    assert.deepEqual([await names(site), await site.places()], [['new', 's'], 'a1/r1@1']);
  });

  test("a manifest neither takes nor deletes another's sets", async (t) => {
    const site = new FleetSite(t);
    await converge(site, [set('s')]);
    for (const name of ['other', null]) {
      write(site, [set('s')], name);
      assert.match(await site.refusal(APPLY), /belongs to the manifest named 'fleet'/);
      write(site, [], name);
      assert.deepEqual((await site.json(APPLY)).steps, []);
    }
    await site.cli('set update s --no-manifest');
    assert.deepEqual(await converge(site, []), []);
  });

  test('a set that is renamed, or hands an account over, is destroyed before the other is made', async (t) => {
    const site = new FleetSite(t, { a1: 'a' });
    await converge(site, [probe(site, 'old')]);
    await converge(site, [probe(site, 'new')], '--yes');
    await converge(site, [probe(site, 'heir'), probe(site, 'new', { targets: [] })], '--yes');
    assert.deepEqual(site.work(), [
      'create a1 r1 old',
      'destroy a1 r1 old',
      'create a1 r1 new',
      'destroy a1 r1 new',
      'create a1 r1 heir',
    ]);
  });

  test('dependents are made last and removed first, and a set in use is not destroyed', async (t) => {
    const site = new FleetSite(t, { a1: 'a' });
    const both = (regions) => [
      set('s', { depends_on: 'base', targets: on('/a', regions) }),
      set('base', { targets: on('/a', regions) }),
    ];
    const only = (word, steps) => steps.filter((step) => step.includes(word)).map((step) => step.split(':')[0]);
    assert.deepEqual(only('create 2', await converge(site, both(['r1', 'r2']))), ['base', 's']);
    assert.deepEqual(only('destroy', await converge(site, both('r1'), '--yes')), ['s', 'base']);

    write(site, [set('s', { depends_on: 'base' })]);
    assert.match(
      await site.refusal(`${APPLY} --yes`),
      /m\.yaml:\d+: the set 's' depends on 'base', which the manifest drops/,
    );
    await site.cli('set create outsider --template t --executor noop --depends-on base');
    write(site, [set('s')]);
    assert.match(await site.refusal(`${APPLY} --yes`), /'outsider' depends on 'base'/);
    await site.cli('set delete outsider --yes');
    assert.deepEqual(await converge(site, null, '--yes'), [
      's: deploy the new revision 2 to 1 instance',
      'base: destroy 1 instance in r1',
      'base: delete the set',
    ]);
  });

  test('a changed output reaches the set that takes it, in the same run', async (t) => {
    const site = new FleetSite(t, { a1: 'a' });
    const sets = (days) => [
      set('s', { executor: 'tofu', depends_on: { set: 'base', vars: { days: 'days' } } }),
      set('base', { executor: 'tofu', vars: { days } }),
    ];
    await converge(site, sets(1));
    await converge(site, sets(2));
    assert.equal((await site.json('outputs s')).instances[0].outputs.days, 2);
  });

  test('auto-deploy is turned on only once the scope is the new one', async (t) => {
    const site = new FleetSite(t);
    await site.serve();
    await converge(site, [set('s')]);
    site.place({ a2: 'b' });
    const steps = await converge(site, [
      set('s', { description: 'Wider', targets: on(['/a', '/b']), auto_deploy: { leavers: 'destroy' } }),
    ]);
    assert.deepEqual(steps, [
      's: change its settings',
      's: record its targets',
      's: turn on auto-deploy',
      's: weaken its guards after the other steps',
    ]);
    site.place({ a3: 'a' });
    await site.settles('a1/r1@1 a2/r1@1 a3/r1@1');
    const operations = await site.operations();
    assert(operations.length > 0);
    assert(!operations.some((operation) => operation.action.startsWith('DELETE')));
  });

  test('it stops at a failure, and promotes the revision once the failing account is dropped', async (t) => {
    const site = new FleetSite(t);
    const sets = (value, accounts) => [
      probe(site, 's', { vars: { dir: site.dir, value }, targets: { accounts, regions: 'r1' } }),
    ];
    await converge(site, sets('one', ['a1', 'a2']));
    site.write('fail.a2', '');
    write(site, [...sets('two', ['a1', 'a2']), set('later')]);
    assert.deepEqual(
      (await site.json(APPLY, 1)).steps.filter((step) => step.done),
      [],
    );
    site.remove('fail.a2');
    assert((await converge(site, sets('two', ['a1']), '--yes')).includes('s: promote revision 2'));
    assert.equal((await site.json('set show s')).promoted_revision, 2);
  });

  test("a new key takes over a revoked one's schedules and auto-deploy", async (t) => {
    const site = new FleetSite(t);
    await site.serve();
    const [old, next] = [await site.key('boss'), await site.key('boss')];
    write(site, [set('s', { auto_deploy: true, schedules: { do: 'drift', rate: '1d' } })]);
    await site.as(old, APPLY);
    assert.deepEqual((await site.as(next, `${APPLY} --json`)).json.steps, []);
    await site.cli(`key revoke ${old.access_key}`);
    assert.equal(
      headlines((await site.as(next, `${APPLY} --json`)).json).filter((step) => step.includes('take over')).length,
      2,
    );
    assert((await site.json('schedule list')).schedules[0].principal.includes(next.access_key));
    site.place({ a3: 'a' });
    await site.settles('a1/r1@1 a2/r1@1 a3/r1@1');
    assert.deepEqual(await converge(site), []);
  });

  test("it goes around neither a key's permissions nor a set's approval", async (t) => {
    const site = new FleetSite(t, { a1: 'a' });
    await site.serve();
    write(site, [probe(site, 's', { approval: 'always' })]);
    const { operation } = (await site.json(APPLY, 4)).steps.findLast((step) => step.operation);
    assert.deepEqual(site.work(), []);
    await site.cli(`approve s ${operation.stack_set_operation_id}`);
    await converge(site);
    write(site, [probe(site, 's')]);
    const key = await site.key('boss', '--allow * --deny stackfan:approval:configure');
    assert.match((await site.as(key, APPLY, 2)).err, /approval:configure/);
  });

  test('no secret shows in the difference', async (t) => {
    const site = new FleetSite(t);
    site.write('t/main.tf', `${TEMPLATE}variable "key" { sensitive = true }`);
    let shown = '';
    for (const [round, options] of [
      ['first', ''],
      ['second', ' --json'],
      ['third', ''],
    ]) {
      const secret =
        round === 'third' ? {} : { var_env: { token: 'SECRET' }, rules: { ou: '/a', var_env: { token: 'SECRET' } } };
      write(site, [set('s', { vars: { key: `${round}-hush` }, ...secret })]);
      const { out, err } = await site.cli(APPLY + options, 0, { SECRET: `${round}-hush-token` });
      shown += out + err;
    }
    assert.match(shown, /var token: "<sensitive>" -> "<sensitive>"/);
    expectHidden(shown + JSON.stringify(await site.audit()), ['hush']);
  });
});
