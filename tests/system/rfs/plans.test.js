import assert from 'node:assert/strict';
import test from 'node:test';
import { HOOKS, MODULES, PLAIN, Project, SOURCE, suite, verdict } from '../../harness/rfs.js';

const FILE_MODULE = `variable "path" {}
variable "mode" {}
resource "local_file" "it" {
  filename        = var.path
  content         = "kept"
  file_permission = var.mode
}`;
const briefly = (plan) => plan.execution_plan_items.map((item) => [item.address, item.action, item.drifted]);

suite(
  'execution plans',
  () => {
    test('a stored template with a private module is planned, blocked by a hook, corrected, applied, drifted and deleted', async (t) => {
      const project = await Project.start(t);
      const { site } = project;
      await project.expect(201, 'POST', MODULES, {
        module_name: 'file',
        module_version: '1.0.0',
        module_uri: project.upload('m.zip', { 'file-1.0/main.tf': FILE_MODULE }),
      });
      const { module_source } = await project.get(`${MODULES}/file/versions/1.0.0/metadata`);
      const template = (mode) =>
        `module "m" {\n source = "${module_source}"\n path = "${site.dir}/made"\n mode = "${mode}"\n}\n`;
      await project.expect(200, 'POST', 'templates', { template_name: 'base', template_body: template('0777') });
      const stored = async (version) => ({ template_uri: await project.link(`templates/base/versions/${version}`) });
      await project.create('a');
      assert.deepEqual(briefly(await project.plan('a', 'first', await stored('V1'))), [
        ['module.m.local_file.it', 'ADD', false],
      ]);

      await project.hook(
        'modes',
        verdict(
          'count([r | some r in input.resource_changes; r.change.after.file_permission == "0777"]) == 0',
          '"too open"',
        ),
      );
      const blocked = await project.run('a', 'execution-plans/first');
      assert.deepEqual(
        [blocked.status, blocked.status_message, site.read('made')],
        ['DEPLOYMENT_FAILED', "Blocked by hook 'modes': too open", ''],
      );
      assert.equal(
        (await project.events('a', { filter: 'event_type==ERROR' }))[0].event_message,
        blocked.status_message,
      );
      const again = await project.plan('a', 'again', await stored('V1'));
      assert.deepEqual(
        [again.status, again.status_message, again.execution_plan_items],
        ['CREATION_FAILED', blocked.status_message, undefined],
      );
      await project.refused('403 543', 'POST', 'stacks/a/execution-plans/again');

      await project.expect(200, 'POST', 'templates/base/versions', { template_body: template('0600') });
      assert.deepEqual((await project.plan('a', 'fixed', await stored('V2'))).summary, {
        resource_add: 1,
        resource_update: 0,
        resource_delete: 0,
        resource_import: 0,
      });
      assert.equal((await project.run('a', 'execution-plans/fixed')).status, 'DEPLOYMENT_COMPLETE');
      assert.equal(site.read('made'), 'kept');
      assert.equal((await project.download('stacks/a/templates')).text, template('0600'));

      site.remove('made');
      const drift = await project.plan('a', 'drift', await stored('V2'));
      assert.deepEqual(briefly(drift), [
        ['module.m.local_file.it', 'DELETE', true],
        ['module.m.local_file.it', 'ADD', false],
      ]);
      assert.match(drift.execution_plan_items[0].provider_name, /hashicorp\/local$/);
      assert.equal((await project.run('a', 'execution-plans/drift')).status, 'DEPLOYMENT_COMPLETE');

      await project.expect(204, 'DELETE', `${MODULES}/file`);
      await project.refused(
        "400 074 main.tf:2: account boss can use no module named 'file'",
        'POST',
        'stacks/a/deployments',
        await stored('V2'),
      );
      await site.cli(
        `hook create data --from ${SOURCE}/examples/hooks/keep_data.rego --target-stacks ALL --failure-mode FAIL`,
      );
      assert.deepEqual([(await project.run('a', 'deletion')).status, site.read('made')], ['DELETION_FAILED', 'kept']);
      await project.expect(204, 'PATCH', `${HOOKS}/data/metadata`, { configuration: { target_stacks: 'NONE' } });
      assert.deepEqual([(await project.run('a', 'deletion')).status, site.read('made')], ['gone', '']);
    });

    test('applying runs the saved plan, and any deployment expires the others', async (t) => {
      const project = await Project.start(t);
      const plans = 'stacks/a/execution-plans';
      const template_body = `${PLAIN}resource "terraform_data" "when" { input = plantimestamp() }
import {\n to = terraform_data.old\n id = "x"\n}\nresource "terraform_data" "old" {}`;
      await project.create('a');
      const [first] = await Promise.all(
        ['first', 'second'].map((name) => project.plan('a', name, { template_body, vars_body: 'text = "two"' })),
      );
      const item = (name) => first.execution_plan_items.find((each) => each.resource_name === name);
      assert.deepEqual(
        [first.vars_body, first.summary.resource_import, item('old').imported, item('old').resource_id],
        ['text = "two"', 1, true, 'x'],
      );
      assert.deepEqual(item('it').attributes.slice(0, 2), [
        { name: 'id', target_value: '(will be generated after apply)' },
        { name: 'input', target_value: 'two' },
      ]);
      assert.equal((await project.get('stacks/a/metadata')).status, 'CREATION_COMPLETE');
      const planner = await Project.open(project.site, 'boss', 'r1', '--allow rf:stack:createExecutionPlan');
      await planner.refused('403 507 rf:stack:deployStack', 'POST', plans, {
        execution_plan_name: 'third',
        template_body,
      });
      await project.refused('409 501', 'POST', plans, { execution_plan_name: 'first', template_body });
      await project.refused('400 018', 'POST', `${plans}/first`, { execution_plan_id: 'other' });

      assert.equal((await project.run('a', 'execution-plans/first')).vars_body, 'text = "two"');
      const state = JSON.parse((await project.site.cli('stack state a --region r1')).out);
      assert.equal(
        state.resources.find((each) => each.name === 'when').instances[0].attributes.input.value,
        item('when').attributes[1].target_value,
      );
      assert((await project.get(`${plans}/first/metadata`)).apply_time);
      await project.refused('403 543', 'POST', `${plans}/first`);
      await project.refused('403 545', 'POST', `${plans}/second`);
      await project.expect(204, 'DELETE', `${plans}/first`);
      assert.deepEqual(
        (await project.get(plans)).execution_plans.map((each) => [each.status, each.expired]),
        [['AVAILABLE', true]],
      );
    });

    test("prices come from the operator's list alone, for a plan and for a fleet", async (t) => {
      const project = await Project.start(t, 'prices: {file: ../prices.csv, currency: cny}');
      const { site } = project;
      site.write(
        'prices.csv',
        'type,attributes,billing_mode,price\nterraform_data,input=small,POST_PAID,0.011\nterraform_data,input=spare,FREE,\n',
      );
      site.write(
        't/main.tf',
        `resource "terraform_data" "it" {\n for_each = toset(["small", "spare", "huge"])\n input = each.key\n}
resource "terraform_data" "later" { input = terraform_data.it["huge"].id }`,
      );
      await project.create('a');
      await site.cli('plan create a p --region r1 --template t');
      const { currency, items } = await project.get('stacks/a/execution-plans/p/prices');
      assert.equal(currency, 'CNY');
      assert.deepEqual(
        items.map((item) => [item.index, item.supported, item.resource_price ?? item.unsupported_message]),
        [
          ['huge', false, 'no POST_PAID line of the price list fits its attributes and region'],
          [
            'small',
            true,
            [
              {
                charge_mode: 'POST_PAID',
                period_type: 'HOUR',
                period_count: 1,
                sale_price: 0.02,
                original_price: 0.02,
                discount: 0,
              },
            ],
          ],
          ['spare', true, [{ charge_mode: 'FREE', sale_price: 0, original_price: 0, discount: 0 }]],
          [undefined, false, "its price depends on 'input', which is sensitive or not known until it is applied"],
        ],
      );
      await site.cli('set create s --template t');
      assert.match(
        (await site.cli('preview s --ou /prod --region r1')).out,
        /Added cost: 0\.03 CNY per hour; 4 resources with no price\./,
      );
      site.write('prices.csv', 'type,attributes,billing_mode,price\nterraform_data,,POST_PAID,cheap\n');
      await project.refused("400 028 prices.csv:2: the price 'cheap'", 'GET', 'stacks/a/execution-plans/p/prices');
    });
  },
  2,
);
