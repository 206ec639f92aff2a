// The real AWS provider on moto, against Terragrunt: node aws.js [INSTANCES [UNITS]]
// Terragrunt runs UNITS and a third as many. The lower cost of a unit is the one that is compared.
// Or isolated jobs against the host's network: node aws.js network [INSTANCES [ROUNDS]]
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { againInOwnNetwork, isInOwnNetwork, OUTSIDE, setUpOwnNetwork } from '../harness/own_network.js';
import { processesWith, statusOf } from '../harness/processes.js';
import { Command, waitUntil } from '../harness/program.js';
import { Home, judge, PROGRAM, run, takeTurns, WORK } from './measure.js';
import { JOBS, Terragrunt } from './peers.js';

// There, moto is outside the host, so that an isolated job's calls pass through slirp4netns.
const comparesNetworks = process.argv[2] === 'network';
if (comparesNetworks && !isInOwnNetwork) {
  const [[program, ...words], options] = againInOwnNetwork();
  process.exit(spawnSync(program, words, { ...options, stdio: 'inherit' }).status ?? 1);
}
if (comparesNetworks) setUpOwnNetwork();
const MOTO_HOST = comparesNetworks ? OUTSIDE : '127.0.0.1';

const [instances = comparesNetworks ? 20 : 100, units = comparesNetworks ? 5 : 12] = process.argv
  .slice(comparesNetworks ? 3 : 2)
  .map(Number);
assert(
  instances >= 1 && units >= 3,
  'usage: ./dev bench aws [network] [INSTANCES [UNITS or ROUNDS]], the last at least 3',
);
const TEMPLATE = fileURLToPath(new URL('aws_baseline', import.meta.url));
const WORKS = ['first', 'redeploy', 'preview', 'drift'];
const REGION = 'region-1';

// Nothing that could lead to the real AWS is inherited.
for (const name of Object.keys(process.env)) if (/^(AWS_|MOTO_)|_proxy$/i.test(name)) delete process.env[name];

async function startMoto() {
  const log = `${WORK}/moto.log`;
  const file = fs.openSync(log, 'w');
  const moto = new Command(['moto_server', '--host', MOTO_HOST, '--port', '0'], { stdio: ['ignore', file, file] });
  process.on('exit', () => moto.kill('SIGKILL'));
  const url = await waitUntil(() => {
    assert(moto.isRunning, fs.readFileSync(log, 'utf8'));
    return /http:\/\/[\d.]+:\d+/.exec(fs.readFileSync(log, 'utf8'))?.[0];
  });
  return { moto, url };
}

const { moto, url } = await startMoto();
const AWS = {
  AWS_ENDPOINT_URL: url,
  AWS_REGION: 'us-east-1',
  AWS_ACCESS_KEY_ID: 'fake-access-key',
  AWS_SECRET_ACCESS_KEY: 'fake-secret-key',
  AWS_EC2_METADATA_DISABLED: 'true',
};

/** Calls one of moto's services that take a query. @param {string} service @param {Record<string, string>} query */
async function askMoto(service, query) {
  const credential = `fake/20260101/${AWS.AWS_REGION}/${service}/aws4_request`;
  const headers = { authorization: `AWS4-HMAC-SHA256 Credential=${credential}, SignedHeaders=host, Signature=0` };
  return (await fetch(url, { method: 'POST', headers, body: new URLSearchParams(query) })).text();
}

/** Asks moto, and not the program that was measured. @param {string} prefix @param {number} count */
async function expectRoles(prefix, count) {
  const roles = await askMoto('iam', { Action: 'ListRoles', Version: '2010-05-08', MaxItems: '100000' });
  assert.equal(roles.split(`<RoleName>${prefix}-`).length - 1, count);
}

/** @param {number} accounts */
function awsHome(accounts) {
  const home = new Home(accounts, () => ({
    workers: JOBS,
    sandbox: { enabled: true },
    tofu: { pass_env: Object.keys(AWS) },
  }));
  Object.assign(home.env, AWS);
  return home;
}

/**
 * Returns the peaks of one first apply, in MB, summed over its processes. `resident` also counts the pages of the
 * programs' files, which all jobs share, and of which the kernel maps more or fewer as it sees fit.
 * @param {Home} home @param {string} region
 */
async function peakOfJob(home, region) {
  // A child that has yet to run its own program shows its parent's memory.
  const isCopy = (pid) => statusOf(pid, 'VmSize') === statusOf(statusOf(pid, 'PPid'), 'VmSize');
  const isOfJob = ({ argv, pid }) => ![PROGRAM, 'stackfan'].includes(argv[0]) && !isCopy(pid);
  const peak = { own: 0, resident: 0 };
  const sampler = setInterval(() => {
    const processes = processesWith(`AWS_ENDPOINT_URL=${url}`).filter(isOfJob);
    if (!processes.some(({ argv }) => argv.includes('apply'))) return;
    const total = (field) => (1024 * processes.reduce((sum, { pid }) => sum + statusOf(pid, field), 0)) / 1e6;
    peak.own = Math.max(peak.own, total('RssAnon'));
    peak.resident = Math.max(peak.resident, total('VmRSS'));
  }, 20);
  await home.operate(`instances create s --account account1 --region ${region}`, 'complete', 1);
  clearInterval(sampler);
  assert(peak.own > 0, 'the job was never seen');
  return peak;
}

async function stackfan() {
  const home = awsHome(instances);
  const options = `--var prefix=stackfan --max-concurrent ${JOBS} --tolerance ${JOBS - 1}`;
  const created = await home.run(`set create s --template ${TEMPLATE} ${options}`);
  const first = await home.operate(`instances create s --ou / --region ${REGION}`, 'complete', instances);
  await expectRoles('stackfan', instances);
  const redeploy = await home.operate('deploy s', 'complete', instances);
  const preview = await home.operate('preview s --var retention_days=90', 'complete', instances);
  const drift = await home.operate('drift s', 'complete', instances);
  assert.deepEqual([preview.json.changing_count, drift.json.changing_count], [instances, 0]);

  fs.cpSync(TEMPLATE, `${home.directory}/second`, { recursive: true });
  fs.appendFileSync(`${home.directory}/second/main.tf`, '# Another template.\n');
  const second = await home.run(`set create second --template ${home.directory}/second ${options}`);
  console.log(`  set create: ${created.seconds.toFixed(1)} s; for a second template ${second.seconds.toFixed(1)} s`);

  const cached = await peakOfJob(home, 'region-2');
  home.config.tofu.schema_cache = false;
  home.save();
  const uncached = await peakOfJob(home, 'region-3');
  home.remove();
  const seconds = [created.seconds + first.seconds, redeploy.seconds, preview.seconds, drift.seconds];
  return { each: seconds.map((total) => total / instances), cached, uncached };
}

/** Returns the seconds that each of WORKS takes for a unit. @param {number} count */
async function terragrunt(count) {
  const prefix = `terragrunt${count}`;
  const fleet = new Terragrunt({ accounts: count, regions: 1 }, { template: TEMPLATE, inputs: { prefix }, env: AWS });
  const seconds = [
    await fleet.runAll('apply', '3 added'),
    await fleet.runAll('apply', '0 added'),
    await fleet.runAll('plan -out=plan -var=retention_days=90', '1 to change'),
    await fleet.runAll('plan', 'No changes.'),
  ];
  await expectRoles(prefix, count);
  fleet.remove();
  return seconds.map((total) => total / count);
}

/** @param {string} who @param {number[]} each */
const tell = (who, each) =>
  console.log(`  ${who}: ${WORKS.map((work, i) => `${work} ${each[i].toFixed(2)}`).join(', ')}`);

/** Each round has a first rollout and a redeploy, in one home whose network changes. @param {number} rounds */
async function compareNetworks(rounds) {
  const home = awsHome(instances);
  const options = `--max-concurrent ${JOBS} --tolerance ${JOBS - 1}`;
  // The runners are nobody's children, so only perf can add up their time.
  async function timed(command) {
    const perf = ['perf', 'stat', '-e', 'task-clock', '-x,', '-o', `${WORK}/perf`];
    const { seconds, out } = await run([...perf, PROGRAM, ...command.split(' '), '--json'], { env: home.env });
    assert.equal(JSON.parse(out).counts.complete, instances);
    return [seconds, Number(/^([\d.]+),msec/m.exec(fs.readFileSync(`${WORK}/perf`, 'utf8'))[1]) / 1000];
  }
  let sets = 0;
  const contender = (network) => async () => {
    const name = `s${sets++}`;
    home.config.sandbox.network = network;
    home.save();
    await home.run(`set create ${name} --template ${TEMPLATE} --var prefix=${name} ${options}`);
    const [first, firstCpu] = await timed(`instances create ${name} --ou / --region ${REGION}`);
    await expectRoles(name, instances);
    const [again, againCpu] = await timed(`deploy ${name}`);
    const totals = { first, 'first CPU': firstCpu, redeploy: again, 'redeploy CPU': againCpu };
    return Object.fromEntries(Object.entries(totals).map(([work, total]) => [`${network} ${work}`, total / instances]));
  };
  // The first job fills the schema cache.
  await home.run(`set create warm --template ${TEMPLATE} --var prefix=warm`);
  await home.operate(`instances create warm --account account1 --region ${REGION}`, 'complete', 1);
  const medians = await takeTurns(rounds, ['host', 'isolated'].map(contender));
  for (const work of ['first', 'first CPU', 'redeploy', 'redeploy CPU']) {
    const ratio = medians[`isolated ${work}`] / medians[`host ${work}`];
    judge(`${work}: isolated takes ${ratio.toFixed(3)} times as long`, 'under 1.1', ratio < 1.1);
  }
}

console.log(`Three AWS resources on moto, ${JOBS} at once, in seconds for each instance`);
// Moto loads a service at its first call, which neither program should pay for.
for (const service of ['iam', 'sns', 'sts', 'logs']) await askMoto(service, { Action: 'None' });
if (comparesNetworks) {
  await compareNetworks(units);
  process.exit();
}
// Nor should either pay for the first reading of the provider from disk.
await terragrunt(1);
const fewer = Math.ceil(units / 3);
const small = await terragrunt(fewer);
tell(`Terragrunt, ${fewer} units`, small);
const ours = await stackfan();
tell(`Stackfan, ${instances} instances`, ours.each);
const large = await terragrunt(units);
tell(`Terragrunt, ${units} units`, large);
moto.kill('SIGKILL');

const sum = (values) => values.reduce((a, b) => a + b);
const linearity = sum(large) / sum(small);
judge(
  `a unit of ${units} costs Terragrunt ${linearity.toFixed(2)} times one of ${fewer}`,
  'at least 0.85',
  linearity >= 0.85,
);
for (const [i, work] of WORKS.entries()) {
  const ratio = Math.min(small[i], large[i]) / ours.each[i];
  judge(`${work}: ${ratio.toFixed(2)} times as fast as Terragrunt`, 'at least 6', ratio >= 6);
}
/** @param {'own' | 'resident'} kind */
function comparePeaks(kind) {
  const [on, off] = [ours.cached[kind], ours.uncached[kind]];
  return `${on.toFixed(0)} MB, which is ${(on / off).toFixed(2)} of the ${off.toFixed(0)} without the schema cache`;
}
judge(`a job's own memory: ${comparePeaks('own')}`, 'at most a third', ours.cached.own <= ours.uncached.own / 3);
console.log(`  with the programs' shared pages: ${comparePeaks('resident')}`);
