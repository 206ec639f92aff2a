// Counts are kept between requests, lists come in pages, and neither may change what is shown.
// agreement.test.js compares the kept counts with the report after failures and drift too.
import assert from 'node:assert/strict';
import test from 'node:test';
import { FleetSite, suite } from '../../harness/fleet.js';
import { run } from '../../harness/program.js';
import { expectStatus } from '../../harness/server.js';

const ANY_EXIT = [0, 1, 3, 4];
const regions = (count) => Array.from({ length: count }, (_, i) => `r${i + 1}`).join(',');
const accounts = (count) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`a${i + 1}`, 'a']));

async function servedFleet(t, accountCount, regionCount) {
  const site = new FleetSite(t, accounts(accountCount));
  await site.deployed('s', '--max-concurrent 100% --soft --parallel-regions', {
    targets: `--ou /a --region ${regions(regionCount)}`,
  });
  await site.serve();
  const key = await site.key('boss');
  const get = async (route, query) =>
    expectStatus(await site.call(key, 'GET', `/stackfan/v1/${route}`, { query }), 200);
  return { site, get };
}

suite('large sets', () => {
  test('the kept counts equal those of a new server after each kind of change', async (t) => {
    // Two blocks of instances, of which the second has a part of the last region.
    const { site, get } = await servedFleet(t, 103, 10);
    const read = async () => {
      const [health] = (await get('overview')).sets;
      for (const name of ['open_operations', 'latest_operation']) delete health[name];
      return { health, map: await get('stack-sets/s/heat-map') };
    };
    const cli = (command) => () => site.cli(command, ANY_EXIT);
    const approve = async () => {
      const { stack_set_operation_id: id } = (await site.operations()).at(-1);
      await site.cli(`approve s ${id} --yes`, ANY_EXIT);
    };
    const changes = {
      'an account is suspended': () => site.place({ a2: { status: 'suspended' } }),
      'an account joins': () => site.place({ late: 'a' }),
      'an account is renamed': () => site.place({ a3: { name: 'renamed' } }),
      'an account moves': () => site.place({ late: 'child', a8: 'out' }),
      'an account leaves': () => site.place({ a102: null }),
      'overrides stop at a gate': cli('instances update s --account a4,a103 --region r10 --var days=1 --wave 1,gate'),
      'the gate is refused': cli('op stop s --wait'),
      'a revision reaches two accounts': cli('deploy s --var days=2 --account a5,a103 --no-waves'),
      'a deployment stops at a gate': cli('deploy s --account a6,a101 --region r10 --wave 1,gate'),
      'the gate is opened': approve,
      'a rollback': cli('rollback s --yes'),
      'a region is added': cli('instances create s --account a7 --region other --no-waves'),
      'instances are deleted': cli('instances delete s --account a1,a103 --region r1,r10 --yes'),
      'an account comes back': () => site.place({ a102: 'a', a2: { status: 'active' } }),
    };
    let before = await read();
    for (const [name, change] of Object.entries(changes)) {
      await change();
      const kept = await read();
      assert.notDeepEqual(kept, before, `${name} changed nothing`);
      await site.stop('SIGTERM');
      await site.serve();
      before = await read();
      assert.deepEqual(kept, before, name);
    }
  });

  test('the kept counts follow what changes no instance of the set', async (t) => {
    const site = new FleetSite(t, accounts(2));
    await site.cli('set create base --template t --var days=1');
    await site.cli('instances create base --ou /a --region r1');
    await site.deployed('s', '--var-from days=base.days');
    await site.cli('deploy s --when tag:team=x --var token=ruled');
    await site.serve();
    const key = await site.key('boss');
    const states = async () => {
      const query = { stack_set_name: 's' };
      const [{ counts }] = expectStatus(await site.call(key, 'GET', '/stackfan/v1/overview', { query }), 200).sets;
      return Object.fromEntries(Object.entries(counts).filter(([, count]) => count));
    };
    const steps = [
      [() => {}, { current: 2 }],
      [() => site.cli('instances update base --account a1 --region r1 --var days=2'), { current: 1, behind: 1 }],
      [() => site.place({ a2: { tags: { team: 'x' } } }), { behind: 2 }],
      [() => site.cli('deploy s --wave 1,gate', ANY_EXIT), { current: 1, waiting: 1 }],
      [() => site.cli('op stop s --wait', ANY_EXIT), { current: 1, behind: 1 }],
      [() => site.cli('deploy s --no-waves'), { current: 2 }],
      [() => site.cli('instances delete base --account a2 --region r1 --retain --yes'), { current: 1, behind: 1 }],
    ];
    for (const [change, expected] of steps) {
      await change();
      assert.deepEqual(await states(), expected, String(change));
    }
  });

  test('an OU finds the instances that are in it now, and those that were last seen in it', async (t) => {
    const site = new FleetSite(t, { ...accounts(9), b1: 'b', b2: 'child', b3: 'child', b4: 'b' });
    await site.deployed('s', '', { targets: '--ou /a,/b --region r1,r2' });
    const selected = async (ou) => {
      const { stack_set_operation_id: id } = await site.json(`deploy s --ou ${ou} --region r1`, ANY_EXIT);
      const { out } = await site.cli(`op logs s ${id} --json`);
      return JSON.parse(out)
        .tasks.map((task) => task.stack_domain_id)
        .sort()
        .join(' ');
    };
    site.place({ a1: 'child', b2: 'out', b3: null, b4: 'a' });
    assert.equal(await selected('/b/child'), 'a1 b2 b3');
    site.place({ a1: 'out' });
    assert.equal(await selected('/b'), 'a1 b1 b2 b3');
  });

  test("a list of some accounts' instances is paged in both directions", async (t) => {
    const { site } = await servedFleet(t, 12, 7);
    const key = await site.key('boss');
    const page = async (query) =>
      expectStatus(
        await site.call(key, 'GET', '/v1/stack-sets/s/stack-instances', { query: { limit: 10, ...query } }),
        200,
      );
    const places = (answer) => answer.stack_instances.map((each) => `${each.stack_domain_id}/${each.region}`).join(' ');
    const numbers = [7, 6, 5, 4, 3, 1];
    const filter = `stack_domain_id==a1|stack_domain_id==a11,${numbers.map((n) => `region==r${n}`).join('|')}`;
    const first = await page({ filter });
    const second = await page({ filter, marker: first.page_info.next_marker });
    assert.deepEqual(
      [places(first), places(second)],
      [
        numbers
          .slice(0, 5)
          .map((n) => `a11/r${n} a1/r${n}`)
          .join(' '),
        'a11/r1 a1/r1',
      ],
    );
    assert.equal(places(await page({ filter, marker: second.page_info.previous_marker })), places(first));
  });

  test('a reconciliation that remembers its last look misses no change', async (t) => {
    // More accounts than it reads at once, and two blocks.
    const { site } = await servedFleet(t, 210, 5);
    const changes = [
      [() => {}, ''],
      [() => site.place({ late: 'a' }), 'late'],
      [() => site.place({ a1: { name: 'renamed' }, a210: { tags: { team: 'x' } } }), 'a1 a210'],
      [() => site.place({ a2: { status: 'suspended', name: 'asleep' } }), ''],
      [() => site.place({ a2: { status: 'active' } }), 'a2'],
      [() => site.place({ a3: 'out', a209: null }), 'a209 a3'],
      [() => site.place({ a3: 'a' }), 'a3'],
      // The organization is as at the last look, and only the instances say that a4 was skipped.
      [
        async () => {
          site.place({ a4: { status: 'suspended' } });
          await site.cli('deploy s --account a4', ANY_EXIT);
          site.place({ a4: { status: 'active' } });
        },
        'a4',
      ],
      [() => run(['sqlite3', `${site.dir}/home/stackfan.db`, "DELETE FROM instances WHERE account_id = 'a5'"]), 'a5'],
    ];
    for (const [change, expected] of changes) {
      await change();
      const known = (await site.operations()).length;
      await site.cli('reconcile s --yes');
      const started = (await site.operations()).slice(known);
      const shown = await Promise.all(started.map((each) => site.json(`op show s ${each.stack_set_operation_id}`)));
      const touched = shown.flatMap((operation) => operation.deployment_targets.domain_ids);
      assert.equal(touched.sort().join(' '), expected);
    }
  });

  test('a report in pages has what the whole one has', async (t) => {
    const { site, get } = await servedFleet(t, 7, 2);
    await site.deployed('other', '', { targets: '--account a2,a6 --region r3' });
    await site.cli('deploy s --var days=2 --account a1');
    site.place({ a3: null, a31: 'out', a32: 'out', late: 'a' });
    const whole = await get('report');
    assert.deepEqual(
      whole.accounts.map((row) => row.stack_domain_id),
      [...Object.keys(accounts(7)), 'late'],
    );
    for (const limit of [1, 3, 8]) {
      const pages = [await get('report', { limit })];
      for (let marker; (marker = pages.at(-1).page_info.next_marker);)
        pages.push(await get('report', { limit, marker }));
      assert(pages.every((page) => page.accounts.length <= limit));
      const { sets, promotion_holds } = pages.at(-1);
      assert.deepEqual({ accounts: pages.flatMap((page) => page.accounts), promotion_holds, sets }, whole);
    }
    assert.equal((await site.cli('report --json')).out, `${JSON.stringify(whole, null, 2)}\n`);
  });
});
