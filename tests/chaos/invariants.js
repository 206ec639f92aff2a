// What must hold after any fault.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { waitUntil } from '../harness/server.js';
import { REGION } from './world.js';

const list = (directory) => (fs.existsSync(directory) ? fs.readdirSync(directory) : []);

/** The ids of the ledger's resources that an instance's state holds. */
export async function trackedIds(world, instance, set = 's') {
  const { code, out, err } = await world.cli(
    `state pull ${set} --account ${instance.stack_domain_id} --region ${REGION}`,
    [0, 2],
  );
  if (code !== 0) {
    assert.match(err, /no state/);
    return [];
  }
  const tracked = JSON.parse(out).resources.filter((resource) => resource.name === 'tracked');
  return tracked.flatMap((resource) => resource.instances.map((each) => each.attributes.id));
}

/**
 * Checks that the states hold what exists, and nothing else. Only the accounts in `inoperable` are
 * excused, and just those must be INOPERABLE. Returns the instances.
 */
export async function checkTracked(world, inoperable = []) {
  const instances = (await world.json('instances list s')).stack_instances;
  const given = instances.filter((each) => each.status === 'INOPERABLE').map((each) => each.stack_domain_id);
  assert.deepEqual(
    given.sort(),
    [...inoperable].sort(),
    `the INOPERABLE instances are [${given}], not [${inoperable}]`,
  );
  const live = world.cloudLedger.live();
  for (const account of world.accounts.filter((each) => !inoperable.includes(each))) {
    const instance = instances.find((each) => each.stack_domain_id === account);
    const tracked = instance ? await trackedIds(world, instance) : [];
    const real = live.filter((entry) => entry.account === account).map((entry) => entry.id);
    for (const id of real) assert(tracked.includes(id), `${id} exists in ${account}, but is untracked`);
    for (const id of tracked) assert(real.includes(id), `${id} is in the state of ${account}, but does not exist`);
  }
  return instances;
}

/** Checks that no job has left a file. Nothing may hold the home. */
export function checkNoFiles(world) {
  assert.deepEqual(
    [...list(`${world.home}/jobs`), ...list(`${world.home}/cache/staging`)],
    [],
    'a job directory is left',
  );
  const temporary = world.cloudLedger.entries().filter((entry) => entry.id && ['job', 'check'].includes(entry.event));
  assert.deepEqual(
    temporary.map((entry) => `/tmp/sf-${entry.id}`).filter(fs.existsSync),
    [],
    'a temporary directory is left',
  );
}

export function checkDatabase(world) {
  assert.deepEqual(world.query('PRAGMA integrity_check'), [{ integrity_check: 'ok' }], 'the database is malformed');
  assert.deepEqual(world.query('PRAGMA foreign_key_check'), [], 'the database has a dangling reference');
  assert.deepEqual(world.query('SELECT uuid FROM operations WHERE NOT finished'), [], 'an operation is unfinished');
}

export function checkNoProcesses(world) {
  assert.deepEqual(world.processes(), [], 'a process is left');
}

/** Stops the server, if there is one, and checks that nothing is left behind. */
export async function checkAtRest(world) {
  if (world.server) {
    // The server removes a job's directory after it has reported the result.
    await waitUntil(() => list(`${world.home}/jobs`).length === 0);
    assert.equal(await world.stop('SIGTERM'), 0);
  }
  checkNoProcesses(world);
  checkNoFiles(world);
  checkDatabase(world);
}
