// Places to fetch modules from: Git repositories on disk, and a registry on loopback.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import { once } from 'node:events';
import { run } from './program.js';

export const HOST = 'modules.example.com';

export const call = (name, source, rest = '') => `module "${name}" {\n  source = "${source}"\n  ${rest}\n}\n`;
// A module whose output "v" is this text.
export const gives = (text) =>
  `resource "terraform_data" "it" { input = "${text}" }\noutput "v" { value = "${text}" }\n`;
// A root module that passes on the output of the module "m".
export const using = (source, rest) => `${call('m', source, rest)}output "v" { value = module.m.v }\n`;

export function writeAll(site, directory, files) {
  for (const [name, text] of Object.entries(files)) site.write(`${directory}/${name}`, text);
}

// Commits the files to the repository `name`, and returns its address and the commit.
export async function commit(site, name, files, tag) {
  const directory = `${site.dir}/${name}`;
  const git = (...words) =>
    run(['git', '-C', directory, '-c', 'user.name=test', '-c', 'user.email=test@example.com', ...words]);
  writeAll(site, name, files);
  await git('init', '-q', '-b', 'main');
  await git('add', '-A');
  await git('commit', '-qm', 'Change');
  if (tag) await git('tag', '-f', tag);
  return { address: `git::file://${directory}`, commit: (await git('rev-parse', 'HEAD')).trim() };
}

// Serves the module registry's protocol for HOST, and archives. It refuses every other request.
export class Registry {
  requests = [];
  #versions = {};
  #archives = {};

  // With `token`, the registry wants it, and the site's CLI configuration has it.
  static async start(t, site, token) {
    const registry = Object.assign(new Registry(), { site, token });
    const server = http.createServer((request, response) => registry.answer(request, response));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.after(() => {
      server.closeAllConnections();
      server.close();
    });
    registry.url = `http://127.0.0.1:${server.address().port}`;
    site.write(
      'tofurc',
      `host "${HOST}" {\n  services = { "modules.v1" = "${registry.url}/modules/" }\n}\n` +
        (token ? `credentials "${HOST}" {\n  token = "${token}"\n}\n` : ''),
    );
    site.env.TF_CLI_CONFIG_FILE = `${site.dir}/tofurc`;
    return registry;
  }

  // Returns the path at which the files are served. With `login`, they need that "user:password".
  async archive(name, files, login) {
    const directory = `${this.site.dir}/archives/${name}`;
    writeAll(this.site, `archives/${name}`, files);
    await run([
      'tar',
      '-czf',
      `${directory}.tgz`,
      '-C',
      directory,
      ...new Set(Object.keys(files).map((each) => each.split('/')[0])),
    ]);
    this.#archives[`/${name}.tgz`] = { file: `${directory}.tgz`, login };
    return `/${name}.tgz`;
  }

  // `name` is such as "acme/role/any". Returns the module's address.
  async publish(name, version, files, subdirectory = '') {
    const path = await this.archive(`${name.replaceAll('/', '-')}-${version}`, files);
    (this.#versions[name] ??= {})[version] = path + subdirectory;
    return `${HOST}/${name}`;
  }

  answer(request, response) {
    const { pathname } = new URL(request.url, this.url);
    this.requests.push(pathname);
    const [, name, version] = /^\/modules\/(\w+\/\w+\/\w+)\/(?:versions|([\d.]+)\/download)$/.exec(pathname) ?? [];
    const archive = this.#archives[pathname];
    const wanted = name ? this.token && `Bearer ${this.token}` : archive?.login && `Basic ${btoa(archive.login)}`;
    if (this.hangs) return;
    if (wanted && request.headers.authorization !== wanted) response.writeHead(401).end();
    else if (archive) fs.createReadStream(archive.file).pipe(response);
    else if (!this.#versions[name]) response.writeHead(404).end();
    else if (version) response.writeHead(204, { 'x-terraform-get': this.#versions[name][version] }).end();
    else {
      const versions = Object.keys(this.#versions[name]).map((each) => ({ version: each }));
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ modules: [{ versions }] }));
    }
  }
}

// The output "v" of the set "s" in one account.
export async function outputIn(site, account = 'a1', set = 's') {
  const instance = await site.json(`instances show ${set} --account ${account} --region r1`);
  assert(instance.outputs, JSON.stringify(instance));
  return instance.outputs.v;
}

// The latest revision's files, as {path: text}.
export async function storedFiles(site, key, set = 's') {
  const answer = await site.call(key, 'GET', `/stackfan/v1/stack-sets/${set}/templates`);
  return Object.fromEntries(answer.body.files.map((file) => [file.path, atob(file.content_base64)]));
}
