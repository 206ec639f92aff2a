// What an audit entry says of its request, and who can find it.
import assert from 'node:assert/strict';
import test from 'node:test';
import { CliSite, expectHas, expectLacks, PROBE, SOURCE, suite, waitUntil } from '../../harness/cli.js';

const MASK = '<sensitive>';
const TEMPLATE = `variable "days" {
  type    = number
  default = 1
}
variable "token" {
  default   = ""
  sensitive = true
}
variable "later" { default = "" }
resource "terraform_data" "x" { input = var.days }
`;
const ADMIN = '--as-account admin --call-identity DELEGATED_ADMIN';

// Runs a command, and returns the newest entry's changes as {field: [before, after]}.
async function changesOf(site, command, ...rest) {
  await site.cli(command, ...rest);
  const [{ changes = [] }] = await site.audit();
  return Object.fromEntries(changes.map(({ field, before, after }) => [field, [before, after]]));
}

const summary = async (site, options) =>
  (await site.audit(options)).map((entry) => `${entry.account_id} ${entry.action.split(':')[2]} ${entry.result}`);

suite('audit entries', () => {
  test("a set's settings show before and after, in every format", async (t) => {
    const site = new CliSite(t, 1);
    site.write('main.tf', TEMPLATE);
    const made = await changesOf(
      site,
      'set create s --template main.tf --executor noop --approval always --var days=3',
    );
    assert.deepEqual(made.approval, [undefined, 'always']);
    assert.deepEqual(made['var days'], [undefined, '3']);
    assert.deepEqual(await changesOf(site, 'set update s --description new'), { description: [undefined, 'new'] });
    assert.deepEqual(await changesOf(site, 'set update s --approval never'), { approval: ['always', 'never'] });
    expectHas((await site.cli('audit list')).out, '\n    approval: "always" -> "never"\n');
    const csv = (await site.cli('audit list --format csv')).out;
    assert.match(csv, /^time,principal,.*,detail,note,reason,operation_id,changes,stated_repository,.*\n/);
    expectHas(csv, '"[{""field"":""approval"",""before"":""always"",""after"":""never""}]"');
    assert.deepEqual(
      await changesOf(
        site,
        'set update s --separate-approver --promote tolerance --timeout 1m --no-auto-rollback --tolerance 2',
      ),
      {
        separate_approver: [false, true],
        promote: ['everywhere', 'tolerance'],
        timeout: [undefined, 60],
        auto_rollback: [true, false],
        preferences: [undefined, { failure_tolerance_count: 2 }],
      },
    );
    assert.deepEqual(await changesOf(site, 'set update s --approval always --executor none', 2), {});
    assert.deepEqual((await changesOf(site, 'set delete s')).promote, ['tolerance', undefined]);
  });

  test('revisions, scope and overrides show, and no secret does', async (t) => {
    const site = new CliSite(t, 2);
    await site.setFrom(TEMPLATE, '--executor noop --var token=first-secret');
    assert.deepEqual(Object.keys(await changesOf(site, 'instances create s --ou /prod --region r1')), ['scope']);
    assert.deepEqual(await changesOf(site, 'deploy s --var days=7 --var token=second-secret'), {
      revision: [1, 2],
      'var days': [undefined, '7'],
      'var token': [MASK, MASK],
    });
    await site.cli('instances update s --ou /prod --region r1 --var days=9 --var token=third-secret');
    const shared = { instances: ['a1/r1', 'a2/r1'], instance_count: 2 };
    assert.deepEqual((await site.audit())[0].changes, [
      { field: 'override days', after: '9', ...shared },
      { field: 'override token', after: MASK, ...shared },
    ]);
    assert.deepEqual(await changesOf(site, 'rollback s --yes'), {
      'override days': ['9', undefined],
      'override token': [MASK, undefined],
    });
    site.write('main.tf', `${TEMPLATE}# edited\n`);
    const edited = await changesOf(site, 'deploy s --template main.tf --var-env later=LATER', 0, {
      LATER: 'fourth-secret',
    });
    assert.deepEqual(Object.keys(edited), ['revision', 'template', 'var later', 'file main.tf']);
    assert.deepEqual((await changesOf(site, 'rollback s --yes')).revision, [3, 2]);
    const [before, after] = (await changesOf(site, 'instances delete s --account a1 --region r1 --yes')).scope;
    assert.deepEqual(after, [...before, { include: false, targets: after.at(-1).targets }]);
    assert.deepEqual(after, (await site.json('set show s')).scope);

    await site.cli('set update s --executor noop --approval always');
    await site.cli('deploy s --var days=31415926 --no-wait', [0, 4]);
    assert.deepEqual((await site.audit())[0].changes.at(-1), {
      field: 'var days',
      before: '7',
      after: '31415926',
      proposed: true,
    });
    expectLacks(JSON.stringify(await site.audit()), '-secret');
    expectLacks(await site.sql('SELECT * FROM audit'), '31415926');
  });

  test('damage costs an entry only its changes, and stops no deployment that repairs it', async (t) => {
    const site = new CliSite(t, 1);
    await site.setFrom(TEMPLATE, '--executor noop');
    await site.cli('instances create s --account a1 --region r1');
    await site.sql(`UPDATE file_contents SET content = x'00';
      DROP TRIGGER audit_is_never_changed; UPDATE audit SET changes = x'00' WHERE id = 1`);
    site.write('main.tf', `${TEMPLATE}# edited\n`);
    assert.deepEqual((await changesOf(site, 'deploy s --template main.tf')).revision, [1, 2]);
    const [{ field, after }] = (await site.audit()).at(-1).changes;
    assert.equal(field, 'unreadable changes');
    assert.match(after, /is damaged, in this entry. A backup/);
  });

  test('long changes are cut short, and say so', async (t) => {
    const site = new CliSite(t, 1);
    const names = Array.from({ length: 30 }, (_, i) => `v${i}`);
    site.write('many.tfvars', names.map((name) => `${name} = "${'x'.repeat(5000)}"\n`).join(''));
    await site.setFrom(
      names.map((name) => `variable "${name}" {}\n`).join(''),
      '--executor noop --var-file many.tfvars',
    );
    const [{ changes }] = await site.audit();
    const values = changes.filter((change) => change.field.startsWith('var '));
    assert(values.length > 0 && values.every((change) => change.truncated && change.after.length === 4096));
    assert.deepEqual(changes.at(-1), { field: 'omitted changes', after: 30 - values.length });
  });

  test("schedules, keys, users, catalog items, promotion and a manifest's steps show", async (t) => {
    const site = new CliSite(t, 1);
    await site.setFrom(TEMPLATE, '--executor noop');
    assert.deepEqual((await changesOf(site, 'schedule add s --rate 6h --do drift')).rate, [undefined, '6h']);
    assert.deepEqual((await changesOf(site, 'schedule remove s drift')).task, ['drift', undefined]);
    const key = await site.json("key create --account a1 --allow 'rf:*'");
    assert.deepEqual((await changesOf(site, `key revoke ${key.access_key}`)).allow, [['rf:*'], undefined]);
    const user = await changesOf(site, "user create ann --account a1 --allow '*' --password-env P", 0, {
      P: 'correct horse',
    });
    assert.deepEqual(user, { user_name: [undefined, 'ann'], account_id: [undefined, 'a1'], allow: [undefined, ['*']] });
    expectLacks(JSON.stringify(await site.audit()), key.secret_key);

    const hook = await changesOf(
      site,
      `hook create h --from ${SOURCE}/examples/hooks/keep_data.rego --target-stacks ALL`,
    );
    assert.match(hook.version_digest[1], /^[0-9a-f]{64}$/);
    const { configuration } = await changesOf(site, 'hook update h --target-stacks NONE');
    assert.deepEqual(
      configuration.map((side) => side.target_stacks),
      ['ALL', 'NONE'],
    );
    assert.deepEqual((await changesOf(site, 'hook delete h --yes')).versions, [[hook.version[1]], undefined]);

    await site.cli('instances create s --account a1 --region r1,r2');
    await site.cli('deploy s --var days=2 --account a1 --region r1');
    assert.deepEqual(await changesOf(site, 'set promote s --yes'), { promoted_revision: [1, 2] });

    const manifest = (fields) =>
      site.write(
        'm.yaml',
        JSON.stringify({
          sets: [
            {
              name: 'm',
              template: 'main.tf',
              executor: 'noop',
              targets: [{ accounts: ['a1'], regions: ['r1'] }],
              ...fields,
            },
          ],
        }),
      );
    manifest({ promote: 'tolerance', vars: { days: 4 } });
    await site.cli('apply -f m.yaml --yes');
    manifest({ vars: { days: 5 } });
    await site.cli('apply -f m.yaml --yes --reason again');
    const steps = (await site.audit()).filter((entry) => entry.reason === 'again').toReversed();
    assert.deepEqual(
      steps.flatMap((entry) => entry.changes.map(({ field, before, after }) => `${field} ${before} ${after}`)),
      ['promote tolerance everywhere', 'revision 1 2', 'var days 4 5'],
    );
  });

  test('a state is given out only once that is recorded, and a push says what it replaced', async (t) => {
    const site = new CliSite(t, 2);
    await site.setFrom(TEMPLATE);
    await site.cli('instances create s --account a1 --region r1');
    const state = await site.state('a1', '--reason forensics');
    const [read] = await site.audit();
    assert.deepEqual(
      [read.action, read.resource, read.result, read.note, read.reason],
      ['stackfan:state:pull', 's', 'success', 'read the state in account a1, region r1', 'forensics'],
    );
    site.write('new.tfstate', JSON.stringify({ ...state, serial: 50 }));
    const pushed = await changesOf(site, 'state push s --account a1 --region r1 <new.tfstate');
    assert.deepEqual(
      pushed['state of a1/r1'].map((side) => side.serial),
      [state.serial, 50],
    );

    assert.deepEqual(
      (await changesOf(site, 'stack create k --region r1 --template main.tf --var days=2 --protection'))['var days'],
      [undefined, '2'],
    );
    assert.deepEqual(await changesOf(site, 'stack update k --region r1 --no-protection'), {
      deletion_protection: [true, false],
    });
    await site.cli('stack state k --region r1');
    assert.equal((await site.audit())[0].note, 'read the state of the stack k in region r1');

    await site.serve();
    const key = await site.key('boss', '--allow stackfan:state:pull --allow rf:stack:getStackMetadata');
    const env = { STACKFAN_ACCESS_KEY: key.access_key, STACKFAN_SECRET_KEY: key.secret_key };
    await site.cli(`stack state k --region r1 --endpoint ${site.url}`, 0, env);
    await site.sql("CREATE TRIGGER sabotage BEFORE INSERT ON audit BEGIN SELECT raise(FAIL, 'disk is full'); END");
    for (const command of ['state pull s --account a1 --region r1', 'stack state k --region r1']) {
      assert.equal((await site.cli(`${command} --endpoint ${site.url}`, 1, env)).out, '');
      assert.match((await site.cli(command)).out, /"lineage"/);
    }
  });

  test("a stack's stop is a success only if its operation takes it", async (t) => {
    const site = new CliSite(t, 1);
    site.useSandbox();
    await site.serve();
    site.touch('hold');
    await site.cli(`stack create k --region r1 --template ${PROBE} --var dir=${site.dir} --no-wait`);
    await waitUntil(() => site.ledger('begin') === 1);
    const [{ operation_id: id }] = await site.audit();
    await site.sql(
      "CREATE TRIGGER sabotage BEFORE UPDATE ON operations WHEN new.status LIKE 'STOP%' BEGIN SELECT raise(FAIL, 'disk is full'); END",
    );
    await site.cli('stack stop k --region r1 --no-wait', 1);
    assert.deepEqual(await summary(site, '--action stop'), ['boss stop failed']);
    await site.sql('DROP TRIGGER sabotage');
    await site.cli('stack stop k --region r1', [0, 1]);
    assert.deepEqual(await summary(site, `--action stop --operation ${id}`), ['boss stop success', 'boss stop failed']);
    await site.cli('stack stop k --region r1', [0, 1]);
    assert.equal((await site.audit('--action stop'))[0].note, 'nothing was running');
  });

  test('filters take what a person would type', async (t) => {
    const site = new CliSite(t, 1);
    await site.serve();
    await site.setFrom(TEMPLATE, '--approval always');
    const key = await site.key('boss', "--allow 'rf:*'");
    const env = { STACKFAN_ACCESS_KEY: key.access_key, STACKFAN_SECRET_KEY: key.secret_key };
    const { stack_set_operation_id: id } = await site.json('instances create s --account a1 --region r1', 4);
    await site.cli(`approve s ${id.slice(0, 8)} --endpoint ${site.url}`, 2, env);
    await site.cli(`approve s ${id.slice(0, 4)}`);

    for (const who of [key.access_key, key.access_key.toLowerCase(), `key:${key.access_key}@boss`, "'key:*'"])
      assert.deepEqual(await summary(site, `--principal ${who}`), ['boss approve denied'], who);
    for (const who of [key.access_key.slice(1), `user:${key.access_key}`, `${key.access_key}@a1`])
      assert.deepEqual(await summary(site, `--principal ${who}`), [], who);
    const story = ['boss approve success', 'boss approve denied', 'boss createInstances success'];
    for (const operation of [id, id.slice(0, 6)])
      assert.deepEqual(await summary(site, `--operation ${operation}`), story);
    assert.deepEqual(await summary(site, '--action approve'), story.slice(0, 2));
    const [approved, , asked] = await site.audit();
    assert.deepEqual(await summary(site, `--since ${asked.time} --until ${approved.time}`), story.slice(1));
    const day = approved.time.slice(0, 10);
    const { entries } = await site.json(`audit list --since ${day} --until ${day}`, 0, { TZ: 'UTC' });
    assert.deepEqual(entries[0], approved);
    assert.match((await site.cli('audit list', 0, { TZ: 'CST-8' })).out, /:\d\d\+08:00 {2}owner:/);
    await site.refused('audit list --until soon', '--until takes a date');
  });

  test("a delegated administrator sees everyone's entries about the organization's sets, and no others", async (t) => {
    const site = new CliSite(t, 1);
    site.write('main.tf', TEMPLATE);
    const own = '--permission-model SELF_MANAGED --administration-agency x --managed-agency y';
    await site.cli(`set create s --template main.tf --approval always ${ADMIN}`);
    const { stack_set_operation_id: id } = await site.json(`instances create s --account a1 --region r1 ${ADMIN}`, 4);
    await site.cli(`approve s ${id}`);
    await site.cli('set create gone --template main.tf --executor noop');
    await site.cli('set delete gone');
    await site.cli(`set create private --template main.tf --executor noop ${own}`);
    await site.cli(`set create s --template main.tf --executor noop ${own} --as-account a1`);
    await site.cli('key create --account boss');
    const others = ['boss delete success', 'boss create success', 'boss approve success'];
    const mine = ['admin createInstances success', 'admin create success'];
    assert.deepEqual(await summary(site, ADMIN), [...others, ...mine]);
    assert.deepEqual(await summary(site, `${ADMIN} --account boss`), others);
    assert.deepEqual(await summary(site, `${ADMIN} --account a1`), []);
    assert.deepEqual(await summary(site, '--as-account admin'), mine);
    assert.deepEqual(await summary(site, '--as-account a1'), ['a1 create success']);
  });
});
