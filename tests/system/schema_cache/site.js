// A site with real providers on each of HashiCorp's SDKs, and a loopback API for those that need one.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { CliSite, SOURCE } from '../../harness/cli.js';

export const SDK_MIRROR = fs.realpathSync(`${SOURCE}/.tools/sdk-mirror`);
export const SECRET = 'an-accounts-secret';

// Keeps each plan as the engine shows it.
const RECORDER = `
if [ "$1" = show ]; then "$tofu" "$@" >"$TMPDIR/shown" || exit; tee -a $dir/plans <"$TMPDIR/shown"; exit; fi`;

/** The objects of the restapi provider, which are kept by path, and as much of Keycloak as a group needs. */
class Api {
  objects = new Map();
  writes = [];
  held = 0;

  answer(request, body, response) {
    const { method, headers } = request;
    const path = request.url.split('?')[0];
    const reply = (status, value, more) =>
      response.writeHead(status, { 'content-type': 'application/json', ...more }).end(JSON.stringify(value));
    if (path.includes('/held/')) return this.held++;
    if (path.endsWith('/openid-connect/token')) {
      assert(body.includes(SECRET), body);
      return reply(200, { access_token: 't', refresh_token: 't', token_type: 'Bearer' });
    }
    if (path === '/admin/serverinfo') return reply(200, { systemInfo: { version: '26.0.0' } });
    if (method !== 'GET') this.writes.push(`${method} ${path} ${headers['x-via'] ?? ''}`.trim());
    if (method === 'POST') {
      const given = JSON.parse(body);
      const object = given.name ? { ...given, id: given.name, path: `/${given.name}` } : given;
      this.objects.set(`${path}/${object.id}`, object);
      return reply(201, object, { location: `${path}/${object.id}` });
    }
    if (!this.objects.has(path)) return reply(404, {});
    if (method === 'PUT') this.objects.set(path, JSON.parse(body));
    reply(200, this.objects.get(path));
    if (method === 'DELETE') this.objects.delete(path);
  }
}

export class ProviderSite extends CliSite {
  api = new Api();

  static async start(t, { engine = process.env.STACKFAN_TOFU, sandbox = true, cache = true } = {}) {
    const site = new ProviderSite(t, 2);
    const server = http.createServer(async (request, response) =>
      site.api.answer(request, await text(request), response),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.after(() => server.close().closeAllConnections());
    site.url = `http://127.0.0.1:${server.address().port}`;
    site.engine = engine;
    Object.assign(site.env, { STACKFAN_PROVIDER_MIRROR: SDK_MIRROR });
    site.wrapTofu(RECORDER);
    site.configure({
      tofu: cache ? {} : { schema_cache: false },
      sandbox: { enabled: sandbox, writable: [site.dir], readable: [engine, SDK_MIRROR] },
    });
    const env = { KEYCLOAK_URL: site.url, KEYCLOAK_CLIENT_ID: 'client', KEYCLOAK_CLIENT_SECRET: SECRET };
    site.writeProgram('keys', `#!/bin/sh\necho '${JSON.stringify({ account_id: "'$STACKFAN_ACCOUNT_ID'", env })}'\n`);
    const credentials = { command: [`${site.dir}/keys`] };
    site.write('home/config.yaml', JSON.stringify({ ...JSON.parse(site.read('home/config.yaml')), credentials }));
    return site;
  }

  // Replaces the earlier script.
  wrapTofu(script) {
    this.env.STACKFAN_TOFU = this.engine;
    super.wrapTofu(script);
  }

  // Gives the site a mirror of its own, in which `script` runs before each start of the provider.
  wrapProvider(type, script) {
    const relative = `registry.opentofu.org/hashicorp/${type}`;
    const path = fs
      .readdirSync(`${SDK_MIRROR}/${relative}`, { recursive: true })
      .find((each) => each.includes('terraform-'));
    const real = `${SDK_MIRROR}/${relative}/${path}`;
    this.writeProgram(`mirror/${relative}/${path}`, `#!/bin/sh\ndir=${this.dir}\n${script}\nexec ${real}\n`);
    this.env.STACKFAN_PROVIDER_MIRROR = `${this.dir}/mirror`;
  }

  lines(name) {
    return this.read(name).split('\n').filter(Boolean);
  }

  // The entries of the schema cache, as {provider's type: its files}.
  entries() {
    const directory = `${this.dir}/home/cache/schemas`;
    const names = fs.existsSync(directory) ? fs.readdirSync(directory) : [];
    return Object.fromEntries(
      names
        .filter((name) => /^terraform-provider-.*-\w{32}$/.test(name))
        .map((name) => [/provider-([a-z]+)/.exec(name)[1], fs.readdirSync(`${directory}/${name}`).join(' ')]),
    );
  }
}
