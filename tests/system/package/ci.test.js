// The CI examples: a Git repository goes through branches, previews, merges and applies, on real tofu.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { PROBE, SOURCE, waitUntil } from '../../harness/fleet.js';
import { GitHub, GitLab } from '../../harness/forges.js';
import { PipelineSite } from '../../harness/pipeline.js';
import { run, scratchDirectory } from '../../harness/program.js';

const WORKFLOW = `${SOURCE}/deploy/ci/github-workflow.yml`;
const MARKER = '<!-- stackfan review of fleet.yaml -->';

// Opens a FIFO for writing, or returns false if nothing reads it yet.
function openIfRead(path) {
  try {
    return fs.openSync(path, fs.constants.O_WRONLY | fs.constants.O_NONBLOCK);
  } catch {
    return false;
  }
}

test('actionlint accepts the workflow, and would find a mistake in it', async (t) => {
  const actionlint = process.env.ACTIONLINT ?? `${SOURCE}/.tools/actionlint/bin/actionlint`;
  assert.equal(await run([actionlint, WORKFLOW]), '');
  const broken = `${scratchDirectory(t)}/broken.yml`;
  fs.writeFileSync(broken, fs.readFileSync(WORKFLOW, 'utf8').replace('github.token', 'github.tokn'));
  assert.match(await run([actionlint, broken], { expected: 1 }), /"tokn" is not defined/);
});

test('what the pull request shows is what the merge does', async (t) => {
  const site = new PipelineSite(t, { a1: 'a', b1: 'b' });
  await site.start(t);
  const github = await GitHub.start(t);

  const set = (name, ou) =>
    `  - {name: ${name}, template: probe, var_files: [${name}.tfvars], targets: [{ou: ${ou}, regions: [r1]}]}\n`;
  const manifest = (...sets) => `name: fleet\nsets:\n${sets.join('')}`;
  const values = (value) => `dir = "${site.dir}"\nvalue = "${value}"\n`;
  const apply = (expected = 0) => site.job('apply').exits(expected);
  // Returns the pull request's only comment.
  const preview = async (number, expected = 0) => {
    const { out } = await site.job('preview', github.variables(site, number)).exits(expected);
    assert.deepEqual(github.own(number), [`${MARKER}\n\n${out}`]);
    assert.equal(site.read('summary.md'), out);
    return out;
  };
  // What has happened in the accounts since the last call.
  let seen = 0;
  const work = () => site.work().slice(seen, (seen = site.work().length));
  const approve = (printed) => site.cli(/stackfan (approve .* --at-wave 0)/.exec(printed)[1]);

  await t.test('a branch, a preview, a merge and an apply', async () => {
    fs.cpSync(PROBE, `${site.dir}/repo/probe`, { recursive: true });
    const files = { 'app.tfvars': values('app1'), 'logs.tfvars': values('logs1') };
    await site.branch('first', { ...files, 'fleet.yaml': `${manifest(set('app', '/a'))}colour: red\n` });
    assert.match(await preview(1, 2), /^## The manifest is refused\n.*colour/s);
    await site.commit({ 'fleet.yaml': manifest(set('app', '/a'), set('logs', '/b')) });
    const comment = await preview(1);
    assert.match(comment, /^## Review \w{8}: changes 2 instances\n/);
    assert.match(comment, /app: 1 instance in 1 account: 1 to create\n {2}a1 in r1\n.*"app1"/s);
    assert(comment.includes(`<${site.url}/#/reviews/${(await site.json('review list')).reviews[0].review_id}>`));
    assert.deepEqual([work(), (await site.json('set list')).stack_sets], [[], []]);

    await site.merge('first');
    await apply();
    assert.deepEqual(work(), ['create a1 r1 app1', 'create b1 r1 logs1']);
  });

  await t.test('two pull requests are merged in the other order', async () => {
    await site.branch('app2', { 'app.tfvars': values('app2') });
    assert.match(await preview(2), /^## Review \w{8}: destroys or replaces resources in 1 instance\n\n### Destroyed/);
    await site.branch('logs2', { 'logs.tfvars': values('logs2') });
    await preview(3);
    await site.merge('logs2');
    await apply();
    assert.deepEqual(work(), ['destroy b1 r1 logs1', 'create b1 r1 logs2']);

    await site.merge('app2');
    const before = await site.json('review list');
    assert.match((await apply(2)).err, /no review has this content.*Open a pull request from this commit/s);
    assert.deepEqual([work(), await site.json('review list')], [[], before]);

    await site.branch('empty');
    assert.match(await preview(4), /app: 1 instance in 1 account: 1 to replace/);
    await site.merge('empty');
    await apply();
    assert.deepEqual(work(), ['destroy a1 r1 app1', 'create a1 r1 app2']);
  });

  await t.test('an account joins between the preview and the merge', async () => {
    await site.branch('app3', { 'app.tfvars': values('app3') });
    await preview(5);
    site.place({ a2: 'a' });
    await site.merge('app3');
    const { out } = await apply(4);
    assert.match(out, /\n1 instance differs from review \w{8}\. The review has no plan for it\.\n {2}a2 in r1\n/);
    assert.match(out, /\nNext:\n.*stackfan approve app .*stackfan apply -f fleet.yaml --reviewed \w{8} --endpoint/s);
    assert.equal(out.match(/^Next:/gm).length, 1);
    assert.deepEqual(work(), ['destroy a1 r1 app2', 'create a1 r1 app3']);
    await approve(out);
    await apply();
    assert.deepEqual(work(), ['create a2 r1 app3']);
  });

  await t.test('the server and the job are killed in the middle of the apply', async () => {
    await site.branch('both', { 'app.tfvars': values('app4'), 'logs.tfvars': values('logs4') });
    await preview(6);
    await site.merge('both');
    site.write('hold.a1', '');
    const job = site.job('apply');
    await waitUntil(() => site.ledger('begin destroy a1 r1 app3') || !job.isRunning);
    await site.stop('SIGKILL');
    process.kill(-job.child.pid, 'SIGKILL');
    await job.exits('SIGKILL');
    await site.serve();
    const again = site.job('apply');
    await waitUntil(() => again.out.includes('Operation') || !again.isRunning);
    site.remove('hold.a1');
    await again.exits(0);
    assert.deepEqual(work(), [
      ...['a1', 'a2'].flatMap((account) => [`destroy ${account} r1 app3`, `create ${account} r1 app4`]),
      'destroy b1 r1 logs2',
      'create b1 r1 logs4',
    ]);
    assert.match((await apply()).out, /Everything matches the manifest/);
  });

  await t.test('the merge consents only to the removals that its review listed', async () => {
    await site.branch('drop', { 'fleet.yaml': manifest(set('app', '/a')) });
    assert.match(await preview(7), /### Destroyed.*logs: destroy 1 instance in r1\n {2}b1\n.*logs: delete the set/s);
    // Meanwhile, the manifest is applied by hand with one more set.
    site.write('repo/other.yaml', manifest(set('app', '/a'), set('logs', '/b'), set('late', '/out')));
    site.write('repo/late.tfvars', values('late'));
    await site.cli('apply -f repo/other.yaml');
    await site.merge('drop');
    assert.match((await apply(2)).err, /did not show this step for the set 'late' \(delete the set\).*Open a pull/s);
    await site.cli('set delete late --yes');

    site.place({ b2: 'b' });
    await site.cli('instances create logs --ou /b --account b2 --region r1');
    assert.deepEqual(work(), ['create b2 r1 logs4']);
    const { out } = await apply(4);
    assert.match(out, /\n1 instance differs from review .*\n {2}b2 in r1\n/);
    assert.deepEqual(work(), []);
    await approve(out);
    await apply();
    assert.deepEqual(work(), ['destroy b1 r1 logs4', 'destroy b2 r1 logs4']);
    assert.equal((await site.json('set list')).stack_sets.length, 1);
  });

  await t.test('one edit drops the approval, and forces a replacement through a rule', async () => {
    await site.cli('set update app --approval destructive');
    const edit = ', approval: never, rules: [{account: a2, vars: {value: ruled}}]}\n';
    await site.branch('loose', { 'fleet.yaml': manifest(set('app', '/a').replace('}\n', edit)) });
    assert.match(await preview(9), /^## Review \w{8}: weakens 1 guard; destroys or replaces resources in 1 instance\n/);
    await site.merge('loose');
    const { out } = await apply(4);
    assert.doesNotMatch(out, /differs from review/);
    assert.match(
      out,
      /# for someone else, since the pipeline fleet-apply is not allowed stackfan:approval:approve: apply exactly/,
    );
    assert.deepEqual(work(), []);
    await approve(out);
    assert.deepEqual(work(), ['destroy a2 r1 app4', 'create a2 r1 ruled']);
    const approval = async () => (await site.json('set show app')).approval ?? 'never';
    const guards = await apply(4);
    assert.equal(await approval(), 'destructive');
    await approve(guards.out);
    assert.equal(await approval(), 'never');
  });

  await t.test('a mistyped region is refused, and a rename keeps the instances', async () => {
    const renamed = set('app', '/a').replace('name: app,', 'name: web, renamed_from: app,');
    const rule = ', rules: [{account: a2, vars: {value: ruled}}]}\n';
    await site.branch('rename', { 'fleet.yaml': manifest(renamed.replace(' renamed_from: app,', '')) });
    assert.match(
      await preview(10),
      /^## .* in 2 instances; removes instances from 1 set; deletes 1 set;.*give it 'renamed_from: app'/s,
    );
    const stored = (region) =>
      `  - {name: kept, template: 'stored:t', executor: noop, targets: [{accounts: [a1], regions: [${region}]}]}\n`;
    await site.cli('template create t --template t --region r1');
    await site.commit({ 'fleet.yaml': manifest(renamed.replace('}\n', rule), stored('eu-west-1')) });
    assert.match(await preview(10), /rename the set from app/);
    await site.merge('rename');
    await apply();
    assert.deepEqual([work(), await site.places('web')], [[], 'a1/r1@5 a2/r1@5']);

    await site.branch('typo', { 'fleet.yaml': manifest(renamed.replace('}\n', rule), stored('eu-wset-1')) });
    assert.match(await preview(11, 2), /Did you mean 'eu-west-1'/);
    await apply(2);
    assert.equal(await site.places('kept'), 'a1/eu-west-1@1');
  });

  await t.test('a cancelled preview leaves no review for a merge to apply', async () => {
    await run(['mkfifo', `${site.dir}/fifo`]);
    await site.branch('cancelled');
    await preview(12);
    await site.commit({
      'slow/main.tf': 'variable "path" {}\noutput "x" { value = file(var.path) }',
      'fleet.yaml': `sets: [{name: slow, template: slow, vars: {path: ${site.dir}/fifo}, targets: [{ou: /b, regions: [r1]}]}]`,
    });
    const job = site.job('preview', github.variables(site, 12));
    const writer = await waitUntil(() => openIfRead(`${site.dir}/fifo`));
    const audited = async () => (await site.json('audit list --action review:create')).entries.length;
    try {
      assert.match(github.own(12)[0], /## No review yet/);
      const before = await audited();
      job.kill('SIGINT');
      await waitUntil(async () => (await audited()) > before);
    } finally {
      fs.closeSync(writer);
    }
    await job.exits(1);
    assert.match(github.own(12)[0], /## No review yet/);
    assert.match((await apply(2)).err, /this manifest has no review/);
  });

  await t.test('the job of an older commit does nothing', async () => {
    await site.git('checkout -q main');
    const [old, tip] = (await site.git('rev-parse main~ main')).split('\n');
    const jobs = (commit) => [
      ['apply', { GITHUB_REF: 'refs/heads/main', GITHUB_SHA: commit }],
      ['apply', { GITLAB_CI: 'true', CI_COMMIT_BRANCH: 'main', CI_COMMIT_SHA: commit }],
      ['preview', { GITLAB_CI: 'true', CI_MERGE_REQUEST_SOURCE_BRANCH_NAME: 'main', CI_COMMIT_SHA: commit }],
      ['preview', { ...github.variables(site, 13, commit), GITHUB_HEAD_REF: 'main' }],
    ];
    for (const job of jobs(old)) assert.match((await site.job(...job).exits(2)).err, /main has moved on/);
    assert.deepEqual(github.own(13), []);
    for (const job of jobs(tip)) assert.doesNotMatch((await site.job(...job).exits(0)).err, /fleet.sh:/);
    const unknown = { GITHUB_REF: 'refs/heads/gone', GITHUB_SHA: old };
    assert.match((await site.job('apply', unknown).exits(0)).err, /may not be its newest/);
  });

  for (const forge of [github, await GitLab.start(t)]) {
    await t.test(`${forge.constructor.name} gets one comment, on whichever page it is`, async () => {
      const job = (expected, variables) =>
        site.job('preview', { ...forge.variables(site, 8), ...variables }).exits(expected);
      const chat = () => Array.from({ length: 100 }, () => forge.add(8, 'ada', 'Fine by me.'));
      chat();
      const lookalike = forge.add(8, 'eve', MARKER);
      await job(0);
      chat();
      assert.match(forge.own(8)[0], /everything matches the manifest/);
      await job(2, { STACKFAN_ENDPOINT: 'no address\n/merge' });
      assert.equal(forge.own(8).length, 1);
      assert.match(forge.own(8)[0], /^<!--.*\n\n## The manifest /);
      assert.equal(lookalike.body, MARKER);
      const reviews = await site.json('review list');
      assert.match((await job(1, { GITHUB_TOKEN: 'wrong', GITLAB_TOKEN: 'wrong' })).err, /does not show this review/);
      assert.deepEqual(await site.json('review list'), reviews);
    });
  }
});
