import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import test from 'node:test';
import { CloudSite, PROD } from '../../harness/cloud.js';
import { HOOKS, PLAIN, policy, Project, SOURCE, suite, verdict } from '../../harness/rfs.js';

suite(
  'hooks',
  () => {
    test("they guard a set's instances, and show in its previews", async (t) => {
      const project = await Project.start(t);
      const { site } = project;
      await project.hook(
        'places',
        verdict(
          'input.stackfan.account_id != "a2"',
          'sprintf("not %s in %s", [input.stackfan.set_name, input.stackfan.region])',
        ),
      );
      await project.hook(
        'advice',
        'package policy\nhook_result = {"is_passed": false} { input.resource_changes[_].type == "terraform_data" }',
        'WARN',
      );
      await project.hook('silent', policy('other := 1'));
      await site.probeSet('--tolerance 2');
      const warning = "Warning from hook 'advice': the plan does not pass its policy";
      const preview = (await site.cli('preview s --ou /prod --region r1 --json', 1)).json;
      assert.deepEqual(preview.warnings, [{ message: warning, instance_count: 1 }]);
      assert.deepEqual(
        preview.failed_tasks.map((task) => [task.stack_domain_id, task.reason]),
        [['a2', "Blocked by hook 'places': not s in r1"]],
      );
      assert((await site.cli('instances create s --ou /prod --region r1', 1)).out.includes(warning));
      assert.equal(site.read('ledger'), 'begin create a1 r1 one\nend create a1 r1 one\n');

      await project.expect(201, 'POST', `${HOOKS}/places/versions`, {
        hook_version: '2.0.0',
        policy_uri: project.upload('p.zip', { 'a/p.rego': verdict('data.allowed'), 'data.json': '{"allowed": true}' }),
      });
      await project.refused('403 519 default version', 'DELETE', `${HOOKS}/places/versions/1.0.0`);
      await project.refused('404 001', 'PATCH', `${HOOKS}/places/metadata`, { default_version: '3.0.0' });
      execFileSync('sqlite3', [
        `${site.dir}/home/stackfan.db`,
        '.timeout 60000',
        "UPDATE instances SET status = 'INOPERABLE' WHERE account_id = 'a2'",
      ]);
      await site.cli('op retry s --force', 1);
      assert.equal((await site.cli('instances show s --account a2 --region r1 --json')).json.status, 'INOPERABLE');
      await site.cli('hook update places --default-version 2.0.0');
      await site.cli('op retry s --force');
      assert.equal(site.ledger('end create a2'), 1);
    });

    test('one that cannot run blocks, unless it only warns', async (t) => {
      const project = await Project.start(t, 'opa: {timeout: 5s}');
      for (const [words, body] of [
        ['does not compile', policy('hook_result := {')],
        ['http.send', verdict('http.send({"method": "get", "url": "http://127.0.0.1:1"}).status_code == 200')],
        ['opa.runtime', verdict('opa.runtime().env.HOME == ""')],
        ['package policy', 'package other\nhook_result := {"is_passed": false}'],
      ])
        await project.refused(`400 074 ${words}`, 'POST', HOOKS, {
          hook_name: 'bad',
          hook_version: '1.0.0',
          policy_body: body,
        });
      await project.hook('vague', policy('hook_result := {"is_passed": "yes"}'), 'WARN');
      await project.hook(
        'endless',
        verdict('count({1 | some a in numbers.range(1, 30000); some b in numbers.range(1, 30000); a + b == 0}) == 0'),
      );
      const stack = await project.create('a', { template_body: PLAIN, enable_auto_rollback: true });
      assert.equal(stack.status, 'DEPLOYMENT_FAILED');
      assert.match(stack.status_message, /^Blocked by hook 'endless', which could not run: /);
      assert.deepEqual((await project.get('stacks/a/resources')).stack_resources, []);

      await project.expect(204, 'DELETE', `${HOOKS}/endless`);
      await project.site.stop('SIGTERM');
      assert.match(
        (await project.site.cli('stack continue a --region r1')).out,
        /DEPLOYMENT_COMPLETE.*'vague', which could not run: its hook_result has no is_passed/,
      );
      project.site.write('p.rego', verdict('to_number(input.variables.text.value) < 5'));
      await project.site.cli('hook create faulty --from p.rego --target-stacks ALL --failure-mode FAIL');
      assert.match(
        (await project.site.cli('stack deploy a --region r1', 1)).out,
        /'faulty', which could not run: to_number/,
      );
      assert.match(
        (await project.site.cli('stack deploy a --region r1', 1, { STACKFAN_OPA: 'no-such-opa' })).out,
        /could not run: cannot find the program 'no-such-opa'/,
      );
    });

    test('on the rfs executor none can run', async (t) => {
      const site = await CloudSite.start(t, { accounts: 1 });
      site.write('p.rego', verdict(true));
      await site.cli('hook create h --from p.rego --target-stacks ALL --failure-mode FAIL');
      await site.createSet('rfs');
      assert.match(
        (await site.cli(`instances create s ${PROD}`, 1)).out,
        /Blocked by hook 'h', which could not run: the rfs executor/,
      );
      await site.cli('hook update h --failure-mode WARN');
      assert.match((await site.cli('op retry s')).out, /Warning from hook 'h'/);
    });

    test('the example objects to what is open to everyone, and to nothing else', () => {
      const rule = (after) => ({
        type: 'huaweicloud_networking_secgroup_rule',
        after: { direction: 'ingress', ...after },
      });
      const resources = {
        ssh: rule({ remote_ip_prefix: '0.0.0.0/0', port_range_min: 22, port_range_max: 22 }),
        sourceless: rule({ ports: '3306', remote_ip_prefix: null }),
        web: rule({ remote_ip_prefix: '0.0.0.0/0', ports: '443' }),
        office: rule({ remote_ip_prefix: '10.0.0.0/8', ports: '22' }),
        denial: rule({ remote_ip_prefix: '::/0', action: 'deny' }),
        open: { type: 'huaweicloud_obs_bucket', after: { acl: 'public-read' } },
        unset: { type: 'huaweicloud_obs_bucket', after: { acl: null } },
        closed: { type: 'huaweicloud_obs_bucket', after: { acl: 'private' } },
      };
      const resource_changes = Object.entries(resources).map(([address, { type, after }]) => ({
        address,
        type,
        change: { actions: ['create'], after },
      }));
      const file = `${SOURCE}/examples/hooks/no_open_access.rego`;
      const answer = execFileSync(
        process.env.STACKFAN_OPA,
        ['eval', '-I', '--strict-builtin-errors', '-f', 'raw', '-d', file, 'data.policy.hook_result'],
        { input: JSON.stringify({ resource_changes }) },
      );
      assert.deepEqual(JSON.parse(answer), {
        is_passed: false,
        err_msg: 'open is public; sourceless is open to the internet; ssh is open to the internet',
      });
    });
  },
  2,
);
