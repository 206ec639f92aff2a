import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import fs from 'node:fs';
import test from 'node:test';
import { expectHidden, FleetSite, SOURCE, suite, waitUntil } from '../../harness/fleet.js';
import { PATH, receiver, SECRET } from '../../harness/webhooks.js';

function siteWith(t, ...lines) {
  const site = new FleetSite(t, { a1: 'a' }, `webhooks:\n${lines.join('\n')}`);
  site.write('home/hook.secret', `${SECRET}\n`);
  return site;
}

suite('notifications', () => {
  test('a command sends its signed news before it exits, with counts and no values', async (t) => {
    const [all, some] = [await receiver(t), await receiver(t)];
    const site = siteWith(t, all.line(), some.line('events: [drift.found, approval.pending]'));
    site.place({ a1: { name: 'first' } });
    await site.cli(`set create s --template ${SOURCE}/examples/demo/baseline --var cloud=${site.dir}/private-value`);
    const created = await site.json('instances create s --ou /a --region r1');
    const [{ headers, raw, body }] = all.requests;
    assert.equal(
      headers['x-stackfan-signature'],
      `sha256=${createHmac('sha256', SECRET).update(`${headers['x-stackfan-timestamp']}.${raw}`).digest('hex')}`,
    );
    assert(Math.abs(headers['x-stackfan-timestamp'] * 1000 - Date.parse(body.time)) < 600_000);
    assert.deepEqual(
      [body.stack_set_name, body.stack_set_operation_id, body.status, body.counts.complete],
      ['s', created.stack_set_operation_id, 'OPERATION_COMPLETE', 1],
    );

    site.remove('private-value/a1/r1.json');
    await site.cli('drift s', 3);
    await site.cli('set update s --approval always');
    await site.cli('deploy s --var retention_days=7654321', 4);
    assert.deepEqual(
      all.taken().map((each) => `${each.event} ${each.kind}`),
      ['operation.ended rollout', 'operation.ended drift', 'drift.found drift', 'approval.pending rollout'],
    );
    const [drift, approval] = some.taken();
    assert.deepEqual(
      [some.taken().length, drift.counts.drifted, approval.hold, approval.counts.changing],
      [2, 1, 'approval', 1],
    );
    expectHidden(JSON.stringify(all.requests), ['private-value', '7654321', SECRET]);
  });

  test('what is not accepted outlives a crash, keeps its order, and holds no other webhook up', async (t) => {
    const [failing, healthy] = [await receiver(t), await receiver(t)];
    const site = siteWith(t, failing.line(), healthy.line());
    failing.status = 307;
    await site.serve();
    await site.deployed('s');
    await site.cli('deploy s');
    await waitUntil(() => healthy.taken().length === 2 && failing.requests.length >= 2);
    const { out } = await site.cli('doctor', [0, 1]);
    assert.match(out, /has 2 waiting, as it answered 307/);
    await site.stop('SIGKILL');
    const stored = fs
      .readdirSync(`${site.dir}/home`)
      .filter((name) => name.startsWith('stackfan.db'))
      .map((name) => site.read(`home/${name}`));
    assert(stored.length > 0);
    assert(![out, site.log, ...stored].some((each) => each.includes(PATH)));

    failing.status = 200;
    await site.serve();
    await waitUntil(() => failing.taken().length === 2);
    assert.deepEqual(failing.taken(), healthy.taken().slice(0, 2));
    assert.deepEqual([...new Set(failing.requests.map((request) => request.url))], [PATH]);
  });

  test('leavers past the cap are announced once', async (t) => {
    const hook = await receiver(t);
    const site = siteWith(t, hook.line());
    await site.serve();
    await site.deployed('s', '--auto-deploy --leavers destroy --max-destroy 0');
    site.place({ a1: 'out' });
    await waitUntil(() => hook.taken().length === 2);
    for (const [count, joiner] of [
      [3, 'a2'],
      [4, 'a3'],
    ]) {
      site.place({ [joiner]: 'a' });
      await waitUntil(() => hook.taken().length >= count);
    }
    assert.deepEqual(
      hook.taken().map((each) => each.hold ?? each.kind),
      ['rollout', 'consent', 'reconcile', 'reconcile'],
    );
    assert.deepEqual(hook.taken()[1].domain_ids, ['a1']);
  });

  test('a bad webhook is refused with its line', async (t) => {
    const hook = await receiver(t);
    for (const [lines, message] of [
      [[hook.line('events: [drift.lost]')], /unknown event/],
      [[hook.line('events: []')], /'events' is empty/],
      [[hook.line('secret_env: NAME')], /one of/],
      [[hook.line().replace('http:', 'ftp:')], /https/],
      [[hook.line(), hook.line()], /two webhooks/],
    ]) {
      const refusal = await siteWith(t, ...lines).refusal('set list');
      assert.match(refusal, message);
      assert.match(refusal, /config\.yaml:[67]/);
    }
  });
});
