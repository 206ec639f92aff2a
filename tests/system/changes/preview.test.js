import assert from 'node:assert/strict';
import test from 'node:test';
import { at, CloudSite, expectCounts, expectHidden, NORTH, PROD, suite, waitUntil } from '../../harness/cloud.js';
import {
  actions,
  AT_ONCE,
  causes,
  crash,
  expectNotStored,
  idOfOperation,
  live,
  LocalSite,
  namesIn,
  revisions,
  rfsFleet,
  takeWork,
  WIDE,
} from '../../harness/changes.js';

const bucket = (replacesOn, rest = '') => `variable "stackfan_account_id" { type = string }
variable "zone" { default = "a" }
resource "terraform_data" "bucket" {
  triggers_replace = ${replacesOn}
}
${rest}`;

suite(
  'previews',
  () => {
    test('198 plans that add a rule and 2 that lose a bucket are two groups, the destructive one first', async (t) => {
      const site = await CloudSite.start(t, { accounts: 200, huawei: { rate_limit: 5000 } });
      const head = 'variable "stackfan_account_id" {}\n';
      site.write(
        'old.tf',
        `${head}resource "huaweicloud_obs_bucket" "logs" { bucket = "logs-\${var.stackfan_account_id}" }\n`,
      );
      site.write(
        'new.tf',
        `${head}resource "huaweicloud_rms_rule" "mfa" { name = "mfa-\${var.stackfan_account_id}" }\n`,
      );
      await site.cli(`set create s --executor rfs --template old.tf ${WIDE}`);
      await site.cli(`instances create s ${at('a7')} ${at('a150')}`);
      const preview = await site.json(`preview s --template new.tf --create ${PROD}`);
      assert.deepEqual(
        preview.groups.map((group) => [group.instances.length, group.destructive, actions(group)]),
        [
          [2, true, ['create huaweicloud_rms_rule.mfa', 'delete huaweicloud_obs_bucket.logs']],
          [198, false, ['create huaweicloud_rms_rule.mfa']],
        ],
      );
      assert.deepEqual(namesIn(preview.groups[0].instances), ['a150', 'a7']);
      assert.equal(site.cloud.stacks.all().length, 2);
      assert.equal(site.cloud.ledger.lines('deploy').length, 2);
    });

    test('on tofu a replacement is set apart, and only the plan whose inputs changed lapses', async (t) => {
      const site = new LocalSite(t);
      await site.deployed('s', bucket('"a"'));
      await site.cli('instances update s --account a2 --region r1 --var zone=b');
      site.write('new.tf', bucket('var.zone', 'resource "terraform_data" "rule" { input = var.stackfan_account_id }'));
      const preview = await site.json('preview s --template new.tf');
      assert.deepEqual(
        preview.groups.map((group) => [namesIn(group.instances), group.destructive, actions(group)]),
        [
          [['a2'], true, ['create terraform_data.rule', 'replace terraform_data.bucket']],
          [['a1'], false, ['create terraform_data.rule']],
        ],
      );
      assert.equal(await revisions(site), '1/1');

      await site.cli('instances update s --account a2 --region r1 --var zone=c');
      const applied = await site.json(`approve s ${idOfOperation(preview)}`, 1);
      expectCounts(applied, { complete: 1, skipped: 1 });
      assert.match(applied.skipped_tasks[0].reason, /its inputs have changed/);
      assert.deepEqual(
        (await site.json('instances list s')).stack_instances.map((each) => each.resource_count),
        [2, 1],
      );
      assert.equal(await revisions(site), '2/1');
    });

    test('a plan lapses when the state is pushed', async (t) => {
      const site = new LocalSite(t);
      await site.deployed('s', bucket('var.zone'));
      const preview = await site.json('preview s --var zone=b');
      const state = JSON.parse((await site.cli('state pull s --account a1 --region r1')).out);
      const pushing = site.cli('state push s --account a1 --region r1');
      pushing.child.stdin.end(JSON.stringify({ ...state, serial: state.serial + 1 }));
      await pushing;
      const applied = await site.json(`approve s ${idOfOperation(preview)}`, 1);
      assert.deepEqual(causes(applied), ['a1 lapsed']);
      assert.match(applied.skipped_tasks[0].reason, /its state has changed/);
    });

    test('a preview changes nothing, and is approved once, without the accounts that joined since', async (t) => {
      const site = await CloudSite.start(t);
      await site.createSet('rfs');
      const preview = await site.json(`preview s ${PROD} --var value=two`);
      assert.deepEqual(site.cloud.stacks.all(), []);
      assert.deepEqual((await site.json('instances list s')).stack_instances, []);
      assert.deepEqual((await site.json('op list s')).stack_set_operations, []);
      assert.equal((await site.json('op list s --all')).stack_set_operations.length, 1);
      assert.equal(await revisions(site), '1/1');

      site.cloud.world.addAccount('a3', { parent: site.prod });
      await site.cli('org sync');
      assert.match(await site.refusal('approve s latest'), /name the operation/);
      expectCounts(await site.json(`approve s ${idOfOperation(preview)}`), { complete: 2 });
      assert.equal(takeWork(site), 'a1 two, a2 two');
      assert.equal(await revisions(site), '2/2');
      assert.match(await site.refusal(`approve s ${idOfOperation(preview)}`), /already been approved/);
      assert.match(await site.refusal(`op retry s ${idOfOperation(preview)}`), /only read/);
    });

    test('an approval is refused after another revision', async (t) => {
      const site = await rfsFleet(t, { accounts: 1 });
      const overtaken = await site.json('preview s --var value=two');
      await site.cli('deploy s --var value=three');
      assert.match(await site.refusal(`approve s ${idOfOperation(overtaken)}`), /from revision 1 to 2/);
      assert.equal(takeWork(site), 'a1 three');
    });

    test('on rfs neither a plan that failed nor one that would now differ is applied', async (t) => {
      const site = await rfsFleet(t, { accounts: 3 });
      const { ledger, stacks } = site.cloud;
      ledger.failWhen = (entry) => entry.account === 'a1' && 'no planning today';
      const preview = await site.json('preview s --var value=two', 1);
      expectCounts(preview, { complete: 2, failed: 1 });
      ledger.failWhen = () => undefined;
      stacks.tamper(stacks.find('a2', NORTH), 'huaweicloud_smn_topic.alerts', null);
      const applied = await site.json(`approve s ${idOfOperation(preview)}`, 1);
      assert.deepEqual(causes(applied), ['a1 lapsed', 'a2 lapsed']);
      assert.match(site.reasons(applied.skipped_tasks).a1, /no planning today/);
      assert.equal(live(site), 'one one two');
      assert.deepEqual(
        stacks.all().map((stack) => stack.plans.size),
        [0, 0, 0],
      );
    });

    test('a preview that was killed cannot be approved until it is resumed, and holds up no rollout', async (t) => {
      const site = await rfsFleet(t);
      const release = site.cloud.ledger.hold((entry) => entry.action === 'plan');
      await crash(site, `preview s --var value=two ${at('a1')}`, () => site.cloud.ledger.lines('plan').length);
      const id = idOfOperation((await site.json('op list s --all')).stack_set_operations[0]);
      assert.match(await site.refusal(`approve s ${id}`), /only one that ran to its end/);
      await site.cli(`deploy s ${at('a2')}`);
      release();
      assert.equal((await site.json(`op resume s ${id}`)).groups.length, 1);
      await site.cli(`approve s ${id}`);
      assert.equal(live(site), 'two one');
    });

    test('a stopped preview cannot be approved', async (t) => {
      const site = await rfsFleet(t);
      const release = site.cloud.ledger.hold((entry) => entry.account === 'a2');
      const running = site.json('preview s --var value=two', [0, 1]);
      await waitUntil(() => site.cloud.ledger.lines('plan').length === 2);
      const id = idOfOperation((await site.json('op list s --all')).stack_set_operations[0]);
      const stopping = site.cli(`op stop s ${id}`);
      await waitUntil(async () => (await site.json(`op show s ${id}`, [0, 1])).status.startsWith('STOP'));
      release();
      await Promise.all([running, stopping]);
      assert.match(await site.refusal(`approve s ${id}`), /STOP_COMPLETE/);
    });

    for (const executor of ['tofu', 'rfs'])
      test(`on ${executor} no form of a preview, and nothing in the home, holds a secret`, async (t) => {
        const site = await CloudSite.start(t, { accounts: 1 });
        const secrets = ['old-hunter-secret', 'new-"hunter"-secret', 'declared-secret'];
        const env = { OLD: secrets[0], NEW: secrets[1] };
        site.write(
          's.tf',
          `variable "token" { type = string }
variable "pin" {
  default   = ""
  sensitive = true
}
resource "terraform_data" "a" { input = "Bearer \${var.token}" }
resource "terraform_data" "b" { input = { pin = var.pin, token = var.token } }
`,
        );
        await site.cli(`set create s --executor ${executor} --template s.tf --var-env token=OLD`, 0, env);
        await site.cli(`instances create s ${PROD}`);
        const first = await site.cli(
          `preview s --var-env token=NEW --var pin=${secrets[2]} --diff --format markdown`,
          0,
          env,
        );
        assert.match(first.out, /^### Preview of `s`[^]*<sensitive>/);
        const id = first.out.match(/Operation `(\w+)`/)[1];
        let shown = first.out + first.err;
        for (const command of [
          `op show s ${id} --diff`,
          `op show s ${id} --json`,
          `op logs s ${id}`,
          'audit list --json',
        ])
          shown += Object.values(await site.cli(command))
            .slice(1, 3)
            .join('');
        expectHidden(shown, ['hunter', secrets[2]]);
        expectNotStored(site, ['hunter', secrets[2]]);
      });

    test('a value cannot break out of the markdown or steer the terminal', async (t) => {
      const site = await rfsFleet(t, { accounts: 1 });
      site.write('odd.tfvars', 'value = "\\n````\\n#boo\\u001b[2J"');
      const { out } = await site.cli('preview s --var-file odd.tfvars --diff --format markdown');
      assert.deepEqual(
        out.split('\n').filter((line) => line.startsWith('`')),
        ['`````text', '`````'],
      );
      assert(out.includes('#boo') && !out.includes('\x1b'), out);
    });
  },
  AT_ONCE,
);
