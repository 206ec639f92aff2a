// What needs no cluster: the 'nomad' section of config.yaml, and the worker's own refusals.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { PROBE, Site } from '../../harness/server.js';

const URLS = { address: 'https://nomad.invalid', server_url: 'https://stackfan.invalid' };

test('each bad setting is refused by name', async (t) => {
  const site = new Site(t, '', '');
  const rows = [
    [{ server_url: undefined }, "needs 'server_url'"],
    [{ address: 'nomad:4646' }, "'address' must be a URL"],
    [{ server_url: 'http://stackfan.invalid' }, "'server_url' must use https"],
    [{ token: 'secret' }, "unknown key 'token'"],
    [{ token_env: 'A', token_file: 'b' }, 'keep one'],
    [{ tls_key: 'key.pem' }, "both 'tls_certificate' and 'tls_key'"],
    [{ job: '../other' }, "'job' must be a name"],
    [{ directory: 'work' }, "'directory' must be an absolute path"],
    [{ env: ['A=b'] }, "'env' maps names to texts"],
    [{ env: { 'A B': 'c' } }, "'env' maps names to texts"],
    [{ lease: '1s' }, "'lease' must be from 4s to 1h"],
    [{ max_jobs: 10001 }, 'from 1 to 10000'],
  ];
  for (const [settings, message] of rows) {
    site.write(
      'home/config.yaml',
      `directory: {file: ../org.yaml}\nnomad: ${JSON.stringify({ ...URLS, ...settings })}`,
    );
    const { err } = await site.cli('set list', 2);
    assert(err.includes('config.yaml:2: ') && err.includes(message), err);
  }
});

test('a set needs a cluster to be made, and a server to run', async (t) => {
  const site = new Site(t, '', '');
  const create = `set create s --template ${PROBE} --var dir=${site.dir} --executor nomad`;
  assert.match((await site.cli(create, 2)).err, /needs a cluster; add nomad:/);
  site.write('home/config.yaml', `${site.read('home/config.yaml')}nomad: ${JSON.stringify(URLS)}`);
  await site.cli(create);
  assert.match((await site.cli('instances create s --account a1 --region r1', 2)).err, /'stackfan serve' starts one/);
  assert.deepEqual((await site.cli('instances list s --json')).json.stack_instances, []);
  assert.match((await site.cli('doctor s')).out, /warning +nomad: not checked/);
});

test('a worker refuses what is not a ticket, and a home as its directory', async (t) => {
  const site = new Site(t, '', '');
  for (const text of [
    '[]',
    '{"url": "file:///x", "token": "ab"}',
    '{"url": "https://stackfan.invalid", "token": "a\\nb"}',
  ]) {
    site.write('ticket', text);
    assert.match((await site.cli('worker node ticket', 2)).err, /is not a ticket/);
  }
  assert.match((await site.cli('worker node', 2)).err, /is not a directory/);
  const job = 'home/jobs/00000000-0000-4000-8000-000000000000/job.json';
  site.write(job, '{}');
  assert.match((await site.cli('worker home', 2)).err, /is a Stackfan home/);
  assert(fs.existsSync(`${site.dir}/${job}`));
});
