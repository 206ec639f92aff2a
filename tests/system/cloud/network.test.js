import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import test from 'node:test';
import { answer, CloudSite, PROD, suite } from '../../harness/cloud.js';

// A key and a self-signed certificate, which is then its own authority.
function certificate(name, subject = 'fake') {
  const options = `-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=${subject}`;
  const pem = execFileSync('openssl', ['req', ...options.split(' '), '-addext', `subjectAltName=${name}`], {
    stdio: 'pipe',
  }).toString();
  const at = pem.indexOf('-----BEGIN CERTIFICATE');
  return { key: pem.slice(0, at), cert: pem.slice(at) };
}

async function startSecure(t, name = 'IP:127.0.0.1') {
  const tls = certificate(name);
  const site = await CloudSite.start(t, { accounts: 1, fake: { tls }, huawei: { ca_file: '../ca.pem' } });
  site.write('ca.pem', tls.cert);
  return site;
}

// A CONNECT proxy that leads to the fake cloud, whatever it is asked for.
async function startProxy(t, site) {
  const tunnels = [];
  const server = http.createServer((request, response) => response.writeHead(405).end());
  server.on('connect', (request, client) => {
    const upstream = net.connect(new URL(site.cloud.url).port, '127.0.0.1');
    tunnels.push(request.url);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ])
      from
        .on('error', () => {})
        .on('close', () => to.destroy())
        .pipe(to);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  for (const name of Object.keys(site.env)) if (/_proxy$/i.test(name)) delete site.env[name];
  return { url: `http://127.0.0.1:${server.address().port}`, tunnels };
}

suite('the way to the cloud', () => {
  test('a private authority and a proxy serve Stackfan and its sandboxed jobs', async (t) => {
    const site = await startSecure(t);
    const proxy = await startProxy(t, site);
    site.configure({ huawei: { proxy: proxy.url }, sandbox: { enabled: true } });
    await site.createSet('tofu');
    assert.deepEqual([...new Set(proxy.tunnels)], [new URL(site.cloud.url).host]);
    await site.cli(`instances create s ${PROD}`);
    assert.equal(site.cloud.ledger.entries[0].env.HTTPS_PROXY, proxy.url);
  });

  test('https_proxy and no_proxy apply by default', async (t) => {
    const site = await startSecure(t);
    const proxy = await startProxy(t, site);
    await site.cli('org sync', 0, { https_proxy: proxy.url, no_proxy: '127.0.0.1' });
    assert.equal(proxy.tunnels.length, 0);
    await site.cli('org sync', 0, { https_proxy: proxy.url });
    assert(proxy.tunnels.length > 0);
  });

  test('an untrusted certificate is refused', async (t) => {
    const site = await startSecure(t);
    site.write('ca.pem', certificate('IP:127.0.0.1').cert);
    assert.match((await site.cli('org sync', [1, 2])).err, /certificate/);
    site.configure({ huawei: { ca_file: undefined } });
    assert.match((await site.cli('org sync', [1, 2])).err, /certificate/);
    assert.deepEqual(site.cloud.calls, []);
  });

  test("ca_file takes the place of the system's authorities", async (t) => {
    const site = await startSecure(t);
    site.write('system/ca-certificates.crt', site.read('ca.pem'));
    const hash = execFileSync('openssl', ['x509', '-noout', '-hash', '-in', `${site.dir}/ca.pem`])
      .toString()
      .trim();
    site.write(`system/${hash}.0`, site.read('ca.pem'));
    site.write('ca.pem', certificate('DNS:other.invalid', 'other').cert);
    const plain = site.commandLine.bind(site);
    const mounts = ['--dev-bind', '/', '/', '--bind', `${site.dir}/system`, '/etc/ssl/certs'];
    site.commandLine = (command) => ['bwrap', ...mounts, ...plain(command)];
    assert.match((await site.cli('org sync', [1, 2])).err, /certificate/);
    site.configure({ huawei: { ca_file: undefined } });
    await site.cli('org sync');
  });

  test('a certificate for another name is refused', async (t) => {
    const site = await startSecure(t, 'DNS:other.invalid');
    assert.match((await site.cli('org sync', [1, 2])).err, /certificate/);
    assert.deepEqual(site.cloud.calls, []);
  });

  test('plain HTTP is for loopback only', async (t) => {
    const site = await CloudSite.start(t);
    // This address is not loopback by name, yet a call to it would reach only the fake.
    site.configure({ huawei: { endpoints: { iam: site.cloud.endpoints.iam.replace('127.0.0.1', '0.0.0.0') } } });
    assert.match(await site.refusal('org sync'), /loopback/);
    assert.deepEqual(site.cloud.calls, []);
  });

  test('attempts bound failures but not throttling, and a refusal is not repeated', async (t) => {
    const site = await CloudSite.start(t, { huawei: { attempts: 3 } });
    for (const [kind, times, hits, code] of [
      ['garbage', Infinity, 3, [1, 2]],
      ['throttle', 4, 4, 0],
      [answer(409, 'Organizations.1003'), 1, 1, 0],
      [answer(403, 'Organizations.1007'), Infinity, 1, [1, 2]],
    ]) {
      const fault = site.cloud.faults.add(kind, { when: 'ListRoots', times });
      await site.cli('org sync', code);
      assert.equal(fault.hits.length, hits, JSON.stringify(kind));
      fault.clear();
    }
  });

  test('a success that is not what the API promises is never read as an empty list', async (t) => {
    const site = await CloudSite.start(t, { huawei: { attempts: 1 } });
    const before = await site.json('org show');
    for (const body of ['<html>Sign in</html>', [], { accounts: 'none' }, { accounts: [{ name: 'no id' }] }]) {
      const fault = site.cloud.faults.add({ status: 200, body }, { when: 'ListAccounts', times: Infinity });
      await site.cli('org sync --yes', [1, 2]);
      fault.clear();
    }
    assert.deepEqual(await site.json('org show'), before);
  });

  test("init --huawei keeps a home's settings for Huawei Cloud", async (t) => {
    const site = await CloudSite.start(t);
    const before = site.read('home/config.yaml');
    await site.cli('init --huawei');
    assert.equal(site.read('home/config.yaml'), before);
  });

  test('settings out of range are refused by name', async (t) => {
    const site = await CloudSite.start(t);
    const good = site.config;
    for (const [patch, pattern] of [
      [{ credentials: { huawei: { lifetime: '10m' } } }, /lifetime/],
      [{ credentials: { huawei: { lifetime: '13h', via: 'sts' } } }, /lifetime/],
      [{ credentials: { huawei: { via: 'ldap' } } }, /via/],
      [{ credentials: { command: ['true'] } }, /credentials/],
      [{ directory: { file: '../org.yaml' } }, /directory/],
      [{ huawei: { concurrency: 0 } }, /concurrency/],
      [{ huawei: { endpoints: { vpc: site.cloud.url } } }, /vpc/],
    ]) {
      site.config = good;
      site.configure(patch);
      assert.match(await site.refusal('set list'), pattern);
    }
  });
});
