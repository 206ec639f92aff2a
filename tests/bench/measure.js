// What the benchmarks share: running and timing programs, taking turns, and judging ratios.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import { statusOf } from '../harness/processes.js';
import { Command, PROGRAM, waitUntil } from '../harness/program.js';

export { PROGRAM };

export const WORK = fs.mkdtempSync(`${os.tmpdir()}/stackfan-bench-`);
process.on('exit', () => fs.rmSync(WORK, { recursive: true, force: true }));

/** The kernel's high-water mark in MB, or 0 once the process has ended. @param {number} pid */
export const peakMegabytes = (pid) => (1024 * statusOf(pid, 'VmHWM')) / 1e6;

/**
 * Runs a program to its end, with its output in files so that nothing reads it meanwhile.
 * @param {string[]} argv
 * @param {import('node:child_process').SpawnOptions} [options]
 * @returns {Promise<{seconds: number, megabytes: number, out: string}>}
 */
export async function run(argv, options = {}) {
  const directory = fs.mkdtempSync(`${WORK}/run-`);
  const files = ['out', 'err'].map((name) => fs.openSync(`${directory}/${name}`, 'w'));
  const start = performance.now();
  const { child, ended } = new Command(argv, { stdio: ['ignore', ...files], ...options });
  let megabytes = 0;
  const sampler = setInterval(() => (megabytes = Math.max(megabytes, peakMegabytes(child.pid))), 50);
  const code = await ended.finally(() => clearInterval(sampler));
  const seconds = (performance.now() - start) / 1000;
  files.forEach((file) => fs.closeSync(file));
  const [out, err] = ['out', 'err'].map((name) => fs.readFileSync(`${directory}/${name}`, 'utf8'));
  fs.rmSync(directory, { recursive: true });
  assert.equal(code, 0, `${argv.join(' ')}\n${out.slice(-2000)}${err.slice(-2000)}`);
  return { seconds, megabytes, out };
}

/** A new home for an organization of that many member accounts, account1 and up. */
export class Home {
  /** @param {number} accounts @param {(directory: string) => object} [settings] for config.yaml */
  constructor(accounts, settings = () => ({})) {
    this.directory = fs.mkdtempSync(`${WORK}/site-`);
    this.path = `${this.directory}/home`;
    this.env = { ...process.env, STACKFAN_HOME: this.path };
    fs.mkdirSync(this.path);
    fs.writeFileSync(
      `${this.directory}/org.csv`,
      ['id,ou', 'management,/', ...accountIds(accounts).map((id) => `${id},/`)].join('\n'),
    );
    const retention = { operations: 100, logs: 10, states: 20, revisions: 50 };
    this.config = {
      directory: { file: '../org.csv', management_account: 'management' },
      retention,
      ...settings(this.directory),
    };
    this.save();
  }

  save() {
    fs.writeFileSync(`${this.path}/config.yaml`, JSON.stringify(this.config));
  }

  /** @param {string} command words apart by spaces */
  run(command) {
    return run([PROGRAM, ...command.split(' ')], { env: this.env });
  }

  /** Runs an operation, and checks how many of its tasks had that result. @param {string} command @param {string} result @param {number} count */
  async operate(command, result, count) {
    const measured = await this.run(`${command} --json`);
    const json = JSON.parse(measured.out);
    assert.deepEqual([json.counts.total, json.counts[result]], [count, count]);
    return { ...measured, json };
  }

  /** Starts a server. Its log goes to a file, so that nothing reads it meanwhile. */
  async serve(listen = '127.0.0.1:0') {
    const file = `${this.directory}/log`;
    const log = () => fs.readFileSync(file, 'utf8');
    const stdio = ['ignore', 'ignore', fs.openSync(file, 'w')];
    const server = new Command([PROGRAM, 'serve', '--listen', listen], { env: this.env, stdio });
    fs.closeSync(stdio[2]);
    process.on('exit', () => server.kill('SIGKILL'));
    await waitUntil(() => log().includes('\n'));
    assert(log().includes('"listening"'), log());
    const stop = () => {
      server.kill('SIGTERM');
      return server.ended;
    };
    return { pid: server.child.pid, url: JSON.parse(log().split('\n')[0]).url, log, stop };
  }

  /** @param {string} statement */
  async sql(statement) {
    return (await run(['sqlite3', `${this.path}/stackfan.db`, statement])).out.trim();
  }

  remove() {
    fs.rmSync(this.directory, { recursive: true });
  }
}

/** @param {number} count */
export const accountIds = (count) => Array.from({ length: count }, (_, i) => `account${i + 1}`);
/** @param {number} count */
export const regionNames = (count) => Array.from({ length: count }, (_, i) => `region-${i + 1}`);

/** @param {number[]} values @param {number} fraction */
export const percentile = (values, fraction) =>
  [...values].sort((a, b) => a - b)[Math.ceil(values.length * fraction) - 1];

/**
 * Lets the contenders take turns, in an order that rotates. Each returns its figures by name.
 * @param {number} rounds
 * @param {(() => Promise<Record<string, number>>)[]} contenders
 * @returns {Promise<Record<string, number>>} the medians
 */
export async function takeTurns(rounds, contenders) {
  /** @type {Record<string, number[]>} */
  const all = {};
  for (let round = 0; round < rounds; round++) {
    const figures = {};
    for (const index of contenders.keys())
      Object.assign(figures, await contenders[(index + round) % contenders.length]());
    for (const [name, value] of Object.entries(figures)) (all[name] ??= []).push(value);
    console.log(`  round ${round + 1}: ${describe(figures)}`);
  }
  const medians = Object.fromEntries(Object.entries(all).map(([name, values]) => [name, percentile(values, 0.5)]));
  console.log(`  medians: ${describe(medians)}`);
  return medians;
}

/** @param {Record<string, number>} figures */
const describe = (figures) =>
  Object.entries(figures)
    .sort()
    .map(([name, value]) => `${name} ${Number(value.toPrecision(3))}`)
    .join(', ');

/** A missed target makes the exit code 1. @param {string} figure @param {string} target @param {boolean} isMet */
export function judge(figure, target, isMet) {
  console.log(`  ${figure} (target: ${target})${isMet ? '' : ': MISSED'}`);
  if (!isMet) process.exitCode = 1;
}
