// A real Nomad cluster on loopback: one server and two clients, with ACLs and mutual TLS.
// Each agent is process 1 of its own namespace, so killing it takes its jobs down as a power cut
// would. It is not root there, so it mounts nothing.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import https from 'node:https';
import net from 'node:net';
import { SOURCE, waitUntil } from './server.js';

const NOMAD = process.env.STACKFAN_NOMAD;
assert(NOMAD, 'run these tests with ./dev test');

export const NAMESPACE = 'fleet';
const ENV = { PATH: process.env.PATH, CHECKPOINT_DISABLE: '1' };
const ISOLATION = ['--map-user=1000', '--map-group=1000', '--pid', '--fork', '--kill-child', '--mount-proc'];

// Below the range from which the kernel hands ports out, so that no other test takes one meanwhile.
export async function freePort() {
  for (;;) {
    const port = 10000 + Math.floor(Math.random() * 20000);
    const listener = net.createServer();
    if (await once(listener.listen(port, '127.0.0.1'), 'listening').catch(() => false)) {
      await once(listener.close(), 'close');
      return port;
    }
  }
}

export class Cluster {
  agents = {};

  // Each client is its own datacenter, and offers `cpu` and `memory`.
  static async start({ cpu = 1000, memory = 1000 } = {}) {
    const cluster = new Cluster();
    try {
      await cluster.boot(cpu, memory);
    } catch (error) {
      const logs = Object.keys(cluster.agents).map((name) => fs.readFileSync(`${cluster.dir}/${name}.log`, 'utf8'));
      await cluster.stop();
      throw new Error(logs.join('\n'), { cause: error });
    }
    return cluster;
  }

  async boot(cpu, memory) {
    this.dir = fs.mkdtempSync('/tmp/stackfan-nomad-');
    for (const words of ['ca create', 'cert create -server', 'cert create -client', 'cert create -cli'])
      execFileSync(NOMAD, ['tls', ...words.split(' ')], { cwd: this.dir, env: ENV, stdio: 'pipe' });
    const ports = await this.configure('server', 'server { \n enabled = true \n bootstrap_expect = 1 \n }');
    this.port = ports.http;
    for (const name of ['one', 'two']) {
      const settings = `servers = ["127.0.0.1:${ports.rpc}"] \n cpu_total_compute = ${cpu} \n memory_total_mb = ${memory}`;
      await this.configure(name, `client { \n enabled = true \n network_interface = "lo" \n ${settings} \n }`);
    }
    this.launch('server');
    await this.until(async () => await this.call('GET', 'status/leader'));
    this.launch('one');
    this.launch('two');
    this.token = (await this.call('POST', 'acl/bootstrap')).SecretID;
    await this.call('POST', 'namespace', { Name: NAMESPACE });
    const rules = fs.readFileSync(`${SOURCE}/deploy/nomad/policy.hcl`, 'utf8').replace('"default"', `"${NAMESPACE}"`);
    await this.call('POST', 'acl/policy/stackfan', { Name: 'stackfan', Rules: rules });
    const token = await this.call('POST', 'acl/token', { Type: 'client', Policies: ['stackfan'] });
    fs.writeFileSync(`${this.dir}/token`, `${token.SecretID}\r\n`);
    await this.until(async () => (await this.readyNodes()).length === 2);
  }

  // Every agent's settings come from here: no update check, no Consul, and no look-up of any cloud's metadata.
  async configure(name, role) {
    const ports = { http: await freePort(), rpc: await freePort(), serf: await freePort() };
    const certificate = `${this.dir}/global-${name === 'server' ? 'server' : 'client'}-nomad`;
    fs.writeFileSync(`${this.dir}/${name}.role.hcl`, role);
    fs.writeFileSync(
      `${this.dir}/${name}.hcl`,
      `name = "${name}"
      datacenter = "${name}"
      data_dir = "${this.dir}/${name}"
      bind_addr = "127.0.0.1"
      disable_update_check = true
      advertise { ${Object.keys(ports)
        .map((kind) => `${kind} = "127.0.0.1"`)
        .join('\n')} }
      ports { ${Object.entries(ports)
        .map(([kind, port]) => `${kind} = ${port}`)
        .join('\n')} }
      acl { enabled = true }
      tls {
        http = true
        rpc = true
        verify_https_client = true
        ca_file = "${this.dir}/nomad-agent-ca.pem"
        cert_file = "${certificate}.pem"
        key_file = "${certificate}-key.pem"
      }
      consul {
        address = "unix://${this.dir}/no-consul"
        auto_advertise = false
        server_auto_join = false
        client_auto_join = false
      }
      client {
        options = {
          "fingerprint.denylist" = "env_aws,env_gce,env_azure,env_digitalocean,consul,vault"
          "driver.allowlist" = "raw_exec"
        }
      }`,
    );
    return ports;
  }

  launch(name) {
    const files = [`${SOURCE}/deploy/nomad/client.hcl`, `${this.dir}/${name}.role.hcl`, `${this.dir}/${name}.hcl`];
    const log = fs.openSync(`${this.dir}/${name}.log`, 'a');
    const words = [...ISOLATION, NOMAD, 'agent', ...files.map((file) => `-config=${file}`)];
    const agent = spawn('setpriv', ['--pdeathsig', 'KILL', 'unshare', ...words], {
      env: ENV,
      stdio: ['ignore', log, log],
    });
    fs.closeSync(log);
    this.agents[name] = Object.assign(agent, { ended: once(agent, 'exit') });
  }

  // The agent itself, and all that it has started.
  processes(name) {
    const below = (pid) => {
      try {
        const children = fs
          .readdirSync(`/proc/${pid}/task`)
          .flatMap((task) => fs.readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').split(' '));
        return children.filter(Boolean).flatMap((child) => [Number(child), ...below(child)]);
      } catch {
        return [];
      }
    };
    return below(this.agents[name].pid);
  }

  async kill(name) {
    const agent = this.agents[name];
    // Its parent ends only once the namespace is empty.
    if (agent.exitCode === null && agent.signalCode === null)
      process.kill(this.processes(name)[0] ?? agent.pid, 'SIGKILL');
    await agent.ended;
    delete this.agents[name];
  }

  async stop() {
    await Promise.all(Object.keys(this.agents).map((name) => this.kill(name)));
    fs.rmSync(this.dir, { recursive: true, force: true });
  }

  // Waits out the errors of agents that are starting, but not their death.
  until(condition) {
    return waitUntil(() => {
      for (const [name, agent] of Object.entries(this.agents))
        assert.equal(agent.exitCode, null, `the agent ${name} has ended`);
      return condition().catch(() => false);
    });
  }

  async readyNodes() {
    return (await this.call('GET', 'nodes')).filter(
      (node) => node.Status === 'ready' && node.Drivers.raw_exec?.Healthy,
    );
  }

  get identity() {
    return {
      ca_file: `${this.dir}/nomad-agent-ca.pem`,
      tls_certificate: `${this.dir}/global-cli-nomad.pem`,
      tls_key: `${this.dir}/global-cli-nomad-key.pem`,
    };
  }

  // The part of config.yaml's `nomad` that reaches this cluster.
  get settings() {
    return {
      address: `https://127.0.0.1:${this.port}`,
      namespace: NAMESPACE,
      token_file: `${this.dir}/token`,
      ...this.identity,
    };
  }

  async call(method, path, body) {
    const [ca, cert, key] = Object.values(this.identity).map((file) => fs.readFileSync(file));
    const url = `https://127.0.0.1:${this.port}/v1/${path}${path.includes('?') ? '&' : '?'}namespace=${NAMESPACE}`;
    const request = https.request(url, {
      method,
      ca,
      cert,
      key,
      agent: false,
      headers: { 'X-Nomad-Token': this.token ?? '' },
    });
    const [response] = await once(request.end(body && JSON.stringify(body)), 'response');
    let text = '';
    for await (const chunk of response) text += chunk;
    assert.equal(response.statusCode, 200, text);
    return text && JSON.parse(text);
  }

  // The jobs that have been dispatched from `job`.
  children(job) {
    return this.call('GET', `jobs?prefix=${job}/`);
  }
}
