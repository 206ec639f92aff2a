// How the server shares its connections. With max_connections: 16, one address may hold 4.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import test from 'node:test';
import { expectStatus, newSet, SETS, Site, waitUntil } from '../../harness/server.js';

const post = (length) => `POST ${SETS} HTTP/1.1\r\nHost: x\r\nContent-Length: ${length}\r\n\r\n`;
const HEALTH = 'GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n';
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

// A site that may download from `storage`, where `work` makes a request that lasts until its download ends.
async function siteWithStorage(t, settings) {
  const storage = http.createServer().listen(0, '127.0.0.1');
  t.after(() => storage.close().closeAllConnections());
  await once(storage, 'listening');
  const origin = `http://127.0.0.1:${storage.address().port}`;
  const site = await Site.start(t, `uris: {allow: ["${origin}"]}`, settings);
  const boss = await site.quickKey('boss', ['*']);
  async function work(name) {
    const fields = { template_body: undefined, template_uri: `${origin}/main.tf` };
    const working = site.call(boss, 'POST', SETS, newSet(name, fields));
    const [, download] = await once(storage, 'request');
    return { working, download };
  }
  return { site, boss, work };
}

test('connections', { concurrency: true }, async (t) => {
  const checks = {
    async 'that are idle make room'(t) {
      const site = await Site.start(t, '', 'max_connections: 16, idle_timeout: 1h');
      const boss = await site.quickKey('boss', ['*']);
      const idle = await several(4, () => connect(t, site, HEALTH));
      await waitUntil(() => idle.every((socket) => socket.answer.includes(' 200 ')));
      expectStatus(await site.call(boss, 'GET', SETS), 200);
      // The displaced one stays open for its next request.
      for (const socket of idle) socket.write(HEALTH);
      await waitUntil(() => idle.every((socket) => socket.closed || socket.answer.split(' 200 ').length === 3));
      for (const socket of idle) assert.equal(socket.answer.split(' 200 ').length, 3);
    },

    async 'that drip their headers or bodies are cut off, while a slow upload and slow work go on'(t) {
      const { site, work } = await siteWithStorage(t, 'idle_timeout: 1s');
      const { working, download } = await work('s');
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
      const { site, boss, work } = await siteWithStorage(t, 'max_connections: 8, idle_timeout: 1h');
      const busy = [await work('one'), await work('two')];
      const refused = await site.call(boss, 'GET', SETS);
      expectStatus(refused, 429, undefined, 'server.max_connections');
      assert.equal(refused.headers['retry-after'], '1');
      await waitUntil(() => site.log.includes(`"${refused.headers['x-request-id']}","status":429`));
      expectStatus(await site.call(null, 'GET', '/healthz'), 200);
      for (const { working, download } of busy) {
        download.end('locals {}');
        expectStatus(await working, 201);
      }
    },

    async 'that send their bodies slowly keep nobody out, however much they have sent'(t) {
      const site = await Site.start(t, '', 'max_connections: 16, idle_timeout: 1h');
      const boss = await site.quickKey('boss', ['*']);
      const slow = await several(8, () => connect(t, site, post(60_000) + ' '.repeat(50_000), ' '));
      await waitUntil(() => slow.some((socket) => socket.closed));
      expectStatus(await site.call(boss, 'GET', SETS), 200);
      expectStatus(await site.call(null, 'GET', '/healthz'), 200);
      await waitUntil(() => closings(site, 'too_many') > 0);
    },
  };
  await Promise.all(Object.entries(checks).map(([name, check]) => t.test(name, check)));
});

// On its own, since a burst would hold up the clients of the other tests.
test('each connection of a burst gets a status', async (t) => {
  const site = await Site.start(t, '', 'max_connections: 16, idle_timeout: 1h');
  const burst = await several(300, () => connect(t, site, ''));
  for (const socket of burst.toReversed()) socket.write(HEALTH);
  await waitUntil(() => burst.every((socket) => socket.answer || socket.closed));
  assert.equal(burst.filter((socket) => / (200|429) /.test(socket.answer)).length, burst.length);
});
