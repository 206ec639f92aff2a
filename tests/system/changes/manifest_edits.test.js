// Renames, retained removals, mistyped regions, overrides and stored templates in a manifest.
import assert from 'node:assert/strict';
import test from 'node:test';
import { expectHidden, FleetSite, suite, TEMPLATE } from '../../harness/fleet.js';
import { commit, gives, using } from '../../harness/modules.js';

const APPLY = 'apply -f m.yaml';
const on = (ou, regions = 'r1') => [{ ou, regions }];
const set = (name, fields) => ({ name, template: 't', executor: 'noop', targets: on('/a'), ...fields });
const real = (name, fields) => set(name, { template: 'named', executor: 'tofu', ...fields });
const write = (site, sets, name = 'fleet') => site.write('m.yaml', JSON.stringify({ name, sets }, null, 1));
const headlines = ({ steps }) => steps.map((step) => `${step.stack_set_name}: ${step.description.split('\n')[0]}`);
const outputs = async (site, name) => (await site.json(`outputs ${name}`)).instances.map((each) => each.outputs);
const changing = (review) => review.sets.map((each) => `${each.stack_set_name}: ${each.counts.changing}`);

// Its resource gets a new id whenever it is made again.
const NAMED = `variable "stackfan_set_name" { type = string }
variable "given" { default = "" }
resource "terraform_data" "it" { triggers_replace = [var.stackfan_set_name, var.given] }
output "id" { value = terraform_data.it.id }
output "name" { value = var.stackfan_set_name }
output "given" { value = var.given }
`;

function newSite(t, accounts) {
  const site = new FleetSite(t, accounts);
  site.write('named/main.tf', NAMED);
  return site;
}

// Applies it, and checks that a second run has nothing to do.
async function converge(site, sets, options = '') {
  if (sets) write(site, sets);
  const first = await site.json(`${APPLY} ${options}`.trim());
  assert.deepEqual(headlines(await site.json(`${APPLY} --dry-run`)), []);
  return headlines(first);
}

function refusal(site, sets, name) {
  write(site, sets, name);
  return site.refusal(`${APPLY} --yes`);
}

suite('renaming a set', () => {
  test('a reviewed rename plans no job, and a dependent is planned and deployed across it', async (t) => {
    const site = newSite(t, { a1: 'a' });
    const user = (name, from) => real(name, { depends_on: { set: from, vars: { given: 'id' } } });
    write(site, [real('old'), user('user', 'old')]);
    await site.cli(APPLY);
    const before = await outputs(site, 'old');
    await site.cli('set update old --approval always');
    const renamed = real('new', { renamed_from: 'old', approval: 'always' });

    write(site, [renamed, user('user', 'new')]);
    const pure = await site.json(`${APPLY} --preview`);
    assert.deepEqual([headlines(pure), pure.counts.total], [['new: rename the set from old'], 0]);

    write(site, [renamed, user('user', 'new'), user('late', 'new')]);
    const review = await site.json(`${APPLY} --preview`);
    assert.deepEqual(changing(review), ['new: 0', 'user: 0', 'late: 1']);
    assert.match(review.steps[1].description, /"set": ?"new"/);
    assert.deepEqual(await outputs(site, 'old'), before);

    // As when a run stops after its first step.
    await site.cli('set rename old new');
    await converge(site, null, `--reviewed ${review.review_id}`);
    assert.deepEqual(await outputs(site, 'new'), before);
    assert.equal(before[0].name, 'old');
    assert.equal((await outputs(site, 'late'))[0].given, before[0].id);
    assert.equal((await site.operations('user')).length, 1);
    assert.match((await site.cli('set show new')).out, /old, which stays its stackfan_set_name/);
    assert.match(await site.refusal('set create old --template named'), /would be 'old' here and in the set 'new'/);
    await site.cli('set create old --template t --executor noop');
    assert.deepEqual(await converge(site), []);
  });

  test('the command takes everything along, and waits for whatever uses the name', async (t) => {
    const site = newSite(t);
    await site.deployed('a');
    await site.cli('schedule add a --do drift --rate 1d');
    await site.deployed('user', '--depends-on a');
    const held = await site.json('deploy user --var days=2 --wave 1,gate', 4);
    assert.match(await site.refusal('set rename a b'), /'user' depends on 'a', and must be idle too/);
    assert.match(await site.refusal('set rename user other'), /waits for approval/);
    await site.cli(`approve user ${held.stack_set_operation_id}`);
    assert.match(await site.refusal('set rename a user'), /already exists/);
    assert.match(await site.refusal('set rename a 9'), /not a set name/);

    assert.deepEqual((await site.json('set rename a b --reason tidy')).dependents, ['user']);
    assert.equal(await site.places('b'), 'a1/r1@1 a2/r1@1');
    assert.equal((await site.operations('b')).length, 1);
    assert.equal((await site.json('schedule list')).schedules[0].stack_set_name, 'b');
    await site.cli('rollback user --yes');
    assert.equal((await site.json('set show user')).dependencies[0].set, 'b');
    assert.match(await site.refusal('set create c --template t --depends-on a'), /renamed to 'b'/);
    const entries = (await site.audit()).filter((each) => each.reason === 'tidy');
    assert.deepEqual(entries.map((each) => `${each.resource}: ${each.note}`).sort(), [
      "a: its later entries are under 'b'",
      "b: its earlier entries are under 'a'",
    ]);
    assert.deepEqual(entries[0].changes, [{ field: 'name', before: 'a', after: 'b' }]);
    assert.equal((await site.audit('--resource a|b --action rename --result success')).length, 2);
    assert.equal((await site.json('set rename b c')).first_name, 'a');
    assert.equal((await site.json('set rename c a')).first_name, undefined);
  });

  test('a doubtful one is refused, and a forgotten one is suggested', async (t) => {
    const site = newSite(t);
    const from = (name, old, fields) => set(name, { renamed_from: old, ...fields });
    await converge(site, [set('one'), from('two', 'never-was')]);
    await site.cli('set create outsider --template t --executor noop --depends-on one');
    for (const [sets, message, name] of [
      [[from('one', 'two'), from('two', 'one')], /swap names by way of a third/],
      [[from('new', 'one'), set('one')], /also the name of the set at m\.yaml:\d+/],
      [[from('x', 'one'), from('y', 'one')], /only one can be/],
      [[from('one', 'one')], /own name/],
      [[from('two', 'one')], /both sets exist/],
      [[set('two'), from('new', 'oen')], /no such set, and the manifest drops 'one'\. Did you mean 'one'/],
      [[from('new', 'one'), set('two', { depends_on: 'one' })], /depend on it by the new name/],
      [[from('new', 'one', { depends_on: 'outsider' })], /cycle/],
      [[from('new', 'one')], /belongs to the manifest named 'fleet'; 'stackfan set update one/, 'other'],
    ]) {
      const text = await refusal(site, sets, name);
      assert.match(text, message);
      assert.match(text, /m\.yaml:\d+/);
    }
    site.write('moved/main.tf', TEMPLATE);
    write(site, [set('one'), set('else', { template: 'named' }), set('second', { template: 'moved' })]);
    const { steps } = await site.json(`${APPLY} --dry-run`);
    assert.match(steps[0].description, /^destroy 2[^]*new set second is this one, give it 'renamed_from: two'/);

    write(site, [from('new', 'one', { targets: { accounts: 'a1', regions: 'r1' }, vars: { days: 1 } }), set('two')]);
    const { sets } = await site.json(`${APPLY} --preview`);
    assert.deepEqual(
      sets.map((each) => `${each.stack_set_name}: ${each.counts.total}`),
      ['new: 2', 'two: 0'],
    );
    assert.deepEqual((await converge(site, null, '--reviewed auto --yes')).slice(0, 3), [
      'new: rename the set from one',
      'new: destroy 1 instance in r1',
      'new: deploy the new revision 2 to 1 instance',
    ]);
    assert.equal((await site.json('set show outsider')).dependencies[0].set, 'new');

    // A manifest with no name drops nothing, so only this says that the old name is out of date.
    site.write('old.yaml', JSON.stringify({ sets: [set('one')] }));
    assert.match((await site.cli('apply -f old.yaml --dry-run')).out, /the set new once had this name/);
  });
});

suite('removals', () => {
  test('on_removal: retain keeps the resources, and what is put back takes them up', async (t) => {
    const site = newSite(t, { a1: 'a' });
    write(site, [real('first')]);
    await site.cli(APPLY);
    const before = await outputs(site, 'first');
    const kept = (fields) => [real('s', { on_removal: 'retain', ...fields })];
    assert(
      (await converge(site, kept({ renamed_from: 'first', targets: [] }), '--yes')).includes(
        's: forget, and keep the resources of, 1 instance in r1',
      ),
    );
    write(site, kept());
    assert.match((await site.json(APPLY)).steps[0].description, /1 gets back the state/);
    assert.deepEqual(await outputs(site, 's'), before);

    write(site, [real('s', { targets: [] })]);
    assert.match(headlines(await site.json(`${APPLY} --dry-run`))[0], /forget, and keep/);
    write(site, []);
    await site.cli(`${APPLY} --preview`);
    await converge(site, null, '--reviewed auto --yes');
    const renamed = real('other', { renamed_from: 's' });
    assert.match(await refusal(site, [renamed]), /would create them twice; put it back under that name/);
    await site.cli('set create first --template t --executor noop');
    assert.match(await refusal(site, kept({ renamed_from: 'first' })), /also has states that were retained/);
    write(site, kept(), 'other');
    assert.doesNotMatch((await site.json(`${APPLY} --dry-run`)).steps[0].description, /takes up/);
    write(site, kept());
    const review = await site.json(`${APPLY} --preview`);
    assert.match(review.steps[0].description, /takes up the states/);
    assert.deepEqual([review.counts.without_changes, review.counts.changing], [1, 0]);
    await converge(site, null, '--reviewed auto');
    assert.deepEqual(await outputs(site, 's'), before);
  });

  test('retained states are taken up only by an executor that reads them', async (t) => {
    const site = newSite(t, { a1: 'a' });
    const guards = { approval: 'destructive', separate_approver: true, waves: { count: 1 } };
    const kept = (fields) => [real('s', { on_removal: 'retain', ...guards, ...fields })];
    write(site, kept());
    await site.cli(APPLY);
    write(site, []);
    await site.cli(`${APPLY} --yes`);
    write(site, kept({ approval: 'always', targets: [] }));
    assert.match((await site.cli(APPLY)).out, /takes up the states/);

    assert.match(await refusal(site, kept({ executor: 'noop' })), /the noop executor cannot take up/);
    await site.cli('set update s --on-removal destroy --executor noop');
    assert.doesNotMatch((await site.cli('instances create s --ou /a --region r1')).out, /gets back/);
  });

  test('a region one slip from a dropped one is refused until the move is confirmed', async (t) => {
    const site = newSite(t, { a1: 'a', b1: 'b' });
    const sets = (a, b, fields) => [set('s', { targets: [...on('/a', a), ...on('/b', b)], ...fields })];
    await converge(site, sets('eu-west-1', 'eu-west-1'));
    const slip = /m\.yaml:\d+: set 's': the region 'eu-wset-1' is new.*Did you mean 'eu-west-1'.*dropped_regions/;
    assert.match(await refusal(site, sets('eu-wset-1', 'eu-wset-1')), slip);
    assert.match(await site.refusal(`${APPLY} --preview`), slip);
    assert.match(await refusal(site, sets('eu-west-1', 'eu-wset-1')), slip);
    assert.match(await refusal(site, [set('s', { targets: on('/out', 'eu-wset-1') })]), slip);
    await converge(site, sets('eu-west-2', 'eu-west-1'), '--yes');
    assert.match(await refusal(site, sets('eu-west-2', 'eu-west1')), /Did you mean 'eu-west-1'/);
    await converge(site, sets('us-east-1', 'eu-west1', { dropped_regions: 'eu-west-1' }), '--yes');
    assert.equal(await site.places(), 'a1/us-east-1@1 b1/eu-west1@1');
  });
});

suite('overrides in a manifest', () => {
  async function overridden(site) {
    const { overrides } = await site.json(`apply -f bare.yaml --dry-run`);
    return overrides.map((each) => `${each.stack_domain_id}/${each.region}: ${each.variables.sort()}`).sort();
  }

  test('they are the whole truth, and go out with a new revision as one rollout', async (t) => {
    const site = newSite(t, { a1: 'a', a2: 'a', a3: 'a' });
    site.env.SECRET = 'hush-hush-token';
    const targets = [...on('/out', 'elsewhere'), ...on('/a', ['r1', 'r2']), { accounts: 'a1', regions: 'r1' }];
    const sets = (overrides, fields) => [set('s', { targets, overrides, ...fields })];
    site.write('bare.yaml', JSON.stringify({ name: 'fleet', sets: sets(undefined, { vars: { days: 1 } }) }));
    const first = [
      { account: 'a1', vars: { days: 7 } },
      { account: 'a1', region: 'r2', vars: { days: 8 }, var_env: { token: 'SECRET' } },
    ];
    write(site, sets(first, { vars: { days: 1 } }));
    const { out } = await site.cli(APPLY);
    assert.match(out, /override token: \(none\) -> "<sensitive>", in a1\/r2/);
    assert.deepEqual(await overridden(site), ['a1/r1: days', 'a1/r2: days,token']);
    assert.match((await site.cli('vars explain s --account a1 --region r2')).out, /days.*8/);
    assert.equal((await site.operations()).length, 1);

    await site.cli('instances update s --account a3 --region r1 --var days=9');
    site.place({ a3: { status: 'suspended' }, a4: 'a' });
    write(site, sets([first[0], { account: 'a4', region: 'r1', vars: { extra: [1] } }], { vars: { token: 'all' } }));
    const review = await site.json(`${APPLY} --preview`);
    assert.deepEqual(headlines(review), ['s: create 2 instances with the new revision 2, and deploy it to 4 more']);
    assert.deepEqual(review.overrides, []);
    await converge(site, null, '--reviewed auto');
    assert.deepEqual(await overridden(site), ['a1/r1: days', 'a1/r2: days', 'a4/r1: extra']);
    expectHidden(out + JSON.stringify([review, await site.audit()]), ['hush']);

    assert.deepEqual(await converge(site, sets(undefined, { vars: { token: 'all' } })), []);
    assert.deepEqual(await converge(site, sets([], { vars: { token: 'all' } })), [
      's: deploy revision 2 and new overrides to 3 instances',
    ]);
    assert.deepEqual(await overridden(site), []);

    // The set's own value may go while an override of it stays.
    await converge(site, sets([first[0]], { vars: { days: 1 } }));
    assert.deepEqual(await converge(site, sets([first[0]])), ['s: deploy the new revision 4 to 6 instances']);
  });

  test("the review's plans are what is applied, through the waves", async (t) => {
    const site = newSite(t);
    write(site, [real('s')]);
    await site.cli(APPLY);
    const overrides = { account: 'a2', vars: { given: 'own' } };
    write(site, [real('s', { vars: { given: 'all' }, overrides, waves: '1,gate' })]);
    assert.deepEqual(changing(await site.json(`${APPLY} --preview`)), ['s: 2']);
    const { operation } = (await site.json(`${APPLY} --reviewed auto`, 4)).steps.findLast((step) => step.operation);
    const given = async () => (await outputs(site, 's')).map((each) => each.given).sort();
    assert.deepEqual([operation.hold, await given()], ['gate', ['', 'all']]);
    await site.cli(`approve s ${operation.stack_set_operation_id}`);
    assert.deepEqual([await given(), await converge(site)], [['all', 'own'], []]);
  });

  test('a mistake is refused with its line, and a key needs the right to update instances', async (t) => {
    const site = newSite(t, { a1: 'a', b1: 'b' });
    for (const [text, message] of [
      ['{account: a1, vars: {days: 2}}', /overrides for every region already, at m\.yaml:6/],
      ['{account: a9, vars: {days: 2}}', /a9/],
      ['{account: b1, vars: {days: 2}}', /not among the targets/],
      ['{account: a1, region: r2, vars: {days: 2}}', /only in r1/],
      ['{account: a1, region: r1, vars: {dais: 2}}', /Did you mean 'days'/],
      ['{account: a1, region: r1, vars: {days: many}}', /with the overrides of account a1 in r1/],
      ['{account: a1, region: r1}', /needs 'vars'/],
      ['{vars: {days: 2}}', /needs 'account'/],
    ]) {
      // Only tofu checks a value's type.
      const executor = text.includes('many') ? 'tofu' : 'noop';
      const head = `sets:\n- <<: {name: s, template: t}\n  executor: ${executor}\n  targets: {ou: /a, regions: r1}\n  overrides:\n`;
      site.write('m.yaml', `${head}  - {account: a1, vars: {days: 1}}\n  - ${text}\n`);
      const refused = await site.refusal(APPLY);
      assert.match(refused, message);
      assert.match(refused, /m\.yaml:7/);
    }
    await converge(site, [set('s')]);
    await site.serve();
    const key = await site.key('boss', '--allow * --deny rf:stackSet:updateInstances --deny stackfan:set:rename');
    write(site, [set('s', { overrides: { account: 'a1', vars: { days: 1 } } })]);
    assert.match((await site.as(key, APPLY, 2)).err, /updateInstances/);
    write(site, [set('n', { renamed_from: 's' })]);
    assert.match((await site.as(key, APPLY, 2)).err, /stackfan:set:rename/);
  });
});

test('a manifest deploys a stored template, and a newer version is not the reviewed one', async (t) => {
  const site = newSite(t, { a1: 'a' });
  const stored = (stored_template, fields) => [set('s', { template: undefined, stored_template, ...fields })];
  await site.cli('template create net --region r1 --template t');
  await converge(site, stored('net'));
  write(site, stored('net', { description: 'Stored' }));
  await site.cli(`${APPLY} --preview`);
  await site.cli('template add-version net --region r1 --template named');
  assert.match(await site.refusal(`${APPLY} --reviewed auto`), /another template/);
  assert.deepEqual(await converge(site), ['s: change its settings', 's: deploy the new revision 2 to 1 instance']);
  assert.deepEqual(await converge(site, stored({ name: 'net', version: 'V2' }, { description: 'Stored' })), []);

  // A version that is stored while a run is under way is not the one that it has shown.
  await site.serve();
  const definition = { stack_set_name: 'new', executor: 'noop', stored_template: { template_name: 'net' } };
  const body = { sets: [{ definition: { ...definition, permission_model: 'SERVICE_MANAGED' }, targets: [] }] };
  const plan = await site.call(await site.key('boss'), 'POST', '/stackfan/v1/manifest-plans', { body });
  assert.deepEqual(plan.body.steps[0].body.stored_template, { template_name: 'net', version_id: 'V2' });
  assert.match(await refusal(site, stored('absent')), /m\.yaml:\d+: .*no template named 'absent'/);
  assert.match(await refusal(site, stored('net@')), /m\.yaml:\d+: a stored template is/);
  assert.match(await refusal(site, stored('net', { template: 't' })), /not both/);
});

test('a key that cannot read the sets previews remote modules, and the merge matches its review', async (t) => {
  const site = newSite(t, { a1: 'a' });
  await commit(site, 'repo', { 'main.tf': gives('default') }, 'v1');
  const { address } = await commit(site, 'repo', { 'main.tf': gives('first') });
  site.write('calls/main.tf', `variable "ref" { default = "v1" }\n${using(`${address}?ref=\${var.ref}`)}`);
  const sets = (fields) => [set('s', { template: 'calls', ...fields })];
  await converge(site, sets({ vars: { ref: 'main' } }));
  await commit(site, 'repo', { 'main.tf': gives('second') });
  await site.serve();
  const key = await site.key('boss', '--allow stackfan:review:*,rf:stackSet:deploy');
  const merged = async (fields) => {
    write(site, sets(fields));
    await site.as(key, `${APPLY} --preview`);
    return converge(site, null, '--reviewed auto');
  };
  // The key fetches the branch again, and the server keeps the set's own copy.
  assert.deepEqual(await merged({ vars: { ref: 'main' }, description: 'Kept' }), ['s: change its settings']);
  // The set's value goes, and the source with it.
  assert.deepEqual(await merged({ description: 'Kept' }), ['s: deploy the new revision 2 to 1 instance']);
});
