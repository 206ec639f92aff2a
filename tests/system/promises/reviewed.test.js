// Whatever a reviewed apply does was shown in its review, or approved since.
import assert from 'node:assert/strict';
import test from 'node:test';
import { actions, crash } from '../../harness/changes.js';
import { CliSite } from '../../harness/cli.js';
import { CloudSite, NORTH } from '../../harness/cloud.js';
import { at, causes, idOfOperation, inDev, sqlite, suite } from '../../harness/promises.js';
import { APPLY, countsOf, headings, ReviewingSite, setIn, target, waitingIn } from '../../harness/reviewing_site.js';

const TABLES = ['stacks', 'states', 'instances', 'changes', 'schedules', 'revisions WHERE number > 0'];
const everything = (site) =>
  sqlite(
    site,
    [...TABLES, 'stack_sets WHERE delete_time IS NULL']
      .map((table) => `SELECT quote(rowid), * FROM ${table};`)
      .join(''),
  );
const UNSHOWN = /1 instance has changes that review \w{8} did not show/;

// Also checks that the operation counts them all.
function deviations({ unreviewed_tasks: tasks, unreviewed_count: count }) {
  assert.equal(count, tasks.length);
  return tasks.map((task) => `${task.stack_domain_id} ${task.deviation}`).sort();
}

// "first" is always there, and "second" only if it is wanted.
const PAIR = `variable "value" { type = string }
variable "with_second" { default = true }
variable "token" {
  default   = "none"
  sensitive = true
}
resource "terraform_data" "first" { input = [var.value, var.token] }
resource "terraform_data" "second" { count = var.with_second ? 1 : 0 }
`;
const LINK = `variable "value" { type = string }
variable "note" { default = "" }
resource "terraform_data" "link" { input = "\${var.value}\${var.note}" }
output "value" { value = "after \${var.value}" }
`;

suite('a review shows what the apply does', () => {
  test('a rule that replaces resources is shown, changes nothing, and is applied from its plan', async (t) => {
    const site = new ReviewingSite(t, { a1: 'dev', a2: 'prod' });
    await site.applied(site.probe('one'));
    const before = everything(site);
    const review = await site.reviewOf(site.probe('one', { rules: [{ ou: '/prod', vars: { value: 'two' } }] }));
    assert.deepEqual(countsOf(review), { changing: 1, destructive: 1, unchanged: 1 });
    assert.deepEqual(setIn(review).groups.map(actions), [['replace terraform_data.probe']]);
    assert.equal(site.planJobs(), 1);
    assert.equal(everything(site), before);

    await site.applyReviewed();
    assert.deepEqual(site.takeWork(), ['create a2 two', 'destroy a2 one']);
    assert.equal(site.planJobs(), 1);
  });

  test('a review leaves an adopted instance adopted', async (t) => {
    const site = new ReviewingSite(t, inDev(1));
    await site.applied(site.probe('one'));
    const state = JSON.stringify(await site.state('a1'));
    const pushing = site.cli(`state push s ${at('a1')} --yes`);
    pushing.child.stdin.end(state);
    await pushing;
    const before = everything(site);
    assert.deepEqual(countsOf(await site.review()), { without_changes: 1 });
    assert.equal(everything(site), before);
  });

  test('a lapsed plan is made again, and waits only if its changes are other ones', async (t) => {
    const site = new ReviewingSite(t, inDev(1));
    await site.applied(site.probe('one'));
    await site.reviewOf(site.probe('two'));
    site.ageReviews();
    await site.applyReviewed();
    assert.equal(site.planJobs(), 2);
    assert.deepEqual(site.takeWork(), ['create a1 two', 'destroy a1 one']);

    await site.reviewOf(site.probe('three'));
    await site.cli('deploy s --var value=other');
    site.takeWork();
    const held = waitingIn(await site.applyReviewed(4));
    assert.match(held.status_message, UNSHOWN);
    assert.equal(idOfOperation(waitingIn(await site.applyReviewed(4))), idOfOperation(held));
    await site.reject(held);
    const retried = await site.json('op retry s', 4);
    assert.deepEqual(site.takeWork(), []);
    await site.approve(retried);
    assert.deepEqual(site.takeWork(), ['create a1 three', 'destroy a1 other']);
    assert.deepEqual((await site.applyReviewed()).steps, []);
  });

  test('another secret, or only a part of the changes, is not what the review showed', async (t) => {
    const site = new ReviewingSite(t, { a1: 'dev', a2: 'dev', a3: 'dev' });
    site.write('pair/main.tf', PAIR);
    const rules = [
      { ou: '/prod', vars: { token: 'secret-of-prod' } },
      { ou: '/out', vars: { with_second: false } },
    ];
    const vars = { value: 'one', token: 'secret-of-dev' };
    await site.reviewOf(
      site.probe('', { template: 'pair', vars, rules, targets: target('r1', ['/dev', '/prod', '/out']) }),
    );
    site.ageReviews();
    site.place({ a2: 'prod', a3: 'out' });
    const held = waitingIn(await site.applyReviewed(4));
    assert.match(held.status_message, /2 instances have changes/);
    assert.deepEqual(deviations(held), ['a2 The review showed other changes.', 'a3 The review showed other changes.']);
  });

  test('an output that is yet to come defers a chain of sets, and one that stays does not', async (t) => {
    const site = new ReviewingSite(t, inDev(1));
    site.write('link/main.tf', LINK);
    const link = (name, vars, set) =>
      site.probe('', { name, template: 'link', vars, depends_on: set && { set, vars: { value: 'value' } } });
    const chain = (vars, note = '') => [
      link('top', { note }, 'middle'),
      link('middle', {}, 'base'),
      link('base', vars),
    ];
    await site.applied(...chain({ value: 'one' }));
    const calm = await site.reviewOf(...chain({ value: 'one', note: '!' }, '!'));
    assert.deepEqual(calm.sets.map(countsOf), [{ changing: 1 }, { unchanged: 1 }, { changing: 1 }]);
    await site.applyReviewed();
    assert.equal(site.planJobs(), 2);

    const review = await site.reviewOf(...chain({ value: 'two', note: '!' }, '!'));
    assert.deepEqual(review.sets.map(countsOf), [{ changing: 1 }, { deferred: 1 }, { deferred: 1 }]);
    assert.match(setIn(review, 'top').unplanned[0].reason, /output 'value' of the set 'middle'/);
    for (const name of ['middle', 'top']) {
      const held = waitingIn(await site.applyReviewed(4));
      assert.equal(held.stack_set_name, name);
      await site.approve(held);
    }
    assert.equal((await site.json('outputs top')).instances[0].outputs.value, 'after after after two');
  });

  test('the outputs of a set on RFS are deferred, since its plans do not show them', async (t) => {
    const site = await CloudSite.start(t, { accounts: 1 });
    site.write('link/main.tf', 'variable "value" {}\noutput "value" { value = var.value }\n');
    const declare = (value) => {
      const common = { template: 'link', executor: 'rfs', targets: target(NORTH, '/prod') };
      const top = { name: 'top', depends_on: { set: 'base', vars: { value: 'value' } }, ...common };
      site.write('m.yaml', JSON.stringify({ sets: [{ name: 'base', vars: { value }, ...common }, top] }));
    };
    declare('one');
    await site.cli(APPLY);
    declare('two');
    assert.deepEqual(countsOf(setIn(await site.json(`${APPLY} --preview`), 'top')), { deferred: 1 });
  });

  test('a run that crashes is finished by the next, and repeats no job', async (t) => {
    const site = new ReviewingSite(t, inDev(2));
    await site.reviewOf(
      site.probe('one', { waves: [{ count: 1, gate: true }], schedules: { do: 'drift', rate: '1d' } }),
    );
    site.write('hold', '');
    await crash(site, `${APPLY} --reviewed auto`, () => site.ledger('begin create'));
    site.remove('hold');
    const manifest = site.read('m.yaml');
    site.write('m.yaml', manifest.replace('"one"', '"two"'));
    await site.review();
    assert.match(await site.refusal(`${APPLY} --reviewed auto`), /was interrupted.*stackfan op resume s/);
    site.write('m.yaml', manifest);
    // A newer review of the same content must not strand the run.
    await site.review();
    const planJobs = site.planJobs();
    await site.approve(waitingIn(await site.applyReviewed(4), 'gate'));
    await site.applyReviewed();
    assert.deepEqual(site.takeWork(), ['create a1 one', 'create a2 one']);
    assert.equal(site.planJobs(), planJobs);
    assert.equal((await site.json('schedule list')).schedules.length, 1);
  });

  test('a half-deleted instance is skipped by both, and an account that was suspended waits', async (t) => {
    const site = new ReviewingSite(t, inDev(2));
    await site.applied(site.probe('one'));
    site.write('fail.a1', '');
    await site.cli(`instances delete s ${at('a1')} --yes`, 1);
    site.remove('fail.a1');
    site.takeWork();
    site.place({ a2: { status: 'suspended' } });
    site.declare(site.probe('two'));
    const review = await site.review(1);
    assert.deepEqual(countsOf(review), { skipped: 1 });
    assert.match(setIn(review).unplanned[0].reason, /deletion has not finished/);

    site.place({ a2: { status: undefined } });
    const held = waitingIn(await site.applyReviewed(4));
    assert.deepEqual(deviations(held), ['a2 The review has no plan for it.']);
    assert.deepEqual(site.takeWork(), []);
    assert.deepEqual(causes(await site.approve(held, 1)), ['a1 deleting']);
  });

  test('a template is planned after a moved block, and one from before it is skipped for a joiner too', async (t) => {
    const site = new ReviewingSite(t, inDev(1));
    const moved = 'resource "terraform_data" "b" {}\nmoved {\n  from = terraform_data.a\n  to = terraform_data.b\n}\n';
    site.write('old/main.tf', 'resource "terraform_data" "a" {}');
    site.write('moved/main.tf', moved);
    site.write('next/main.tf', `${moved}resource "terraform_data" "c" {}`);
    const set = (template) => site.probe('', { template, vars: {} });
    await site.applied(set('old'));
    await site.applied(set('moved'));
    site.place({ a2: 'dev' });
    await site.cli(APPLY);
    assert.deepEqual(countsOf(await site.reviewOf(set('next'))), { changing: 2 });
    site.declare(set('old'));
    assert.deepEqual(countsOf(await site.review(1)), { skipped: 2 });
    assert.deepEqual(causes((await site.json(APPLY, 1)).steps[0].operation), ['a1 reshaped', 'a2 reshaped']);
  });

  test('a destruction is applied as shown, and one that was not listed waits', async (t) => {
    const site = new ReviewingSite(t, { a1: 'dev', a2: 'prod' });
    await site.applied(site.probe('one'));
    const review = await site.reviewOf(site.probe('one', { targets: target('r1', '/dev') }));
    assert.deepEqual(setIn(review).groups.map(actions), [['delete terraform_data.probe']]);
    site.place({ a1: 'prod' });
    const held = waitingIn(await site.applyReviewed(4, '--yes'));
    assert.match(held.status_message, UNSHOWN);
    await site.reject(held);
    site.place({ a1: 'dev' });
    await site.applyReviewed(0, '--yes');
    assert.deepEqual(site.takeWork(), ['destroy a2 one']);
  });

  test('an instance with nothing to destroy, a retained one and a set go only if they were listed', async (t) => {
    const site = new ReviewingSite(t, inDev(2));
    const kept = site.idle(1, { name: 'kept' });
    await site.applied(site.idle(1), kept);
    await site.reviewOf(kept);
    await site.cli('instances create s --account a1 --region r2');
    const held = waitingIn(await site.applyReviewed(4, '--yes'));
    assert.deepEqual(deviations(held), ['a1 The review did not show its removal.']);
    await site.reject(held);
    assert.equal(await site.places(), 'a1/r2@1');

    await site.review();
    await site.cli('set create late --template t --executor noop');
    sqlite(site, `UPDATE stack_sets SET policy = '{"manifest": "fleet"}' WHERE name = 'late'`);
    assert.match(await site.refusal(`${APPLY} --reviewed auto --yes`), /did not show this step for the set 'late'/);
    await site.cli('set update late --no-manifest');

    site.place({ a2: 'out' });
    const run = await site.applyReviewed(4, '--yes --keep-going');
    assert.equal(waitingIn(run).stack_set_name, 'kept');
    assert.equal(await site.places('kept'), 'a1/r1@1 a2/r1@1');
    assert.equal(run.steps.find((step) => step.description === 'delete the set').result, 'done');
  });

  test('a move to another engine, and a removal from a disabled region, count though they have no changes', async (t) => {
    const site = new CliSite(t, 1);
    site.configure({ tofu: { engines: { next: site.env.STACKFAN_TOFU } } });
    site.write('main.tf', 'output "v" { value = 1 }');
    const set = { name: 's', template: 'main.tf', targets: target('r1', '/prod'), skip_disabled_regions: true };
    site.write('m.yaml', JSON.stringify({ sets: [set] }));
    await site.cli(APPLY);
    await site.cli(`${APPLY} --preview`);
    const held = async () => waitingIn(await site.json(`${APPLY} --reviewed auto --yes`, 4));
    for (const command of ['set update s --engine next', 'deploy s', 'set update s --engine default'])
      await site.cli(command);
    assert.deepEqual(deviations(await held()), ['a1 The review did not show its move to another engine.']);
    await site.cli('op stop s', [0, 1]);

    const credentials = { command: ['/bin/sh', '-c', 'exit 69'] };
    site.write('home/config.yaml', JSON.stringify({ ...JSON.parse(site.read('home/config.yaml')), credentials }));
    await site.cli('instances create s --account a1 --region r2');
    assert.deepEqual(deviations(await held()), ['a1 The review did not show its removal.']);
  });

  test('an instance is not forgotten if the plans that were approved left it out', async (t) => {
    const site = new ReviewingSite(t, inDev(3));
    const set = site.idle(1, { parallel_operations: true });
    await site.applied(set);
    await site.review();
    const ahead = await site.json('deploy s --wave 1,gate', 4);
    site.place({ a2: 'out', a3: 'out' });
    const { operation } = (await site.applyReviewed(4, '--yes')).steps[0];
    site.place({ a2: 'dev' });
    await site.reject(ahead);
    await site.cli(`op resume s ${idOfOperation(operation)}`, 4);
    site.place({ a2: 'out' });
    assert.deepEqual(causes(await site.approve(operation, 1)), ['a2 lapsed']);
    assert.equal(await site.places(), 'a1/r1@1 a2/r1@1');
  });

  test('a plan from before drift was found is made again', async (t) => {
    const site = new ReviewingSite(t, inDev(1));
    const file = `resource "local_file" "a" {\n  filename = "${site.dir}/made"\n  content  = "text"\n}\n`;
    site.write('file/main.tf', `variable "value" {}\nresource "terraform_data" "a" { input = var.value }\n${file}`);
    const set = (value) => site.probe('', { template: 'file', vars: { value } });
    await site.applied(set('one'));
    await site.reviewOf(set('two'));
    site.remove('made');
    await site.cli('drift s', 3);
    await site.approve(waitingIn(await site.applyReviewed(4)));
    assert.equal(site.read('made'), 'text');
  });

  test('other content is refused, and comments and order make no difference', async (t) => {
    const site = new ReviewingSite(t, inDev(1));
    const { review_id: id } = await site.reviewOf(site.idle(1), site.idle(1, { name: 'other' }));
    const refused = async (pattern) => {
      for (const review of [id, 'auto']) assert.match(await site.refusal(`${APPLY} --reviewed ${review}`), pattern);
    };
    for (const [fields, pattern] of [
      [{ vars: { days: 2 } }, /'s' has other values/],
      [{ targets: target('r2') }, /'s' has other rules, targets or settings/],
      [{ approval: 'always' }, /'s' has other rules, targets or settings/],
    ]) {
      site.declare(site.idle(1, fields), site.idle(1, { name: 'other' }));
      await refused(pattern);
    }
    site.declare(site.idle(1));
    await refused(/'other' is missing/);
    const same = (name) =>
      `  # The set ${name}.\n  - vars: {days: 1}\n    targets: {regions: r1, ou: [/dev, /prod]}\n    executor: noop\n` +
      `    template: ./t\n    name: ${name}\n`;
    site.write('m.yaml', `sets:\n${same('other')}${same('s')}name: fleet\n`);
    site.write('t/more.tf', '# Another file.\n');
    await refused(/has another template/);
    assert.deepEqual((await site.json('set list')).stack_sets, []);
    site.remove('t/more.tf');
    assert.equal((await site.applyReviewed()).review_id, id);
  });

  test('settings that change in the same run are planned under, and others are not taken back unseen', async (t) => {
    const site = new ReviewingSite(t, inDev(1));
    await site.applied(site.probe('one'));
    await site.reviewOf(site.probe('two', { approval: 'always', timeout: '5m' }));
    await site.cli('set update s --parallel-operations');
    assert.match(await site.refusal(`${APPLY} --reviewed auto`), /did not show this step .*parallel_operations/);
    await site.cli('set update s --no-parallel-operations');
    const run = await site.applyReviewed(4);
    assert.equal(headings(run)[0], 'change its settings');
    assert.deepEqual(site.takeWork(), []);
    await site.approve(waitingIn(run));
    assert.equal(site.planJobs(), 1);
  });
});
