// Jobs start by memory as well as by count, and a set can limit each job's.
import assert from 'node:assert/strict';
import test from 'node:test';
import { CliSite, CREATE_ALL, CREATE_ONE, expectHas, expectResults, suite, waitUntil } from '../../harness/cli.js';

// Its job makes one resource, and then holds about 200 MiB for as long as the file "hold" exists.
const hungry = (dir) => `variable "v" { default = 1 }
resource "terraform_data" "first" {}
resource "terraform_data" "hungry" {
  triggers_replace = [var.v, terraform_data.first.id]
  provisioner "local-exec" {
    command = <<-END
      echo begin >>${dir}/ledger
      (head -c 200M /dev/zero; echo full >>${dir}/ledger; while [ -e ${dir}/hold ]; do sleep 0.02; done) | tail -c 200M >/dev/null
    END
  }
}
`;

function setBudget(site, memory_mib) {
  site.write('home/config.yaml', JSON.stringify({ ...JSON.parse(site.read('home/config.yaml')), memory_mib }));
}

const waitsForMemory = async (site) => (await site.json('op show s')).waiting_for_memory;

suite('memory', () => {
  test('jobs wait for memory, until their template is known to be small', async (t) => {
    const site = new CliSite(t, 4);
    setBudget(site, 400);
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

  test('a job that outgrows its limit saves its state, and what it used is remembered', async (t) => {
    const site = new CliSite(t, 3);
    await site.setFrom(hungry(site.dir), '--job-memory-mib 150 --max-concurrent 3 --soft');
    site.touch('hold');
    expectHas((await site.cli(CREATE_ONE, 1)).out, 'used more than 150 MiB of memory; the state is saved');
    assert((await site.state('a1')).resources.some((resource) => resource.name === 'first'));

    await site.cli('set update s --job-memory-mib 0');
    setBudget(site, 290);
    site.remove('ledger');
    const command = await site.spawnUntilBegun(`${CREATE_ALL} --json`, 1);
    await waitUntil(() => waitsForMemory(site));
    assert.equal((await site.json('op show s')).regions[0].counts.running, 1);
    site.remove('hold');
    expectResults((await command.exits(0)).json, { complete: 3 });
  });
});
