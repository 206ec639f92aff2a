// Moves a test or a benchmark into a network of its own, which leads nowhere. There, "the host" is that network.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';

// Whatever listens here on every address answers for these too, although they are no interface's.
export const OUTSIDE_RANGE = '198.51.100.0/24';
export const OUTSIDE = '198.51.100.1';
// An address of the host's own, besides loopback.
export const HOST = '203.0.113.1';

export const isInOwnNetwork = process.env.STACKFAN_OWN_NETWORK !== undefined;

// The command line and the options that run this same script there.
export function againInOwnNetwork() {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^NODE_TEST_CONTEXT$|_proxy$/i.test(name)),
  );
  env.STACKFAN_OWN_NETWORK = fs.readlinkSync('/proc/self/ns/net');
  return [
    ['unshare', '--user', '--map-root-user', '--net', '--mount', process.execPath, ...process.argv.slice(1)],
    { env },
  ];
}

export function setUpOwnNetwork() {
  assert(isInOwnNetwork && process.env.STACKFAN_OWN_NETWORK !== fs.readlinkSync('/proc/self/ns/net'));
  const input = `link set lo up multicast on
address add ${HOST}/32 dev lo
route add local ${OUTSIDE_RANGE} dev lo
route add 239.0.0.0/8 dev lo
`;
  execFileSync('ip', ['-batch', '-'], { input, env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin` } });
}
