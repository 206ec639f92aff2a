// In a manifest, one bad thing stops only itself and what rests on it.
import assert from 'node:assert/strict';
import test from 'node:test';
import { FleetSite, PROBE, suite, waitUntil } from '../../harness/fleet.js';

const APPLY = 'apply -f m.yaml';
const set = (name, fields) => ({
  name,
  template: 't',
  executor: 'noop',
  targets: { ou: '/a', regions: 'r1' },
  ...fields,
});
const probe = (site, name, fields) =>
  set(name, { template: PROBE, executor: 'tofu', vars: { dir: site.dir, value: name }, ...fields });
const write = (site, sets) => site.write('m.yaml', JSON.stringify({ name: 'fleet', sets }));
const names = async (site) => (await site.json('set list')).stack_sets.map((each) => each.stack_set_name).sort();

// Each set's results in order, without repeats.
function results({ steps }) {
  const bySet = {};
  for (const step of steps) {
    assert.equal(step.done, step.result === 'done');
    (bySet[step.stack_set_name] ??= new Set()).add(step.result);
  }
  return Object.fromEntries(Object.entries(bySet).map(([name, own]) => [name, [...own].join(' ')]));
}

suite(
  'apply',
  () => {
    test('goes on after failures within the tolerance, and exits 1', async (t) => {
      const site = new FleetSite(t, { a1: 'a', a2: 'a', a3: 'a' });
      write(site, [
        probe(site, 's', { preferences: { tolerance: 2 }, schedules: { do: 'drift', rate: '1d' } }),
        set('later'),
      ]);
      site.write('fail.a2', '');
      assert.deepEqual(results(await site.json(APPLY, 1)), { s: 'done partial', later: 'done' });
      assert.equal((await site.json('schedule list')).schedules.length, 1);
      assert.match(
        (await site.cli(APPLY, 1)).out,
        /^s +deploy revision 1 to 1 instance +done in part\n\nDone: 0 of 1 step\./m,
      );
      site.remove('fail.a2');
      assert.match((await site.cli(APPLY)).out, /The manifest is applied/);
    });

    test('stops a set whose revision reached no instance, and goes on with the others', async (t) => {
      const site = new FleetSite(t, { a1: 'a' });
      site.write('old/main.tf', 'resource "terraform_data" "a" {}');
      site.write(
        'new/main.tf',
        'resource "terraform_data" "b" {}\nmoved {\n  from = terraform_data.a\n  to = terraform_data.b\n}',
      );
      for (const template of ['old', 'new']) {
        write(site, [set('s', { template, executor: 'tofu' })]);
        await site.cli(APPLY);
      }
      site.place({ b1: 'b' });
      write(site, [
        set('s', { template: 'old', executor: 'tofu', targets: { ou: ['/a', '/b'], regions: 'r1' } }),
        set('after', { depends_on: 's' }),
        set('other'),
      ]);
      const outcome = await site.json(APPLY, 1);
      assert(outcome.steps.find((step) => step.operation).operation.withdrawn);
      assert.deepEqual(results(outcome), { s: 'failed left_out', after: 'left_out', other: 'done' });
      assert.equal(await site.places(), 'a1/r1@2');
    });

    test('--keep-going leaves out only a failed set and those that depend on it, directly or not', async (t) => {
      const site = new FleetSite(t, { a1: 'a' });
      const settled = [probe(site, 'base'), set('middle', { depends_on: 'base' })];
      write(site, settled);
      await site.cli(APPLY);
      site.write('fail.bad', '');
      write(site, [
        probe(site, 'base', { vars: { dir: site.dir, value: 'bad' } }),
        settled[1],
        set('top', { depends_on: 'middle' }),
        set('free'),
      ]);
      assert.deepEqual(results(await site.json(APPLY, 1)), { base: 'failed', top: 'left_out', free: 'left_out' });
      const { out } = await site.cli(`${APPLY} --keep-going`, 1);
      assert.match(out, /^top +create the set +left out, for base$/m);
      assert.match(out, /^free +create 1 instance in r1 +done$/m);
      assert.deepEqual(await names(site), ['base', 'free', 'middle']);
    });

    test('--keep-going goes past a set that waits for a person, or is refused', async (t) => {
      const site = new FleetSite(t);
      const gated = set('gated', { waves: { count: 1, gate: true } });
      write(site, [gated, set('after', { depends_on: 'gated' }), set('free')]);
      const { out } = await site.cli(`${APPLY} --keep-going`, 4);
      const [, approval] = out.match(/^Done: [^]*stackfan (approve gated \w+ --at-wave 1)$/m);
      assert.deepEqual(await names(site), ['free', 'gated']);

      write(site, [{ ...gated, description: 'Changed' }, set('free', { description: 'Changed' })]);
      const refused = await site.json(APPLY, 2);
      assert.match(refused.error_msg, /set 'gated'.*waits for approval/);
      assert.deepEqual(results(refused), { gated: 'refused left_out', free: 'left_out' });
      assert.deepEqual(results(await site.json(`${APPLY} --keep-going`, 1)), {
        gated: 'refused left_out',
        free: 'done',
      });
      await site.cli(approval);
      await site.cli(APPLY);
    });

    for (const [tolerance, options, result] of [
      [0, ' --keep-going', 'failed'],
      [1, '', 'partial'],
    ])
      test(`a removal that is ${result} holds back other sets' creations, and the removal of what it uses`, async (t) => {
        const site = new FleetSite(t, { a1: 'a' });
        write(site, [
          set('base'),
          probe(site, 'old', { depends_on: 'base', preferences: { tolerance } }),
          set('spare'),
        ]);
        await site.cli(APPLY);
        site.write('fail.old', '');
        write(site, [set('heir'), set('spare', { description: 'Changed' })]);
        const outcome = await site.json(`${APPLY} --yes${options}`, 1);
        assert.deepEqual(results(outcome), {
          old: `${result} left_out`,
          base: 'left_out',
          heir: 'done left_out',
          spare: 'done',
        });
        assert.deepEqual([await site.places('base'), await site.places('heir')], ['a1/r1@1', '']);
        site.remove('fail.old');
        await site.cli(`${APPLY} --yes`);
        assert.deepEqual([await names(site), await site.places('heir')], [['heir', 'spare'], 'a1/r1@1']);
      });

    test('a dropped set stays while the deployment that stops using it has failed', async (t) => {
      const site = new FleetSite(t, { a1: 'a' });
      write(site, [set('base'), probe(site, 's', { depends_on: 'base' })]);
      await site.cli(APPLY);
      site.write('fail.bad', '');
      write(site, [probe(site, 's', { vars: { dir: site.dir, value: 'bad' } })]);
      assert.deepEqual(results(await site.json(`${APPLY} --yes --keep-going`, 1)), { s: 'failed', base: 'left_out' });
    });

    test('Ctrl-C stops it, even with --keep-going', async (t) => {
      const site = new FleetSite(t, { a1: 'a' });
      write(site, [probe(site, 's'), set('free')]);
      site.write('hold', '');
      const running = site.cli(`${APPLY} --keep-going --json`, 1);
      let said = '';
      running.child.stderr.on('data', (chunk) => (said += chunk));
      await waitUntil(() => site.ledger('begin create'));
      running.child.kill('SIGINT');
      await waitUntil(() => said.includes('Stopping'));
      site.remove('hold');
      assert.equal(results((await running).json).free, 'left_out');
      assert.deepEqual(await names(site), ['s']);
    });
  },
  2,
);
