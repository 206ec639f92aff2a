// Whatever a job rests on is checked again just before it starts, however long its operation waited.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import {
  at,
  causes,
  DEV,
  expectCounts,
  idOfOperation,
  inDev,
  PromiseSite,
  suite,
  waitUntil,
} from '../../harness/promises.js';

suite("each job is decided on today's facts", () => {
  test('an approved preview skips an account that has left the scope since', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(2));
    const preview = await site.json('preview s --var value=two');
    site.place({ a2: 'out' });
    assert.deepEqual(causes(await site.approve(preview)), ['a2 moved']);
    assert.equal(site.reached('two'), 'a1');
  });

  test('an account that leaves its wave during a pause is not changed ahead of its new one', async (t) => {
    const site = await PromiseSite.withSet(t, { ...inDev(2), a3: 'prod' });
    const gated = await site.json('deploy s --var value=two --wave 1,gate --wave ou=/dev,health=smoke', 4);
    site.place({ a2: 'prod' });
    assert.deepEqual(causes(await site.approve(gated, 1)), ['a2 outdated']);
    assert(!site.reached('two').includes('a2'));
  });

  test('accounts that are suspended, leave or move during a pause get nothing', async (t) => {
    const site = new PromiseSite(t, inDev(5));
    await site.probeSet();
    const creation = await site.duringCheck(`instances create s ${DEV} --wave 1,health=smoke`, 0, () =>
      site.place({ a2: { status: 'suspended' }, a3: null, a4: 'prod' }),
    );
    assert.deepEqual(site.takeWork(), ['create a1 one', 'create a5 one']);
    assert.deepEqual(causes(creation), ['a2 suspended', 'a3 departed', 'a4 moved']);
    expectCounts(creation, { complete: 2, skipped: 3 });
  });

  test('a leaver that is back in scope when its destruction is approved is not destroyed', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(2), '--auto-deploy --leavers destroy --approval destructive');
    site.place({ a2: 'out' });
    const [held] = (await site.json('reconcile', 4)).operations;
    site.place({ a2: 'dev' });
    const approved = await site.approve(held);
    assert.deepEqual(site.takeWork(), []);
    assert.deepEqual(causes(approved), ['a2 moved']);
    await site.cli('reconcile');
    assert.deepEqual(site.takeWork(), []);
    assert.equal(await site.live(), 'a1=one a2=one');
  });

  for (const resumer of ['the owner', 'another key'])
    test(`a rollout whose key is revoked waits, until ${resumer} resumes it`, async (t) => {
      const site = await PromiseSite.withSet(t, inDev(2));
      await site.serve();
      const key = await site.key('boss');
      site.write('hold.check', '');
      const id = idOfOperation(
        (await site.as(key, 'deploy s --var value=two --wave 1,health=smoke --no-wait --json')).json,
      );
      await waitUntil(() => site.checks().length);
      await site.cli(`key revoke ${key.access_key}`);
      site.remove('hold.check');

      const watched = await site.cli(`op watch s ${id} --json`, [0, 4]);
      assert.equal(site.reached('two'), 'a1');
      assert.deepEqual([watched.code, watched.json.hold], [4, 'resume']);

      const resume = `op resume s ${id}`;
      await site.as(key, resume, 2);
      await site.as(await site.key('boss', '--allow * --deny rf:stackSet:resumeOperation'), resume, 2);
      assert.equal(site.reached('two'), 'a1');
      await (resumer === 'the owner' ? site.cli(resume) : site.as(await site.key('boss'), resume));
      assert.equal(await site.live(), 'a1=two a2=two');
    });

  test('the plan to create an instance lapses once it has been created and retained', async (t) => {
    const site = new PromiseSite(t, inDev(1));
    await site.probeSet();
    const preview = await site.json(`preview s --create ${DEV}`);
    await site.cli(`instances create s ${DEV}`);
    await site.cli(`instances delete s ${at('a1')} --retain --yes`);
    const approved = await site.cli(`approve s ${idOfOperation(preview)} --json`, [0, 1]);
    assert.deepEqual(site.takeWork(), ['create a1 one']);
    assert.equal(approved.code, 1);
    assert.deepEqual(causes(approved.json), ['a1 lapsed']);
  });

  test('an account that comes under another rule during a pause does not get the values of its old place', async (t) => {
    const site = await PromiseSite.withSet(t, inDev(2));
    await site.cli('deploy s --when ou=/prod --var value=PROD');
    const held = await site.json('deploy s --var value=two --wave 1,gate', 4);
    site.place({ a2: 'prod' });
    const approved = await site.cli(`approve s ${idOfOperation(held)} --json`, [0, 1]);
    assert.equal(await site.live(), 'a1=two a2=one');
    assert.equal(approved.code, 1);
    assert.deepEqual(causes(approved.json), ['a2 outdated']);
    await site.cli('deploy s');
    assert.equal(await site.live(), 'a1=two a2=PROD');
  });

  test('a destroy that has waited longer than max_age reads the directory again', async (t) => {
    const site = new PromiseSite(t, inDev(3));
    site.script('directory.sh', '#!/bin/sh\ncat ../org.yaml\necho read directory >>../ledger\n');
    site.write(
      'home/config.yaml',
      site.read('home/config.yaml').replace('file: ../org.yaml', 'command: [./directory.sh], max_age: 1s'),
    );
    await site.probed('s');
    site.takeWork();
    const deletion = await site.duringCheck(`instances delete s ${DEV} --yes --wave 1,health=smoke`, 0, async () => {
      site.place({ a2: 'prod' });
      const moved = Date.now();
      await waitUntil(() => Date.now() > moved + 1000);
      fs.appendFileSync(`${site.dir}/ledger`, 'pause ends\n');
    });
    assert.deepEqual(site.takeWork(), ['destroy a1 one', 'destroy a3 one']);
    assert.match(site.read('ledger'), /pause ends\nread directory\n/);
    assert.deepEqual(causes(deletion), ['a2 moved']);
    assert.equal(await site.live(), 'a2=one');
  });
});
