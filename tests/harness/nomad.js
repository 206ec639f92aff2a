// A server whose sets run on a cluster. Its workers call through a relay, which a test can watch or cut.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { PROGRAM } from './program.js';
import { send, Site, waitUntil } from './server.js';

const SANITIZERS = ['ASAN_OPTIONS', 'TSAN_OPTIONS', 'G_SLICE', 'G_DEBUG'];

// config.yaml's `nomad`, with a job and directories of its own.
export function nomadSettings(cluster, server_url) {
  const job = `job-${randomUUID()}`;
  return {
    ...cluster.settings,
    server_url,
    job,
    command: PROGRAM,
    directory: `${cluster.dir}/${job}/\${node.unique.name}`,
    env: Object.fromEntries(SANITIZERS.filter((name) => process.env[name]).map((name) => [name, process.env[name]])),
    datacenters: ['one'],
    cpu: 1,
    memory_mib: 10,
    lease: '48s',
  };
}

export class NomadSite extends Site {
  calls = []; // {verb, headers, account, isCut}
  accounts = {}; // by token
  cuts = () => false; // given a call, whether to break its connection

  // `nomad` is laid over the cluster's settings, and `more` over the rest of config.yaml.
  static async start(t, cluster, nomad = {}, more = {}) {
    const site = new NomadSite(t, '', '');
    const relay = http.createServer((request, response) =>
      site.relay(request, response).catch(() => request.socket.destroy()),
    );
    await once(relay.unref().listen(0, '127.0.0.1'), 'listening');
    t.after(() => relay.close().closeAllConnections());
    site.config = {
      directory: { file: '../org.yaml' },
      sandbox: { writable: [site.dir] },
      server: { rate_limit: 100000, max_body_mib: 1, drain_timeout: 1 },
      ...more,
      tofu: { pass_env: [...SANITIZERS, 'OPERATORS_KEY'], ...more.tofu },
      nomad: { ...nomadSettings(cluster, `http://127.0.0.1:${relay.address().port}`), ...nomad },
    };
    site.job = site.config.nomad.job;
    site.nodes = `${cluster.dir}/${site.job}`;
    await site.restart();
    return site;
  }

  async restart(nomad = {}) {
    if (this.server) await this.stop('SIGTERM');
    Object.assign(this.config.nomad, nomad);
    this.write('home/config.yaml', JSON.stringify(this.config));
    await this.serve(this.config.server.listen);
  }

  async relay(request, response) {
    const token = request.headers['x-worker-token'];
    const call = { verb: request.url.split('/').pop(), headers: request.headers, account: this.accounts[token] };
    this.calls.push(call);
    const chunks = [];
    for await (const chunk of request) chunks.push(chunk);
    call.isCut = !this.server || this.cuts(call);
    if (call.isCut) return request.socket.destroy();
    const answer = await send(this.url + request.url, request.method, request.headers, Buffer.concat(chunks));
    this.accounts[token] ??= /stackfan_account_id = "(\w+)"/.exec(answer.body.job?.variables)?.[1];
    response.writeHead(answer.status, answer.headers).end(answer.bytes);
  }

  async instances() {
    return Object.fromEntries(
      (await this.json('instances list s')).stack_instances.map((each) => [each.stack_domain_id, each]),
    );
  }

  async resources(account) {
    return JSON.parse((await this.cli(`state pull s --account ${account} --region r1`)).out).resources;
  }

  async waitsFor(pattern) {
    await waitUntil(async () => pattern.test((await this.json('op show s', [0, 1])).waiting_for_executor ?? ''));
  }

  onNode(node, path) {
    return fs.existsSync(`${this.nodes}/${node}/${path}`) ? fs.readdirSync(`${this.nodes}/${node}/${path}`) : [];
  }
}
