// Jobs start by memory as well as by count, and a set can limit each job's.
import assert from 'node:assert/strict';
import test from 'node:test';
import {
  CliSite,
  CREATE_ALL,
  CREATE_ONE,
  expectHas,
  expectResults,
  PROBE,
  suite,
  waitUntil,
} from '../../harness/cli.js';

// Its job makes one resource, and then holds about 200 MiB if the file "hold" exists, and for as long.
const hungry = (dir) => `variable "v" { default = 1 }
resource "terraform_data" "first" {}
resource "terraform_data" "hungry" {
  triggers_replace = [var.v, terraform_data.first.id]
  provisioner "local-exec" {
    command = <<-END
      [ -e ${dir}/hold ] || exit 0
      (head -c 200M /dev/zero; while [ -e ${dir}/hold ]; do sleep 0.02; done) | tail -c 200M >/dev/null
    END
  }
}
`;

const waitsForMemory = async (site, set = 's') => (await site.json(`op show ${set}`)).waiting_for_memory;
const running = async (site, set = 's') => (await site.json(`op show ${set}`)).regions[0].counts.running;

// Holds the command's jobs, and returns how many run once the next one waits for memory.
async function countAdmitted(site, command) {
  site.touch('hold');
  const started = site.spawn(command);
  await waitUntil(() => started.printed.includes('memory_mib'));
  const count = await running(site);
  site.remove('hold');
  await started.exits(0);
  return count;
}

suite('memory', () => {
  test('jobs wait for memory, until their template is known to be small', async (t) => {
    const site = new CliSite(t, 4);
    site.configure({ memory_mib: 400 });
    await site.probeSet('--max-concurrent 4 --soft');
    site.touch('hold', 'hold.a2', 'hold.a3');
    const command = await site.spawnUntilBegun(`${CREATE_ALL} --json`, 1);
    await waitUntil(() => waitsForMemory(site));
    expectHas((await site.cli('op show s')).out, 'memory_mib');
    assert.equal(site.ledger('begin'), 1);
    site.remove('hold');
    await waitUntil(() => site.ledger('begin') >= 3);
    site.remove('hold.a2', 'hold.a3');
    expectResults((await command.exits(0)).json, { complete: 4 });
  });

  test('neither a failed job nor an earlier template shows that a template is small', async (t) => {
    const site = new CliSite(t, 3);
    site.configure({ memory_mib: 1100 });
    await site.probeSet('--max-concurrent 3 --soft --no-auto-rollback');
    site.touch('fail.a1');
    await site.cli(CREATE_ONE, 1);
    site.remove('fail.a1');
    assert.equal(await countAdmitted(site, CREATE_ALL), 2);

    await site.shell(`cp -r '${PROBE}' next; echo '# Another template.' >>next/main.tf`);
    assert.equal(await countAdmitted(site, 'deploy s --template next --var value=two'), 2);

    await site.shell(`echo '# A large one.' >>next/main.tf`);
    await site.cli('set update s --job-memory-mib 1000');
    assert.equal(await countAdmitted(site, 'deploy s --template next --var value=three'), 1);
  });

  test('a new server counts the jobs of every operation before it starts another', async (t) => {
    const site = new CliSite(t, 2);
    site.configure({ memory_mib: 1000, sandbox: { enabled: false } });
    await site.probeSet('--max-concurrent 2 --soft --job-memory-mib 600');
    await site.cli(`set create later --template '${PROBE}' --var dir=${site.dir} --job-memory-mib 400`);
    await site.serve();
    site.touch('hold');
    await site.cli(`${CREATE_ALL} --no-wait`);
    await site.cli('instances create later --account a1 --region r1 --no-wait');
    await waitUntil(() => site.ledger('begin') === 2);
    await site.stop('SIGKILL');

    // A second job of the first set now fits, but not beside the later set's.
    site.configure({ memory_mib: 1200, sandbox: { enabled: false } });
    await site.serve();
    await waitUntil(async () => !(await site.json('op show later')).interrupted);
    assert.deepEqual([await running(site), await running(site, 'later'), await waitsForMemory(site)], [1, 1, true]);
    site.remove('hold');
    await site.cli('op watch s');
    await site.cli('op watch later');
  });

  test('a job that outgrows its limit saves its state, and what it used is remembered', async (t) => {
    const site = new CliSite(t, 3);
    await site.setFrom(hungry(site.dir), '--job-memory-mib 150 --max-concurrent 3 --soft');
    await site.cli('instances create s --account a1 --region r0');
    site.touch('hold');
    expectHas((await site.cli(CREATE_ONE, 1)).out, 'used more than 150 MiB of memory; the state is saved');
    assert((await site.state('a1')).resources.some((resource) => resource.name === 'first'));

    await site.cli('set update s --job-memory-mib 0');
    site.configure({ memory_mib: 290 });
    assert.equal(await countAdmitted(site, CREATE_ALL), 1);
  });
});
