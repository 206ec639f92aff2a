// How reviews, changes of guards and reviewed runs are printed.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CliSite } from '../../harness/cli.js';
import { FleetSite, waitUntil } from '../../harness/fleet.js';

const SOURCE_SET = `variable "v" { type = string }
resource "terraform_data" "x" {
  triggers_replace = var.v
  input            = var.v
}
output "id" { value = terraform_data.x.id }
`;
const TARGETS = 'targets: [{ou: /a, regions: [r1]}]';
const headings = (text) => [...text.matchAll(/^(?:==|###) (.*)/gm)].map((match) => match[1]);

test('a review and its run', async (t) => {
  const site = new FleetSite(t, { a1: 'a' });
  await site.serve();
  site.write('net/main.tf', SOURCE_SET);
  site.write('m.yaml', `sets: [{name: net, template: net, vars: {v: one}, ${TARGETS}}]`);
  await site.cli('apply -f m.yaml');
  await site.cli('set update net --approval destructive');
  site.write(
    'm.yaml',
    `sets:
  - {name: net, template: net, vars: {v: two}, waves: [{count: 1, gate: true}], ${TARGETS}}
  - {name: app, template: t, depends_on: [{set: net, vars: {token: id}}], ${TARGETS}}`,
  );
  let id;

  await t.test('the most serious things come first, in text and in Markdown', async () => {
    const { out } = await site.cli('apply -f m.yaml --preview');
    id = /^Review (\w{8}): weakens 1 guard; destroys or replaces resources in 1 instance; has no plan for 1/.exec(
      out,
    )[1];
    const order = ['Weakened guards', 'Destroyed, replaced or removed', 'Deferred', 'Other steps', 'Approval'];
    assert.deepEqual(headings(out), [...order, 'This review', 'Next']);
    assert.match(out, /Approval is needed for 1 step.*\n {4}approval: "destructive" -> "never"\n/s);
    assert.match(out, /app: 1 instance deferred\n {2}a1 in r1\n {4}It waits for the output 'id' of the set 'net'/);
    assert.match(out, /net: for its plans \(approval: destructive\); at each gate .*; for its weakened guards\n/);
    assert(out.endsWith(`stackfan apply -f m.yaml --reviewed ${id}\n`), out);
    assert.equal((await site.cli(`review show ${id}`)).out, out.replace('m.yaml', 'FILE'));
    const markdown = (await site.cli(`review show ${id} --diff --format markdown`)).out;
    assert.deepEqual(headings(markdown), headings(out));
    assert.match(markdown, /"one" -> "two" {2}\(forces replacement\)/);
    assert.match((await site.cli('review list')).out, new RegExp(`\n${id} .* complete +1 +1 +1 `));
    assert.equal((await site.json(`review show ${id}`)).sets.length, 2);
    assert.match(await site.refusal('review show ../x'), /no review has an id starting/);
  });

  await t.test('a set is listed once, though its guards change last', async () => {
    const { out } = await site.cli('apply -f m.yaml --dry-run');
    assert.deepEqual(out.match(/^\w+$/gm), ['net', 'app']);
    assert.match(out, /\n {2}! weaken its guards after the other steps, once approved\n.*\napp\n/);
  });

  await t.test('a change of guards is not shown as a rollout', async () => {
    site.write('m.yaml', `sets: [{name: net, template: net, vars: {v: one}, ${TARGETS}}]`);
    const { out } = await site.cli('apply -f m.yaml', 4);
    const [, approval, operation] = /# let these guards change\n {2}stackfan (approve net (\w+) --at-wave 0)/.exec(out);
    assert.equal(out.match(/^Next:/gm).length, 1);
    const printed = [out, (await site.cli(approval)).out, (await site.cli(`op show net ${operation}`)).out];
    for (const text of printed) {
      assert.match(text, /: change the guards of net\n {2}approval: "destructive" -> "never"\n/);
      assert.doesNotMatch(text, /0 instances|plans|overrides/);
    }
    assert.match(printed[2], /Approved by:.*\(the guards\).*the new guards are in force/s);
    assert.match((await site.cli('op list net')).out, / settings +OPERATION_COMPLETE( +-){6} /);
  });

  await t.test('a wait names the instances that differ from the review', async () => {
    site.write('m.yaml', `sets: [{name: net, template: net, vars: {v: two}, ${TARGETS}}]`);
    const { review_id: review } = await site.json('apply -f m.yaml --preview');
    await site.cli('deploy net --var v=three');
    const [step] = (await site.json('apply -f m.yaml --reviewed auto', 4)).steps;
    assert.deepEqual(
      step.operation.unreviewed_tasks.map((task) => task.stack_domain_id),
      ['a1'],
    );
    const { out } = await site.cli(`op show net ${step.operation.stack_set_operation_id}`);
    assert.match(out, new RegExp(`\nReview: +${review}\n.*The review showed other changes.\n {2}a1 in r1\n`, 's'));
  });
});

// Starts a preview, and waits until its only plan is held up. `prelude` runs before that plan.
async function heldPreview(t, prelude) {
  const site = new CliSite(t, 1);
  site.wrapTofu(`case " $* " in *" plan "*)
  ${prelude}; echo planning; touch "$dir/began"
  while [ -e "$dir/hold" ]; do sleep 0.02; done ;;
esac`);
  site.write('hold', '');
  site.write('slow/main.tf', 'output "x" { value = 1 }');
  site.write('m.yaml', 'sets: [{name: s, template: slow, targets: [{ou: /prod, regions: [r1]}]}]');
  const command = site.spawn('apply -f m.yaml --preview');
  await waitUntil(() => site.exists('began') || !command.isRunning);
  return command;
}

test('Ctrl-C stops the planning, and the review says so', async (t) => {
  const command = await heldPreview(t, ':');
  command.kill('SIGINT');
  const { out, err } = await command.exits(1);
  assert.match(err, /^Planning review \w{8}: 0 of 1 instance\n.*Stopping the planning/s);
  assert.match(out, /^Review \w{8} \(stopped\): has no plan for 1 instance\n.*Preview the manifest again/s);
});

test('a second Ctrl-C leaves a plan that does not stop', async (t) => {
  const command = await heldPreview(t, "trap '' INT");
  command.kill('SIGINT');
  await waitUntil(() => command.err.includes('Stopping the planning') || !command.isRunning);
  command.kill('SIGINT');
  assert.match((await command.exits(1)).err, /left while the jobs of review \w{8} were still stopping/);
});

test("Ctrl-C in an earlier run's rollout says that it stopped that", async (t) => {
  const site = new FleetSite(t);
  await site.serve();
  site.write('m.yaml', `sets: [{name: s, template: t, executor: noop, waves: [{count: 1, bake: 1h}], ${TARGETS}}]`);
  await site.cli('apply -f m.yaml --preview');
  const endInBake = async (signal, expected) => {
    const command = site.spawn('apply -f m.yaml --reviewed auto');
    await waitUntil(() => command.printed.includes('bakes until') || !command.isRunning);
    command.kill(signal);
    return command.exits(expected);
  };
  await endInBake('SIGKILL', 'SIGKILL');
  const { out, err } = await endInBake('SIGINT', 1);
  assert.doesNotMatch(err, /nothing was changed/);
  assert.match(out, /\ns +finish operation \w{8} +failed\n.*\nNext:\n/s);
});
