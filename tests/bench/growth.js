// How CPU time and peak memory grow when an input is ten times as large. Linear growth is a ratio of
// about 10, and quadratic growth about 100. Each figure is a median, less that for the smallest input.
//
// Usage: STACKFAN_PROGRAM=build/stackfan node tests/bench/growth.js [REPEATS] [PART_OF_A_NAME]
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { expectStatus, SETS } from '../harness/server.js';
import { colliding, PLACE, repeat, WrappedSite, zip } from '../harness/limits.js';
import { PROGRAM } from '../harness/program.js';

const [REPEATS, ONLY] = [Number(process.argv[2] ?? 5), process.argv[3] ?? ''];
// Below these, a difference is noise.
const LEAST = { cpu: 5, memory: 0.5 };
const WORST_RATIO = 30;

// Writes what the command after it used to the file "usage". Bash reports milliseconds, and GNU time
// only hundredths.
const METER = ['bash', '-c', 'command time -f %M -o peak "$@"; status=$?; times >usage; exit $status', 'meter'];

function measure(site, command, expected = 0) {
  site.run(command, expected, METER);
  const times = [
    ...site
      .read('usage')
      .split('\n')[1]
      .matchAll(/(\d+)m([\d.]+)s/g),
  ];
  const cpu = times.reduce((sum, [, minutes, seconds]) => sum + 60_000 * minutes + 1000 * seconds, 0);
  return { cpu, memory: site.read('peak').trim().split('\n').at(-1) / 1024 };
}

const units = (n) => Array.from({ length: Math.ceil(n / 5) }, (_, i) => ({ id: `u${i}`, parent: 'r' }));
const accounts = (n, id = (i) => `a${i}`) =>
  Array.from({ length: n }, (_, i) => ({ id: id(i), parent: `u${Math.floor(i / 5)}`, tags: { tier: 'gold' } }));
const org = (n, id) => ({
  management_account: 'm',
  root: 'r',
  units: units(n),
  accounts: [{ id: 'm', parent: 'r' }, ...accounts(n, id)],
});
const yaml = (n, id) =>
  JSON.stringify(org(n, id))
    .replaceAll('{"id"', '\n {"id"')
    .replaceAll(/"(\w+)":?/g, (all, word) => (all.endsWith(':') ? `${word}: ` : word));
const resource = (i) =>
  `resource "terraform_data" "r${i}" {\n  input = { name = "r-\${${i}}", list = [1, 2] } # note\n}\n`;
const state = (n, provider) =>
  JSON.stringify({
    version: 4,
    serial: 1,
    lineage: 'l',
    resources: Array.from({ length: n }, (_, i) => ({
      mode: 'managed',
      name: `r${i}`,
      provider: `provider["h/n/${provider(i)}"]`,
      instances: [{ attributes: { id: `${i}` } }],
    })),
  });

const CREATE = 'set create s --executor noop --template';
const INIT = 'init --yes --management-account m --org';

function withFile(name, content, command, expected) {
  return (site, n) => {
    site.write(name, content(n));
    return measure(site, `${command}${name}`, expected);
  };
}

function withSet(run) {
  return (site, n) => {
    site.run(`${CREATE} empty`, 0);
    return run(site, n);
  };
}

// The organization has five accounts for each OU. No account has the tag, so nothing is deployed.
function withTargets(accountsPerItem, options) {
  return (site, n) => {
    site.write('org.yaml', yaml(accountsPerItem * n - 1 || 1));
    site.write(
      'list',
      repeat(Math.max(n - 1, 1), (i) => `a${i}\n`),
    );
    site.run(`${CREATE} empty`, 0);
    return measure(site, `instances create s --region r1 --tag none ${options(n)}`);
  };
}

async function httpBody(site, n) {
  const key = await site.key('boss');
  await site.serve();
  const body = {
    stack_set_name: 's',
    executor: 'noop',
    permission_model: 'SERVICE_MANAGED',
    template_files: [{ path: 'main.tf', content_base64: btoa(repeat(n, resource)) }],
  };
  expectStatus(await site.call(key, 'POST', `/stackfan${SETS}`, { body }), 201);
  const read = (name) => fs.readFileSync(`/proc/${site.server.pid}/${name}`, 'utf8');
  const ticks = read('stat').split(' ').slice(13, 15);
  return { cpu: 10 * (Number(ticks[0]) + Number(ticks[1])), memory: read('status').match(/VmHWM:\s*(\d+)/)[1] / 1024 };
}

// A name, the usual size, and what to measure at a size.
const INPUTS = [
  ['organization, YAML: accounts', 4999, withFile('o.yaml', yaml, `${INIT} `)],
  ['organization, JSON: accounts', 4999, withFile('o.json', (n) => JSON.stringify(org(n)), `${INIT} `)],
  [
    'organization, CSV: accounts',
    4999,
    withFile(
      'o.csv',
      (n) => `id,ou,tag:tier\nm,/\n${repeat(n, (i) => `a${i},/u${Math.floor(i / 5)},gold\n`)}`,
      `${INIT} `,
    ),
  ],
  ['organization: colliding ids', 4999, withFile('o.yaml', (n) => yaml(n, colliding), `${INIT} `)],
  [
    'organization: aliases',
    4999,
    withFile(
      'o.yaml',
      (n) =>
        `root: r\naccounts:\n- &m {id: m, parent: r, tags: {a: b}}\n${repeat(n, (i) => `- {<<: *m, id: a${i}}\n`)}`,
      `${INIT} `,
    ),
  ],
  ['account list: ids, and as many accounts', 5000, withTargets(1, () => '--accounts-file list')],
  ['targets: OUs, of 5 accounts each', 1000, withTargets(5, (n) => `--ou ${repeat(n, (i) => `u${i}`, ',')}`)],
  [
    'config: health checks',
    3000,
    (site, n) => {
      site.write(
        'home/config.yaml',
        `directory: {file: ../org.yaml}\nhealth_checks:\n${repeat(n, (i) => ` c${i}: {command: [x]}\n`)}`,
      );
      return measure(site, 'set list');
    },
  ],
  [
    'variable file: variables',
    200,
    (site, n) => {
      site.write(
        't.tf',
        repeat(n, (i) => `variable v${i} { type = any }\n`),
      );
      return withFile(
        'v',
        () => repeat(n, (i) => `v${i} = [${repeat(60, (j) => `"x${j}"`, ',')}]\n`),
        `${CREATE} t.tf --var-file `,
      )(site, n);
    },
  ],
  [
    'variable file, JSON: keys of a map',
    8000,
    (site, n) => {
      site.write('t.tf', 'variable v { type = any }');
      return withFile(
        'v',
        () => `{"v": {${repeat(n, (i) => `"k${i}":1`, ',')}}}`,
        `${CREATE} t.tf --var-file `,
      )(site, n);
    },
  ],
  ['template, HCL: resources', 10_000, withFile('t.tf', (n) => repeat(n, resource), `${CREATE} `)],
  [
    'template, HCL: expressions 60 deep',
    5000,
    withFile('t.tf', (n) => `a = ${'["${'.repeat(30)}1${'}"]'.repeat(30)}\n`.repeat(n), `${CREATE} `),
  ],
  [
    'template, JSON: variables',
    5000,
    withFile('t.tf.json', (n) => `{"variable": {${repeat(n, (i) => `"v${i}": {"default": 1}`, ',')}}}`, `${CREATE} `),
  ],
  [
    'template, directory: files',
    1000,
    (site, n) => {
      for (let i = 0; i < n; i++) site.write(`t/${i}.tf`, resource(i));
      return measure(site, `${CREATE} t`);
    },
  ],
  [
    'template, zip: files',
    1000,
    withFile('t.zip', (n) => zip(Array.from({ length: n }, (_, i) => [`${i}.tf`, resource(i)])), `${CREATE} `),
  ],
  [
    'manifest: sets',
    20,
    (site, n) => {
      site.write('t.tf', repeat(200, resource));
      return withFile(
        'm',
        () =>
          `sets:\n${repeat(n, (i) => `- {name: s${i}, executor: noop, template: t.tf, targets: {ou: /, regions: r1}}\n`)}`,
        'apply --dry-run -f ',
      )(site, n);
    },
  ],
  [
    'manifest: variables of a dependency',
    5000,
    withFile(
      'm',
      (n) =>
        `sets: {name: s, template: empty, targets: [], depends_on: {set: t, vars: {${repeat(n, (i) => `v${i}: o,`)}}}}`,
      'apply --dry-run -f ',
      2,
    ),
  ],
  ['state: resources', 5000, withSet(withFile('state', (n) => state(n, () => 'p'), `state push s ${PLACE} <`))],
  ['state: providers', 5000, withSet(withFile('state', (n) => state(n, String), `state push s ${PLACE} <`))],
  ['HTTP body: resources', 7000, httpBody],
  [
    'cron rule: items of a list',
    25,
    withSet((site, n) => measure(site, `schedule add s --do drift --cron ${repeat(n, () => '1', ',')}\t0\t29\t2\t*`)),
  ],
];

async function sample(run, n) {
  const cleanups = [];
  const site = new WrappedSite({ after: (cleanup) => cleanups.push(cleanup) }, PROGRAM, ['env']);
  try {
    return await run(site, n);
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}

const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];

// The cells for one kind of use, and its ratio.
function compare(samples, kind) {
  const [base, usual, large] = samples.map((each) => median(each.map((use) => use[kind])));
  const ratio = usual - base >= LEAST[kind] ? (large - base) / (usual - base) : undefined;
  const shown = (value) => Math.max(value - base, 0).toFixed(kind === 'cpu' ? 0 : 1);
  return { ratio, cells: [`${shown(usual)}, ${shown(large)}`, ratio?.toFixed(1) ?? 'too small'] };
}

assert(REPEATS > 0, 'REPEATS must be a number');
console.log('| Input | 1x | CPU ms at 1x, 10x | Ratio | Peak MiB at 1x, 10x | Ratio |\n|---|---|---|---|---|---|');
for (const [name, size, run] of INPUTS.filter(([title]) => title.includes(ONLY))) {
  const samples = [[], [], []];
  for (let round = 0; round < REPEATS; round++)
    for (const [i, n] of [1, size, 10 * size].entries()) samples[i].push(await sample(run, n));
  const results = ['cpu', 'memory'].map((kind) => compare(samples, kind));
  console.log(`| ${[name, size.toLocaleString('en'), ...results.flatMap((result) => result.cells)].join(' | ')} |`);
  if (results.some((result) => result.ratio > WORST_RATIO)) {
    console.error(`${name} grows more than ${WORST_RATIO} times`);
    process.exitCode = 1;
  }
}
