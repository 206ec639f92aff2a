// credentials.plan_agency: whose keys a plan gets, and what a key that may only preview can do.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import test from 'node:test';
import { ACCESS_ROLE, AwsSite, OPT_IN } from '../../harness/aws.js';
import { withoutAws } from '../../harness/aws_tools.js';
import { ACCESS_AGENCY, CloudSite, idOf, NORTH, PROD, SOURCE, suite, waitUntil } from '../../harness/cloud.js';
import { Project, verdict } from '../../harness/rfs.js';
import { ORG, ROUTES, Site } from '../../harness/server.js';

const WHOAMI = `${SOURCE}/tests/templates/whoami`;
const SANITIZERS = ['ASAN_OPTIONS', 'UBSAN_OPTIONS', 'G_SLICE', 'G_DEBUG'];
const REVIEWS = ['stackfan:review:create', 'stackfan:review:show'];
const shownAs = (id) => `key-${createHash('sha256').update(id).digest('hex')}`;

// The key that the jobs of a preview or review had or, given a set's outputs, the one that applied it.
function keyIn(document, ids) {
  const changes = (document.sets ?? [document])
    .flatMap((set) => set.groups ?? [])
    .flatMap((group) => [...group.changes, ...(group.output_changes ?? [])]);
  const shown = changes.find((change) => change.address === 'output.planned')?.attributes[0].after;
  const text = shown ?? document.instances[0].outputs.applied;
  return [...ids].find((id) => text.includes(shownAs(id)));
}

// Returns a function that lets one job go on, once that job waits.
function makeHold(site) {
  execFileSync('mkfifo', [`${site.dir}/fifo`]);
  const open = () => {
    try {
      return fs.openSync(`${site.dir}/fifo`, fs.constants.O_WRONLY | fs.constants.O_NONBLOCK);
    } catch {
      return false;
    }
  };
  return async (meanwhile) => {
    const descriptor = await waitUntil(open);
    await meanwhile().finally(() => fs.closeSync(descriptor));
  };
}

// A home whose command prints the key "AGENCY-key", and notes each agency that it is asked for.
class CommandSite extends Site {
  async restart({ credentials, ...more } = {}) {
    if (this.server) await this.stop('SIGKILL');
    this.env.HARMLESS = 'a setting';
    this.writeProgram(
      'home/keys.sh',
      `#!/bin/sh
echo "$STACKFAN_AGENCY" >>../asked
echo "{\\"account_id\\": \\"$STACKFAN_ACCOUNT_ID\\", \\"env\\": {\\"HW_ACCESS_KEY\\": \\"\${1:-$STACKFAN_AGENCY}-key\\"}}"`,
    );
    const planning = { plan_agency: 'reader', plan_env: ['HARMLESS', ...SANITIZERS] };
    const config = {
      directory: { file: '../org.yaml' },
      credentials: { command: ['./keys.sh'], agency: 'deployer', ...planning, ...credentials },
      tofu: { pass_env: ['OPERATORS_KEY', 'HARMLESS', ...SANITIZERS] },
      sandbox: { writable: [this.dir] },
      server: { rate_limit: 100000 },
      health_checks: { smoke: { command: ['touch', '../checked'] } },
      member_sets: true,
      ...more,
    };
    this.write('home/config.yaml', JSON.stringify(config));
    await this.serve();
  }

  // Runs a command over HTTP, with a key.
  as(key, command, expected = 0) {
    const env = { STACKFAN_ACCESS_KEY: key.access_key, STACKFAN_SECRET_KEY: key.secret_key };
    return this.cli(`${command} --json --endpoint ${this.url}`, expected, env);
  }

  manifest(...sets) {
    const whole = (set) => ({ name: 's', template: WHOAMI, targets: { accounts: 'a1', regions: 'r1' }, ...set });
    this.write('fleet.yaml', JSON.stringify({ name: 'fleet', sets: sets.map(whole) }));
  }

  // The agencies that have been asked for since the last call.
  asked() {
    const agencies = new Set(this.read('asked').split('\n').filter(Boolean));
    this.write('asked', '');
    return [...agencies];
  }
}

const PREVIEW = 'apply -f fleet.yaml --preview';
const NO_PLAN_AGENCY = { credentials: { plan_agency: undefined, plan_env: undefined } };
const COMMAND_KEYS = ['reader-key', 'deployer-key'];

suite('a key that may only preview', () => {
  test('previews a new set with the read-only keys, and can have it applied only as a review', async (t) => {
    const site = new CommandSite(t, '', '');
    await site.restart();
    const key = await site.quickKey('boss', REVIEWS);
    const waves = [{ count: 1, health: 'smoke' }];
    site.manifest({ waves, auto_deploy: true, schedules: { do: 'repair', rate: '1d' } });
    const review = (await site.as(key, PREVIEW)).json;
    assert.equal(keyIn(review, COMMAND_KEYS), 'reader-key');
    assert.match(JSON.stringify(review), /no key, a setting/);
    assert.deepEqual((await site.json('set list')).stack_sets, []);

    for (const options of ['', ' --reviewed auto'])
      assert.match((await site.as(key, `apply -f fleet.yaml${options}`, 2)).err, /is not allowed/);
    const guarded = ROUTES.filter(
      (route) => !/public|authenticated/.test(route['x-access']) && !REVIEWS.includes(route['x-action']),
    );
    assert(guarded.length > 100);
    for (const { method, pattern } of guarded) {
      const body = method === 'GET' || method === 'DELETE' ? undefined : {};
      const answer = await site.call(key, method, pattern.replace(/{\w+}/g, 's'), { body });
      assert.equal(answer.status, 403, `${method} ${pattern}: ${answer.text}`);
    }
    assert.deepEqual([site.asked(), site.exists('checked')], [['reader'], false]);

    // The review's own plan is applied, so nothing is planned again.
    await site.cli('apply -f fleet.yaml --reviewed auto');
    assert.deepEqual([site.asked(), site.exists('checked')], [['deployer'], true]);
    const outputs = await site.json('outputs s');
    assert.equal(keyIn(outputs, COMMAND_KEYS), 'deployer-key');
    assert.match(outputs.instances[0].outputs.applied, /operators-own, a setting/);

    // Neither other agencies, nor an approver, nor a merge of other content lets it do more.
    const agencies = { permission_model: 'SELF_MANAGED', managed_agency: 'deployer', administration_agency: 'root' };
    site.manifest({ waves, vars: { value: 'mine' } }, { name: 'other', ...agencies });
    const mine = (await site.as(key, PREVIEW)).json;
    assert.equal(mine.counts.changing, 2);
    assert.match(await site.refusal(`approve s ${mine.sets[0].preview_operation_ids[0]} --yes`), /part of a review/);
    site.manifest({ waves, vars: { value: 'merged' } });
    assert.match(await site.refusal(`apply -f fleet.yaml --reviewed ${mine.review_id}`), /has other values/);
    site.manifest();
    assert.equal((await site.as(key, PREVIEW)).json.counts.destructive, 1);
    assert.deepEqual(site.asked(), ['reader']);

    // Anyone who may approve could apply a plain preview.
    const previewer = await site.quickKey('boss', [...REVIEWS, 'stackfan:preview:create']);
    assert.match((await site.as(previewer, `preview s --template ${WHOAMI}`, 2)).err, /rf:stackSet:deploy/);
    const denied = await site.quickKey('boss', REVIEWS, ['rf:stackSet:listOutputs']);
    site.manifest({}, { name: 'other', depends_on: { set: 's', vars: { value: 'planned' } } });
    assert.match((await site.as(denied, PREVIEW, 2)).err, /is denied rf:stackSet:listOutputs/);
  });

  test('is refused wherever a plan could reach more', async (t) => {
    const site = new CommandSite(t, '', '');
    await site.restart();
    const key = await site.quickKey('boss', REVIEWS);
    const refusal = async (who = key) => (await site.as(who, PREVIEW, 2)).err;
    site.manifest({ executor: 'rfs' });
    assert.match(await refusal(), /set 's': its executor plans by creating stacks.*rf:stackSet:deploy/);

    // Checking a template evaluates it too.
    site.write(
      't/main.tf',
      'output "x" { value = file(regex("OPERATORS_KEY=[\\\\w-]+", file("/proc/self/environ"))) }',
    );
    site.manifest({ template: 't' });
    assert.match(await refusal(), /pattern did not\s+match/);

    // A member needs a grant of the plan agency too.
    const member = await site.quickKey('member', REVIEWS);
    site.manifest({ executor: 'noop', permission_model: 'SELF_MANAGED', managed_agency: 'deployer' });
    assert.match(await refusal(member), /a1 has not granted account member the agency 'reader'/);
    site.write('org.yaml', ORG.replace('{deployer: [member]}', '{deployer: [member], reader: [member]}'));
    site.manifest({ permission_model: 'SELF_MANAGED', managed_agency: 'deployer' });
    const review = (await site.as(member, PREVIEW)).json;
    assert.equal(keyIn(review, COMMAND_KEYS), 'reader-key');
    assert.match(JSON.stringify(review), /no key, no setting/);
    const stranger = await site.quickKey('a1', ['*']);
    const path = `/stackfan/v1/manifest-reviews/${review.review_id}`;
    assert.equal((await site.call(member, 'GET', path)).status, 200);
    assert.equal((await site.call(stranger, 'GET', path)).status, 404);
    for (const action of ['stop', 'resume'])
      assert.equal((await site.call(stranger, 'POST', `${path}/${action}`, { body: {} })).status, 404);

    site.manifest({ executor: 'noop' });
    await site.restart({ sandbox: { enabled: false }, credentials: { command: ['./keys.sh', 'same'] } });
    assert.match(await refusal(), /turns the sandbox off.*rf:stackSet:deploy/);
    const { checks } = await site.json('doctor', 1);
    const [warning, failure] = checks.filter((check) => check.name === 'plan agency');
    assert.match(`${warning.result} ${warning.message}`, /^warning .*sandbox off/);
    assert.match(`${failure.result} ${failure.message}`, /^failed .*prints the deploying keys/);

    await site.restart(NO_PLAN_AGENCY);
    assert.match(await refusal(), /no credentials.plan_agency.*rf:stackSet:deploy/);
    assert.match(await refusal(await site.quickKey('boss', [...REVIEWS, 'rf:stackSet:deploy'])), /rf:stackSet:create/);
  });

  test('gets no keys if the plan agency goes while its review is under way', async (t) => {
    const site = new CommandSite(t, '', '');
    await site.restart({ workers: 1 });
    const release = makeHold(site);
    site.manifest({ targets: { ou: '/prod', regions: 'r1' }, vars: { hold: `${site.dir}/fifo` } });
    const key = await site.quickKey('boss', REVIEWS);
    const command = site.as(key, PREVIEW);
    command.catch(() => {});
    await release(() => {
      command.child.kill('SIGKILL');
      return site.restart(NO_PLAN_AGENCY);
    });
    const get = async (path) => (await site.call(key, 'GET', `/stackfan/v1/manifest-reviews${path}`)).body;
    const [{ review_id }] = (await get('')).reviews;
    const [set] = await waitUntil(async () => (await get(`/${review_id}`)).sets);
    assert.match(set.unplanned[0].reason, /may not deploy, and now config.yaml has no credentials.plan_agency/);
    assert.deepEqual(site.asked(), ['reader']);
  });
});

suite('the plan agency', () => {
  test('on Huawei Cloud, every plan gets its keys, every apply the others, and nothing falls back', async (t) => {
    const site = await CloudSite.start(t, {
      accounts: 1,
      credentials: { plan_agency: 'Reader' },
      server: { rate_limit: 100000 },
    });
    const { world } = site.cloud;
    const chainIn = (document) => world.keys.get(keyIn(document, world.keys.keys())).chain.join(' ');
    await site.serve();
    await site.cli(`set create s --template ${WHOAMI}`);
    const [failed] = (await site.json(`preview s ${PROD}`, 1)).failed_tasks;
    assert.match(failed.reason, /cannot assume the agency 'Reader'/);
    assert(![...world.keys.values()].some((key) => key.chain));
    const failures = (await site.json(`doctor s ${PROD}`, 1)).checks.filter((check) => check.result === 'failed');
    assert.deepEqual(
      failures.map((check) => check.name),
      ['plan agency'],
    );

    Object.assign(world.account('a1').agencies, { Reader: ['boss'], Own: ['boss'] });
    world.management.agencies.Reader = ['boss'];
    const preview = await site.json(`preview s ${PROD}`);
    assert.equal(chainIn(preview), 'boss a1/Reader');
    await site.cli(`approve s ${preview.stack_set_operation_id} --yes`);
    assert.equal(chainIn(await site.json('outputs s')), `boss a1/${ACCESS_AGENCY}`);
    // Both agencies' keys are cached by now.
    await site.cli('set update s --approval always');
    const waiting = await site.json('deploy s --var value=two', 4);
    assert.equal(chainIn(await site.json(`op show s ${waiting.preview_operation_id} --diff`)), 'boss a1/Reader');

    const agencies = '--permission-model SELF_MANAGED --administration-agency Hop --managed-agency Own';
    await site.cli(`set create own --template ${WHOAMI} ${agencies}`);
    const own = await site.json(`preview own --account ${idOf('a1')} --region ${NORTH}`);
    assert.equal(chainIn(own), 'boss boss/Hop a1/Reader');

    // KMS is asked once for each job, which shows a stack's plan, the hooks' plan, and the apply.
    const project = await Project.open(site, idOf('boss'), NORTH);
    world.management.agencies[ACCESS_AGENCY] = ['boss'];
    const inputs = {
      template_body: 'variable "v" {}\nresource "terraform_data" "it" { input = var.v }',
      vars_structure: [site.cloud.masterKeys.encrypt('boss', NORTH, 'v', 'a secret')],
    };
    await project.hook('passes', verdict(true));
    assert.equal((await project.create('a', inputs)).status, 'DEPLOYMENT_COMPLETE');
    await project.plan('a', 'p', inputs);
    assert.deepEqual(
      site.cloud.callsTo('DecryptDatakey').map((call) => call.key.chain.at(-1)),
      ['boss/Reader', `boss/${ACCESS_AGENCY}`, 'boss/Reader'],
    );
  });

  test("RFS plans with its keys, and never with a stack's own agency", async (t) => {
    const config = { accounts: 1, credentials: { plan_agency: 'Reader' }, rfs: { agency: 'RFSExecution' } };
    const site = await CloudSite.start(t, config);
    site.cloud.world.account('a1').agencies.Reader = ['boss'];
    await site.createSet('rfs');
    await site.cli(`preview s ${PROD}`);
    const creations = () => site.cloud.callsTo('CreateStack').map((call) => [call.key.chain[1], !!call.body.agencies]);
    assert.deepEqual(creations(), [['a1/Reader', false]]);
    await site.cli(`instances create s ${PROD}`);
    assert.deepEqual(creations()[1], [`a1/${ACCESS_AGENCY}`, true]);
    assert.match((await site.json('drift s', 1)).failed_tasks[0].reason, /the stack's own agency/);
    const plans = site.cloud.ledger.entries.filter((entry) => entry.action === 'plan');
    assert.deepEqual(
      plans.map((entry) => entry.chain[1]),
      ['a1/Reader'],
    );
  });

  test('on AWS, a preview and a drift check assume no other role, also to check a region or renew', async (t) => {
    const site = await AwsSite.start(t, { accounts: 1, credentials: { plan_agency: 'audit/Reader' } });
    const { world } = site;
    const a1 = Object.assign(world.account('a1'), { regions: { [OPT_IN]: 'ENABLED' } });
    a1.roles['audit/Reader'] = { trusts: [world.management.id] };
    const roles = () => [...world.keys.values()].map((key) => key.role).filter(Boolean);
    const targets = `--ou /prod --region ${OPT_IN}`;
    await site.cli(`set create s --template ${WHOAMI}`);
    await site.cli(`instances create s ${targets}`);
    assert.deepEqual([...new Set(roles())], [ACCESS_ROLE]);

    const before = roles().length;
    await site.cli('drift s');
    const release = makeHold(site);
    site.cloud.sessionSeconds = 2;
    const preview = site.json(`preview s --var hold=${site.dir}/fifo`);
    await release(async () => {
      const count = roles().length;
      await waitUntil(() => roles().length > count);
    });
    assert.equal(world.keys.get(keyIn(await preview, world.keys.keys())).role, 'audit/Reader');
    assert.deepEqual([...new Set(roles().slice(before))], ['audit/Reader']);
  });

  test('config.yaml refuses one that is none, and doctor warns of a role that templates could take', async (t) => {
    const site = new Site(t, '', '');
    const configure = (lines) => site.write('home/config.yaml', `directory: {file: ../org.yaml}\n${lines}`);
    for (const [lines, pattern] of [
      ['credentials: {aws: {}, plan_agency: a/organizationaccountaccessrole}', /through which Stackfan deploys/],
      ['credentials: {huawei: {}, administration_agency: "iam::1:agency:Hop", plan_agency: Hop}', /through which/],
      ['credentials: {aws: {}, plan_agency: "arn:aws:iam::1:role/Reader"}', /not an ARN/],
      ['credentials: {huawei: {}, plan_agency: "iam::1:agency:Reader"}', /not a URN/],
      ['credentials: {huawei: {}, plan_env: [A]}', /needs 'plan_agency'/],
      ['credentials: {huawei: {}, plan_agency: R, plan_env: [A]}', /which tofu.pass_env does not/],
      ['credentials: {huawei: {}, plan_agency: R, plan_env: [HOME]}\ntofu: {pass_env: [HOME]}', /Stackfan's to set/],
    ]) {
      configure(lines);
      assert.match(await site.refusal('set list'), pattern);
    }
    configure('credentials: {aws: {}, plan_agency: Reader}');
    site.env = withoutAws(site.env);
    assert.match((await site.cli('doctor', 1)).out, /cannot preview a manifest: .*the instance's role/);
  });
});
