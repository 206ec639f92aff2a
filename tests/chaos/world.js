// A home, an organization, and the "cloud": a directory with the ledger and the files that steer jobs.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import readline from 'node:readline';
import { Site, SOURCE, waitUntil } from '../harness/server.js';
import { Ledger } from './ledger.js';
import { processesWith, signal } from '../harness/processes.js';

export const REGION = 'r1';
export const EVERYWHERE = `--ou / --region ${REGION}`;
const HERE = `${SOURCE}/tests/chaos`;
const HANG_MILLISECONDS = 180_000;

export class World extends Site {
  /**
   * @param {object} options
   * @param {number} options.accounts how many members there are: a1, a2 and so on
   * @param {number} [options.stopGrace] in seconds
   * @param {string} [options.settings] further lines of config.yaml
   */
  constructor({ accounts, stopGrace = 600, settings = '' }) {
    super({ after() {} }, '', '');
    const tofu = fs.realpathSync(process.env.STACKFAN_TOFU);
    this.home = this.env.STACKFAN_HOME;
    this.cloud = `${this.dir}/cloud`;
    this.accounts = Array.from({ length: accounts }, (_, index) => `a${index + 1}`);
    Object.assign(this.env, {
      STACKFAN_TOFU: `${HERE}/tofu.sh`,
      STACKFAN_WORKERS: '8',
      CHAOS_TOFU: tofu,
      CHAOS_CLOUD: this.cloud,
    });
    fs.mkdirSync(this.cloud);
    this.cloudLedger = new Ledger(`${this.cloud}/ledger`);
    const members = ['boss', ...this.accounts].map((id) => ({ id, parent: 'r-1' }));
    this.write('org.yaml', `management_account: boss\nroot: r-1\naccounts: ${JSON.stringify(members)}\n`);
    this.write(
      'home/config.yaml',
      `directory: {file: ../org.yaml}
tofu: {stop_grace: ${stopGrace}s, pass_env: [CHAOS_TOFU, CHAOS_CLOUD, CHAOS_SHIM, LD_PRELOAD]}
sandbox: {writable: ["${this.cloud}"], readable: ["${tofu}"]}
server: {rate_limit: 100000}
memory_mib: 100000
${settings}\n`,
    );
  }

  /** Adds to the history that a failed run leaves behind. */
  note(text) {
    fs.appendFileSync(`${this.dir}/history`, `${new Date().toISOString()} ${text}\n`);
  }

  /** Makes a file that steers jobs; see template/cloud.sh and tofu.sh. */
  steer(name, text = '') {
    this.write(`cloud/${name}`, String(text));
  }

  release(name) {
    this.remove(`cloud/${name}`);
  }

  /** As Site's, but a command that hangs fails. */
  cli(command, expected = 0, env = {}) {
    this.note(`stackfan ${command}`);
    const run = super.cli(command, expected, env);
    const timer = setTimeout(() => run.child.kill('SIGABRT'), HANG_MILLISECONDS);
    run.child.on('close', () => clearTimeout(timer));
    return run;
  }

  /** Runs a command over HTTP. Unlike one on the socket, it cannot take over from a dead server. */
  remote(command, expected) {
    const keys = { STACKFAN_ACCESS_KEY: this.caller.access_key, STACKFAN_SECRET_KEY: this.caller.secret_key };
    return this.cli(`${command} --endpoint ${this.url}`, expected, keys);
  }

  /** Makes a set on the ledger's template, with the value "v0". */
  createSet(options, name = 's') {
    return this.cli(`set create ${name} --template ${HERE}/template --var value=v0 ${options}`);
  }

  /** Starts the server. Resolves to true once it listens, or to false if it is killed first. */
  launch() {
    this.note('stackfan serve');
    const { child: server, ended } = this.spawnServer();
    this.serverEnded = ended;
    server.stderr.on('data', (chunk) => fs.appendFileSync(`${this.dir}/server.log`, chunk));
    return new Promise((resolve, reject) => {
      readline.createInterface(server.stderr).on('line', (line) => {
        if (!line.includes('"listening"')) return;
        const { url, sandbox } = JSON.parse(line);
        this.url = url;
        if (sandbox) resolve(true);
        else reject(new Error('the sandbox is off'));
      });
      server.on('close', (code, killer) =>
        killer === 'SIGKILL' ? resolve(false) : reject(new Error(`serve ended with ${code ?? killer}`)),
      );
    });
  }

  async serve() {
    this.caller ??= await this.key('boss');
    assert(await this.launch());
  }

  /** Waits for the set's latest operation to end, and does nothing to help it. */
  settled(set = 's') {
    return waitUntil(async () => {
      const operation = await this.json(`op watch ${set}`, [0, 1]);
      return !operation.status.endsWith('_IN_PROGRESS') && operation;
    });
  }

  /** Queries a copy of the database, so that recovering its log is left to Stackfan. Nothing may hold the home. */
  query(sql) {
    const copy = fs.mkdtempSync(`${this.dir}/copy-`);
    for (const name of fs.readdirSync(this.home))
      if (/^stackfan\.db(-wal)?$/.test(name)) fs.copyFileSync(`${this.home}/${name}`, `${copy}/${name}`);
    const text = execFileSync('sqlite3', ['-json', `${copy}/stackfan.db`, sql], { encoding: 'utf8', stdio: 'pipe' });
    fs.rmSync(copy, { recursive: true });
    return JSON.parse(text || '[]');
  }

  /** All that this world has started, however indirectly. */
  processes() {
    return processesWith(`CHAOS_CLOUD=${this.cloud}`);
  }

  async killAll() {
    await waitUntil(() => {
      const left = this.processes();
      for (const { pid } of left) signal(pid, 'SIGKILL');
      return left.length === 0;
    });
    await this.serverEnded;
  }
}
