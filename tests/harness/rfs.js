// One account's view of RFS's calls, over HTTP with Huawei's signer.
import { expectStatus, send, Site, waitUntil } from './server.js';
import { storage, zip } from './storage.js';

export { expectStatus, PROBE, ROUTES, SOURCE, waitUntil } from './server.js';
export { suite } from './cloud.js';

export const HOOKS = '/v1/private-hooks';
export const MODULES = '/v1/private-modules';
export const PROVIDERS = '/v1/private-providers';
export const PLAIN = 'variable "text" { default = "one" }\nresource "terraform_data" "it" { input = var.text }\n';
export const policy = (rule) => `package policy\nimport rego.v1\n${rule}\n`;
export const verdict = (passed, message = '"no"') =>
  policy(`hook_result := {"is_passed": ${passed}, "err_msg": ${message}}`);

// A path that starts with a slash is whole. Any other is below the project.
export class Project {
  // A server with the management account's project in r1, and object storage for `upload`.
  static async start(t, settings = '') {
    const files = {};
    const { url } = await storage(t, files);
    const project = await Project.open(await Site.start(t, `uris: {allow: ["${url}"]}\n${settings}`), 'boss');
    // Returns the URL. An object of texts becomes a zip.
    project.upload = (name, content) => {
      files[`/${name}`] = typeof content === 'string' ? content : zip(project.site, content);
      return `${url}/${name}`;
    };
    return project;
  }

  static async open(site, account, region = 'r1', grants = undefined) {
    const key = await site.key(account, grants);
    const { projects } = expectStatus(await site.call(key, 'GET', '/v3/projects', { query: { name: region } }), 200);
    return Object.assign(new Project(), { site, key, id: projects[0].id });
  }

  // `fields` are the query of a GET or DELETE, and else the body.
  call(method, path, fields = {}) {
    const whole = encodeURI(path.startsWith('/') ? path : `/v1/${this.id}/${path}`);
    return this.site.call(
      this.key,
      method,
      whole,
      method === 'GET' || method === 'DELETE' ? { query: fields } : { body: fields },
    );
  }

  async expect(status, method, path, fields) {
    return expectStatus(await this.call(method, path, fields), status);
  }

  get(path, query) {
    return this.expect(200, 'GET', path, query);
  }

  // `refusal` is "STATUS CODE", the code's last three digits, and then any words of the message.
  async refused(refusal, method, path, fields) {
    const [status, code, ...words] = refusal.split(' ');
    const prefix = { 400: '10011', 403: '10012', 404: '10013', 409: '10013' }[status];
    expectStatus(await this.call(method, path, fields), Number(status), `RF.${prefix}${code}`, words.join(' '));
  }

  async link(path) {
    const answer = await this.call('GET', path);
    expectStatus(answer, 307);
    return answer.headers.location;
  }

  async download(path) {
    const answer = await send(await this.link(path), 'GET', {});
    expectStatus(answer, 200);
    return answer;
  }

  // The metadata of a stack or plan once it is no longer busy; its status is "gone" if it is.
  settled(path) {
    return waitUntil(async () => {
      const answer = await this.call('GET', `${path}/metadata`);
      const body = answer.status === 404 ? { status: 'gone' } : expectStatus(answer, 200);
      return !body.status.endsWith('_IN_PROGRESS') && body;
    });
  }

  async create(name, fields) {
    return {
      ...(await this.expect(201, 'POST', 'stacks', { stack_name: name, ...fields })),
      ...(await this.settled(`stacks/${name}`)),
    };
  }

  // `action` is "deployments", "continuations", "rollbacks", "deletion" or a plan's path.
  async run(name, action, fields) {
    return {
      ...(await this.expect(202, 'POST', `stacks/${name}/${action}`, fields)),
      ...(await this.settled(`stacks/${name}`)),
    };
  }

  // Its metadata and items.
  async plan(stack, name, fields) {
    const path = `stacks/${stack}/execution-plans`;
    await this.expect(202, 'POST', path, { execution_plan_name: name, ...fields });
    return { ...(await this.settled(`${path}/${name}`)), ...(await this.get(`${path}/${name}`)) };
  }

  async events(name, query) {
    return (await this.get(`stacks/${name}/events`, query)).stack_events;
  }

  hook(name, policyBody, mode = 'FAIL') {
    const configuration = { target_stacks: 'ALL', failure_mode: mode };
    return this.expect(201, 'POST', HOOKS, {
      hook_name: name,
      hook_version: '1.0.0',
      policy_body: policyBody,
      configuration,
    });
  }
}
