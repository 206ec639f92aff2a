// Where a request's files came from: what the CLI finds, what keeps it, and where it shows.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import test from 'node:test';
import { CliSite, countIn, expectHas, expectLacks, suite, waitUntil } from '../../harness/cli.js';
import { expectStatus, newSet, ROUTES, SETS } from '../../harness/server.js';

const HEADER = 'X-Stackfan-Provenance';
const REPOSITORY = 'https://git.example/org/fleet';
const LINK = `${REPOSITORY}/pull/7`;
const MANIFEST = `sets:
  - {name: s, template: app, executor: noop, var_files: [s.tfvars], targets: [{accounts: [a1, a2], regions: [r1]}]}
`;

class GitSite extends CliSite {
  static async start(t, settings = {}) {
    const site = new GitSite(t, 2);
    for (const name of Object.keys(site.env)) if (/^(GIT|CI_)/.test(name)) delete site.env[name];
    Object.assign(site.env, { GIT_CONFIG_GLOBAL: `${site.dir}/gitconfig`, GIT_CONFIG_NOSYSTEM: '1' });
    site.write('gitconfig', '[user]\nname = t\nemail = t@example.com\n[init]\ndefaultBranch = main\n');
    site.write('home/config.yaml', JSON.stringify({ ...JSON.parse(site.read('home/config.yaml')), ...settings }));
    site.write('hook.secret', 'signing-secret');
    site.write('repo/app/main.tf', 'variable "days" { default = 1 }\nmodule "m" { source = "../lib" }\n');
    site.write('repo/app/é "x".txt', 'x');
    site.write('repo/lib/main.tf', '');
    site.write('repo/lib/more.tf', '');
    site.write('repo/s.tfvars', 'days = 2\n');
    site.write('repo/m.yaml', MANIFEST);
    site.write('repo/.gitignore', '*.auto.tfvars\nbuilt/\n');
    await site.git('git init -q; git remote add origin https://me:hunter2@git.example/org/fleet.git');
    await site.serve();
    site.reader = await site.quickKey('boss', ['*']);
    return site;
  }

  async git(script) {
    return (await this.shell(`set -e; cd repo; ${script}`)).trim();
  }

  commit() {
    return this.git('git add -A; git commit -q --allow-empty -m c; git rev-parse HEAD');
  }

  async get(path) {
    return expectStatus(await this.call(this.reader, 'GET', path), 200);
  }

  async revisions() {
    return (await this.get('/stackfan/v1/stack-sets/s/revisions')).revisions.map((each) => each.provenance);
  }

  // What a command states. The audit log has that even if the request is refused.
  async stated(command = 'deploy absent --template repo/app', env = {}) {
    await this.cli(command, [0, 2], env);
    return (await this.get('/stackfan/v1/audit')).entries[0].provenance;
  }
}

const github = (sha, ref) => ({
  GITHUB_ACTIONS: 'true',
  GITHUB_SERVER_URL: 'https://git.example',
  GITHUB_REPOSITORY: 'org/fleet',
  GITHUB_SHA: sha,
  GITHUB_REF: ref,
});

suite('provenance', () => {
  test('dirty covers the files that are sent, and no others', async (t) => {
    const site = await GitSite.start(t);
    assert.deepEqual(await site.stated(), { repository: REPOSITORY, dirty: true });
    const commit = await site.commit();
    assert.deepEqual(await site.stated(), { repository: REPOSITORY, commit, dirty: false });
    const preview = 'apply -f repo/m.yaml --preview';
    const from = (path) => `deploy absent --template ${path}`;
    for (const [change, dirty, command] of [
      ['echo x >report.md; echo x >lib/notes.md; mkdir app/.terraform; echo x >app/.terraform/x', false, preview],
      ['echo >>m.yaml', true, preview],
      ['echo >>s.tfvars', true, preview],
      ['echo >>s.tfvars; rm m.yaml', false],
      ['echo >>s.tfvars', true, 'deploy absent --var-file repo/s.tfvars'],
      ['cp s.tfvars ..', true, `${from('repo/app')} --var-file s.tfvars`],
      ['echo >app/new.tf', true],
      ['echo >app/x.auto.tfvars', true],
      ['echo >>app/é*', true],
      ['echo >>lib/more.tf; git add lib', true],
      ['rm lib/more.tf', true],
      ['ln -s ../s.tfvars app/link.txt', true],
      ['mkdir -p built/a; echo >built/a/main.tf', true, from('repo/built/a')],
      ['mkdir -p new/a; echo >new/a/main.tf', true, from('repo/new/a/main.tf')],
      ['echo >>lib/more.tf', false, from('repo/lib/main.tf')],
    ]) {
      await site.git(`git reset -q --hard; git clean -qfdx; ${change}`);
      assert.deepEqual(await site.stated(command), { repository: REPOSITORY, commit, dirty }, change);
    }
  });

  test('Git runs twice at most, runs nothing of the repository, and may be in any state', async (t) => {
    const site = await GitSite.start(t);
    site.write('repo/.gitattributes', '*.tf filter=spy\n');
    const commit = await site.commit();
    const clean = { repository: REPOSITORY, commit, dirty: false };
    await site.git('git worktree add -q --detach ../linked; git clone -q . ../outer');
    await site.git('cd ../outer; git -c protocol.file.allow=always submodule -q add "$OLDPWD" sub; git commit -qm s');
    assert.deepEqual(await site.stated('deploy absent --template linked/app'), clean);
    assert.deepEqual(await site.stated('deploy absent --template outer/sub/app'), { commit, dirty: false });
    const across = 'deploy absent --template outer/app --var-file outer/sub/s.tfvars';
    assert.deepEqual(Object.keys(await site.stated(across)), ['commit']);
    await site.git('cd ../outer/sub; git commit -q --allow-empty -m moved');
    assert.equal((await site.stated(across)).dirty, true);

    site.writeProgram('repo/.git/hooks/post-index-change', `#!/bin/sh\ntouch ${site.dir}/ran; cat\n`);
    const spy = `${site.dir}/repo/.git/hooks/post-index-change`;
    await site.git(`git config core.fsmonitor ${spy}; git config filter.spy.clean ${spy}`);
    await site.git('git config filter.spy.required true; touch -d 2001-01-01 app/main.tf');
    const real = await site.git('command -v git');
    site.writeProgram('bin/git', `#!/bin/sh\necho run >>${site.dir}/runs\nexec ${real} "$@"\n`);
    const counted = { PATH: `${site.dir}/bin:${site.env.PATH}`, GIT_DIR: `${site.dir}/outer/.git` };
    const files = () => site.git('find .git -type f -printf "%p %T@\\n" | sort');
    const before = await files();
    assert.deepEqual(await site.stated('apply -f repo/m.yaml', counted), clean);
    assert.equal(await site.stated('deploy s --var days=3', counted), undefined);
    await site.cli('apply -f repo/m.yaml --dry-run', 0, counted);
    assert.deepEqual([countIn(site.read('runs'), 'run'), site.exists('ran'), await files()], [2, false, before]);

    // Git ends like this in a directory whose owner it distrusts.
    site.writeProgram('bin/git', '#!/bin/sh\necho "fatal: detected dubious ownership" >&2\nexit 128\n');
    for (const PATH of [`${site.dir}/bin`, `${site.dir}/nowhere`]) {
      assert.equal(await site.stated(undefined, { PATH, ...github('0'.repeat(40), 'refs/pull/7/merge') }), undefined);
      assert.deepEqual(await site.stated(undefined, { PATH, ...github(commit, 'refs/pull/7/merge') }), {
        repository: REPOSITORY,
        commit,
        pull_request: LINK,
      });
    }
  });

  test("a job's variables count only for the job's repository", async (t) => {
    const site = await GitSite.start(t);
    const commit = await site.commit();
    const clean = { repository: REPOSITORY, commit, dirty: false };
    const trialMerge = github('1'.repeat(40), 'refs/pull/7/merge');
    assert.deepEqual(await site.stated(undefined, trialMerge), { ...clean, pull_request: LINK });
    assert.deepEqual(await site.stated(undefined, { ...trialMerge, GITHUB_REPOSITORY: 'org/other' }), clean);
    site.write('event.json', JSON.stringify({ pull_request: { html_url: LINK } }));
    const closed = { GITHUB_EVENT_NAME: 'pull_request', GITHUB_EVENT_PATH: `${site.dir}/event.json` };
    assert.equal(
      (await site.stated(undefined, { ...github(commit, 'refs/heads/main'), ...closed })).pull_request,
      LINK,
    );
    const gitlab = {
      GITLAB_CI: 'true',
      CI_PROJECT_URL: 'https://lab.example/fork/fleet',
      CI_COMMIT_SHA: commit,
      CI_MERGE_REQUEST_PROJECT_URL: 'https://lab.example/org/fleet',
      CI_MERGE_REQUEST_IID: '3',
    };
    assert.deepEqual(await site.stated(undefined, gitlab), {
      ...clean,
      repository: gitlab.CI_PROJECT_URL,
      pull_request: 'https://lab.example/org/fleet/-/merge_requests/3',
    });
    site.write('loose/main.tf', '');
    const loose = 'deploy absent --template loose';
    assert.equal(await site.stated(loose, { ...trialMerge, GITHUB_WORKSPACE: site.dir }), undefined);
    assert.equal(
      await site.stated(`deploy absent --template git::file://${site.dir}/repo//app`, trialMerge),
      undefined,
    );
    const own = { STACKFAN_COMMIT: 'ABCDEF0', STACKFAN_PULL_REQUEST: 'seven' };
    assert.deepEqual(await site.stated(undefined, own), { repository: REPOSITORY, commit: 'abcdef0' });
    expectHas((await site.cli(loose, 2, own)).err, 'STACKFAN_PULL_REQUEST is ignored');
  });

  test('revisions and operations keep it, and every view shows it', async (t) => {
    const news = [];
    const hook = http.createServer(async (request, response) => {
      news.push(await json(request));
      response.end();
    });
    await once(hook.listen(0, '127.0.0.1'), 'listening');
    t.after(() => hook.close());
    const url = `http://127.0.0.1:${hook.address().port}/`;
    const site = await GitSite.start(t, { webhooks: [{ url, secret_file: '../hook.secret' }] });
    await site.cli('apply -f repo/m.yaml --preview', 0, github(await site.commit(), 'refs/pull/7/merge'));
    const commit = await site.commit();
    const first = { repository: REPOSITORY, commit, dirty: false, pull_request: LINK };
    const { access_key, secret_key } = site.reader;
    const job = {
      ...github(commit, 'refs/heads/main'),
      STACKFAN_ACCESS_KEY: access_key,
      STACKFAN_SECRET_KEY: secret_key,
    };
    const { steps, review_id } = await site.json(`apply -f repo/m.yaml --reviewed auto --endpoint ${site.url}`, 0, job);
    assert.deepEqual(
      [steps.find((step) => step.operation).operation.provenance, await site.revisions()],
      [first, [first]],
    );
    await waitUntil(() => news.length > 0);
    assert.deepEqual(news[0].provenance, first);

    await site.cli('stack create k --template repo/app --region r1', 0, job);
    expectHas((await site.cli('stack show k --region r1')).out, `${REPOSITORY} at ${commit} (as stated by the caller)`);

    const line = `${REPOSITORY} at ${commit}, from ${LINK}`;
    for (const command of ['op show s', 'set show s', 'set revisions s', 'audit list', 'account show a1']) {
      const { out } = await site.cli(command);
      expectHas(out, line);
      expectHas(out, 'as stated by the caller');
    }
    expectHas((await site.cli('report --format csv')).out, `,"s revision 1: ${line}",0,0,""\n`);
    expectHas((await site.cli('audit list --format csv')).out, `,"${REPOSITORY}","${commit}","false","${LINK}"\n`);
    assert.deepEqual((await site.get('/stackfan/v1/report')).revision_provenance, { s: { 1: first } });
    assert.deepEqual((await site.get('/stackfan/v1/accounts/a1')).revision_provenance, { s: { 1: first } });
    assert.deepEqual((await site.get(`${SETS}/s/metadata`)).latest_revision_provenance, first);

    const second = { repository: REPOSITORY, commit: await site.commit(), dirty: false };
    assert.deepEqual((await site.json('deploy s --template repo/app')).provenance, second);
    assert.deepEqual(await site.revisions(), [first]);

    const headers = { [HEADER]: encodeURIComponent('{"commit": "aaaaaaa"}') };
    const follow = async (id, verb) => {
      const operations = '/stackfan/v1/stack-sets/s/operations';
      const answer = await site.call(site.reader, 'POST', `${operations}/${id}/${verb}`, { body: {}, headers });
      assert(answer.status < 300, answer.text);
      return site.json(`op watch s ${answer.body.stack_set_operation_id}`, [0, 4]);
    };
    const body = { review_id };
    expectStatus(await site.call(site.reader, 'POST', '/stackfan/v1/stack-sets/s/deployments', { body, headers }), 202);
    assert.deepEqual((await site.json('op watch s')).provenance, { commit: 'aaaaaaa', pull_request: LINK });
    const preview = await site.json('preview s --template repo/app --var days=5');
    assert.deepEqual((await follow(preview.stack_set_operation_id, 'approval')).provenance, second);
    assert.equal((await site.json('rollback s --yes')).provenance, undefined);
    assert.deepEqual(await site.revisions(), [second, first]);
    const { stack_set_operation_id: id } = await site.json(
      'deploy s --template repo/app --var days=6 --wave 1,gate',
      4,
    );
    await site.cli(`op stop s ${id} --wait`, [0, 1]);
    assert.deepEqual((await follow(id, 'retry')).provenance, second);
    expectLacks(await site.sql('SELECT provenance FROM audit'), 'hunter2');

    await site.sql(`UPDATE revisions SET provenance = '{'; INSERT INTO audit
      (time, principal, action, resource, source, result, provenance) VALUES (1, 'p', 'a', 'damaged', 's', 'success', '{')`);
    for (const command of ['set show s', 'audit list --resource damaged'])
      expectLacks((await site.cli(command)).out, 'Source');
  });

  test("the server bounds a client's statement, and its text stays text", async (t) => {
    const takes = (route, name) => route.parameters?.some((each) => each.$ref === `#/components/parameters/${name}`);
    for (const route of ROUTES) assert.equal(takes(route, 'provenance'), takes(route, 'reason'), route.operationId);
    const site = await GitSite.start(t);
    const create = (who, stated) => {
      const headers = { [HEADER]: encodeURIComponent(JSON.stringify(stated)) };
      return site.call(who, 'POST', SETS, { ...newSet('x'), headers });
    };
    expectStatus(await create(site.reader, { repository: 'x'.repeat(513) }), 400, undefined, '512 bytes');
    expectStatus(await create(site.reader, { repository: 'x'.repeat(6200) }), 400, undefined, '6144 bytes');
    expectStatus(await create(null, { commit: 'abcdef0' }), 401);
    assert.equal(await site.sql('SELECT count(provenance) FROM audit'), '0');
    const awkward = { STACKFAN_REPOSITORY: '=1+1,"<script>变' };
    await site.cli('apply -f repo/m.yaml', 0, awkward);
    expectHas((await site.cli('audit list --format csv')).out, `,"'=1+1,""<script>变",`);
    const { out: html } = await site.cli('report --format html');
    expectHas(html, '=1+1,&quot;&lt;script&gt;变');
    expectHas(html, 'as stated by the caller');
    expectLacks(html, '<script');
  });
});
