// Kills rotate-key at each of its writes and syncs in turn, and then fails each write of its database instead.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { sealedValues, survivors } from '../../harness/sealed.js';
import { checkDatabase } from '../invariants.js';
import { Shim } from '../shim.js';
import { EVERYWHERE, REGION } from '../world.js';

const PULL = `state pull s --account a1 --region ${REGION}`;
const SHORT_STRIDE = 20;

async function checkRecovery(world, { command, state, earlier, earlierId }) {
  // A backup only reads, so it meets the files just as the fault left them.
  await world.cli('backup b.zip');
  assert.equal((await world.cli(PULL)).out, state);
  const before = await world.json('rotate-key --dry-run');
  const keyFile = /key_file: "(.*)"/.exec(world.read('home/config.yaml'))?.[1] ?? 'home/secret.key';
  await world.cli(`restore b.zip --key ${keyFile} --home restored`);
  assert.equal((await world.cli(`${PULL} --home restored`)).out, state);
  world.remove('restored');

  const isUnfinished = before.status === 'IN_PROGRESS';
  if (isUnfinished || before.key_id === earlierId) {
    const after = await world.json(command);
    assert.deepEqual([after.status, after.previous_key_id], ['COMPLETE', earlierId]);
    assert.equal(after.key_id === before.key_id, isUnfinished);
  }
  assert.deepEqual(survivors(earlier, `${world.home}/stackfan.db`), []);
  assert.equal((await world.json('deploy s --skip-unchanged')).counts.unchanged, world.accounts.length);
  checkDatabase(world);
  return isUnfinished;
}

export async function run({ short, random, newWorld }) {
  const world = newWorld({ accounts: 1 });
  await world.createSet('--tolerance 0');
  await world.cli(`instances create s ${EVERYWHERE}`);
  world.write('brought.key', randomBytes(32).toString('base64'));
  const sound = {
    state: (await world.cli(PULL)).out,
    earlierId: (await world.json('rotate-key --dry-run')).key_id,
    earlier: sealedValues(`${world.home}/stackfan.db`),
  };
  const files = ['config.yaml', 'secret.key', 'stackfan.db'].map((name) => [
    name,
    fs.readFileSync(`${world.home}/${name}`),
  ]);
  const shim = new Shim(world);
  const counts = { KILL: 0, EIO: 0, unfinished: 0 };
  const stride = short ? SHORT_STRIDE : 1;
  const trials = [
    ['rotate-key', 'KILL'],
    ['rotate-key --key brought.key', 'KILL'],
    ['rotate-key', 'EIO'],
  ];
  for (const [command, fault] of short ? [random.pick(trials)] : trials)
    for (let n = random.integer(1, stride); ; n += stride) {
      world.remove('home');
      for (const [name, bytes] of files) world.write(`home/${name}`, bytes);
      const failures = shim.failures;
      if (fault === 'KILL') shim.killAtWrite(n);
      else shim.failWrite(n, fault);
      await world.cli(command, [0, 1, 'SIGKILL']);
      shim.disarm();
      if (shim.failures === failures) break;
      counts[fault]++;
      counts.unfinished += await checkRecovery(world, { ...sound, command });
    }
  assert(counts.KILL + counts.EIO > 0, 'no fault came');
  assert(short || counts.unfinished > 0, 'no fault came in the middle of a rotation');
  return `${counts.KILL} kills and ${counts.EIO} failed writes, ${counts.unfinished} of them after the key had changed; nothing lost`;
}
