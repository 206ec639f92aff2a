// The real Litestream, with the configuration that Stackfan ships.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { withoutAws } from './aws_tools.js';
import { Command, waitUntil } from './program.js';
import { SOURCE } from './server.js';

export const LITESTREAM = process.env.STACKFAN_LITESTREAM ?? `${SOURCE}/.tools/litestream/bin/litestream`;

// What `restore --replica` and Litestream need in their environment. `key` tells one machine from another.
export const storageEnv = (key = 'fake-access-key') => ({
  ...withoutAws({}),
  STACKFAN_LITESTREAM: LITESTREAM,
  AWS_ACCESS_KEY_ID: key,
  AWS_SECRET_ACCESS_KEY: 'fake-secret-key',
});

// Copies the site's home to `url`. The caller ends the command.
export async function startLitestream(site, url, key) {
  assert(fs.existsSync(LITESTREAM), `${LITESTREAM} is missing; ./dev test installs it`);
  const socket = `${site.env.STACKFAN_HOME}/litestream.sock`;
  fs.rmSync(socket, { force: true });
  const env = { ...withoutAws(site.env), ...storageEnv(key), STACKFAN_REPLICA_URL: url };
  const litestream = new Command([LITESTREAM, 'replicate', '-config', `${SOURCE}/deploy/litestream/litestream.yml`], {
    env,
  });
  await waitUntil(() => {
    assert(litestream.isRunning, litestream.printed);
    return fs.existsSync(socket);
  });
  return litestream;
}

export async function lagOf(site) {
  return Number(/^stackfan_replica_lag_seconds (\d+)$/m.exec((await site.call(null, 'GET', '/metrics')).text)[1]);
}
