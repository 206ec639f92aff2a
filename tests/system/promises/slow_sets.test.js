// One set's slow `tofu init` holds up neither the other sets nor the server's exit.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import net from 'node:net';
import test from 'node:test';
import { FleetSite, suite, waitUntil } from '../../harness/fleet.js';

const DESTROYS = '--auto-deploy --leavers destroy';
const IN_A = '--ou /a --region r1';

// The real tofu, but its init of a template with a file named "slow" waits while "hold-init" exists.
const slowTofu = (dir, tofu) => `#!/bin/sh
if [ "$1" = init ] && [ -e slow ] && [ -e "${dir}/hold-init" ]; then
  echo init >>"${dir}/ledger"
  while [ -e "${dir}/hold-init" ]; do sleep 0.05; done
fi
exec "${tofu}" "$@"
`;

class SlowSite extends FleetSite {
  constructor(t, accounts) {
    super(t, accounts);
    const tofu = fs.realpathSync(process.env.STACKFAN_TOFU);
    this.write('tofu', slowTofu(this.dir, tofu));
    fs.chmodSync(`${this.dir}/tofu`, 0o755);
    this.env.STACKFAN_TOFU = `${this.dir}/tofu`;
    this.write('slow/main.tf', 'resource "terraform_data" "it" {}\n');
    this.write('slow/slow', '');
    this.configure('sandbox: {', `sandbox: {readable: ["${tofu}"], `);
    // Longer than any test waits.
    this.configure('server: {', 'server: {drain_timeout: 1h, ');
  }

  configure(from, to) {
    this.write('home/config.yaml', this.read('home/config.yaml').replace(from, to));
  }

  async slowSet(name, options = '') {
    await this.cli(`set create ${name} --template slow ${options}`.trim());
    await this.cli(`instances create ${name} ${IN_A}`);
  }

  // From now on the slow template has to be initialized again, and that does not end.
  async serveSlowly() {
    fs.rmSync(`${this.dir}/home/cache`, { recursive: true });
    this.write('hold-init', '');
    await this.serve();
  }

  inits(count) {
    return waitUntil(() => this.ledger('init') === count);
  }

  // Returns the id of a deployment of "slow" whose second job waits for an init. A request runs init
  // before it makes its operation, so the cache goes while that waits at a gate.
  async deployUntilInit(options = '') {
    const { stack_set_operation_id: id } = await this.json(`deploy slow --wave 1,gate ${options}`.trim(), 4);
    await this.serveSlowly();
    await this.cli(`approve slow ${id} --no-wait`);
    await this.inits(1);
    return id;
  }

  // It closes only its own direction of the socket, and so still sees the answer.
  async createAndHangUp(name) {
    const files = ['main.tf', 'slow'].map((path) => ({ path, content_base64: btoa(this.read(`slow/${path}`)) }));
    const body = { stack_set_name: name, permission_model: 'SERVICE_MANAGED', template_files: files };
    let text = '';
    const socket = net.connect(`${this.dir}/home/socket`).on('data', (chunk) => (text += chunk));
    socket.end(`${JSON.stringify({ method: 'POST', path: '/stackfan/v1/stack-sets', body })}\n`);
    await waitUntil(() => socket.destroyed);
    return text;
  }

  async exitsOnSigterm() {
    this.server.kill('SIGTERM');
    await waitUntil(() => this.server.exitCode !== null);
    assert.equal(await this.stop(), 0, this.log);
  }
}

suite(
  'a slow init',
  () => {
    test('of an auto-deploy set holds up no other, and the next server finishes what SIGTERM cut short', async (t) => {
      const site = new SlowSite(t);
      await site.slowSet('slow', DESTROYS);
      await site.slowSet('twin', DESTROYS);
      await site.deployed('s', '--auto-deploy');
      await site.serveSlowly();
      site.place({ a2: 'out' });
      await site.inits(1);
      site.place({ a3: 'a' });
      await site.settles('a1/r1@1 a3/r1@1');
      await site.exitsOnSigterm();
      assert.deepEqual(site.logged('automation_refused'), []);
      assert.equal(await site.places('twin'), 'a1/r1@1 a2/r1@1');

      site.remove('hold-init');
      await site.serve();
      for (const name of ['slow', 'twin']) await site.settles('a1/r1@1 a3/r1@1', name);
    });

    test("in a user's request holds up only that set, which catches up afterwards", async (t) => {
      const site = new SlowSite(t, { a1: 'a' });
      await site.deployed('claimed', '--auto-deploy', { probe: true });
      await site.deployed('s', '--auto-deploy');
      await site.serveSlowly();
      const request = site.cli('deploy claimed --template slow --unset-var dir', 'SIGKILL');
      await site.inits(1);
      site.place({ a2: 'a' });
      await site.settles('a1/r1@1 a2/r1@1');
      assert.equal(await site.places('claimed'), 'a1/r1@1');
      request.child.kill('SIGKILL');
      await request;
      await site.settles('a1/r1@1 a2/r1@1', 'claimed');
    });

    test("at a schedule's start holds up neither other schedules nor the directory", async (t) => {
      const site = new SlowSite(t, { a1: 'a' });
      site.configure('{file: ../org.yaml}', '{command: [cat, ../org.yaml], refresh: 1s}');
      await site.slowSet('slow');
      await site.deployed('s');
      for (const name of ['slow', 's']) await site.cli(`schedule add ${name} --cron @every\t1s --do redeploy`);
      await site.serveSlowly();
      await site.inits(1);
      const runs = site.logged('schedule_started').length;
      site.place({ a2: 'a' });
      await waitUntil(
        () => site.logged('organization_changed').length && site.logged('schedule_started').length >= runs + 2,
      );
      assert.deepEqual([...new Set(site.logged('schedule_started').map((each) => each.stack_set_name))], ['s']);
      await site.exitsOnSigterm();
    });

    test('keeps a removal before an addition, and ends in no destroy if the leaver has come back', async (t) => {
      const site = new SlowSite(t);
      await site.slowSet('slow', DESTROYS);
      await site.deployed('s', '--auto-deploy', { targets: '--ou /b --region r1' });
      await site.serveSlowly();
      site.place({ a1: 'b', b1: 'b' });
      await site.inits(1);
      await site.settles('b1/r1@1');
      site.place({ a1: 'a', b2: 'b' });
      await site.settles('b1/r1@1 b2/r1@1');
      site.remove('hold-init');
      // It needs the set's claim, so whatever had that has ended.
      await site.cli('reconcile slow');
      assert.equal((await site.operations('slow')).length, 1);
    });

    test('in requests does not keep the server, and they change nothing', async (t) => {
      const site = new SlowSite(t);
      const key = await site.key('boss');
      site.write('other/main.tf', '');
      site.write('other/slow', '');
      site.write('hold-init', '');
      await site.serve();
      const requests = [
        site.cli('set create local --template slow', 2),
        site.as(key, 'set create remote --template other', [1, 2, 'SIGKILL']),
      ];
      await site.inits(2);
      await site.exitsOnSigterm();
      requests[1].child.kill('SIGKILL');
      assert.match((await Promise.all(requests))[0].err, /interrupted/);
      assert.deepEqual((await site.json('set list')).stack_sets, []);
    });

    test('does not keep a request that waits for it, once its client has gone', async (t) => {
      const site = new SlowSite(t);
      site.write('hold-init', '');
      await site.serve();
      const first = site.cli('set create s --template slow');
      await site.inits(1);
      // One waits for the set, and one for the template.
      for (const name of ['s', 'other']) assert.match(await site.createAndHangUp(name), /interrupted while it waited/);
      site.remove('hold-init');
      await first;
    });

    test('in a job keeps neither the server nor op stop --now waiting', async (t) => {
      const site = new SlowSite(t, { a1: 'a', a2: 'a' });
      await site.slowSet('slow');
      await site.deployUntilInit();
      await site.exitsOnSigterm();
      await site.serve();
      await site.inits(2);
      await site.cli('op stop slow --now');
      await waitUntil(async () => (await site.json('op show slow', [0, 1])).counts.cancelled === 1);
    });

    test('in a job lets a new freeze take that job back, and it is caught up afterwards', async (t) => {
      const site = new SlowSite(t, { a1: 'a', a2: 'a' });
      await site.slowSet('slow');
      site.write('slow/main.tf', 'resource "terraform_data" "it" { input = 2 }\n');
      const id = await site.deployUntilInit('--template slow');
      const { freeze_id: freeze } = await site.json('freeze add --for 1h --reason why');
      site.remove('hold-init');
      const ended = await site.json(`op watch slow ${id}`, [0, 4]);
      assert.deepEqual([ended.skipped_tasks?.map((task) => task.cause), ended.catch_up_count], [['frozen'], 1]);
      assert.equal(await site.places('slow'), 'a1/r1@2 a2/r1@1');
      await site.cli(`freeze remove ${freeze}`);
      await site.settles('a1/r1@2 a2/r1@2', 'slow');
    });

    test('in a job that a freeze takes back leaves a current instance current', async (t) => {
      const site = new SlowSite(t, { a1: 'a', a2: 'a' });
      await site.slowSet('slow');
      const id = await site.deployUntilInit();
      await site.cli('freeze add --for 1h --reason why');
      await site.cli(`op watch slow ${id}`, 4);
      const { facts } = await site.json('instances show slow --account a2 --region r1');
      assert.equal(facts.state, 'current');
    });

    test('in a job that a freeze takes back leaves an earlier deletion to be caught up', async (t) => {
      const site = new SlowSite(t, { a1: 'a', a2: 'a' });
      await site.slowSet('slow');
      const freeze = async () => (await site.json('freeze add --account a2 --for 1h --reason why')).freeze_id;
      const freezes = [await freeze()];
      await site.cli('instances delete slow --account a2 --region r1 --yes', 4);
      const id = await site.deployUntilInit('--break-freeze --reason why');
      freezes.push(await freeze());
      await site.cli(`op watch slow ${id}`, 4);
      site.remove('hold-init');
      for (const each of freezes) await site.cli(`freeze remove ${each}`);
      await site.settles('a1/r1@1', 'slow');
    });

    test('in a job is waited for by a plain stop', async (t) => {
      const site = new SlowSite(t, { a1: 'a', a2: 'a' });
      await site.slowSet('slow');
      const id = await site.deployUntilInit();
      await site.cli('op stop slow');
      site.remove('hold-init');
      assert.equal((await site.json(`op watch slow ${id}`, [0, 1])).counts.complete, 2);
    });
  },
  11,
);
