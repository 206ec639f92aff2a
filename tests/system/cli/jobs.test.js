// What happens inside one job.
import assert from 'node:assert/strict';
import test from 'node:test';
import { BASELINE, CliSite, CREATE_ONE, expectHas, expectLacks, SOURCE, suite } from '../../harness/cli.js';

suite('a job', () => {
  test('modules, aliases and lifecycle work', async (t) => {
    const site = new CliSite(t, 1);
    await site.cli(`set create s --template '${SOURCE}/tests/templates/modules' --var dir=${site.dir}`);
    await site.cli(CREATE_ONE);
    assert.equal(site.read('a1.txt'), 'note: first\n');
    await site.cli('deploy s --var text=second');
    assert.equal(site.read('a1.txt'), 'note: second\n');
    assert.equal((await site.instance('a1')).outputs.pinned, 'first');
    expectHas((await site.cli('instances delete s --account a1 --region r1 --yes', 1)).out, 'prevent_destroy');
    assert.equal(site.read('a1.txt'), 'note: second\n');
  });

  test('events and logs are kept', async (t) => {
    const site = new CliSite(t, 1);
    await site.cli(`set create s --template '${BASELINE}' --var out=${site.dir}`);
    await site.cli(CREATE_ONE);
    const events = (await site.instance('a1')).stack_events;
    assert.equal(events.length, 5);
    assert.equal(events[0].event_type, 'CREATION_IN_PROGRESS');
    assert.equal(events[3].event_type, 'CREATION_COMPLETE');
    assert.equal(events[3].resource_type, 'local_file');
    assert.equal(events[4].event_type, 'SUMMARY');
    const log = (await site.cli('op logs s')).out;
    expectHas(log, 'local_file.policy: Creation complete');
    expectLacks(log, 'development overrides');
  });

  test('a timeout interrupts the job and saves its state', async (t) => {
    const site = new CliSite(t, 1);
    await site.probeSet('--timeout 1s');
    site.touch('hold');
    expectHas((await site.cli(CREATE_ONE, 1)).out, 'Timed out after 1s');
    assert.equal(await site.statuses(), 'a1/r1=OPERATION_FAILED');
    site.remove('hold');
    await site.cli('set update s --timeout 1h');
    await site.cli('op retry s');
  });

  test('a job sees only the allowed environment', async (t) => {
    const site = new CliSite(t, 1);
    site.env.HW_SECRET_KEY = 'servers-own-key';
    site.env.TF_VAR_x = 'leaked';
    site.env.PASSED = 'through';
    await site.setFrom(`resource "terraform_data" "x" {
  provisioner "local-exec" {
    command = "(env;  stat -c %a $TMPDIR) >${site.dir}/seen"
  }
}
`);
    await site.cli(CREATE_ONE);
    const seen = site.read('seen');
    expectHas(seen, 'PASSED=through');
    expectLacks(seen, 'servers-own-key');
    expectLacks(seen, 'leaked');
    expectLacks(seen, 'STACKFAN_HOME');
    expectHas(seen, `HOME=${site.dir}/home/cache/places/`);
    assert(seen.endsWith('\n700\n'), `a private TMPDIR:\n${seen}`);
  });

  test('a flood of output is capped and the error survives', async (t) => {
    const site = new CliSite(t, 1);
    await site.setFrom(
      `resource "terraform_data" "x" {
  provisioner "local-exec" {
    command = "yes $(printf %02000d 0) | head -n 6000; exit 7"
  }
}
`,
      '--no-auto-rollback',
    );
    expectHas((await site.cli(CREATE_ONE, 1)).out, 'exit status 7');
    const log = (await site.cli('op logs s')).out;
    expectHas(log, 'the middle is left out');
    assert(Buffer.byteLength(log) < 5500000);
  });
});
