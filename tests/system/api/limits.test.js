// Callers that are limited to sets and OUs. Whatever is outside their limits has "zulu" in its name or its values.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { run } from '../../harness/program.js';
import { DOCUMENT, expectStatus, ROUTES, SETS, Site, SOURCE, waitUntil } from '../../harness/server.js';

const OWN = '/stackfan/v1/stack-sets';
const organization = (d2 = 'ou-dev', more = '') => `management_account: boss
delegated_admins: [zulu2]
root: r-1
units: [{id: ou-dev, name: dev, parent: r-1}, {id: ou-zulu, name: zulu, parent: r-1}]
accounts:
  - {id: boss, parent: r-1}
  - {id: d1, parent: ou-dev}
  - {id: d2, parent: ${d2}}
  - {id: zulu1, name: zulu-one, parent: ou-zulu, tags: {zulu: zulu}}
  - {id: zulu2, name: zulu-two, parent: ou-zulu}
${more}`;
const TEMPLATE = `variable "v" { default = "plain" }
variable "stackfan_account_id" {}
resource "terraform_data" "x" {
  input = "\${var.v} in \${var.stackfan_account_id}"
  lifecycle {
    precondition {
      condition     = var.v != "zulu-bad"
      error_message = "It fails in \${var.stackfan_account_id}."
    }
  }
}
output "x" { value = terraform_data.x.input }`;

async function start(t) {
  const site = new Site(t, '', 'rate_limit: 100000');
  site.write('org.yaml', organization());
  site.write('t/main.tf', TEMPLATE);
  await site.serve();
  site.boss = await site.quickKey('boss', ['*']);
  site.get = async (who, pathname, query) => expectStatus(await site.call(who, 'GET', pathname, { query }), 200);
  site.as = (key, command, expected = 0) =>
    site.cli(`${command} --endpoint ${site.url}`, expected, {
      STACKFAN_ACCESS_KEY: key.access_key,
      STACKFAN_SECRET_KEY: key.secret_key,
    });
  site.refuses = async (key, command, message) => assert.match((await site.as(key, command, 2)).err, message);
  return site;
}

const resolve = (node) =>
  node.$ref
    ?.split('/')
    .slice(1)
    .reduce((target, key) => target[key], DOCUMENT) ?? node;
const GUARDED = ROUTES.filter((route) => !['public', 'owner'].includes(route['x-access']));

test('every route says how it confines a limited caller', () => {
  for (const route of GUARDED) {
    assert(
      ['open', 'filtered', 'whole-set', 'refused'].includes(route['x-limits']),
      `${route.operationId} has no x-limits`,
    );
    if (route.pattern.includes('{stack_set_name}')) assert.notEqual(route['x-limits'], 'open', route.operationId);
  }
});

// Returns a route's requests: one for each combination of the values that `choices` has for its fields. A field
// that is required, and has no choices, gets the least that its schema accepts.
function requestsFor(route, choices) {
  const body = route.requestBody && resolve(route.requestBody.content['application/json'].schema);
  const fields = [
    ...(route.parameters ?? []).map(resolve).filter((each) => each.name !== 'Client-Request-Id'),
    ...Object.entries(body?.properties ?? {}).map(([name, schema]) => ({
      name,
      schema,
      in: 'body',
      required: body.required?.includes(name),
    })),
  ];
  const least = (node) => {
    const { type, enum: values, required = [], properties } = resolve(node);
    if (type === 'object')
      return Object.fromEntries(required.map((key) => [key, choices[key]?.[0] ?? least(properties[key])]));
    return values?.[0] ?? { array: [], integer: 1, boolean: true }[type] ?? 'x';
  };
  let requests = [{ path: {}, query: {}, header: {}, body: {} }];
  for (const field of fields) {
    const values = choices[field.name] ?? (field.required ? [least(field.schema)] : []);
    const all = field.required ? values : [undefined, ...values];
    requests = requests.flatMap((request) =>
      all.map((value) =>
        value === undefined ? request : { ...request, [field.in]: { ...request[field.in], [field.name]: value } },
      ),
    );
  }
  return requests.map((request) => [
    route.method,
    route.pattern.replace(/{(\w+)}/g, (_, name) => request.path[name]),
    { query: request.query, headers: request.header, body: body && request.body },
  ]);
}

test('no route shows or changes anything outside the limits', async (t) => {
  const site = await start(t);
  await site.cli('set create app --template t');
  await site.cli('instances create app --ou / --region r1 --max-concurrent 4 --soft');
  await site.cli('deploy app --when ou=/zulu --var v=zulu-rule --account zulu1');
  await site.cli('deploy app --when tag:zulu=zulu --var v=zulu-rule --account zulu1');
  await site.cli('instances update app --account zulu2 --region r1 --var v=zulu-bad', 1);
  await site.cli('state pull app --account zulu1 --region r1');
  await site.cli('drift app', [0, 1]);
  await site.cli('preview app --var v=next', 1);
  await site.cli('set update app --wave ou=/zulu,gate --executor tofu');
  await site.cli('schedule add app --rate 24h --do drift');
  await site.cli('set create zulu-set --template t --executor noop --var v=zulu-value');
  await site.cli('instances create zulu-set --ou /zulu --region r1');
  await site.cli('schedule add zulu-set --rate 24h --do drift');
  await site.cli('deploy zulu-set --var v=zulu-next --wave 1,gate', 4);
  const later = `${new Date().getFullYear() + 2}-01-01`;
  const restrictions = {};
  for (const command of [
    `freeze add --account zulu1 --region r1 --start ${later} --for 1h`,
    `freeze add app --account zulu1,d1 --start ${later} --for 1h`,
    `freeze add zulu-set --ou /zulu --start ${later} --for 1h`,
    'exempt add app --account zulu1 --for 1d',
    'drift ignore app terraform_data.x --ou /zulu',
    'checkout app copy --account zulu1 --region r1',
  ]) {
    const shown = await site.json(`${command} --reason ${/d1/.test(command) ? 'shared' : 'zulu-why'}`);
    for (const [key, id] of Object.entries(shown.lock ?? shown))
      if (/^(freeze|exemption|known_drift|lock)_id$/.test(key)) (restrictions[key] ??= []).push(id);
  }
  const manifest = (name, ou) =>
    `sets: [{name: ${name}, template: t, executor: noop, targets: [{ou: ${ou}, regions: [r1]}]}]`;
  site.write('fleet.yaml', manifest('zulu-new', '/zulu'));
  const reviewId = (await site.json('apply -f fleet.yaml --preview')).review_id;
  const operationsOf = async (set) =>
    (await site.get(site.boss, `${OWN}/${set}/operations`)).stack_set_operations.map((each) => each.operation_id);
  const operations = { app: await operationsOf('app'), 'zulu-set': (await operationsOf('zulu-set')).slice(0, 1) };
  const [project] = (await site.get(site.boss, '/v3/projects', { name: 'r1' })).projects;
  const both = await site.key('boss', '--allow * --set app* --ou /dev');
  const bySet = await site.key('boss', '--allow * --set none*');
  const byUnit = await site.key('boss', '--allow * --ou /dev');
  const template_files = [{ path: 'main.tf', content_base64: btoa('variable "v" { default = 1 }') }];
  const targets = (more) => ({ regions: ['r1'], ...more });
  const choicesFor = (set, edits) => ({
    stack_set_name: [set],
    stack_set_operation_id: operations[set],
    review_id: [reviewId],
    project_id: [project.id],
    stack_domain_id: ['zulu1'],
    region: ['r1'],
    stack_instance_addr: ['r1%2Fzulu1', 'r1%2Fd1'],
    deployment_targets: [
      targets({ organizational_unit_ids: ['r-1'] }),
      targets({ organizational_unit_ids: ['ou-dev'], domain_ids: ['zulu1'], domain_id_filter_type: 'UNION' }),
    ],
    vars_patch: [{ set: [{ name: 'v', text: 'changed' }] }],
    stack_set_description: ['changed'],
    retain_all_resources: [true],
    new_name: ['app2'],
    schedule_name: ['drift'],
    state: ['{"version": 4, "lineage": "x", "serial": 99}'],
    consent: [true],
    ...restrictions,
    address: ['terraform_data.x'],
    remove: [['terraform_data.x']],
    duration_seconds: [3600],
    reason: ['a test'],
    read_only: [true],
    stack_instances: [[{ stack_domain_id: 'zulu1', region: 'r1', ...(edits && { state_mark: 'x' }) }]],
    sets: [[{ definition: { stack_set_name: set, permission_model: 'SERVICE_MANAGED', template_files }, targets: [] }]],
    ...Object.fromEntries(['hook', 'module', 'provider'].map((kind) => [`${kind}_version`, ['1.0.0']])),
    version_id: ['V1'],
    function_graph_urn: ['x'.repeat(32)],
  });
  const outside = async () => {
    const read = (pathname, query) => site.get(site.boss, pathname, query);
    const { accounts } = await read('/stackfan/v1/report');
    const sets = await Promise.all(['app', 'zulu-set'].map((set) => read(`${SETS}/${set}/metadata`)));
    return {
      accounts: accounts.filter((account) => account.stack_domain_id.startsWith('zulu')),
      sets: sets.map((set) => ({ ...set, update_time: 0, promotion_hold: 0 })),
      names: (await read(SETS)).stack_sets.map((set) => set.stack_set_name),
      schedules: await read('/stackfan/v1/schedules'),
      restrictions: await Promise.all(
        ['freezes', 'exemptions', 'known-drift', 'locks'].map((kind) => read(`/stackfan/v1/${kind}`)),
      ),
      history: await read(`${OWN}/app/history`, { stack_domain_id: 'zulu1', region: 'r1' }),
      state: await read(`${OWN}/app/state/versions`, { stack_domain_id: 'zulu1', region: 'r1' }),
      held: await read(`${OWN}/zulu-set/operations/latest/metadata`),
      preview: (await read(`${OWN}/app/operations/${operations.app[0]}/metadata`)).status,
      review: (await read(`/stackfan/v1/manifest-reviews/${reviewId}`)).status,
    };
  };
  const before = await outside();
  // Lets an operation that was accepted do all that it can, so that the next request is not refused for being second.
  const settle = (set, id) =>
    waitUntil(async () => {
      const { status, hold, waiting_for } = await site.get(site.boss, `${OWN}/${set}/operations/${id}/metadata`);
      if (hold === 'gate' || waiting_for)
        await site.call(site.boss, 'POST', `${OWN}/${set}/operations/${id}/stop`, { body: {} });
      return !status.endsWith('_IN_PROGRESS');
    });

  await t.test('lists and counts have only what is inside', async () => {
    assert.deepEqual(
      (await site.get(both, SETS)).stack_sets.map((set) => [set.stack_set_name, set.instance_count]),
      [['app', 2]],
    );
    const [summary] = (await site.get(both, '/stackfan/v1/overview')).sets;
    assert.deepEqual([summary.counts.failed, summary.counts.current + summary.counts.behind], [0, 2]);
    assert.equal((await site.get(site.boss, '/stackfan/v1/overview')).sets[0].counts.failed, 1);
    const listed = (await site.get(both, `${OWN}/app/operations`)).stack_set_operations;
    assert.deepEqual(
      listed.map((each) => [each.kind, each.counts.total, each.partial]),
      [
        ['preview', 2, true],
        ['drift', 2, true],
        ['rollout', 2, true],
      ],
    );
    assert.equal(listed[0].changing_count, 2);
    const { marker, finished_tasks } = await site.get(both, `${OWN}/app/operations/latest/progress`);
    assert.deepEqual([marker, finished_tasks.length], [2, 2]);
    assert.deepEqual(
      (await site.get(both, `${OWN}/app/revisions`)).revisions.map((each) => each.instance_count),
      [0, 0, 2],
    );
    const { instances } = await site.get(both, `${OWN}/app/outputs`);
    assert.deepEqual(
      instances.map((instance) => instance.outputs.x),
      ['plain in d2', 'plain in d1'],
    );
    const { entries } = await site.get(both, '/stackfan/v1/audit');
    assert(entries.some((entry) => entry.action === 'rf:stackSet:createInstances'));
    assert.doesNotMatch(JSON.stringify(entries), /zulu/);
    for (const command of ['set show app', 'op show app', 'report', 'org show', 'instances list app'])
      assert.doesNotMatch((await site.as(both, command, [0, 1, 3])).out, /zulu|\(null\)/);
  });

  await t.test('the matrix', async () => {
    const answered = new Set();
    let calls = 0;
    // The audit log comes first, since it shows a caller its own refused requests.
    const ordered = GUARDED.toSorted((a, b) => (b.operationId === 'ListAudit') - (a.operationId === 'ListAudit'));
    for (const [label, key, hidden] of [
      ['a set and an OU', both, /zulu/],
      ['an OU', byUnit, /zulu(?!-set|-value|-next)/],
      ['other sets', bySet, /zulu-(set|new|rule|bad|value)|"app"/],
    ])
      for (const route of ordered)
        for (const request of ['app', 'zulu-set'].flatMap((set) =>
          requestsFor(route, choicesFor(set, route.operationId === 'EditStates')),
        )) {
          const answer = await site.call(key, ...request);
          const sent = JSON.stringify(request);
          const context = `${route.operationId}, limited to ${label}: ${sent} got ${answer.text}`;
          const news =
            answer.status < 400
              ? answer.text
              : answer.text.replace(/zulu[\w-]*/g, (word) => (sent.includes(word) ? '' : word));
          assert.doesNotMatch(news, hidden, context);
          assert(answer.status < 500, context);
          if (route['x-limits'] === 'refused') assert([400, 403].includes(answer.status), context);
          if (
            answer.status < 400 ||
            answer.status === 403 ||
            /no (review|freeze|exemption|known drift|lock) has|checkout is stale/.test(answer.text)
          )
            answered.add(route.operationId);
          calls++;
          if (answer.status === 202)
            await settle(request[1].split('/stack-sets/')[1].split('/')[0], answer.body.stack_set_operation_id);
        }
    // A request that the schema refuses would prove nothing.
    const unproved = GUARDED.filter((route) => route['x-limits'] !== 'open' && !answered.has(route.operationId));
    assert.deepEqual(
      unproved.map((route) => route.operationId),
      [],
    );
    assert(calls > 1000, `${calls} calls`);
    assert.deepEqual(await outside(), before);
  });
});

test('a limited caller works within its limits, and reaches no further', async (t) => {
  const site = await start(t);
  for (const [name, ou] of [
    ['app', '/'],
    ['app-dev', '/dev'],
    ['zulu-net', '/'],
  ]) {
    await site.cli(`set create ${name} --template t --executor noop`);
    await site.cli(`instances create ${name} --ou ${ou} --region r1`);
  }
  const dev = await site.key('boss', '--role deployer --set app* --ou /dev');
  const latest = (set) => site.get(site.boss, `${OWN}/${set}/operations/latest/metadata`);
  const results = async (set) =>
    Object.fromEntries(
      (await site.get(site.boss, `${OWN}/${set}/operations/latest/tasks`)).tasks.map((task) => [
        task.stack_domain_id,
        task.cause ?? task.result,
      ]),
    );

  await t.test('in a shared set, it changes only its own instances', async () => {
    await site.as(dev, 'deploy app');
    assert.deepEqual(Object.keys(await results('app')), ['d1', 'd2']);
    await site.as(dev, 'instances update app --account d1 --region r1 --var v=mine');
    await site.as(dev, 'instances create app --ou /dev --region r2');
    for (const command of [
      'deploy app --var v=1 --ou /dev',
      'deploy app --when ou=/dev --var v=1',
      'preview app --var v=1',
      'rollback app --yes',
      'set update app --auto-deploy',
    ])
      await site.refuses(dev, command, /the set 'app' reaches further/);
    for (const ou of ['/', '/zulu', '/zul'])
      await site.refuses(dev, `instances create app --ou ${ou} --region r3`, /an OU that reaches outside that\n$/);
  });

  await t.test('its pages are full, though others lie between its instances', async () => {
    await site.cli('set create app-wide --template t --executor noop');
    await site.cli('instances create app-wide --ou / --region r1,r2,r3,r4,r5,r6,r7 --max-concurrent 4 --soft');
    const page = (marker) =>
      site.get(dev, `${SETS}/app-wide/stack-instances`, { limit: '10', ...(marker && { marker }) });
    const first = await page();
    const second = await page(first.page_info.next_marker);
    assert.deepEqual(
      [first.stack_instances.length, second.stack_instances.length, second.page_info.next_marker],
      [10, 4, undefined],
    );
    assert.deepEqual((await page(second.page_info.previous_marker)).stack_instances, first.stack_instances);
    assert.doesNotMatch(JSON.stringify([first, second]), /zulu/);
  });

  await t.test('it freezes, exempts and breaks freezes only in its own places', async () => {
    const night = await site.key('boss', '--allow * --set app* --ou /dev');
    const how = '--for 1h --reason why';
    await site.refuses(night, `freeze add ${how}`, /only for callers who are limited to no/);
    await site.refuses(night, `freeze add app --region r1 ${how}`, /reaches further/);
    await site.refuses(night, `exempt add app --ou / ${how}`, /reaches outside/);
    await site.refuses(dev, `freeze add app-dev ${how}`, /not allowed stackfan:freeze:change/);
    const own = (await site.as(night, `freeze add app --ou /dev ${how} --json`)).json.freeze_id;
    const shared = (await site.json(`freeze add app --account d1,zulu1 ${how}`)).freeze_id;
    const { freezes } = await site.get(dev, '/stackfan/v1/freezes');
    assert.deepEqual(freezes.map((each) => each.deployment_targets.domain_ids ?? []).flat(), ['d1']);
    await site.as(night, `freeze remove ${own}`);
    await site.refuses(night, `freeze remove ${shared}`, /reaches an account outside/);
    await site.cli(`freeze remove ${shared}`);

    // A break at the first gate would hold for the accounts behind the second.
    const id = (await site.json('deploy app --var v=thaw --wave account=d1,gate --wave ou=/dev,gate', 4))
      .stack_set_operation_id;
    const outer = (await site.json(`freeze add app --ou /zulu ${how}`)).freeze_id;
    await site.refuses(night, `approve app ${id} --break-freeze --reason why`, /has work outside/);
    await site.cli(`freeze remove ${outer}`);
    await site.cli(`approve app ${id}`, 4);
    await site.cli(`approve app ${id}`);
  });

  await t.test('a rule, a dependency or a new name takes it no further', async () => {
    await site.as(dev, 'deploy app-dev --var v=1');
    await site.refuses(dev, 'deploy app-dev --when ou=/zulu --var v=2', /reaches outside/);
    for (const upstream of ['zulu-net.x', 'zulu-none.x', 'app.x@zulu1/r1'])
      await site.refuses(dev, `deploy app-dev --var-from v=${upstream}`, /reads from outside that/);
    await site.refuses(dev, 'set rename app-dev other', /not one of those sets/);
    await site.cli('deploy zulu-net --depends-on app-dev --account d1');
    await site.refuses(dev, 'set rename app-dev app-new', /a set outside your limits depends on/);
  });

  await t.test('it does not get back a dependency that was taken from it', async () => {
    await site.cli('set create app-fed --template t --depends-on zulu-net');
    await site.cli('instances create app-fed --account d1 --region r1');
    await site.cli('deploy app-fed --drop-dependency zulu-net --skip-unchanged');
    const fixer = await site.key('boss', '--allow * --set app*');
    for (const command of [
      'rollback app-fed --to 1 --yes',
      'checkout app-fed copy --account d1 --region r1 --read-only --revision 1',
    ])
      await site.refuses(fixer, command, /revision 1: .* the dependency on \S+ reads from outside that/);
  });

  await t.test('it reviews and applies a manifest of its own sets, and sees no other review', async () => {
    const write = (name, ou) =>
      site.write(
        'fleet.yaml',
        `sets: [{name: ${name}, template: t, executor: noop, auto_deploy: true, targets: [{ou: ${ou}, regions: [r1]}]}]`,
      );
    write('app-new', '/');
    await site.cli('apply -f fleet.yaml --preview');
    await site.refuses(dev, 'apply -f fleet.yaml --preview', /reaches outside/);
    write('app', '/dev');
    await site.refuses(dev, 'apply -f fleet.yaml --dry-run', /reaches further/);
    write('app-new', '/dev');
    await site.as(dev, 'apply -f fleet.yaml --preview');
    assert.equal((await site.get(dev, '/stackfan/v1/manifest-reviews')).reviews.length, 1);
    await site.as(dev, 'apply -f fleet.yaml --reviewed auto');
    assert.deepEqual(await results('app-new'), { d1: 'complete', d2: 'complete' });
  });

  await t.test('an approver needs every instance that the decision releases', async () => {
    const [low, high] = [
      await site.key('boss', '--role approver --ou /dev'),
      await site.key('boss', '--role approver --ou /zulu'),
    ];
    const id = (await site.json('deploy app --var v=2 --wave account=d1,gate --wave ou=/dev,gate', 4))
      .stack_set_operation_id;
    const offered = async (key) =>
      (await site.get(key, `${OWN}/app/operations/${id}/metadata`)).actions.approve.allowed;
    assert.deepEqual([await offered(low), await offered(high)], [true, false]);
    await site.refuses(high, `approve app ${id}`, /holds back instances outside/);
    await site.refuses(high, `op stop app ${id}`, /has work outside/);
    await site.as(low, `approve app ${id}`, 4);
    await site.refuses(low, `approve app ${id}`, /holds back instances outside/);
    await site.as(high, `approve app ${id}`);

    // The gate would stay open for the accounts that this operation leaves out.
    const part = (await site.json('deploy app --var v=3 --ou /dev --wave account=d1,gate', 4)).stack_set_operation_id;
    await site.refuses(low, `approve app ${part}`, /holds back instances outside/);
    await site.cli(`approve app ${part}`);

    // No work is left while the last wave bakes, and yet a stop would keep the revision from promotion.
    const last = (await site.json('deploy app --var v=last --wave ou=/,bake=1h --no-wait')).stack_set_operation_id;
    await waitUntil(async () => (await latest('app')).hold === 'bake');
    await site.refuses(low, `op stop app ${last}`, /has work outside/);
    await site.cli(`op stop app ${last}`, [0, 1]);
    await site.cli('deploy app --no-waves');

    // These plans are all in /dev, but their revision would become that of every account.
    const preview = (await site.json('preview app --var v=4 --ou /dev')).stack_set_operation_id;
    await site.refuses(low, `approve app ${preview}`, /reaches further/);
  });

  await t.test("its failure rolls back its own instances, and not another's revision", async () => {
    await site.cli('set create app-real --template t --wave ou=/dev');
    await site.cli('instances create app-real --account d1,zulu1 --region r1');
    // The canary fails, so the change stays open for whoever deploys next.
    const breakIt = () => site.cli('deploy app-real --when ou=/dev --var v=zulu-bad', 1);
    const revision = async () => (await site.get(site.boss, `${SETS}/app-real/metadata`)).latest_revision;
    await breakIt();
    await site.cli('deploy app-real --account d1 --rollback-on-failure', 1);
    assert.equal(await revision(), 1);
    await breakIt();
    await site.refuses(dev, 'deploy app-real --no-waves', /reaches further/);
    await site.as(dev, 'deploy app-real --rollback-on-failure', 1);
    assert.deepEqual([await revision(), Object.keys(await results('app-real'))], [3, ['d1']]);
  });

  await t.test('an account that moves out is skipped, hidden, and left to others', async () => {
    const id = (await site.as(dev, 'deploy app-dev --var v=5 --wave account=d1,gate --json', 4)).json
      .stack_set_operation_id;
    const places = async () =>
      (await site.get(dev, `${OWN}/app/heat-map`)).accounts.map((account) => account.stack_domain_id).sort();
    assert.deepEqual(await places(), ['d1', 'd2']);
    const own = (
      await site.as(dev, 'instances update app --ou /dev --region r1 --var v=6 --wave account=d1,gate --json', 4)
    ).json;
    site.write('org.yaml', organization('ou-zulu', '  - {id: d3, parent: ou-dev}'));
    await site.stop('SIGTERM');
    await site.serve();
    await site.cli(`approve app ${own.stack_set_operation_id}`, [0, 1]);
    assert.notEqual((await results('app')).d2, 'complete');
    await site.cli(`op stop app-dev ${id}`, [0, 1]);
    assert.deepEqual(await places(), ['d1', 'd3']);

    // Its auto-deploy takes the joiner, and says that it cannot take the leaver.
    await waitUntil(() => /outside the OUs of key:/.test(site.log));
    assert.deepEqual(await results('app-new'), { d3: 'complete' });
    await site.refuses(dev, 'deploy app-new --var v=7', /reaches further/);
    await site.cli('reconcile app-new');
    await site.as(dev, 'deploy app-new --var v=7');

    site.write('org.yaml', organization());
    await site.cli('org sync --yes');
    assert.deepEqual(await places(), ['d1', 'd2']);
  });

  await t.test('a place that is named by its id is checked again before its job', async () => {
    const waves = [{ when: { account: 'd1' }, gate: true }];
    const body = {
      waves,
      deployment_targets: { regions: ['r1'], domain_ids: ['d1', 'd2'] },
      vars_patch: { set: [{ name: 'v', text: '8' }] },
    };
    const id = expectStatus(
      await site.call(dev, 'PATCH', `${OWN}/app/stack-instances`, { body }),
      202,
    ).stack_set_operation_id;
    await waitUntil(async () => (await latest('app')).hold === 'gate');
    site.write('org.yaml', organization('ou-zulu'));
    await site.cli(`approve app ${id}`, [0, 1]);
    assert.deepEqual(await results('app'), { d1: 'complete', d2: 'denied' });
    site.write('org.yaml', organization());
  });

  await t.test('its work is caught up after a freeze, but for an account that has moved out', async () => {
    const { freeze_id } = await site.json('freeze add app --ou /dev --for 1h --reason why');
    await site.as(dev, 'instances update app --account d1,d2 --region r1 --var v=9', 4);
    site.write('org.yaml', organization('ou-zulu'));
    await site.cli(`freeze remove ${freeze_id}`);
    await waitUntil(async () => {
      const { catches_up, status } = await latest('app');
      return catches_up && !status.endsWith('_IN_PROGRESS');
    });
    assert.deepEqual(await results('app'), { d1: 'complete', d2: 'denied' });
    site.write('org.yaml', organization());
  });

  await t.test('a key expires, and its last use outlasts a restart', async () => {
    const brief = await site.key('boss', '--role viewer --expires 1s');
    await waitUntil(async () => (await site.call(brief, 'GET', SETS)).status === 401);
    expectStatus(await site.call(brief, 'GET', SETS), 401, undefined, 'expired at');
    const unused = await site.key('boss', '--role auditor --expires 90d');
    await site.call({ ...unused, secret_key: 'wrong' }, 'GET', SETS);
    await site.stop('SIGTERM');
    const { out } = await site.cli('key list');
    assert.match(out, new RegExp(`${brief.access_key} +boss +expired`));
    assert.match(out, new RegExp(`${dev.access_key} .* deployer +sets app\\*; OUs /dev`));
    const { keys } = await site.json('key list');
    const useOf = (key) => keys.find((each) => each.access_key === key.access_key).last_use_time;
    assert.deepEqual([typeof useOf(dev), useOf(unused)], ['string', undefined]);
    for (const [options, message] of [
      ['--role admin', /the roles are viewer, previewer, deployer, approver, auditor/],
      ['--ou /deb', /Did you mean '\/dev'/],
      ['--set a?', /can match no set/],
      ['--expires 3651d', /from 1s to 3650d/],
    ])
      assert.match(await site.refusal(`key create --account boss ${options}`), message);
  });
});

test("an earlier release's user keeps its password, its rights and its schedule", async (t) => {
  const site = new Site(t, '', '');
  for (const name of ['stackfan.db', 'secret.key'])
    fs.copyFileSync(`${SOURCE}/tests/system/data/homes/format-10/${name}`, `${site.dir}/home/${name}`);
  const creator = `json_object('principal', 'user:auditor', 'account_id', 'boss', 'call_identity', 'SELF',
    'credential', json_object('id', (SELECT id FROM credentials WHERE kind = 'user'), 'kind', 'user', 'name', 'auditor'))`;
  await run([
    'sqlite3',
    `${site.dir}/home/stackfan.db`,
    `UPDATE credentials SET allow = '["*"]', deny = '["*:audit:*"]' WHERE kind = 'user';
     UPDATE schedules SET next_time = 1, last_time = NULL, creator = ${creator}`,
  ]);
  await site.serve();
  const body = { account: 'boss', user_name: 'auditor', password: 'a fixture password' };
  const user = expectStatus(await site.call(null, 'POST', '/stackfan/v1/sign-on/password', { body }), 200);
  expectStatus(await site.call(user, 'GET', '/stackfan/v1/audit'), 403, undefined, 'is denied');
  const schedule = await waitUntil(async () =>
    expectStatus(await site.call(user, 'GET', '/stackfan/v1/schedules'), 200).schedules.find(
      (each) => each.last_run_time,
    ),
  );
  assert.deepEqual([schedule.principal, schedule.last_error], ['user:auditor', undefined]);
});
