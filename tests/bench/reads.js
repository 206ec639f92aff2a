// Status and list calls from 32 clients, during a large rollout and after it: node reads.js [ROUNDS [ACCOUNTS]]
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import http from 'node:http';
import signer from '@huaweicloud/huaweicloud-sdk-core/auth/AKSKSigner.js';
import { Home, judge, peakMegabytes, percentile, regionNames, takeTurns } from './measure.js';
import { BASELINE } from './peers.js';

const [rounds = 3, accounts = 5000] = process.argv.slice(2).map(Number);
const [REGIONS, CLIENTS, PAGE, IDLE_CALLS, PAGE_CALLS] = [20, 32, 100, 6000, 200];
const SET = '/v1/stack-sets/s';
let errors = 0;

/** Returns a function that makes one signed GET, and gives its body and milliseconds. @param {string} url @param {{access_key: string, secret_key: string}} key @param {http.Agent} agent */
const clientOf =
  (url, key, agent) =>
  (path, query = {}) => {
    const request = {
      method: 'GET',
      endpoint: url + path,
      headers: { 'Client-Request-Id': randomUUID() },
      queryParams: { ...query },
    };
    const headers = signer.AKSKSigner.sign(request, { getAk: () => key.access_key, getSk: () => key.secret_key });
    const start = performance.now();
    return new Promise((resolve, reject) => {
      http
        .get(`${url}${path}?${new URLSearchParams(query)}`, { headers, agent }, async (response) => {
          const chunks = [];
          for await (const chunk of response) chunks.push(chunk);
          errors += response.statusCode === 200 ? 0 : 1;
          resolve({
            milliseconds: performance.now() - start,
            json: () => JSON.parse(Buffer.concat(chunks).toString()),
          });
        })
        .on('error', reject);
    });
  };

/** Each client sends its next call as soon as it has an answer. Returns the 99th percentile. */
async function load(get, isOver) {
  const calls = [
    [`${SET}/metadata`],
    [`${SET}/operations`],
    [`/stackfan${SET}/operations/latest/metadata`],
    [`${SET}/stack-instances`, { limit: PAGE }],
  ];
  const times = [];
  await Promise.all(
    Array.from({ length: CLIENTS }, async (_, client) => {
      for (let i = client; !isOver(times.length); i++) times.push((await get(...calls[i % calls.length])).milliseconds);
    }),
  );
  return { p99: percentile(times, 0.99), calls: times.length };
}

async function timePages(get) {
  const [first, last] = [[], []];
  for (let i = 0; i < PAGE_CALLS; i++) {
    first.push((await get(`${SET}/stack-instances`, { limit: PAGE })).milliseconds);
    const page = await get(`${SET}/stack-instances`, { limit: PAGE, marker: PAGE + 1 });
    const { current_count, next_marker } = page.json().page_info;
    assert.deepEqual([current_count, next_marker], [PAGE, undefined]);
    last.push(page.milliseconds);
  }
  return { 'first page': percentile(first, 0.5), 'last page': percentile(last, 0.5) };
}

async function round() {
  const home = new Home(accounts, () => ({ server: { rate_limit: 1_000_000 } }));
  await home.run(
    `set create s --executor noop --template ${BASELINE} --var out=none --max-concurrent 50 --soft --parallel-regions`,
  );
  await home.run('instances create s --account account1 --region region-1');
  const key = JSON.parse((await home.run('key create --account management --allow * --json')).out);
  const server = await home.serve();
  const agent = new http.Agent({ keepAlive: true });
  try {
    const get = clientOf(server.url, key, agent);
    let isDone = false;
    const rollout = home
      .operate(`instances create s --ou / --region ${regionNames(REGIONS)}`, 'complete', accounts * REGIONS)
      .finally(() => (isDone = true));
    const [busy, { seconds }] = await Promise.all([load(get, () => isDone), rollout]);
    const idle = await load(get, (count) => count >= IDLE_CALLS);
    return {
      'busy p99': busy.p99,
      'busy calls': busy.calls,
      'idle p99': idle.p99,
      'rollout s': seconds,
      'server MB': peakMegabytes(server.pid),
      ...(await timePages(get)),
    };
  } finally {
    agent.destroy();
    await server.stop();
    home.remove();
  }
}

console.log(
  `${CLIENTS} clients, while ${accounts * REGIONS} noop instances are created and afterwards, in milliseconds`,
);
const medians = await takeTurns(rounds, [round]);
const [slowdown, pages] = [medians['busy p99'] / medians['idle p99'], medians['last page'] / medians['first page']];
judge(`${errors} errors`, '0', errors === 0);
judge(`p99 is ${slowdown.toFixed(2)} times the idle server's`, 'at most 5', slowdown <= 5);
judge(`the last page takes ${pages.toFixed(2)} times the first`, 'the same, within a tenth', pages <= 1.1);
