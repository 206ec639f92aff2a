// Runs the real server in a directory of its own, and calls it through Huawei's own signer.
// Every answer is checked against the served OpenAPI document.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import signer from '@huaweicloud/huaweicloud-sdk-core/auth/AKSKSigner.js';
import Ajv from 'ajv';
import { Command, PROGRAM, waitUntil } from './program.js';

export { waitUntil };

export const SOURCE = path.resolve(fileURLToPath(import.meta.url), '../../..');
export const PROBE = `${SOURCE}/tests/templates/probe`;
export const SETS = '/v1/stack-sets';
export const DOCUMENT = JSON.parse(fs.readFileSync(`${SOURCE}/schema/openapi.json`));
export const ROUTES = Object.entries(DOCUMENT.paths).flatMap(([pattern, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ pattern, method: method.toUpperCase(), ...operation })),
);

const ajv = new Ajv({ strict: false }).addSchema(DOCUMENT, 'api');

export const ORG = `management_account: boss
delegated_admins: [admin]
root: r-1
units: [{id: ou-prod, name: prod, parent: r-1}]
accounts:
  - {id: boss, name: headquarters, parent: r-1}
  - {id: admin, parent: r-1}
  - {id: member, parent: r-1}
  - {id: a1, parent: ou-prod, agencies: {deployer: [member]}}
  - {id: a2, parent: ou-prod}
`;

// Returns the route.
function checkAgainstSchema(method, pathname, answer) {
  const route = ROUTES.find(
    (each) =>
      each.method === method &&
      new RegExp(
        `^${each.pattern.replace(/{\w+}/g, '[^/]*')}${each['x-slash-in-last-parameter'] ? '(/[^/]*)?' : ''}$`,
      ).test(pathname),
  );
  let pointer = 'components/schemas/Error';
  if (answer.status < 400) {
    const declared = route.responses[answer.status];
    assert(declared, `${method} ${pathname} answered an undeclared ${answer.status}`);
    if (!declared.content) assert.equal(answer.text, '');
    if (!declared.content?.['application/json']) return route;
    const escaped = encodeURIComponent(route.pattern.replaceAll('/', '~1'));
    pointer = `paths/${escaped}/${method.toLowerCase()}/responses/${answer.status}/content/application~1json/schema`;
  }
  const validate = ajv.getSchema(`api#/${pointer}`);
  assert(validate(answer.body), `${method} ${pathname}: ${JSON.stringify(validate.errors)} in ${answer.text}`);
  assert(answer.headers['x-request-id']);
  return route;
}

export function send(url, method, headers, payload, options = {}) {
  return new Promise((resolve, reject) => {
    const length = payload === undefined ? {} : { 'content-length': Buffer.byteLength(payload) };
    const request = http.request(
      url,
      { method, headers: { ...length, ...headers }, agent: false, ...options },
      (response) => {
        const chunks = [];
        response.on('data', (chunk) => chunks.push(chunk));
        response.on('end', () => {
          const bytes = Buffer.concat(chunks);
          const isJson = response.headers['content-type'] === 'application/json';
          const text = bytes.toString();
          resolve({
            status: response.statusCode,
            headers: response.headers,
            bytes,
            text,
            body: isJson ? JSON.parse(text) : undefined,
          });
        });
      },
    );
    request.on('error', reject).end(payload);
  });
}

export function expectStatus(answer, status, code, message) {
  assert.equal(answer.status, status, answer.text);
  if (code) assert.equal(answer.body.error_code, code, answer.text);
  if (message) assert(answer.body.error_msg.includes(message), answer.text);
  return answer.body;
}

export class Site {
  // The ids of the operations that `call` has seen succeed.
  succeeded = new Set();
  #running = new Set();
  #serving;

  // `settings` are lines of config.yaml; DIR in them is the test's directory.
  static async start(t, settings = '', serverSettings = 'rate_limit: 100000') {
    const site = new Site(t, settings, serverSettings);
    await site.serve();
    return site;
  }

  constructor(t, settings, serverSettings) {
    this.dir = fs.mkdtempSync('/tmp/stackfan-test-');
    this.env = {
      ...process.env,
      STACKFAN_HOME: `${this.dir}/home`,
      OPERATORS_KEY: 'operators-own',
      no_proxy: '*',
      NO_PROXY: '*',
    };
    this.write('org.yaml', ORG);
    this.write(
      'home/config.yaml',
      `directory: {file: ../org.yaml}
tofu: {pass_env: [ASAN_OPTIONS, G_SLICE, G_DEBUG, OPERATORS_KEY]}
sandbox: {writable: [DIR]}
server: {${serverSettings}}
${settings}\n`.replaceAll('DIR', this.dir),
    );
    t.after(async () => {
      await this.killCommands();
      for (const name of fs.readdirSync(this.dir)) if (name.startsWith('hold')) this.remove(name);
      if (this.server) assert.equal(await this.stop('SIGTERM'), 0, this.log);
      // A job that has lost its command may still be writing.
      await fs.promises.rm(this.dir, { recursive: true, force: true, maxRetries: 10 });
    });
  }

  write(name, text) {
    fs.mkdirSync(path.dirname(`${this.dir}/${name}`), { recursive: true });
    fs.writeFileSync(`${this.dir}/${name}`, text);
  }

  writeProgram(name, text) {
    this.write(name, text);
    fs.chmodSync(`${this.dir}/${name}`, 0o755);
  }

  exists(name) {
    return fs.existsSync(`${this.dir}/${name}`);
  }

  read(name) {
    return this.exists(name) ? fs.readFileSync(`${this.dir}/${name}`, 'utf8') : '';
  }

  remove(...names) {
    for (const name of names) fs.rmSync(`${this.dir}/${name}`, { recursive: true });
  }

  ledger(prefix) {
    return this.read('ledger')
      .split('\n')
      .filter((line) => line.startsWith(prefix)).length;
  }

  // The program and its arguments. Words are split at spaces.
  commandLine(command) {
    return [PROGRAM, ...command.split(' ')];
  }

  // All that the latest server has logged.
  get log() {
    return this.#serving?.err ?? '';
  }

  // Starts the server, and does not wait for it to listen.
  spawnServer(listen = '127.0.0.1:0') {
    const options = { env: this.env, stdio: ['ignore', 'ignore', 'pipe'] };
    this.#serving = new Command(this.commandLine(`serve --listen ${listen}`), options);
    this.server = this.#serving.child;
    return this.#serving;
  }

  async serve(listen) {
    this.spawnServer(listen);
    await waitUntil(() => this.log.includes('\n'));
    assert(this.log.startsWith('{'), this.log);
    this.url = JSON.parse(this.log.split('\n')[0]).url;
  }

  // Returns the server's exit code, which is null if a signal ended it.
  async stop(signal) {
    const { child, ended } = this.#serving;
    if (signal) child.kill(signal);
    await ended;
    this.server = undefined;
    return child.exitCode;
  }

  // Starts a command, and does not wait for it. If the test leaves it running, it is killed.
  spawn(command, env = {}) {
    const options = { env: { ...this.env, ...env }, cwd: this.dir, printsJson: command.includes('--json') };
    const started = new Command(this.commandLine(command), options);
    this.#running.add(started);
    started.child.on('close', () => this.#running.delete(started));
    return started;
  }

  async killCommands() {
    const commands = [...this.#running];
    for (const command of commands) command.kill('SIGKILL');
    await Promise.allSettled(commands.map((command) => command.ended));
  }

  // Runs a command. `expected` is as for Command's `exits`. The promise's `child` is the process.
  cli(command, expected = 0, env = {}) {
    const started = this.spawn(command, env);
    return Object.assign(started.exits(expected), { child: started.child });
  }

  async json(command, ...rest) {
    return (await this.cli(`${command} --json`, ...rest)).json;
  }

  // The message with which a command is refused.
  async refusal(command, env) {
    return (await this.cli(command, 2, env)).err;
  }

  async key(account, grants = '--allow *') {
    return (await this.cli(`key create --account ${account} ${grants} --json`.replace('  ', ' '))).json;
  }

  // The same without starting a program, through a running server's socket.
  async quickKey(account_id, allow, deny = []) {
    const socket = net.connect(`${this.dir}/home/socket`);
    socket.write(
      `${JSON.stringify({ method: 'POST', path: '/stackfan/v1/keys', body: { account_id, allow, deny } })}\n`,
    );
    const answer = JSON.parse(
      Buffer.concat(await socket.toArray())
        .toString()
        .split('\n')[1],
    );
    assert.equal(answer.status, 201, JSON.stringify(answer));
    return answer.body;
  }

  async audit(options = '') {
    return (await this.cli(`audit list --json ${options}`.trim())).json.entries;
  }

  // `who` is a key, {token}, or null. `tamper` may change the signed headers.
  async call(who, method, pathname, { query = {}, body, raw, headers = {}, tamper } = {}) {
    const payload = raw ?? (body === undefined ? undefined : JSON.stringify(body));
    let all = { 'content-type': 'application/json', 'Client-Request-Id': randomUUID(), ...headers };
    all = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
    if (raw !== undefined) all['X-Sdk-Content-Sha256'] ??= 'UNSIGNED-PAYLOAD';
    if (who?.token) all['X-Auth-Token'] = who.token;
    if (who?.access_key) {
      const request = {
        method,
        endpoint: this.url + pathname,
        headers: all,
        queryParams: structuredClone(query),
        data: body,
      };
      all = signer.AKSKSigner.sign(request, { getAk: () => who.access_key, getSk: () => who.secret_key });
    }
    tamper?.(all);
    const search = new URLSearchParams(
      Object.entries(query).flatMap(([name, value]) => [value].flat().map((item) => [name, item])),
    );
    const answer = await send(`${this.url}${pathname}${search.toString() && '?'}${search}`, method, all, payload);
    const route = checkAgainstSchema(method, pathname, answer);
    if (answer.status < 400) this.succeeded.add(route.operationId);
    return answer;
  }

  // Polls an accepted operation to its end, as an RFS client does.
  async finish(who, set, accepted, query = {}) {
    const id = expectStatus(accepted, 202).stack_set_operation_id;
    return waitUntil(async () => {
      const operation = expectStatus(
        await this.call(who, 'GET', `${SETS}/${set}/operations/${id}/metadata`, { query }),
        200,
      );
      return !operation.status.endsWith('_IN_PROGRESS') && operation;
    });
  }

  // The set "s" on the probe template.
  probeSet(options = '') {
    return this.cli(`set create s --template ${PROBE} --var dir=${this.dir} ${options}`.trim());
  }
}

export const PROD = { regions: ['r1'], organizational_unit_ids: ['ou-prod'] };
export const newSet = (name, fields) => ({
  body: {
    stack_set_name: name,
    permission_model: 'SERVICE_MANAGED',
    template_body: 'output "x" { value = 1 }',
    ...fields,
  },
});
