import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import test from 'node:test';
import { DOCUMENT, expectStatus, newSet, PROBE, PROD, send, SETS, Site, waitUntil } from '../../harness/server.js';

const environmentFor = (key) => ({
  STACKFAN_HOME: '/nonexistent',
  STACKFAN_ACCESS_KEY: key.access_key,
  STACKFAN_SECRET_KEY: key.secret_key,
});

async function connect(site, text) {
  const socket = net
    .connect(new URL(site.url).port, '127.0.0.1')
    .on('error', () => {})
    .resume();
  await once(socket, 'connect');
  socket.write(text);
  return socket;
}

test('health, metrics and the schema need no login, and each request is logged', async (t) => {
  const site = await Site.start(t);
  await site.probeSet('--executor noop');
  await site.cli('instances create s --ou /prod --region r1');
  assert.deepEqual(expectStatus(await site.call(null, 'GET', '/healthz'), 200), { status: 'ok' });
  assert.deepEqual(expectStatus(await site.call(null, 'GET', '/stackfan/v1/openapi.json'), 200), DOCUMENT);
  expectStatus(await site.call(null, 'GET', SETS), 401);
  await waitUntil(() => site.log.includes('"status":401'));
  const metrics = (await site.call(null, 'GET', '/metrics')).text;
  assert.match(metrics, /^stackfan_http_requests_total{status="401"} 1$/m);
  assert.match(metrics, /^stackfan_instances{status="OPERATION_COMPLETE"} 2$/m);
  const line = site.log
    .trim()
    .split('\n')
    .map((text) => JSON.parse(text))
    .find((each) => each.status === 401);
  assert.deepEqual([line.method, line.path, line.error_code], ['GET', SETS, 'RF.10012001']);
  assert.match((await site.cli('serve --listen 127.0.0.1:0', 2)).err, /another server/);
});

test('bodies and rates are limited, per caller', async (t) => {
  const site = await Site.start(t, '', 'max_body_mib: 1, rate_limit: 2');
  const [greedy, modest] = [await site.key('boss'), await site.key('boss')];
  expectStatus(
    await site.call(greedy, 'POST', SETS, newSet('s', { vars_body: 'x'.repeat(2 ** 20) })),
    413,
    undefined,
    'max_body_mib',
  );
  expectStatus(await site.call(null, 'POST', SETS, newSet('s', { vars_body: 'x'.repeat(100_000) })), 401);
  assert.deepEqual(
    (await site.audit('--action rf:stackSet:create')).map((entry) => entry.result),
    ['denied', 'refused'],
  );
  const answers = await Promise.all(Array.from({ length: 25 }, () => site.call(greedy, 'GET', SETS)));
  const throttled = answers.find((answer) => answer.status !== 200);
  expectStatus(throttled, 429, 'RF.10014001');
  assert.equal(throttled.headers['retry-after'], '1');
  expectStatus(await site.call(modest, 'GET', SETS), 200);
  await site.cli(`set list --endpoint ${site.url}`, 0, environmentFor(greedy));
});

test('slow and broken clients block nobody, and one address cannot take every connection', async (t) => {
  const site = await Site.start(t, '', 'max_connections: 80, idle_timeout: 1h');
  const sockets = [];
  t.after(() => sockets.forEach((socket) => socket.destroy()));
  for (const junk of [
    '\0\x01\x02\r\n\r\n',
    'GET /%zz?%=%ff HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n',
    'GET /v1/stack-sets/\xff/metadata?%00 HTTP/1.0\r\n\r\n',
  ])
    await once((await connect(site, Buffer.from(junk, 'latin1'))).end(), 'close');
  for (let i = 0; i < 10; i++)
    sockets.push(
      await connect(site, i % 2 ? 'GET /hea' : `POST ${SETS} HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\n{`),
    );
  expectStatus(await site.call(null, 'GET', '/healthz'), 200);
  for (let i = 0; i < 80; i++) sockets.push(await connect(site, 'GET /hea'));
  await waitUntil(() => sockets.filter((socket) => !socket.closed).length <= 20);
  expectStatus(await send(`${site.url}/healthz`, 'GET', {}, undefined, { localAddress: '127.0.0.2' }), 200);
});

test('an idle connection is closed', async (t) => {
  const site = await Site.start(t, '', 'idle_timeout: 1s');
  const socket = await connect(site, 'GET /hea');
  await waitUntil(() => socket.closed);
  assert.equal(socket.bytesRead, 0);
});

test('the CLI works remotely, over verified TLS', async (t) => {
  const site = new Site(t, '', 'tls_certificate: DIR/cert.pem, tls_key: DIR/key.pem');
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync(
    'openssl',
    ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', 'key.pem', '-out', 'cert.pem', ...subject],
    { cwd: site.dir, stdio: 'ignore' },
  );
  await site.serve();
  assert.match(site.url, /^https:/);
  const untrusting = environmentFor(await site.key('admin'));
  const env = { ...untrusting, STACKFAN_CA_FILE: `${site.dir}/cert.pem` };
  const remote = (command, code) =>
    site.cli(`${command} --endpoint ${site.url} --call-identity DELEGATED_ADMIN`, code, env);
  assert.match((await site.cli(`set list --endpoint ${site.url}`, 1, untrusting)).err, /certificate/);

  await remote(`set create 基线 --template ${PROBE} --var dir=${site.dir}`);
  site.write('fail.a2', '');
  assert.match(
    (await remote('instances create 基线 --ou /prod --region r1', 1)).out,
    /quota exceeded in a2[^]*op retry 基线 \w+ --endpoint/,
  );
  site.remove('fail.a2');
  await remote('op retry 基线');
  assert.equal((await remote('instances show 基线 --account a2 --region r1 --json')).json.outputs.value, 'one');
  assert.equal((await remote('instances delete 基线 --ou / --region r1 --yes --json')).json.counts.complete, 2);
  await remote('set delete 基线');
  await remote('set list --as-account boss', 2);
  assert.match((await site.cli(`key list --endpoint ${site.url}`, 2, env)).err, /only the home's owner/);
});

test('SIGTERM lets the running job finish, and the next start carries on', async (t) => {
  const site = await Site.start(t);
  await site.probeSet();
  site.write('hold', '');
  assert.equal(
    (await site.cli('instances create s --ou /prod --region r1 --no-wait --json')).json.status,
    'OPERATION_IN_PROGRESS',
  );
  await waitUntil(() => site.ledger('begin') === 1);
  site.server.kill('SIGTERM');
  await waitUntil(() => site.log.includes('draining'));
  expectStatus(await site.call(null, 'GET', '/healthz'), 503);
  site.remove('hold');
  assert.equal(await site.stop(), 0);
  const paused = (await site.cli('op show s --json')).json;
  assert.deepEqual([paused.interrupted, paused.counts.complete, site.ledger('begin')], [true, 1, 1]);
  await site.serve();
  assert.equal((await site.cli('op watch s --json')).json.counts.complete, 2);
});

test('a killed server picks its jobs up again, and a remote command follows through', async (t) => {
  const site = await Site.start(t);
  await site.probeSet();
  site.write('hold', '');
  const following = site.cli(
    `instances create s --ou /prod --region r1 --json --endpoint ${site.url}`,
    0,
    environmentFor(await site.key('boss')),
  );
  await waitUntil(() => site.ledger('begin') === 1 && site.log.includes('/progress'));
  await site.stop('SIGKILL');
  await site.serve(new URL(site.url).host);
  site.remove('hold');
  assert.equal((await following).json.counts.complete, 2);
  assert.equal(site.ledger('begin'), 2);
});

test('jobs are sandboxed under serve, and in any home that has a key', async (t) => {
  const site = new Site(t, '', '');
  const command = `test -e ${site.dir}/home/secret.key && echo seen >>${site.dir}/looks || echo unseen >>${site.dir}/looks`;
  site.write('main.tf', `resource "terraform_data" "x" {\n provisioner "local-exec" { command = "${command}" }\n}`);
  await site.cli('set create s --template main.tf');
  await site.cli('instances create s --account a1 --region r1');
  await site.serve();
  await site.cli('instances create s --account a1 --region r2');
  await site.stop('SIGTERM');
  await site.key('boss');
  await site.cli('instances create s --account a1 --region r3');
  assert.equal(site.read('looks'), 'seen\nunseen\nunseen\n');
  assert.match((await site.cli('serve --listen 127.0.0.1:0', 2, { PATH: '/nonexistent' })).err, /enabled: false/);
});

test('secrets, variables and states are encrypted at rest, under a key outside the database', async (t) => {
  const site = await Site.start(t, 'key_file: DIR/master.key');
  const boss = await site.key('boss');
  const template_body =
    'variable "v" {}\nresource "terraform_data" "x" { input = "${var.v}-in-state" }\noutput "o" { value = terraform_data.x.output }';
  await site.call(boss, 'POST', SETS, newSet('s', { template_body, vars_body: 'v = "plain-value"' }));
  const body = { deployment_targets: PROD, var_overrides: { vars_body: 'v = "plain-override"' } };
  await site.finish(boss, 's', await site.call(boss, 'POST', `${SETS}/s/stack-instances`, { body }));
  await site.stop('SIGTERM');
  const stored = execFileSync('find', ['home', '-type', 'f', '-exec', 'cat', '{}', '+'], {
    cwd: site.dir,
    maxBuffer: 2 ** 28,
  }).toString('latin1');
  assert(stored.includes(boss.access_key));
  for (const secret of [boss.secret_key, 'plain-value', 'plain-override', '-in-state'])
    assert(!stored.includes(secret), secret);

  const key = site.read('master.key');
  assert.equal(fs.statSync(`${site.dir}/master.key`).mode & 0o777, 0o600);
  site.write('master.key', Buffer.alloc(32).toString('base64'));
  assert.match((await site.cli('set list', 1)).err, /cannot decrypt/);
  site.remove('master.key');
  assert.match((await site.cli('deploy s', 1)).err, /master.key is missing/);
  site.write('master.key', key);
  assert.match((await site.cli('state pull s --account a1 --region r1')).out, /plain-override-in-state/);
});
