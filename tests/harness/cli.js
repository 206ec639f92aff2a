// A site for the tests of the command line, with no server. Its commands are shell lines, so they can
// quote and redirect. The set under test is "s".
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { expectCounts } from './cloud.js';
import { processIn } from './processes.js';
import { PROGRAM, run, waitUntil } from './program.js';
import { Site, SOURCE } from './server.js';

export { suite } from './cloud.js';
export { PROGRAM, waitUntil } from './program.js';
export { PROBE, SOURCE } from './server.js';

export const BASELINE = `${SOURCE}/tests/bench/baseline`;
export const CREATE_ONE = 'instances create s --account a1 --region r1';
export const CREATE_ALL = 'instances create s --ou /prod --region r1';

const STORED = `SELECT * FROM stack_sets; SELECT * FROM revisions; SELECT * FROM inputs;
SELECT id FROM operations; SELECT id, overrides FROM instances; SELECT * FROM states`;

export const countIn = (text, part) => text.split(part).length - 1;

export function expectHas(text, part) {
  assert(typeof text === 'string' && text.includes(part), `expected '${part}' in:\n${text}`);
}

export function expectLacks(text, part) {
  assert(typeof text === 'string' && !text.includes(part), `did not expect '${part}' in:\n${text}`);
}

// The operation's tasks have ended with these results, such as {complete: 3, failed: 1}, and it has no others.
export function expectResults(operation, expected) {
  expectCounts(operation, expected);
  const sum = Object.values(expected).reduce((a, b) => a + b, 0);
  assert.equal(operation.counts.total, sum);
}

export class CliSite extends Site {
  // Without `accounts`, which is as for `writeOrg`, the directory is empty.
  constructor(t, accounts) {
    super(t, '', '');
    delete this.env.STACKFAN_WORKERS;
    this.remove('home', 'org.yaml');
    if (accounts === undefined) return;
    this.writeOrg(accounts);
    this.configure();
  }

  // a1 to aN in /prod, the management account "boss", the delegated administrator "admin" in
  // /security, and the OU /empty.
  writeOrg(accounts, suspended = []) {
    const members = Array.from({ length: accounts }, (_, i) => `a${i + 1}`).map(
      (id) => `  - {id: ${id}, parent: ou-prod, status: ${suspended.includes(id) ? 'suspended' : 'active'}}\n`,
    );
    this.write(
      'org.yaml',
      `management_account: boss
delegated_admins: [admin]
root: r-1
units:
  - {id: ou-prod, name: prod, parent: r-1}
  - {id: ou-security, name: security, parent: r-1}
  - {id: ou-empty, name: empty, parent: r-1}
accounts:
  - {id: boss, parent: r-1}
  - {id: admin, parent: ou-security}
${members.join('')}`,
    );
  }

  // Writes config.yaml. The runners are the same program, so they need the sanitizers' settings too.
  configure({ tofu, sandbox, memory_mib } = {}) {
    const pass_env = ['ASAN_OPTIONS', 'G_SLICE', 'G_DEBUG', 'PASSED'];
    const config = { directory: { file: '../org.yaml' }, tofu: { pass_env, ...tofu }, sandbox, memory_mib };
    this.write('home/config.yaml', JSON.stringify(config));
  }

  // Turns the sandbox on. The home and org.yaml lie below its writable directory.
  useSandbox(tofu) {
    this.configure({ tofu, sandbox: { enabled: true, writable: [this.dir], readable: [this.env.STACKFAN_TOFU] } });
  }

  // Runs `script` before each tofu. It has the test's directory as $dir, and the real tofu as $tofu.
  wrapTofu(script) {
    const text = `#!/bin/sh\ndir=${this.dir} tofu='${this.env.STACKFAN_TOFU}'\n${script}\nexec "$tofu" "$@"\n`;
    this.writeProgram('tofu', text);
    this.env.STACKFAN_TOFU = `${this.dir}/tofu`;
  }

  commandLine(command) {
    return ['/bin/sh', '-c', `exec </dev/null '${PROGRAM}' ${command}`];
  }

  // Starts a command, and waits until the probe has begun that many jobs in all.
  async spawnUntilBegun(command, jobs) {
    const started = this.spawn(command);
    await waitUntil(() => this.ledger('begin') === jobs);
    return started;
  }

  // The same for the creation of instances in r1. `accounts` is such as "a1,a2".
  startCreating(accounts, jobs) {
    return this.spawnUntilBegun(`instances create s --account ${accounts} --region r1 --json`, jobs);
  }

  // Expects exit code 2, `message` on the standard error, and no change to the database.
  async refused(command, message) {
    const stored = () => (this.exists('home/stackfan.db') ? this.sql(STORED) : '');
    const before = await stored();
    const result = await this.cli(command, 2);
    expectHas(result.err, message);
    assert.equal(await stored(), before, `'${command}' changed the database`);
    return result;
  }

  // The output of any shell command. It must succeed.
  shell(script) {
    return run(['/bin/sh', '-c', `exec </dev/null; ${script}`], { cwd: this.dir, env: this.env });
  }

  // The rows of statements on the home's database. It rejects if one fails.
  async sql(statements) {
    return (await run(['sqlite3', '-cmd', '.timeout 180000', `${this.dir}/home/stackfan.db`, statements])).trim();
  }

  touch(...names) {
    for (const name of names) this.write(name, '');
  }

  countFiles(directory) {
    return this.exists(directory) ? fs.readdirSync(`${this.dir}/${directory}`).length : 0;
  }

  // Creates the set from one main.tf.
  setFrom(source, options = '') {
    this.write('main.tf', source);
    return this.cli(`set create s --template main.tf ${options}`);
  }

  instance(account, region = 'r1') {
    return this.json(`instances show s --account ${account} --region ${region}`);
  }

  async state(account, options = '') {
    return JSON.parse((await this.cli(`state pull s --account ${account} --region r1 ${options}`)).out);
  }

  // Such as "a1/r1=OPERATION_COMPLETE a2/r1=OPERATION_FAILED".
  async statuses() {
    const { stack_instances: instances } = await this.json('instances list s');
    return instances.map((each) => `${each.stack_domain_id}/${each.region}=${each.status}`).join(' ');
  }

  // Such as "a1/r1 a2/r1".
  async places() {
    return (await this.statuses()).replace(/=\w+/g, '');
  }

  // The id of the process with that name among those of this site's jobs, or undefined.
  jobProcess(name) {
    return processIn(`${this.dir}/home/jobs`, name);
  }

  signalJob(name, signal) {
    const pid = this.jobProcess(name);
    assert(pid, `no ${name} is running`);
    process.kill(pid, signal);
  }
}

// Kills a started command outright.
export async function crash(command) {
  command.kill('SIGKILL');
  assert.equal(await command.ended, 'SIGKILL', command.printed);
}
