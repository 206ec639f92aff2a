// How the server shares its connections. With max_connections: 16, one address may hold 4.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import test from 'node:test';
import { expectStatus, newSet, SETS, Site, waitUntil } from '../../harness/server.js';

const post = (length) => `POST ${SETS} HTTP/1.1\r\nHost: x\r\nContent-Length: ${length}\r\n\r\n`;
const closings = (site, reason) =>
  site.log.split('\n').filter((line) => line.includes('"connection_closed"') && line.includes(reason)).length;

// The socket's `answer` is what the server has sent. It sends `drip` ten times a second.
async function connect(t, site, text, drip) {
  const socket = net.connect(new URL(site.url).port, '127.0.0.1').on('error', () => {});
  socket.answer = '';
  socket.on('data', (data) => (socket.answer += data));
  await once(socket, 'connect');
  socket.write(text);
  const timer = drip && setInterval(() => socket.write(drip), 100);
  socket.on('close', () => clearInterval(timer));
  t.after(() => socket.destroy());
  return socket;
}

const several = (count, make) => Promise.all(Array.from({ length: count }, make));

test('connections', { concurrency: true }, async (t) => {
  const checks = {
    async 'that are idle make room'(t) {
      const site = await Site.start(t, '', 'max_connections: 16, idle_timeout: 1h');
      const boss = await site.quickKey('boss', ['*']);
      const idle = await several(4, () => connect(t, site, 'GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n'));
      await waitUntil(() => idle.every((socket) => socket.answer.includes(' 200 ')));
      expectStatus(await site.call(boss, 'GET', SETS), 200);
      await waitUntil(() => idle.filter((socket) => socket.closed).length === 1 && closings(site, 'displaced') === 1);
    },

    async 'that drip their headers or bodies are cut off, while a slow upload and slow work go on'(t) {
      const storage = http.createServer().listen(0, '127.0.0.1');
      t.after(() => storage.close().closeAllConnections());
      await once(storage, 'listening');
      const origin = `http://127.0.0.1:${storage.address().port}`;
      const site = await Site.start(t, `uris: {allow: ["${origin}"]}`, 'idle_timeout: 1s');
      const boss = await site.quickKey('boss', ['*']);
      const fields = { template_body: undefined, template_uri: `${origin}/main.tf` };
      const working = site.call(boss, 'POST', SETS, newSet('s', fields));
      const [, download] = await once(storage, 'request');
      const upload = await connect(t, site, post(60_000), ' '.repeat(1000));
      const dripping = [
        await connect(t, site, 'GET /', 'x'),
        await connect(t, site, 'GET /healthz HTTP/1.1\r\nX-Long: ', 'x'),
        await connect(t, site, post(60_000), ' '),
      ];
      await waitUntil(() => dripping.every((socket) => socket.closed) && closings(site, 'too_slow') >= 3);
      await waitUntil(() => upload.answer || upload.closed);
      assert.match(upload.answer, /^HTTP\/1.1 401/);
      download.end('locals {}');
      expectStatus(await working, 201);
    },

    async 'that are all busy get the next a logged 429, but let /healthz through'(t) {
      const site = await Site.start(t, '', 'max_connections: 16, idle_timeout: 1h');
      const boss = await site.quickKey('boss', ['*']);
      const expecting = post(60_000).replace('\r\n\r\n', '\r\nExpect: 100-continue\r\n\r\n');
      const uploads = await several(4, () => connect(t, site, expecting));
      await waitUntil(() => uploads.every((socket) => socket.answer.includes(' 100 ')));
      await Promise.all(uploads.map((socket) => new Promise((sent) => socket.write(' '.repeat(59_999), sent))));
      const refused = await site.call(boss, 'GET', SETS);
      expectStatus(refused, 429, undefined, 'server.max_connections');
      assert.equal(refused.headers['retry-after'], '1');
      await waitUntil(() => site.log.includes(`"${refused.headers['x-request-id']}","status":429`));
      expectStatus(await site.call(null, 'GET', '/healthz'), 200);
      for (const socket of uploads) socket.write(' ');
      await waitUntil(() => uploads.every((socket) => socket.answer.includes(' 401 ')));
    },

    async 'that lag in their bodies make room'(t) {
      const site = await Site.start(t, '', 'max_connections: 16, idle_timeout: 1h');
      const boss = await site.quickKey('boss', ['*']);
      await several(4, () => connect(t, site, post(60_000), ' '));
      await waitUntil(async () => (await site.call(boss, 'GET', SETS)).status === 200);
      await waitUntil(() => closings(site, 'displaced') > 0);
    },
  };
  await Promise.all(Object.entries(checks).map(([name, check]) => t.test(name, check)));
});
