// The nomad executor on a real cluster: how it scales, what a dispatch adds, and what the control plane spends.
// node nomad.js [ROUNDS [SLOTS]]
import fs from 'node:fs';
import os from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { waitUntil } from '../harness/server.js';
import { Cluster, freePort } from '../harness/nomad_cluster.js';
import { nomadSettings } from '../harness/nomad.js';
import { Home, judge, peakMegabytes, takeTurns } from './measure.js';

// Both clients share this machine's cores, so each gets as many slots as there are cores. With more, the cores are the limit.
const [rounds = 3, SLOTS = os.availableParallelism()] = process.argv.slice(2).map(Number);
const FLEET = 8 * SLOTS;
const IN_TURN = 4;
const TEMPLATE = `variable "seconds" {}
resource "terraform_data" "slow_cloud" {
  triggers_replace = timestamp()
  provisioner "local-exec" { command = "sleep \${var.seconds}" }
}`;

/** Milliseconds of CPU, of a process and the children that it has reaped. @param {number} pid */
function cpu(pid) {
  const fields = fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return 10 * fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0);
}

/**
 * Gives `work` a served home with the set "s".
 * @param {{accounts: number, seconds: number, executor?: string, nomad?: object}} options
 * @param {(home: Home, pid: number, log: () => string) => Promise<Record<string, number>>} work
 */
async function withServer({ accounts, seconds, executor = 'nomad', nomad = {} }, work) {
  const listen = `127.0.0.1:${await freePort()}`;
  const own = {
    ...nomadSettings(cluster, `http://${listen}`),
    datacenters: ['one', 'two'],
    cpu: Math.floor(1000 / SLOTS),
    max_jobs: 4 * SLOTS,
    lease: '2m',
  };
  const home = new Home(accounts, () => ({ server: { rate_limit: 10000 }, nomad: { ...own, ...nomad } }));
  const server = await home.serve(listen);
  try {
    fs.writeFileSync(`${home.directory}/main.tf`, TEMPLATE);
    await home.run(`set create s --template ${home.directory}/main.tf --var seconds=${seconds} --executor ${executor}`);
    return await work(home, server.pid, server.log);
  } finally {
    await server.stop();
    home.remove();
  }
}

/** @param {Home} home @param {number} count @param {number} atOnce */
const rollOut = async (home, count, atOnce) =>
  (await home.operate(`instances create s --ou / --region r1 --max-concurrent ${atOnce} --soft`, 'complete', count))
    .seconds;

/** @param {string[]} datacenters */
const throughput = (datacenters) => () =>
  withServer({ accounts: FLEET, seconds: 5, nomad: { datacenters } }, async (home) => ({
    [`jobs a minute on ${datacenters.length}`]: (60 * FLEET) / (await rollOut(home, FLEET, FLEET)),
  }));

/** @param {string} executor */
const oneByOne = (executor) => () =>
  withServer({ accounts: IN_TURN, seconds: 5, executor }, async (home) => ({
    [`${executor} seconds a job`]: (await rollOut(home, IN_TURN, 1)) / IN_TURN,
  }));

const costOfJobs = () =>
  withServer({ accounts: 2 * FLEET, seconds: 0 }, async (home, pid) => {
    const [server, ...clients] = ['server', 'one', 'two'].map((name) => cluster.processes(name)[0]);
    const spent = () => [cpu(pid), cpu(server), cpu(clients[0]) + cpu(clients[1])];
    const before = spent();
    await rollOut(home, 2 * FLEET, FLEET);
    await waitUntil(async () => (await cluster.children(home.config.nomad.job)).length === 0);
    const [stackfan, nomad, node] = spent().map((total, i) => (total - before[i]) / (2 * FLEET));
    return {
      'stackfan ms a job': stackfan,
      'nomad server ms a job': nomad,
      'node ms a job': node,
      'stackfan MB': peakMegabytes(pid),
    };
  });

const costOfRenewals = () =>
  withServer({ accounts: 2 * SLOTS, seconds: 600, nomad: { lease: '8s' } }, async (home, pid, log) => {
    const count = (/** @type {string} */ verb) => log().split(`/worker/${verb}`).length - 1;
    await home.run(`instances create s --ou / --region r1 --max-concurrent ${FLEET} --soft --no-wait`);
    await waitUntil(() => count('keys') >= 2 * SLOTS);
    const before = [cpu(pid), count('lease')];
    await sleep(15000);
    const each = (cpu(pid) - before[0]) / (count('lease') - before[1]);
    await home.run('op stop s --now --wait');
    return { 'stackfan ms a renewal': each };
  });

const cluster = await Cluster.start();
try {
  console.log(`Jobs that wait 5 s, on clients of ${SLOTS} slots each; load average ${os.loadavg()[0].toFixed(1)}`);
  const scaling = await takeTurns(rounds, [throughput(['one']), throughput(['one', 'two'])]);
  const gain = scaling['jobs a minute on 2'] / scaling['jobs a minute on 1'];
  judge(`two clients: ${gain.toFixed(2)} times the throughput of one`, 'at least 1.8', gain >= 1.8);
  const single = await takeTurns(rounds, [oneByOne('tofu'), oneByOne('nomad')]);
  const added = 100 * (single['nomad seconds a job'] / single['tofu seconds a job'] - 1);
  judge(`dispatch adds ${added.toFixed(1)}% to a job`, 'under 20%', added < 20);
  console.log("CPU time, less tofu's own");
  await takeTurns(rounds, [costOfJobs, costOfRenewals]);
  console.log(`  load average ${os.loadavg()[0].toFixed(1)}`);
} finally {
  await cluster.stop();
}
