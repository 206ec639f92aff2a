// Destroys the server, its jobs and its disk in the middle of a rollout, and restores from Litestream's copy in moto's
// S3. Each restored home is the next round's victim.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { startMoto, withoutAws } from '../../harness/aws_tools.js';
import { startLitestream, storageEnv } from '../../harness/litestream.js';
import { signal } from '../../harness/processes.js';
import { waitUntil } from '../../harness/server.js';
import { checkTracked, trackedIds } from '../invariants.js';
import { EVERYWHERE } from '../world.js';

const ROUNDS = 10;
const AT_ONCE = 2;

/** Stands before moto, and refuses the keys in `revoked`, as a bucket's policy would. */
async function startBucket(ends) {
  const moto = await startMoto({ after: (end) => ends.push(end) });
  assert((await fetch(`${moto.url}/copies`, { method: 'PUT' })).ok);
  const revoked = new Set();
  const front = http.createServer((request, response) => {
    if (revoked.has(/Credential=([^/]+)/.exec(request.headers.authorization)?.[1]))
      return response.writeHead(403).end('<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>');
    const onward = http.request(
      moto.url + request.url,
      { method: request.method, headers: request.headers },
      (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    request.on('error', () => onward.destroy()).pipe(onward.on('error', () => response.destroy()));
  });
  await once(front.listen(0, '127.0.0.1'), 'listening');
  ends.push(() => front.close().closeAllConnections());
  const endpoint = `http://127.0.0.1:${front.address().port}`;
  return { revoked, urlOf: (machine) => `s3://copies/${machine}?endpoint=${endpoint}&region=us-east-1` };
}

async function bringUp(world, bucket, machine) {
  await startLitestream(world, bucket.urlOf(machine), machine);
  await world.serve();
}

/** Nothing gets the time to notice that anything else has died. */
async function destroyMachine(world) {
  for (const { pid } of world.processes()) signal(pid, 'SIGSTOP');
  const time = Date.now();
  await world.killAll();
  world.server = undefined;
  for (const attempt of fs.readdirSync(`${world.home}/jobs`))
    fs.rmSync(`/tmp/sf-${attempt}`, { recursive: true, force: true });
  world.remove('home', 'org.yaml');
  return time;
}

const isHeld = async (world) =>
  /Access Denied|AccessDenied/.test((await world.json('op show s', [0, 1])).waiting_for_executor);

/** Returns the flagged accounts. Every other state must hold exactly what exists. */
async function checkRestored(world) {
  const { stack_instances: instances } = await world.json('instances list s');
  const flagged = instances.filter((each) => each.status === 'INOPERABLE').map((each) => each.stack_domain_id);
  await checkTracked(world, flagged);
  return flagged;
}

/** A person's check: deletes what the state lacks, and notes as gone what the job had deleted. Returns how many. */
async function checkByHand(world, account) {
  const tracked = await trackedIds(world, { stack_domain_id: account });
  const live = world.cloudLedger.live().filter((entry) => entry.account === account);
  const untracked = live.filter(({ id }) => !tracked.includes(id));
  const missing = tracked.filter((id) => !live.some((entry) => entry.id === id));
  const lines = [
    ...untracked.map(({ id }) => `destroy ${account} by-hand ${id}\n`),
    ...missing.map((id) => `create ${account} by-hand ${id}\n`),
  ];
  fs.appendFileSync(world.cloudLedger.path, lines.join(''));
  return untracked.length;
}

async function drill(world, bucket, random, round) {
  const [machine, next, value] = [`machine-${round}`, `machine-${round + 1}`, `v${round}`];
  const made = () => world.cloudLedger.find({ event: 'create', value });
  const last = world.accounts.at(-1);
  world.steer(`hold.${last}`);
  await world.cli(`${round === 0 ? `instances create s ${EVERYWHERE}` : `deploy s --var value=${value}`} --no-wait`);
  const moment = random.integer(1, world.accounts.length - 2 * AT_ONCE);
  await waitUntil(() => made().length >= moment);
  // In every other round the storage fails first, so the copy is behind. That is also how an old server is shut out.
  if (round % 2 === 0) {
    bucket.revoked.add(machine);
    await waitUntil(() => isHeld(world));
  }
  const org = world.read('org.yaml');
  const lossTime = await destroyMachine(world);
  bucket.revoked.add(machine);
  world.release(`hold.${last}`);

  const start = performance.now();
  const restored = await world.json(`restore --replica ${bucket.urlOf(machine)} --key kept.key`, 0, storageEnv(next));
  await bringUp(world, bucket, next);
  const seconds = (performance.now() - start) / 1000;
  world.write('org.yaml', org);
  assert.deepEqual([restored.knows_every_job, restored.stopped_operations], [true, 1]);
  const flagged = await checkRestored(world);
  assert(flagged.length <= 2 * AT_ONCE, `${flagged} are all flagged`);

  // The rest of the rollout passes over the flagged instances.
  await world.cli('op retry s', [0, 1]);
  assert.deepEqual(await checkRestored(world), flagged);
  const accounts = made().map(({ account }) => account);
  assert.equal(new Set(accounts).size, accounts.length, `a resource was created twice: ${accounts}`);
  let untracked = 0;
  for (const account of flagged) untracked += await checkByHand(world, account);
  if (flagged.length) await world.cli('op retry s --force');
  await checkTracked(world);
  assert.deepEqual(
    world.cloudLedger.live().map((entry) => entry.value),
    world.accounts.map(() => value),
  );
  return { seconds, flagged: flagged.length, untracked, age: (lossTime - Date.parse(restored.backup_time)) / 1000 };
}

export async function run({ short, random, newWorld }) {
  const world = newWorld({ accounts: short ? 5 : 8, settings: 'replica: {}' });
  world.env = withoutAws(world.env);
  const ends = [];
  try {
    const bucket = await startBucket(ends);
    await world.createSet(`--max-concurrent ${AT_ONCE} --tolerance 100%`);
    await bringUp(world, bucket, 'machine-0');
    world.write('kept.key', randomBytes(32).toString('base64'));
    await world.cli('rotate-key --key kept.key');
    const rounds = [];
    for (let round = 0; round < (short ? 1 : ROUNDS); round++) rounds.push(await drill(world, bucket, random, round));
    const most = (figure) => Math.max(...rounds.map((round) => round[figure]));
    return (
      `${rounds.length} machines lost; at most ${most('seconds').toFixed(1)} s to restore and serve, a copy ${most('age').toFixed(0)} s old, ` +
      `${most('flagged')} instances flagged and ${most('untracked')} resources untracked in them; none made twice`
    );
  } finally {
    await world.killAll();
    for (const end of ends) await end();
  }
}
