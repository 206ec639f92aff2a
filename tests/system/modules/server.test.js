// Modules that the server fetches for RFS's clients, and modules in the catalog.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { CREATE_ONE, expectHas, expectLacks, suite } from '../../harness/cli.js';
import { FleetSite } from '../../harness/fleet.js';
import { call, commit, gives, HOST, outputIn, Registry, storedFiles, using, writeAll } from '../../harness/modules.js';
import { run } from '../../harness/program.js';
import { expectStatus, newSet, send, SETS } from '../../harness/server.js';

async function start(t, allow) {
  const site = new FleetSite(t, undefined, `modules: {allow: ${JSON.stringify(allow)}}`);
  const registry = await Registry.start(t, site, 'operators-token');
  await site.serve();
  const key = await site.key('boss');
  const create = (name, template_body) => site.call(key, 'POST', SETS, newSet(name, { template_body }));
  return { site, registry, key, create };
}

suite('modules on the server', () => {
  test('the server fetches what modules.allow lists, and nothing that a listed module calls besides', async (t) => {
    const { site, registry, key, create } = await start(t, [`${HOST}/acme`, 'git::file://DIR/allowed/*']);
    const stranger = await registry.publish('stranger/role/any', '1.0.0', { 'main.tf': gives('stranger') });
    const lure = await registry.publish('acme/lure/any', '1.0.0', { 'main.tf': using(stranger) });
    const near = await registry.publish('acmex/role/any', '1.0.0', { 'main.tf': gives('near') });
    const git = await commit(site, 'allowed/repo', { 'main.tf': gives('one') });
    await commit(site, 'other', { 'main.tf': gives('other') });
    for (const source of [stranger, lure, near, `git::file://${site.dir}/allowed/../other`, `${site.dir}/other`]) {
      const answer = await create('bad', using(source));
      expectHas(expectStatus(answer, 400).error_msg, 'modules.allow');
    }
    expectLacks(registry.requests.join(), 'stranger');
    expectLacks(registry.requests.join(), 'acmex');

    const body = using(await registry.publish('acme/role/any', '1.0.0', { 'main.tf': using(git.address) }));
    expectStatus(await create('s', body), 201);
    await site.cli(CREATE_ONE);
    assert.equal(await outputIn(site), 'one');
    const link = (await site.call(key, 'GET', `${SETS}/s/templates`)).headers.location;
    assert.equal((await send(link, 'GET', {})).text, body);

    await commit(site, 'allowed/repo', { 'main.tf': gives('two') });
    const deploy = async (prefix, fields) => {
      const deployment_targets = {
        regions: ['r1'],
        organizational_unit_ids: ['a'],
        domain_ids: ['a1'],
        domain_id_filter_type: 'INTERSECTION',
      };
      const request = { body: { deployment_targets, ...fields } };
      await site.finish(key, 's', await site.call(key, 'POST', `${prefix}${SETS}/s/deployments`, request));
      return outputIn(site);
    };
    assert.equal(await deploy('', { template_body: body }), 'one');
    assert.equal(await deploy('/stackfan', { upgrade: true }), 'two');
  });

  test('a fetched module cannot make the server read its own files', async (t) => {
    const { site, key, create } = await start(t, ['git::file://DIR/allowed']);
    writeAll(site, 'allowed/links', { 'main.tf': 'output "v" { value = file("${path.module}/key") }' });
    fs.symlinkSync(`${site.dir}/home/secret.key`, `${site.dir}/allowed/links/key`);
    const links = await commit(site, 'allowed/links', {});
    expectHas(expectStatus(await create('bad', using(links.address)), 400).error_msg, 'outside the template');
    const up = '../'.repeat(7);
    const paths = await commit(site, 'allowed/paths', {
      'main.tf': `output "v" { value = try(file("\${path.module}/${up}secret.key"), "") }`,
    });
    expectStatus(await create('s', using(paths.address)), 201);
    expectLacks(Object.keys(await storedFiles(site, key)).join(), 'secret.key');
  });

  test("a source's expression cannot read the server's tokens", async (t) => {
    const { site, create } = await start(t, [`${HOST}/acme`]);
    const body = `module "m" { source = "./\${try(base64encode(file("${site.dir}/tofurc")), "unread")}" }`;
    expectHas(expectStatus(await create('bad', body), 400).error_msg, './unread');
  });

  test("a repository's submodules are not fetched, since no list has allowed them", async (t) => {
    const { site, registry, create } = await start(t, ['git::file://DIR/allowed']);
    const first = await commit(site, 'allowed/repo', { 'main.tf': gives('one') });
    site.write('allowed/repo/.gitmodules', `[submodule "sub"]\npath = sub\nurl = ${registry.url}/sub.git\n`);
    fs.mkdirSync(`${site.dir}/allowed/repo/sub`);
    await run([
      'git',
      '-C',
      `${site.dir}/allowed/repo`,
      'update-index',
      '--add',
      '--cacheinfo',
      `160000,${first.commit},sub`,
    ]);
    await commit(site, 'allowed/repo', {});
    expectHas(expectStatus(await create('bad', using(first.address)), 400).error_msg, 'has Git submodules');
    assert.deepEqual(registry.requests, []);
  });

  test('a stored module brings what it calls, and may be called by a subdirectory', async (t) => {
    const site = new FleetSite(t);
    const { address } = await commit(site, 'repo', { 'main.tf': gives('fetched') });
    writeAll(site, 'lib', {
      'kit/main.tf': using(address),
      'kit/modules/role/main.tf': `${call('top', '../..')}${call('near', '../../../near')}output "v" { value = "\${module.top.v} \${module.near.v}" }`,
      'near/main.tf': gives('near'),
    });
    site.write('lib/kit/role.tf', call('near', '../near'));
    await site.cli('module create kit 1.0.0 --from lib/kit');
    site.remove('repo', 'lib');
    site.write('t/main.tf', using('rf://rfs.r1.example.com/private/boss/kit//modules/role?version==1.0.0'));
    await site.cli('set create s --template t');
    await site.cli(CREATE_ONE);
    assert.equal(await outputIn(site), 'fetched near');
    expectHas((await site.cli('set show s')).out, 'kit: stored module 1.0.0');
  });

  test('a stack keeps its modules too', async (t) => {
    const site = new FleetSite(t);
    const first = await commit(site, 'repo', { 'main.tf': gives('one') });
    site.write('t/main.tf', using(first.address));
    await site.cli('stack create x --region r1 --template t');
    const second = await commit(site, 'repo', { 'main.tf': gives('two') });
    const version = async () => (await site.json('stack show x --region r1')).versions.modules[0].commit;
    await site.cli('stack deploy x --region r1 --template t');
    assert.equal(await version(), first.commit);
    await site.cli('stack deploy x --region r1 --template t --upgrade');
    assert.equal(await version(), second.commit);
  });
});
