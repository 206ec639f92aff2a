import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import {
  answer,
  at,
  atOnce,
  CloudSite,
  expectCounts,
  expectHidden,
  idOf,
  NORTH,
  PROD,
  suite,
  waitUntil,
} from '../../harness/cloud.js';

const start = (t, options) => CloudSite.start(t, { accounts: 1, ...options });
const history = (cloud) =>
  cloud.ledger.entries.map(({ action, vars }) => (action === 'deploy' ? `deploy ${vars.value}` : action));
const show = (site) => site.json(`instances show s ${at('a1')}`);
const failOn = (value) => (entry) => entry.action === 'deploy' && entry.vars.value === value && `no quota for ${value}`;

// Starts a command, and returns once its stack is busy. The stack stays so until `release`.
async function startHeld(site, command, expected) {
  const release = site.cloud.ledger.hold();
  const running = site.cli(command, expected);
  await waitUntil(() => site.cloud.stacks.busy);
  return { running, release };
}

// Waits until a job has looked at the stack twice more, and so is waiting for it.
async function waitForPolls(cloud) {
  const before = cloud.callsTo('GetStackMetadata').length;
  await waitUntil(() => cloud.callsTo('GetStackMetadata').length >= before + 2);
}

suite('the rfs executor', () => {
  test("a trust agency is named by its URN in the target's account", async (t) => {
    const site = await start(t, { rfs: { agency: 'iam::*:agency:Trusted' } });
    await site.createSet('rfs');
    await site.cli(`instances create s ${PROD}`);
    assert.deepEqual(site.cloud.stacks.find('a1', NORTH).settings.agencies, [
      { provider_name: 'huaweicloud', agency_urn: `iam::${idOf('a1')}:agency:Trusted` },
    ]);
  });

  test('a deployment that RFS has queued is awaited, and sent only once', async (t) => {
    const site = await start(t);
    const { stacks } = site.cloud;
    await site.createSet('rfs');
    await site.cli(`instances create s ${PROD}`);
    const queue = [];
    const deploy = stacks.deploy.bind(stacks);
    const id = '00000000-0000-4000-8000-000000000000';
    stacks.deploy = (...request) => queue.push(request) && id;
    const before = site.cloud.callsTo('GetStackMetadata').length;
    const running = site.cli('deploy s --var value=two');
    await waitUntil(() => site.cloud.callsTo('GetStackMetadata').length > before + 6);
    deploy(...queue[0].slice(0, 3), undefined, id);
    await running;
    assert.deepEqual([queue.length, (await show(site)).outputs], [1, { value: 'two' }]);
    assert.match((await site.cli('op logs s')).out, /has not yet begun/);
  });

  test('a stack is created, deployed and deleted without tofu, and its events and outputs come back', async (t) => {
    const site = await start(t, { rfs: { agency: 'RFSExecution' } });
    const { cloud } = site;
    site.env.STACKFAN_TOFU = `${site.dir}/no-tofu`;
    await site.createSet('rfs', '--description baseline');
    await site.cli(`instances create s ${PROD}`);
    const stack = cloud.stacks.find('a1', NORTH);
    const created = await show(site);
    assert.deepEqual([created.stack_name, created.resource_count, created.outputs], [stack.name, 2, { value: 'one' }]);
    assert.deepEqual(stack.settings.agencies, [{ provider_name: 'huaweicloud', agency_name: 'RFSExecution' }]);
    const steps = (events) => events.filter((event) => event.event_type !== 'LOG').map((event) => event.event_message);
    assert.deepEqual(steps(created.stack_events), steps(stack.events).reverse());

    await site.cli('deploy s --var value=two');
    assert.deepEqual((await site.json('outputs s')).instances[0].outputs, { value: 'two' });
    const { out: log } = await site.cli('op logs s');
    assert.match(log, /huaweicloud_vpc\.main: Modifications complete/);
    assert.doesNotMatch(log, /Creation complete/);
    expectCounts(await site.json('deploy s --skip-unchanged'), { unchanged: 1 });

    const { out: state } = await site.cli(`state pull s ${at('a1')}`);
    for (const text of [stack.name, stack.id, stack.resources.get('huaweicloud_vpc.main').id])
      assert(state.includes(text), state);
    const push = site.cli(`state push s ${at('a1')} --yes`, 2);
    push.child.stdin.end(JSON.stringify({ version: 4, serial: 1, lineage: 'x', resources: [], outputs: {} }));
    assert.match((await push).err, /rfs/i);

    await site.cli(`instances delete s ${PROD} --yes`);
    assert.deepEqual(history(cloud), ['create', 'deploy one', 'deploy two', 'delete']);
    assert.deepEqual([cloud.stacks.all(), (await site.json('instances list s')).stack_instances], [[], []]);
  });

  test('values of every type go out and come back, in HCL or JSON', async (t) => {
    const site = await start(t);
    const values = { text: 'a "b" \\ ${c} 生产\n', count: 3, flag: true, names: ['x', 'y'], map: { k: 'v' } };
    const each = (make) =>
      Object.fromEntries([...Object.keys(values), 'stackfan_account_tags'].map((name) => [name, make(name)]));
    site.write(
      't/main.tf.json',
      JSON.stringify({ variable: each(() => ({})), output: each((name) => ({ value: `\${var.${name}}` })) }),
    );
    site.write('values.tfvars.json', JSON.stringify(values));
    await site.cli('set create s --executor rfs --template t --var-file values.tfvars.json');
    await site.cli(`instances create s ${PROD}`);
    assert.deepEqual((await show(site)).outputs, { ...values, stackfan_account_tags: { number: '1' } });
    assert.equal(site.cloud.ledger.entries.at(-1).template, site.read('t/main.tf.json'));

    site.write(
      'u/a.tf',
      `\uFEFF${Object.keys(values)
        .map((name) => `variable "${name}" {}`)
        .join('\n')} # no line end`,
    );
    site.write('u/b.tf', '\uFEFFoutput "count" { value = var.count }');
    site.write('u/README.md', 'not "a template');
    await site.cli('deploy s --template u --var count=4');
    assert.deepEqual(Object.keys((await show(site)).outputs), ['count']);
  });

  test('what RFS cannot take is refused before anything is sent', async (t) => {
    const site = await start(t);
    for (const [index, [files, pattern]] of [
      [{ 'main.tf': 'module "m" { source = "./m" }', 'm/main.tf': '' }, /module/],
      [{ 'main.tf': 'locals {}', 'main_override.tf': 'locals {}' }, /override/],
      [{ 'main.tf': 'locals {}', 'more.tf.json': '{}' }, /\.tf\.json/],
      [{ 'a.tf': `# ${'x'.repeat(30_000)}`, 'b.tf': `# ${'é'.repeat(15_000)}` }, /51,?200/],
    ].entries()) {
      for (const [name, text] of Object.entries(files)) site.write(`t${index}/${name}`, text);
      assert.match(await site.refusal(`set create s --executor rfs --template t${index}`), pattern);
    }
    await site.createSet('rfs');
    const { out, err } = await site.cli(`instances create s ${PROD} --var value=${'x'.repeat(51_200)}`, [1, 2]);
    assert.match(out + err, /51,?200/);
    assert.deepEqual(site.cloud.ledger.entries, []);

    site.configure({ credentials: undefined });
    assert.match(await site.refusal('set create other --executor rfs --template t1/main.tf'), /credentials/);
  });

  test("a template that RFS refuses fails the first instance with RFS's words", async (t) => {
    const site = await start(t, { accounts: 2 });
    site.write('main.tf', 'resource "terraform_data" "x" {\n  provisioner "local-exec" { command = "true" }\n}');
    await site.cli('set create s --executor rfs --template main.tf');
    const operation = await site.json(`instances create s ${PROD}`, 1);
    expectCounts(operation, { failed: 1, cancelled: 1 });
    assert.match(operation.failed_tasks[0].reason, /provisioners are not allowed/);
    await site.cli(`instances delete s ${PROD} --yes`);
    assert.deepEqual(site.cloud.stacks.all(), []);
  });

  test('a failed deployment is rolled back to the last good inputs, or to nothing', async (t) => {
    const site = await start(t);
    const { cloud } = site;
    cloud.ledger.failWhen = failOn('bad');
    await site.createSet('rfs', '--var value=bad');
    assert.match((await site.json(`instances create s ${PROD}`, 1)).failed_tasks[0].reason, /no quota for bad/);
    assert.deepEqual(history(cloud), ['create', 'deploy bad', 'delete']);
    assert.equal((await show(site)).resource_count, 0);

    await site.cli('deploy s --var value=good');
    cloud.ledger.entries.length = 0;
    assert.match(
      (await site.json('deploy s --var value=bad', 1)).failed_tasks[0].reason,
      /no quota for bad[^]*olled back/,
    );
    assert.deepEqual(history(cloud), ['deploy bad', 'deploy good']);
    const { status, outputs } = await show(site);
    assert.deepEqual([status, outputs], ['OPERATION_FAILED', { value: 'good' }]);
  });

  test('without auto rollback a failed stack stays, and so does one whose deletion fails', async (t) => {
    const site = await start(t);
    const { cloud } = site;
    cloud.ledger.failWhen = () => 'the service is unwell';
    await site.createSet('rfs', '--no-auto-rollback');
    await site.cli(`instances create s ${PROD}`, 1);
    const failed = await show(site);
    assert.equal(failed.resource_count, 1);
    assert(failed.stack_events.some((event) => event.event_type === 'ERROR'));
    assert.match((await site.json(`instances delete s ${PROD} --yes`, 1)).failed_tasks[0].reason, /unwell/);
    assert.equal((await show(site)).resource_count, 1);

    cloud.ledger.failWhen = () => undefined;
    await site.cli('op retry s --yes');
    assert.deepEqual([history(cloud), cloud.stacks.all()], [['create', 'deploy one', 'delete', 'delete'], []]);
  });

  test('secrets are masked in events, reasons and outputs', async (t) => {
    const site = await start(t);
    site.write(
      'main.tf',
      `variable "value" {}
resource "huaweicloud_vpc" "main" { name = var.value }
output "careless" { value = "is \${var.value}" }
output "marked" {
  value     = "made-by-the-template"
  sensitive = true
}`,
    );
    await site.cli('set create s --executor rfs --template main.tf --var-env value=SECRET --no-auto-rollback', 0, {
      SECRET: 'first-secret',
    });
    await site.cli(`instances create s ${PROD}`);
    assert.deepEqual((await show(site)).outputs, { careless: '<sensitive>', marked: '<sensitive>' });
    site.cloud.ledger.failWhen = ({ vars, key }) => `cannot use ${vars.value} with ${key.secret}`;
    await site.cli('deploy s --var-env value=SECRET', 1, { SECRET: 'second-secret' });
    const shown = await site.everythingShown(at('a1'));
    assert.match(shown, /cannot use <sensitive> with/);
    expectHidden(shown, ['first-secret', 'second-secret', site.cloud.ledger.entries.at(-1).key.secret]);
  });

  test('op stop --now ends only the wait, and the next job waits for the stack', async (t) => {
    const site = await start(t);
    const { cloud } = site;
    await site.createSet('rfs');
    const { running, release } = await startHeld(site, `instances create s ${PROD} --json`, 1);
    await site.cli('op stop s --now');
    expectCounts((await running).json, { cancelled: 1 });

    const next = site.cli('deploy s --var value=two');
    await waitForPolls(cloud);
    assert.deepEqual(
      cloud.callsTo('DeployStack').filter((call) => call.status === 403),
      [],
    );
    release();
    await next;
    assert.deepEqual(history(cloud), ['create', 'deploy one', 'deploy two']);
  });

  for (const [waitsFor, call, isPlanned] of [
    ['the stack', 'GetStackMetadata', false],
    ['its plan', 'GetExecutionPlanMetadata', true],
  ])
    test(`a new freeze takes back a job that is still waiting for ${waitsFor}`, async (t) => {
      const site = await start(t);
      const { cloud } = site;
      await site.createSet('rfs');
      await site.cli(`instances create s ${PROD}`);
      const preview = isPlanned && (await site.json('preview s --var value=two'));
      let freeze;
      cloud.faults.add(async () => (freeze = await site.json('freeze add --for 1h --reason why')), { when: call });
      const held = await site.json(
        preview ? `approve s ${preview.stack_set_operation_id}` : 'deploy s --var value=two',
        4,
      );
      assert.deepEqual([held.skipped_tasks.map((task) => task.cause), held.catch_up_count], [['frozen'], 1]);
      assert(!history(cloud).includes('deploy two'));
      assert.equal(cloud.stacks.find('a1', NORTH).plans.size, 0);

      await site.cli(`freeze remove ${freeze.freeze_id}`);
      await site.cli('reconcile', [0, 4]);
      if (!preview) assert.deepEqual((await show(site)).outputs, { value: 'two' });
    });

  test('a retry that a stopped operation never starts is followed by the rollback, or by why there is none', async (t) => {
    const site = await start(t);
    const { cloud } = site;
    await site.createSet('rfs', '--retries 1 --retry-on quota --retry-delay 1s');
    await site.cli(`instances create s ${PROD}`);
    cloud.ledger.failWhen = failOn('two');
    const outcomes = cloud.callsTo('ListStackEvents').length;
    const stopAndFreeze = async () => {
      await site.cli('op stop s');
      await site.cli('freeze add --for 1h --reason why');
    };
    cloud.faults.add(stopAndFreeze, {
      when: (call) => call.operation === 'GetStackMetadata' && cloud.callsTo('ListStackEvents').length > outcomes,
    });
    const [failed] = (await site.json('deploy s --var value=two', 1)).failed_tasks;
    assert.match(failed.reason, /no quota[^]*not tried again[^]*Not rolled back: it is frozen/);
  });

  test('a new freeze lets a job finish that RFS has begun', async (t) => {
    const site = await start(t);
    await site.createSet('rfs');
    const { running, release } = await startHeld(site, `instances create s ${PROD} --json`);
    await site.cli('freeze add --for 1h --reason why');
    await waitForPolls(site.cloud);
    release();
    expectCounts((await running).json, { complete: 1 });
  });

  test('a stack whose creation timed out is not rolled back, and is still deleted with its instance', async (t) => {
    const site = await start(t, { rfs: { timeout: '3s' } });
    const { cloud } = site;
    await site.createSet('rfs');
    const { running, release } = await startHeld(site, `instances create s ${PROD} --json`, 1);
    assert.match((await running).json.failed_tasks[0].reason, /timed out|time limit|timeout/i);

    await site.cli('set update s --timeout 1h');
    const deletion = site.cli(`instances delete s ${PROD} --yes`);
    await waitForPolls(cloud);
    release();
    await deletion;
    assert.deepEqual([history(cloud), cloud.stacks.all()], [['create', 'deploy one', 'delete'], []]);
  });

  for (const showsOldWhileBusy of [true, false]) {
    test(`after kill -9 a busy stack that shows its ${showsOldWhileBusy ? 'old' : 'new'} variables is waited for`, async (t) => {
      const site = await start(t);
      const { cloud } = site;
      cloud.stacks.showsOldWhileBusy = showsOldWhileBusy;
      await site.createSet('rfs');
      for (const command of [
        `instances create s ${PROD}`,
        'deploy s --var value=two',
        `instances delete s ${PROD} --yes`,
      ]) {
        const { running, release } = await startHeld(site, command, 'SIGKILL');
        running.child.kill('SIGKILL');
        await running;
        const resumed = site.json('op resume s');
        await waitForPolls(cloud);
        release();
        expectCounts(await resumed, { complete: 1 });
      }
      assert.deepEqual(history(cloud), ['create', 'deploy one', 'deploy two', 'delete']);
    });
  }

  test('a deployment that failed while Stackfan was dead is reported and rolled back, not repeated', async (t) => {
    const site = await start(t);
    const { cloud } = site;
    cloud.ledger.failWhen = failOn('bad');
    await site.createSet('rfs');
    await site.cli(`instances create s ${PROD}`);
    const { running, release } = await startHeld(site, 'deploy s --var value=bad', 'SIGKILL');
    running.child.kill('SIGKILL');
    await running;
    release();
    await site.serve();
    assert.match((await site.json('op watch s', 1)).failed_tasks[0].reason, /no quota for bad/);
    assert.deepEqual(history(cloud), ['create', 'deploy one', 'deploy bad', 'deploy one']);
  });

  test('the same inputs are deployed again when asked, and a stack deleted from outside is made anew', async (t) => {
    const site = await start(t);
    const { cloud } = site;
    await site.createSet('rfs');
    await site.cli(`instances create s ${PROD}`);
    cloud.faults.add('reset', { when: 'DeployStack' });
    await site.cli('deploy s');
    cloud.stacks.remove(cloud.stacks.find('a1', NORTH));
    await site.cli('deploy s');
    cloud.stacks.remove(cloud.stacks.find('a1', NORTH));
    await site.cli(`instances delete s ${PROD} --yes`);
    assert.deepEqual(history(cloud), ['create', 'deploy one', 'deploy one', 'create', 'deploy one']);
  });

  test('a request that arrives after its repeat has set out is not doubled', async (t) => {
    const site = await start(t, { huawei: { timeout: '3s' } });
    const { cloud } = site;
    await site.createSet('rfs');
    for (const [when, command] of [
      ['CreateStack', `instances create s ${PROD}`],
      ['DeployStack', 'deploy s --var value=two'],
    ]) {
      const release = cloud.ledger.hold();
      const late = cloud.faults.add(() => waitUntil(() => cloud.callsTo(when).length > 1), { when });
      cloud.faults.add(() => waitUntil(() => late.hits[0].status), { when });
      const running = site.cli(command);
      await waitUntil(() => cloud.callsTo(when)[1]?.status);
      release();
      await running;
    }
    assert.deepEqual(history(cloud), ['create', 'deploy one', 'deploy two']);
  });

  test("an earlier job's failure is not taken for the answer to a request that never arrived", async (t) => {
    const site = await start(t);
    const { cloud } = site;
    await site.createSet('rfs', '--no-auto-rollback');
    for (const [when, command] of [
      ['DeployStack', `instances create s ${PROD}`],
      ['DeleteStack', `instances delete s ${PROD} --yes`],
    ]) {
      cloud.ledger.failWhen = () => 'the service is unwell';
      await site.cli(command, 1);
      cloud.ledger.failWhen = () => undefined;
      cloud.faults.add('reset', { when });
      cloud.faults.add(answer(409, 'RF.10013503'), { when });
      await site.cli('op retry s --yes');
    }
    assert.deepEqual(history(cloud), ['create', 'deploy one', 'deploy one', 'delete', 'delete']);
  });

  test('work that fails after its reply was lost is reported', async (t) => {
    const site = await start(t);
    const { cloud } = site;
    cloud.ledger.failWhen = () => 'the service is unwell';
    cloud.faults.add('drop', { when: (call) => call.service.name === 'rfs' && call.method !== 'GET', times: Infinity });
    await site.createSet('rfs', '--no-auto-rollback');
    for (const command of [
      `instances create s ${PROD}`,
      'deploy s --var value=two',
      `instances delete s ${PROD} --yes`,
    ])
      assert.match((await site.json(command, 1)).failed_tasks[0].reason, /unwell/, command);
    assert.deepEqual(history(cloud), ['create', 'deploy one', 'deploy two', 'delete']);
  });

  test("the gateway's 404 is not a missing stack, and --retain leaves the stack", async (t) => {
    const site = await start(t);
    const { cloud } = site;
    await site.createSet('rfs');
    await site.cli(`instances create s ${PROD}`);
    cloud.faults.add(answer(404, 'APIGW.0101'), { when: (call) => call.service.name === 'rfs', times: Infinity });
    assert.match((await site.json(`instances delete s ${PROD} --yes`, 1)).failed_tasks[0].reason, /endpoint/);
    assert.equal((await show(site)).stack_domain_id, idOf('a1'));
    await site.cli(`instances delete s ${PROD} --retain --yes`);
    assert.equal(cloud.stacks.all().length, 1);
  });

  test('500 stacks are in flight on a few threads and one worker, and no more than max_stacks', async (t) => {
    const site = await start(t, {
      accounts: 520,
      workers: 1,
      directory: { huawei: { tags: false } },
      huawei: { rate_limit: 2000 },
    });
    const { stacks } = site.cloud;
    await site.createSet('rfs', atOnce(520));
    const { running, release } = await startHeld(site, `instances create s ${PROD} --json`);
    await waitUntil(() => stacks.busy >= 500);
    const threads = fs.readdirSync(`/proc/${running.child.pid}/task`).length;
    release();
    expectCounts((await running).json, { complete: 520 });
    assert(threads < 20, `${threads} threads`);
    assert.equal(stacks.peak, 500);
  });
});
