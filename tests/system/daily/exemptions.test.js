import assert from 'node:assert/strict';
import test from 'node:test';
import { at, DailySite, skips, suite, waitUntil, WHY } from '../../harness/daily.js';
import { expectStatus } from '../../harness/server.js';

const manifest = (lines = '', top = '', days = 30) => `name: m
${top}
sets:
  - name: s
    template: t
    executor: noop
    vars: {days: ${days}}
    targets: {ou: /a, regions: r1}
${lines}`;

suite('exemptions', () => {
  test('an exempt instance is left alone, is listed as such, and holds no promotion back', async (t) => {
    const site = new DailySite(t);
    await site.deployed('s', '--auto-deploy --leavers destroy');
    const id = await site.exempt('a1');
    assert.equal(skips(await site.json('deploy s --var days=7')), 'a1 exempt');
    assert.equal(await site.revisions(), '2/2');
    assert.equal(skips(await site.json('drift s')), 'a1 exempt');
    const [exempt, other] = (await site.json('report')).accounts;
    assert.deepEqual([exempt.compliant, exempt.counts.exempt, other.compliant], [false, 1, true]);
    const { creator, reason, end_time: end } = exempt.instances[0].facts.exemption;
    assert.match(creator, /^owner:/);
    assert.deepEqual([reason, Math.round((Date.parse(end) - Date.now()) / 86400_000)], ['why', 30]);
    assert.match((await site.cli('report --format csv')).out, /^"a1",.*,1,0,"s\/r1 by owner:.* UTC: why"$/m);
    assert.match((await site.cli('report --format html')).out, /It is exempted by owner:.*: why/);

    site.place({ a1: 'out' });
    assert.deepEqual(await site.json('reconcile'), { operations: [], waiting: [] });
    site.place({ a1: 'a' });
    assert.equal(await site.places(), 'a1/r1@1 a2/r1@2');
    await site.cli('deploy s --var days=8');
    await site.cli(`exempt remove ${id}`);
    assert.equal(await site.states(), 'a1 behind, a2 current');
    await site.cli('reconcile');
    assert.equal(await site.places(), 'a1/r1@3 a2/r1@3');
  });

  test('a notice goes out before it expires, and the server then catches up, joiners too', async (t) => {
    const site = await DailySite.withWebhook(t);
    await site.deployed('s', '--auto-deploy');
    const long = await site.exempt('a1');
    site.place({ a3: 'a' });
    const joiner = await site.exempt('a3');
    await site.cli('deploy s --var days=7');
    assert.equal((await site.json('report')).accounts.at(-1).instances[0].state, 'exempt');
    await site.serve();
    const short = await site.exempt('a1,a3', '2s');
    await site.cli(`exempt remove ${long}`);
    await site.cli(`exempt remove ${joiner}`);
    await site.settles('a1/r1@2 a2/r1@2 a3/r1@2');
    await waitUntil(() => site.events('exemption.expiring').length);
    assert.deepEqual(
      site.events('exemption.expiring').map((event) => event.exemption_id),
      [short],
    );
  });

  test('a manifest declares them, before it deploys, and ends those that it drops', async (t) => {
    const site = new DailySite(t);
    const apply = async (text, code = 0) => {
      site.write('m.yaml', text);
      const { steps } = await site.json('apply -f m.yaml --yes', code);
      return steps.map((step) => `${step.description.split('\n')[0]}: ${step.result}`);
    };
    const exemption = '    exemptions: {accounts: a1, for: 30d, reason: migration}';
    const freeze = 'freezes: [{regions: r1, for: 1d, reason: launch}]';
    await apply(manifest());
    const byHand = await site.exempt('a2');
    assert.deepEqual(await apply(manifest(exemption)), ['add the exemption: migration: done']);
    await site.cli(`exempt remove ${byHand}`);
    assert.equal((await apply(manifest(exemption, '', 7))).length, 1);
    assert.deepEqual(await apply(manifest(exemption, '', 7)), []);
    assert.deepEqual(await apply(manifest(exemption, freeze, 8), 4), [
      'add the freeze: launch: done',
      'deploy the new revision 3 to 2 instances: waiting',
    ]);
    assert.equal(await site.places(), 'a1/r1@1 a2/r1@2');
    assert.deepEqual((await apply(manifest('', '', 8))).slice(0, 2), [
      'end the freeze: launch: done',
      'end the exemption: migration: done',
    ]);
    assert.equal(await site.places(), 'a1/r1@3 a2/r1@3');

    for (const [lines, top, message] of [
      ['    exemptions: {accounts: a1, until: 2020-01-01, reason: old}', '', /m.yaml:9: .*in the past/],
      ['    exemptions: {accounts: a1, for: 1d}', '', /m.yaml:9: an exemption needs 'reason'/],
      ['    freezes: {regions: r2, for: 1d, reason: x}', '', /nothing in the region 'r2'/],
      ['', 'freezes: {regions: r2, for: 1d, reason: x}', /m.yaml:2: no set of the manifest has the region 'r2'/],
    ]) {
      site.write('m.yaml', manifest(lines, top, 8));
      assert.match(await site.refusal('apply -f m.yaml'), message);
    }
  });

  test('a deletion passes over an exempt instance, and its set stays', async (t) => {
    const site = new DailySite(t);
    site.write('m.yaml', manifest());
    await site.cli('apply -f m.yaml');
    const id = await site.exempt('a1');
    site.write('m.yaml', 'name: m\nsets: []');
    const { steps } = await site.json('apply -f m.yaml --yes', 1);
    assert.deepEqual(
      steps.map((step) => step.result),
      ['done', 'left_out'],
    );
    assert.equal((await site.instance('a1')).facts.state, 'exempt');
    await site.cli(`exempt remove ${id}`);
    await site.cli('reconcile');
    assert.match(await site.refusal(`instances show s ${at('a1')}`), /no instance/);
  });

  test('a review is complete without an exempt instance, and names what the manifest ends', async (t) => {
    const site = new DailySite(t);
    const exemption = '    exemptions: {accounts: a1, for: 30d, reason: migration}';
    site.write('m.yaml', manifest(exemption));
    assert.match((await site.cli('apply -f m.yaml')).out, /accounts: a1\n +for: 30d\n/);
    site.write('m.yaml', manifest(exemption, '', 7));
    const review = await site.json('apply -f m.yaml --preview');
    assert.deepEqual([review.status, review.counts.skipped], ['complete', 1]);
    site.write('m.yaml', manifest());
    assert.match(
      (await site.cli('apply -f m.yaml --preview')).out,
      /^Review \w+: ends 1 exemption; has no plan for 1 instance$/m,
    );
  });

  test('an exempt home instance does not keep a manifest from its later steps', async (t) => {
    const site = new DailySite(t);
    const write = (days) => site.write('m.yaml', manifest('    home_region: r1', '', days).replace('r1}', '[r1, r2]}'));
    write(30);
    await site.cli('apply -f m.yaml');
    await site.cli(`exempt add s ${at('a1')} --for 1d ${WHY}`);
    write(7);
    await site.cli('apply -f m.yaml', 4);
    assert.deepEqual((await site.json('apply -f m.yaml')).steps, []);
  });

  test('an exempt leaver keeps the set below it in its own account only', async (t) => {
    const site = new DailySite(t);
    await site.deployed('base', '--auto-deploy --leavers destroy');
    await site.deployed('s', '--auto-deploy --leavers destroy --depends-on base');
    assert.equal((await site.json(`exempt add s --account a1 --for 1d ${WHY}`)).instance_count, 1);
    site.place({ a1: 'out', a2: 'out' });
    assert.deepEqual((await site.json('reconcile', 4)).waiting[0].domain_ids, ['a1']);
    assert.deepEqual([await site.places('base'), await site.places()], ['a1/r1@1', 'a1/r1@1']);
    const { out } = await site.cli(`instances delete s ${at('a1')}`, 2);
    assert.match(out, /r1 +0 +exempt\n[^]*1 of the instances will go only once released/);
  });

  test('a deletion that waits is not caught up once the instance is wanted again', async (t) => {
    const site = new DailySite(t);
    const write = (accounts, days) =>
      site.write('m.yaml', manifest('', '', days).replace('ou: /a', `accounts: ${accounts}`));
    write('[a1, a2]', 30);
    await site.cli('apply -f m.yaml');
    const id = await site.freeze('--account a1');
    write('a2', 30);
    await site.cli('apply -f m.yaml --yes', 4);
    write('[a1, a2]', 7);
    const [first] = (await site.json('apply -f m.yaml', 4)).steps;
    assert.match(`${first.description}: ${first.result}`, /^call off the rest of the deletion \w+: done$/);
    await site.cli(`freeze remove ${id}`);
    await site.cli('reconcile');
    assert.equal(await site.places(), 'a1/r1@2 a2/r1@2');

    const again = await site.exempt('a1');
    await site.cli(`instances delete s ${at('a1')} --yes`);
    await site.cli(`instances create s ${at('a1')}`);
    await site.cli(`exempt remove ${again}`);
    await site.cli('reconcile');
    assert.equal(await site.places(), 'a1/r1@2 a2/r1@2');
  });

  test('what a manifest reverts is not caught up when it lifts the freeze too', async (t) => {
    const site = new DailySite(t);
    const freeze = 'freezes: {accounts: a1, for: 1d, reason: launch}';
    site.write('m.yaml', manifest());
    await site.cli('apply -f m.yaml');
    site.write('m.yaml', manifest('', freeze, 7));
    await site.cli('apply -f m.yaml', 4);
    await site.serve();
    // The first step alone, which gives the server all the time to come before the second.
    site.write('m.yaml', manifest('', '', 8));
    const [{ method, path }] = (await site.json('apply -f m.yaml --dry-run')).steps;
    expectStatus(await site.call(await site.key('boss'), method, path, { query: { by_manifest: 'true' } }), 200);
    assert.deepEqual((await site.json('reconcile')).operations, []);
    assert.equal(await site.places(), 'a1/r1@1 a2/r1@2');
    await site.cli('apply -f m.yaml');
    assert.equal(await site.places(), 'a1/r1@3 a2/r1@3');
  });

  test('a manifest deploys what an exemption that it ends had kept back, and forgets one that ran out', async (t) => {
    const site = new DailySite(t);
    const apply = async (text, options = '') => {
      site.write('m.yaml', text);
      return (await site.json(`apply -f m.yaml ${options}`.trim())).steps.map(
        (step) => step.description.split('\n')[0],
      );
    };
    const exemption = (length) => `    exemptions: {accounts: a1, for: ${length}, reason: why}`;
    await apply(manifest());
    await apply(manifest(exemption('1d'), '', 7));
    await apply(manifest('', '', 7), '--yes');
    assert.equal(await site.places(), 'a1/r1@2 a2/r1@2');

    await apply(manifest(exemption('1s'), '', 7));
    await waitUntil(async () => (await site.json('exempt list')).exemptions.length === 0);
    assert.deepEqual(await apply(manifest(exemption('1s'), '', 7)), []);
    assert.deepEqual(await apply(manifest('', '', 7)), ['end the exemption: why']);
    assert.deepEqual(await apply(manifest(exemption('1s'), '', 7)), ['add the exemption: why']);
  });
});
