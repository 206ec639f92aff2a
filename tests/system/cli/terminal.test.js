// What a terminal, a pipe and a full device get.
import assert from 'node:assert/strict';
import test from 'node:test';
import { CliSite, expectHas, expectLacks, PROGRAM, suite } from '../../harness/cli.js';
import { run } from '../../harness/program.js';

// Runs a command on a terminal where `typed` is typed, and returns all that appears there.
function onTerminal(site, expected, typed, command) {
  const line = `stty rows 24 cols 80; exec '${PROGRAM}' ${command}`;
  const env = { ...site.env, SHELL: '/bin/sh', TERM: 'xterm', NO_COLOR: undefined };
  return run(['script', '-qec', line, '/dev/null'], { expected, input: typed, cwd: site.dir, env });
}

suite('output', () => {
  test('a terminal gets live progress and a pipe plain lines', async (t) => {
    const site = new CliSite(t, 6);
    await site.probeSet();
    const screen = await onTerminal(site, 0, '', 'instances create s --ou /prod --region r1,r2');
    expectHas(screen, '\x1b[3A');
    expectHas(screen, '█');
    expectHas(screen, ' left');
    const lines = (await site.cli('deploy s --region r2')).out;
    expectHas(lines, 'complete   r2  a6: 0 added, 0 changed, 0 destroyed\n');
    expectLacks(lines, '\x1b');

    expectHas(await onTerminal(site, 2, 'y\n', 'instances delete s --account a1 --region r1'), 'not confirmed');
    assert.equal(site.ledger('begin destroy'), 0);
    await onTerminal(site, 0, 'yes\n', 'instances delete s --account a1 --region r1');
    assert.equal(site.ledger('end destroy'), 1);
  });

  test("a user's text cannot steer the terminal", async (t) => {
    const site = new CliSite(t);
    site.write(
      'org.yaml',
      `management_account: m
root: r
accounts:
  - {id: m, parent: r}
  - {id: a1, name: "evil\\e[2J'; DROP TABLE tasks;--", parent: r}
`,
    );
    site.configure();
    await site.setFrom(`variable "stackfan_account_name" {}
output "name" { value = var.stackfan_account_name }
`);
    const commands = [
      'instances create s --ou / --region r1',
      'org show',
      'outputs s',
      'instances list s',
      'op logs s',
    ];
    for (const command of commands) {
      const { out } = await site.cli(command);
      expectHas(out, "evil\\u001b[2J'; DROP TABLE tasks;--");
      expectLacks(out, '\x1b');
    }
  });

  test('output that cannot be written is a failure', async (t) => {
    const site = new CliSite(t, 1);
    await site.probeSet();
    await site.cli('instances create s --account a1 --region r1');
    expectHas((await site.cli('state pull s --account a1 --region r1 >/dev/full', 1)).err, 'cannot write the output');
  });
});
