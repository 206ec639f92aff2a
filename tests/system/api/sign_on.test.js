// People who sign on through a real OpenID provider, and pipelines with their own ID tokens.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { claimsOf, ForgeIssuer, IdentityProvider, jwt, newKey, seconds } from '../../harness/identity.js';
import { run } from '../../harness/program.js';
import { expectStatus, SETS, Site, waitUntil } from '../../harness/server.js';

const SIGN_ON = '/stackfan/v1/sign-on';
const OWN = '/stackfan/v1/stack-sets';

class SignOnSite extends Site {
  // Restarts the server, on the same port, with these lines below `sso`.
  async configure(lines) {
    this.base ??= this.read('home/config.yaml');
    if (this.server) assert.equal(await this.stop('SIGTERM'), 0);
    this.write('home/config.yaml', `${this.base}sso:\n${lines}`);
    await this.serve(this.url && new URL(this.url).host);
  }

  post(route, body) {
    return this.call(null, 'POST', SIGN_ON + route, { body });
  }

  // The options of a command on a machine of that name, which has its own logins.
  machine(name, variables) {
    return { XDG_STATE_HOME: `${this.dir}/${name}`, STACKFAN_HOME: `${this.dir}/no-home`, ...variables };
  }

  async operation(set, id = 'latest') {
    this.boss ??= await this.quickKey('boss', ['*']);
    return expectStatus(await this.call(this.boss, 'GET', `${OWN}/${set}/operations/${id}/metadata`), 200);
  }
}

test('people sign on through the provider', async (t) => {
  const provider = await IdentityProvider.start(t);
  const site = new SignOnSite(t, '', 'rate_limit: 100000');
  const groups = `  groups:
    - {group: staff, role: viewer}
    - {group: dev, role: deployer, sets: 'dev-*'}
    - {group: planners, role: previewer}
    - {group: lab, role: [deployer, approver], sets: 'dev-lab*'}
    - {group: leads, role: [deployer, approver]}
    - {group: past, role: deployer, expires: 2020-01-01}\n`;
  await site.configure(provider.settings(site) + groups);
  await provider.register(site.url);
  const person = (name, ...memberships) =>
    (provider.people[name] = { email: `${name}@example.com`, groups: memberships });
  person('ann', 'leads');
  person('bob', 'leads');
  person('cy', 'staff', 'dev');
  const authorize = async (login) => {
    const start = expectStatus(await site.post('/code-requests'), 200);
    const back = await provider.visit(start.authorization_url, login);
    assert.equal(back.searchParams.get('state'), start.state);
    return { code: back.searchParams.get('code'), code_verifier: start.code_verifier };
  };
  const signOn = async (login) => site.post('/code', await authorize(login));
  const as = async (login) => expectStatus(await signOn(login), 200);
  site.write('t/main.tf', 'variable "v" { default = 0 }');
  for (const name of ['dev-a', 'core']) {
    await site.cli(`set create ${name} --template t --executor noop`);
    await site.cli(`instances create ${name} --ou /prod --region r1`);
  }
  const deploy = (who, set, body = {}) => site.call(who, 'POST', `${OWN}/${set}/deployments`, { body });

  await t.test('each role holds only within its own limits', async () => {
    const cy = await as('cy');
    assert.equal(cy.principal, 'person:cy@example.com');
    assert.equal(expectStatus(await site.call(cy, 'GET', SETS), 200).stack_sets.length, 2);
    await site.finish(cy, 'dev-a', await deploy(cy, 'dev-a'));
    expectStatus(await deploy(cy, 'core'), 403, undefined, 'limited to the sets dev-*');
    expectStatus(await site.call(cy, 'GET', '/stackfan/v1/audit'), 403, undefined, 'sso.groups');
    const { sets } = expectStatus(await site.call(cy, 'GET', '/stackfan/v1/overview'), 200);
    assert.deepEqual(
      sets.map((each) => each.actions.check_drift.allowed),
      [true, false],
    );
    assert.match((await site.audit('--action signOn:code'))[0].note, /subject cy, groups staff, dev/);
  });

  await t.test('several roles do not add up to more, through a dependency or a new name', async () => {
    const cy = await as('cy');
    const depend = (outputs) => deploy(cy, 'dev-a', { wiring_patch: { dependencies: [{ set: 'core', outputs }] } });
    expectStatus(await depend({ v: 'secret' }), 403, undefined, "the dependency on 'core' reads from outside");
    await site.finish(cy, 'dev-a', await depend({}));

    provider.people.cy.groups.push('lab');
    await as('cy');
    const rename = (from, new_name) => site.call(cy, 'POST', `${OWN}/${from}/rename`, { body: { new_name } });
    expectStatus(await rename('dev-a', 'dev-lab'), 403, undefined, 'would be allowed more');
    await site.cli('set rename dev-a dev-lab');
    expectStatus(await rename('dev-lab', 'dev-a'), 200);
    provider.people.cy.groups.pop();
    await as('cy');
    assert.match((await site.cli('user list')).out, /\ncy@.* viewer *\ncy@.* deployer +sets dev-\*/);
  });

  await t.test('a wider role takes nothing from a narrow one', async () => {
    person('cy', 'planners', 'dev');
    const cy = await as('cy');
    const template_files = [{ path: 'main.tf', content_base64: btoa('variable "v" { default = 0 }') }];
    const review = (stack_set_name) => {
      const definition = { stack_set_name, permission_model: 'SERVICE_MANAGED', executor: 'noop', template_files };
      return site.call(cy, 'POST', '/stackfan/v1/manifest-reviews', { body: { sets: [{ definition, targets: [] }] } });
    };
    // With no plan agency, a review needs the right to deploy.
    assert.equal(typeof (await review('dev-new')).body.review_id, 'string');
    expectStatus(await review('core'), 403, undefined, 'limited to the sets dev-*');
    person('cy', 'staff', 'dev');
  });

  await t.test('nobody gets in without a current role or a verified name', async () => {
    person('dee', 'past', 'other');
    expectStatus(await signOn('dee'), 403, undefined, 'has no role');
    Object.assign(person('eve', 'leads'), { email: 'ann@example.com', email_verified: false });
    expectStatus(await signOn('eve'), 401, undefined, 'has not verified');
    assert.deepEqual(
      (await site.json('user list')).users.map((user) => user.user_name),
      ['cy@example.com'],
    );
  });

  await t.test('a code works once, and only for the browser that asked', async () => {
    const [first, second] = [await authorize('ann'), await authorize('ann')];
    expectStatus(
      await site.post('/code', { ...second, code_verifier: first.code_verifier }),
      401,
      undefined,
      'invalid_grant',
    );
    expectStatus(await site.post('/code', first), 200);
    expectStatus(await site.post('/code', first), 401, undefined, 'invalid_grant');
  });

  await t.test('a token that is expired, replayed, unsigned or for another is refused', async () => {
    let earlier;
    provider.tamper = (claims) => (earlier = jwt(provider.key, claims));
    await as('ann');
    const changed = (changes) => (claims) => jwt(provider.key, { ...claims, ...changes });
    for (const [tamper, message] of [
      [() => earlier, 'nonce of another'],
      [changed({ nonce: undefined }), 'nonce of another'],
      [changed({ exp: seconds() - 1 }), 'expired'],
      [changed({ aud: 'another' }), 'another audience'],
      [changed({ aud: ['another', 'stackfan'] }), 'another audience'],
      [changed({ iss: 'https://elsewhere.example' }), 'not from the issuer'],
      [changed({ sub: 'bob' }), 'another person'],
      [(claims) => jwt(provider.key, claims, { alg: 'none' }), 'unsigned'],
      [(claims) => jwt(provider.key, claims, { alg: 'HS256' }), 'algorithm'],
    ]) {
      provider.tamper = tamper;
      expectStatus(await signOn('ann'), 401, undefined, message);
    }
    provider.tamper = undefined;
  });

  await t.test("a wrong client secret is the operator's to mend, with no restart", async () => {
    const secret = site.read('home/client.secret');
    site.write('home/client.secret', 'wrong');
    expectStatus(await site.post('/device-requests'), 401, undefined, "the server's operator must check the client");
    site.write('home/client.secret', secret);
  });

  await t.test("the provider's new key is followed, and its old one dropped", async () => {
    const old = provider.key;
    provider.key = newKey('rsa');
    await provider.register(site.url);
    await as('ann');
    provider.tamper = (claims) => jwt(old, claims);
    expectStatus(await signOn('ann'), 401, undefined, 'not signed with any key');
    provider.tamper = undefined;
  });

  const laptop = site.machine('laptop');
  const remotely = (command, expected = 0, env = laptop) =>
    site.cli(`${command} --endpoint ${site.url}`, expected, env);
  const logIn = async (login, expected) => {
    const command = site.spawn(`login --endpoint ${site.url}`, laptop);
    const [, address] = await waitUntil(() => /Open (\S+)\nand confirm the code \S+/.exec(command.err));
    await provider.visit(address, login);
    return command.exits(expected);
  };

  await t.test('the command logs in by the device flow', async () => {
    assert.match((await remotely('set list', 2)).err, /run 'stackfan login --endpoint/);
    const [refused, admitted] = await Promise.all([logIn('nobody', 2), logIn('ann', 0)]);
    assert.match(refused.err, /refused: access_denied/);
    assert.match(admitted.out, /^Logged in as person:ann@example.com.*\n {2}deployer, ?approver\n/);
    const [file] = fs.readdirSync(`${site.dir}/laptop/stackfan-logins`);
    assert.equal(fs.statSync(`${site.dir}/laptop/stackfan-logins/${file}`).mode & 0o077, 0);
  });

  await t.test('a person cannot approve their own request, under any name or key', async () => {
    await site.cli('set update core --separate-approver');
    const { stack_set_operation_id: id } = (await remotely('deploy core --var v=1 --wave 1,gate --json', 4)).json;
    const approve = (who) => site.call(who, 'POST', `${OWN}/core/operations/${id}/approval`, { body: {} });
    provider.people.ann.email = 'ann.renamed@example.com';
    const key = await site.key('admin', '--role approver --person Ann@example.com');
    const body = { call_identity: 'DELEGATED_ADMIN' };
    for (const answer of [
      await approve(await as('ann')),
      await site.call(key, 'POST', `${OWN}/core/operations/${id}/approval`, { body }),
    ])
      expectStatus(answer, 403, undefined, 'other than the requester, person:ann@example.com');

    // The operation outlives the login that asked for it.
    const { token } = JSON.parse(
      site.read(`laptop/stackfan-logins/${fs.readdirSync(`${site.dir}/laptop/stackfan-logins`)[0]}`),
    );
    assert.match((await remotely('logout')).out, /Logged out person:ann/);
    expectStatus(await site.call({ token }, 'GET', SETS), 401);
    const bob = await as('bob');
    assert.equal((await site.finish(bob, 'core', await approve(bob))).status, 'OPERATION_COMPLETE');
  });

  await t.test('an operation waits once a sign-on shows that its requester has lost the role', async () => {
    const ann = await as('ann');
    const body = { vars_patch: { set: [{ name: 'v', text: '2' }] }, waves: [{ count: 1, gate: true }] };
    const { stack_set_operation_id: id } = expectStatus(await deploy(ann, 'core', body), 202);
    await waitUntil(async () => (await site.operation('core', id)).hold === 'gate');
    provider.people.ann.groups = ['staff'];
    await as('ann');
    expectStatus(await deploy(ann, 'dev-a'), 403);
    await site.cli(`approve core ${id}`, 4);
    assert.match(
      (await site.operation('core', id)).status_message,
      /ann@example.com is no longer allowed rf:stackSet:deploy/,
    );
    await site.cli(`op resume core ${id}`);
    await site.cli('user revoke Ann@example.com --account boss');
    expectStatus(await site.call(ann, 'GET', SETS), 401);
  });

  await t.test('with recheck, a person loses a role without signing on again', async () => {
    person('old', 'leads');
    const old = await as('old');
    await site.configure(`${provider.settings(site)}  recheck: 1s\n${groups}`);
    const [cy, bob] = [await as('cy'), await as('bob')];
    const rolesOf = async (who) =>
      (await site.call(who, 'GET', '/stackfan/v1/caller')).body.grants?.flatMap((grant) => grant.roles);
    provider.isDown = true;
    await waitUntil(() => site.log.includes("not everyone's groups were checked again"));
    assert.deepEqual(await rolesOf(cy), ['viewer', 'deployer']);
    provider.isDown = false;
    provider.people.cy.groups = ['staff'];
    await waitUntil(async () => (await rolesOf(cy)).length === 1);
    delete provider.people.cy;
    await waitUntil(async () => !(await rolesOf(cy)));
    assert.deepEqual(await rolesOf(bob), ['deployer', 'approver']);
    assert.equal(await rolesOf(old), undefined, 'someone who signed on with no refresh token keeps no role');
    assert.deepEqual(
      (await site.audit('--action recheck --principal cy@example.com'))
        .filter((entry) => !/no refresh token/.test(entry.note))
        .map((entry) => entry.changes[0].after),
      [[], ['staff']],
    );
  });

  await t.test('logins and local users work while the provider is down', async () => {
    const bob = await as('bob');
    provider.isDown = true;
    await site.configure(provider.settings(site) + groups);
    expectStatus(await site.post('/code-requests'), 503, undefined, 'cannot reach the issuer');
    expectStatus(await site.call(bob, 'GET', SETS), 200);
    assert.match(
      (await site.cli('doctor', 1)).out,
      /sign-on: cannot reach the issuer.*\n.*sign-on: without sso.recheck/,
    );
    const env = { ...laptop, PASSWORD: 'correct horse' };
    await site.cli('user create spare --account boss --role viewer --password-env PASSWORD', 0, {
      PASSWORD: env.PASSWORD,
    });
    await remotely('login spare --account boss --password-env PASSWORD', 0, env);
    assert.match((await remotely('set list')).out, /core/);
    assert(!site.log.includes(bob.token));
  });

  await t.test('a restore lists the people, and ends their logins', async () => {
    await site.cli('backup copy.tar');
    const restore = async (home, options) => {
      const { users } = await site.json(`restore copy.tar ${options}`.trim(), 0, {
        STACKFAN_HOME: `${site.dir}/${home}`,
      });
      assert(users.some((user) => user.user_name === 'bob@example.com'));
      return run([
        'sqlite3',
        `${site.dir}/${home}/stackfan.db`,
        `SELECT group_concat(DISTINCT kind) FROM tokens JOIN principals ON id = principal_id;
         SELECT count(*) > 0 FROM principals WHERE kind = 'person' AND revoke_time IS NULL`,
      ]);
    };
    assert.equal(await restore('kept', ''), '\n1\n');
    assert.equal(await restore('revoked', '--revoke-keys'), '\n0\n');
  });
});

test('a pipeline gets a role by the claims of its ID token', async (t) => {
  const issuer = await ForgeIssuer.start(t);
  const site = new SignOnSite(t, '', 'rate_limit: 100000');
  const entry = (name, claims, more) =>
    `    - {name: ${name}, issuer: '${issuer.url}', audience: stackfan, claims: {repository: acme/fleet, ${claims}}, ${more}}\n`;
  const pull = entry('pull', 'event_name: pull_request', 'role: previewer');
  const main = (branch) =>
    entry('main', `ref: refs/heads/${branch}, protected: True`, 'role: deployer, person_claim: actor');
  const brief = entry('brief', 'ref: refs/tags/*', 'role: deployer, lifetime: 2s');
  const [rsa, weak] = [newKey('rsa'), newKey('rsa', 1024)];
  issuer.keys.unshift(rsa, weak);
  await site.configure(`  pipelines:\n${pull}${main('main')}${brief}`);
  site.write('t/main.tf', 'variable "v" { default = 0 }');
  await site.cli('set create s --template t --executor noop');
  await site.cli('instances create s --ou /prod --region r1');
  const MAIN = { repository: 'acme/fleet', ref: 'refs/heads/main', protected: true, actor: 'Ann' };
  const exchange = (id_token) => site.post('/id-token', { id_token });
  const job =
    (token, name = 'runner') =>
    (command, expected = 0) =>
      site.cli(`${command} --endpoint ${site.url}`, expected, site.machine(name, { STACKFAN_ID_TOKEN: token }));

  await t.test('a pull request previews, and only main deploys', async () => {
    const request = job(issuer.token({ repository: 'acme/fleet', event_name: 'pull_request' }));
    await Promise.all([request('preview s --var v=1'), request('set list')]);
    assert.match((await request('deploy s --var v=1', 2)).err, /pipeline pull is not allowed rf:stackSet:deploy/);
    await job(issuer.token({ ...MAIN, run_id: '77' }))('deploy s --var v=1');
    assert.equal((await site.operation('s')).requester, 'person:ann');
    assert.match((await site.audit('--action signOn:idToken --principal pipeline:main'))[0].note, /run_id 77/);
    for (const other of [{ ref: 'refs/heads/main2' }, { repository: 'evil/fleet' }, { protected: undefined }])
      expectStatus(await exchange(issuer.token({ ...MAIN, ...other })), 403, undefined, 'match no pipeline');
    assert.match((await site.audit('--result denied'))[0].note, /main wants another protected/);
  });

  await t.test('a token works once, and what a job leaves on its disk is of no use', async () => {
    const token = issuer.token(MAIN);
    await job(token, 'first')('set list');
    assert.match((await job(token, 'second')('set list', 2)).err, /STACKFAN_ID_TOKEN: .* used already/);
    const resigned = jwt(issuer.keys.at(-1), claimsOf(token));
    assert.notEqual(resigned, token);
    expectStatus(await exchange(resigned), 401, undefined, 'used already');
    const stored = JSON.parse(
      site.read(`first/stackfan-logins/${fs.readdirSync(`${site.dir}/first/stackfan-logins`)[0]}`),
    );
    expectStatus(await site.call(stored, 'GET', SETS), 401);
    const once = issuer.token(MAIN);
    const answers = await Promise.all([1, 2, 3].map(() => exchange(once)));
    assert.deepEqual(answers.map((answer) => answer.status).sort(), [200, 401, 401]);
  });

  await t.test('only a sound token is taken', async () => {
    for (const alg of ['RS256', 'PS256'])
      expectStatus(await exchange(issuer.token(MAIN, { key: rsa, header: { alg } })), 200);
    issuer.keys.push(newKey());
    expectStatus(await exchange(issuer.token(MAIN)), 200);
    const stranger = newKey();
    const [header, , signature] = issuer.token({ ...MAIN, ref: 'refs/heads/x' }).split('.');
    for (const [token, message] of [
      [issuer.token({ ...MAIN, exp: seconds() - 1 }), 'expired'],
      [issuer.token({ ...MAIN, exp: undefined }), 'no expiry'],
      [issuer.token({ ...MAIN, nbf: seconds() + 600 }), 'not valid yet'],
      [issuer.token({ ...MAIN, aud: 'https://github.com/acme' }), 'another audience'],
      [issuer.token({ ...MAIN, iss: `${issuer.url}/` }), 'issuer'],
      [issuer.token({ ...MAIN, sub: undefined }), 'no subject'],
      [issuer.token({ ...MAIN, actor: 'a\nb' }), 'person_claim'],
      [issuer.token(MAIN, { header: { alg: 'none' } }), 'unsigned'],
      [issuer.token(MAIN, { key: rsa, header: { alg: 'HS256' } }), 'algorithm'],
      [issuer.token(MAIN, { header: { crit: ['exp'] } }), 'critical'],
      [issuer.token(MAIN, { key: weak }), 'not signed'],
      [issuer.token(MAIN, { key: stranger, header: { jwk: stranger.public, kid: undefined } }), 'not signed'],
      [[header, issuer.token(MAIN).split('.')[1], signature].join('.'), 'not signed'],
      [issuer.token({ ...MAIN, padding: 'x'.repeat(40_000) }), 'limit of 48 KiB'],
      ['a.b', 'not a signed JWT'],
    ])
      expectStatus(await exchange(token), 401, undefined, message);
    const before = issuer.fetches;
    for (let i = 0; i < 20; i++) expectStatus(await exchange(issuer.token(MAIN, { key: stranger })), 401);
    assert(issuer.fetches - before < 10, 'false tokens make the server fetch the keys only a few times');
  });

  await t.test('a schedule outlives its login, but not its role', async () => {
    const add = async (claims, schedule_name) => {
      const login = expectStatus(await exchange(issuer.token(claims)), 200);
      const body = { schedule_name, task: 'drift', rate: '1h' };
      expectStatus(await site.call(login, 'POST', `${OWN}/s/schedules`, { body }), 201);
      return login;
    };
    const tagged = await add({ repository: 'acme/fleet', ref: 'refs/tags/v1' }, 'kept');
    const merged = await add(MAIN, 'lost');
    await waitUntil(async () => (await site.call(tagged, 'GET', SETS)).status === 401);
    await site.stop('SIGTERM');
    await run(['sqlite3', `${site.dir}/home/stackfan.db`, 'UPDATE schedules SET next_time = 1']);
    await site.configure(`  pipelines:\n${main('release')}${brief}`);
    const [kept, lost] = await waitUntil(async () => {
      const { schedules } = (await site.call(site.boss, 'GET', '/stackfan/v1/schedules')).body;
      return schedules.every((each) => each.last_run_time) && schedules;
    });
    assert.deepEqual(
      [kept.principal, kept.last_error, typeof kept.last_operation_id],
      ['pipeline:brief', undefined, 'string'],
    );
    assert.match(lost.last_error, /pipeline:main has no role/);
    expectStatus(await site.call(merged, 'GET', SETS), 401, undefined, 'has no role');

    // A client takes that answer to a logout as done, so the login must not return with the role.
    await site.stop('SIGTERM');
    await site.configure(`  pipelines:\n${main('main')}`);
    expectStatus(await site.call(merged, 'GET', SETS), 401, undefined, 'log in again');
    expectStatus(await site.call(await add(MAIN, 'again'), 'GET', SETS), 200);
  });
});

test('config.yaml cannot let in more than was meant', async (t) => {
  const site = new Site(t, '', '');
  const base = site.read('home/config.yaml');
  const provider = 'issuer: https://id.example, client_id: c';
  const pipeline = (claims) =>
    `pipelines: [{name: p, issuer: https://ci.example, audience: a, role: viewer, claims: {${claims}}}]`;
  for (const [settings, message, command = 'set list'] of [
    ['issuer: http://id.example, client_id: c', /must be a URL with https/],
    [`${provider}, groups: [{group: g, role: admin}]`, /config.yaml:\d+: there is no role named 'admin'/],
    [`${provider}, groups: [{group: g, role: viewer, ous: []}]`, /'ous' needs 1 to 100 values/],
    [`${provider}, groups: [{group: g, role: viewer, sets: null}]`, /'sets' needs 1 to 100 values/],
    [`${provider}, groups: [{group: g, role: viewer, expires: 90d}]`, /must be a date/],
    [
      `${provider}, groups: [{group: g, allow: '*', deny: rf:stackSet:delte}]`,
      /matches no action/,
      'serve --listen 127.0.0.1:0',
    ],
    [
      `${provider}, ${pipeline('sub: s').replace('ci.example', 'id.example, ca_file: ../org.yaml')}`,
      /an earlier entry has this issuer/,
    ],
    [pipeline('ref: refs/heads/main'), /anybody's pipeline could match/],
    [pipeline("repository: 'acme*'"), /anybody's pipeline could match/],
  ]) {
    site.write('home/config.yaml', `${base}sso: {${settings}}\n`);
    assert.match(await site.refusal(command), message);
  }
});
