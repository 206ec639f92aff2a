// The reason that every write takes, and where it shows.
import assert from 'node:assert/strict';
import test from 'node:test';
import { CliSite, expectHas, PROBE, SOURCE, suite, waitUntil } from '../../harness/cli.js';
import { expectStatus, newSet, ROUTES, SETS, Site } from '../../harness/server.js';

const HEADER = 'X-Stackfan-Reason';
const AWKWARD = '=变更 100% "sure" + <b>,\nnext';
const TEMPLATE = 'variable "days" { default = 1 }\nresource "terraform_data" "x" { input = var.days }\n';

// The commands that make no audit entry when they succeed, or only that of a login.
const UNRECORDED =
  /^(init|demo|doctor|serve|backup|worker|report|outputs|tosca compile|schema \w+|vars explain|template variables|plan price|op (watch|logs)|set revisions|drift ignored|login|logout|state history|stack (events|outputs|resources|template)|\w+ (list|show|pull))$/;

// What each command needs to reach the service, which may then refuse it.
const PLACE = 's --account a1 --region r1';
const HOOK = `--from ${SOURCE}/examples/hooks/keep_data.rego`;
const ARGUMENTS = [
  [/^set create/, 's --template main.tf --executor noop'],
  [/^set delete/, 'absent'],
  [/^set rename/, 'absent other'],
  [/^set update/, 's --description d'],
  [/^(instances|state pull)/, PLACE],
  [/^state push/, `${PLACE} <main.tf`],
  [/^schedule add/, 's --rate 6h --do drift'],
  [/^(schedule remove|approve|op )/, 's latest'],
  [/^apply/, '-f m.yaml'],
  [/^(org sync|rotate-key)/, ''],
  [/^(freeze|exempt) add/, 's --account a1 --until 2020-01-01'],
  [/^drift ignore/, 's terraform_data.x'],
  [/^state rm/, 'real terraform_data.x --region r2'],
  [/^state mv/, 'real terraform_data.x terraform_data.y'],
  [/^checkin/, 'copy'],
  [/^checkout/, 'real --account a1 --region r1 copy'],
  [/^stack (create|deploy)/, 'k --region r1 --template main.tf'],
  [/^stack update/, 'k --region r1 --description d'],
  [/^stack/, 'k --region r1'],
  [/^plan/, 'k p --region r1'],
  [/^template (create|add-version)/, 't --region r1 --template main.tf'],
  [/^template update/, 't --region r1 --description d'],
  [/^template/, 't --region r1'],
  [/^hook (create|add-version)/, `h 2.0.0 ${HOOK}`],
  [/^module (create|add-version)/, 'm 1.0.0 --from main.tf'],
  [/^provider (create|add-version)/, 'p 1.0.0 --function-urn urn'],
  [/^(hook|module|provider) update/, 'x --description d'],
  [/^key create/, '--account a1'],
  [/^user create/, 'u --account a1 --password-env PASSWORD'],
  [/^user revoke/, 'u --account a1'],
  [/^/, 's'],
];

suite('reasons', () => {
  test('every command that writes takes one, and its entry has it', async (t) => {
    const site = new CliSite(t, 1);
    await site.serve();
    site.write('main.tf', TEMPLATE);
    site.write(
      'm.yaml',
      'sets: [{name: m, template: main.tf, executor: noop, targets: [{accounts: [a1], regions: [r1]}]}]',
    );
    const listed = /\nCommands\n(.*?)\n\n/s.exec((await site.cli('--help')).out)[1];
    const commands = listed.split('\n').map((line) => /^ {2}([a-z-]+( [a-z-]+)?)/.exec(line)[1]);
    const writes = commands.filter((name) => name === 'state pull' || !UNRECORDED.test(name));
    assert(writes.length > 45, writes.join());
    // These would find nothing to do here, and so make no entry.
    const apart = ['restore', 'reconcile', 'op resume', 'op retry', 'stack wait', 'stack state', 'state pull'];
    // These need a fleet to import, so their own tests check the entries.
    apart.push('import terragrunt', 'import states');

    await site.cli('set create real --template main.tf');
    await site.cli('instances create real --account a1 --region r1,r2');
    const outputs = {};
    for (const name of writes) {
      expectHas((await site.cli(`${name} --help`)).out, '--reason TEXT');
      if (apart.includes(name)) continue;
      const command = `${name} ${ARGUMENTS.find(([pattern]) => pattern.test(name))[1]} --yes --reason '${name}'`;
      outputs[name] = (await site.cli(command, [0, 1, 2], { PASSWORD: 'correct horse' })).err;
    }
    const recorded = new Set((await site.audit()).map((entry) => entry.reason));
    assert.deepEqual(
      Object.entries(outputs).filter(([name]) => !recorded.has(name)),
      [],
    );

    await site.cli('backup b.zip');
    await site.cli('restore b.zip --key home/secret.key --home restored --reason drill');
    assert.equal((await site.audit('--home restored'))[0].reason, 'drill');
    await site.refused('set list --reason why', "'set list' does not take --reason");
  });

  test('every route that writes takes one, and its entry has it', async (t) => {
    const site = await Site.start(t);
    const key = await site.key('boss');
    const writes = ROUTES.filter((route) => route.method !== 'GET' && !route['x-read-only']);
    for (const route of writes) {
      assert(
        route.parameters.some((each) => each.$ref === '#/components/parameters/reason'),
        route.operationId,
      );
      const headers = { [HEADER]: encodeURIComponent(`${route.operationId} ✓`) };
      const body = route.requestBody && { stack_set_name: 'absent' };
      await site.call(key, route.method, route.pattern.replace(/{\w+}/g, 'absent'), { headers, body });
    }
    assert.deepEqual(
      (await site.audit(`--principal ${key.access_key}`)).map((entry) => entry.reason).toReversed(),
      writes.map((route) => `${route.operationId} ✓`),
    );
  });

  test('one is text within a limit, and is no setting', async (t) => {
    const site = await Site.start(t);
    const key = await site.key('boss');
    const create = (reason) => site.call(key, 'POST', SETS, { ...newSet('s'), headers: { [HEADER]: reason } });
    for (const bad of ['100%', '%00']) expectStatus(await create(bad), 400, undefined, 'percent-encoded');
    expectStatus(await create('%FF'), 400, undefined, 'not UTF-8');
    expectStatus(await create('x'.repeat(1025)), 400, undefined, 'limit of 1024 characters');
    assert.match(await site.refusal(`set delete s --reason ${'x'.repeat(1025)}`), /limit of 1024 characters/);
    const longest = '😀'.repeat(1024);
    expectStatus(await create(encodeURIComponent(longest)), 201);
    const [entry] = expectStatus(await site.call(key, 'GET', '/stackfan/v1/audit'), 200).entries;
    assert.deepEqual([entry.reason, entry.changes.length > 0], [longest, true]);
    assert.match(await site.refusal('set update s --reason why'), /nothing to update/);
  });

  test('one shows on the operation, its preview, its decisions and its retry', async (t) => {
    const site = new CliSite(t, 2);
    await site.serve();
    await site.setFrom(TEMPLATE, '--approval always');
    const key = await site.key('boss', "--allow '*'");
    const env = { STACKFAN_ACCESS_KEY: key.access_key, STACKFAN_SECRET_KEY: key.secret_key };
    const decisions = (operation) => operation.decisions.map((each) => `${each.decision}: ${each.reason}`);

    const create = `instances create s --ou /prod --region r1 --wave 1,gate --endpoint ${site.url}`;
    const asked = await site.json(`${create} --reason '${AWKWARD}'`, 4, env);
    const id = asked.stack_set_operation_id;
    assert.equal(asked.reason, AWKWARD);
    assert.equal((await site.json(`op show s ${asked.preview_operation_id}`)).reason, AWKWARD);
    expectHas((await site.cli('audit list --format csv')).out, `"'=变更 100% ""sure"" + <b>,\nnext"`);
    expectHas((await site.cli('audit list')).out, '\n    Reason: =变更 100% "sure" + <b>, next\n');
    await site.cli(`approve s ${id} --reason reviewed`, 4);
    await site.cli(`op stop s ${id} --wait --reason 'canary is slow'`, [0, 1]);
    assert.deepEqual(decisions(await site.json(`op show s ${id}`)), ['approved: reviewed', 'rejected: canary is slow']);
    assert.match((await site.cli(`op show s ${id}`)).out, /\nReason: +=变更.*Approved by: [^\n]*: reviewed\n/s);

    await site.cli('set update s --approval never');
    assert.equal((await site.json(`op retry s ${id}`, [0, 4])).reason, AWKWARD);
    await site.cli('op stop s --wait', [0, 1, 2]);
    const preview = await site.json('preview s --var days=2 --reason CHG-1');
    const applied = await site.json(`approve s ${preview.stack_set_operation_id} --no-waves --reason fine`);
    assert.deepEqual([applied.reason, decisions(applied)], ['CHG-1', ['approved: fine']]);
    assert.deepEqual(
      (await site.audit(`--operation ${preview.stack_set_operation_id}`)).map((entry) => entry.reason),
      ['fine', 'CHG-1'],
    );
  });

  test("a stop's shows in the outcome of a running operation", async (t) => {
    const site = new CliSite(t, 2);
    site.useSandbox();
    await site.serve();
    await site.cli(`set create s --template ${PROBE} --var dir=${site.dir}`);
    site.touch('hold');
    await site.cli('instances create s --ou /prod --region r1 --no-wait');
    await waitUntil(() => site.ledger('begin') === 1);
    await site.cli("op stop s --now --wait --reason 'wrong OU'", [0, 1]);
    assert.match((await site.json('op show s')).outcome, /^Stopped by owner:\S+@boss \(wrong OU\)\./);
    site.remove('hold');
    assert.equal((await site.json('op retry s --reason again')).reason, 'again');
  });
});
