// Input past a limit is refused by a message that names the limit, and within a cap on memory.
// AddressSanitizer cannot run under such a cap, so these use the plain build.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { expectStatus, SETS, SOURCE } from '../../harness/server.js';
import { colliding, MIB, PLACE, repeat, WrappedSite, zip } from '../../harness/limits.js';

const caps = (mib) => ['prlimit', `--data=${mib * MIB}`, '--stack=8388608', '--cpu=20', '--core=0'];
const newSite = (t) => new WrappedSite(t, `${SOURCE}/build/stackfan`, caps(256));

// A row is its name, the files that it writes, a part of the refusal, and a cap in MiB if it needs
// more than 256. A file is a text, or the size of one that is all NULs.
function refuses(command, rows, prepare = () => {}) {
  for (const [name, files, message, mib = 256] of rows) {
    test(name, (t) => {
      const site = newSite(t);
      prepare(site);
      const contents = files(site);
      for (const [path, content] of Object.entries(contents)) {
        site.write(path, typeof content === 'number' ? '' : content);
        if (typeof content === 'number') fs.truncateSync(`${site.dir}/${path}`, content);
      }
      const refusal = site.run(command.replace('FILE', Object.keys(contents)[0]?.replace(/\/.*/, '')), 2, caps(mib));
      assert(refusal.includes(message), refusal.slice(0, 1000));
    });
  }
}

const HUGE = 4096 * MIB;
const LONG = 'x'.repeat(1000);
const TOP = 'root: r\naccounts:\n- {id: m, parent: r}\n';
const LAUGHS = `[&a0 [x], ${repeat(20, (i) => `&a${i + 1} [${repeat(9, () => `*a${i}`, ',')}]`, ',')}]`;
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
const list = (count, item) => `[${`${item},`.repeat(count)}${item}]`;
const sharing = (fields) =>
  `${TOP}- &a {id: a, parent: r, ${fields}}\n${repeat(40_000, (i) => `- {<<: *a, id: a${i}}\n`)}`;

refuses('init --yes --management-account m --org FILE', [
  ['organization: bytes', () => ({ 'o.yaml': HUGE }), 'limit of 32 MiB'],
  [
    'organization: accounts',
    () => ({ 'o.yaml': TOP + repeat(50_000, (i) => `- {id: a${i}, parent: r}\n`) }),
    'limit of 50000 accounts',
  ],
  [
    'organization: OUs',
    () => ({ 'o.yaml': `${TOP}units:\n${repeat(10_001, (i) => `- {id: u${i}, parent: r}\n`)}` }),
    'limit of 10000 OUs',
  ],
  [
    'organization: depth',
    () => ({ 'o.yaml': `${TOP}units:\n${repeat(9999, (i) => `- {id: u${i}, parent: ${i ? `u${i - 1}` : 'r'}}\n`)}` }),
    'limit of 16 levels',
  ],
  [
    'organization: a name',
    () => ({ 'o.yaml': `${TOP}- {id: a, name: a${'\u0301\u0316'.repeat(MIB)}}` }),
    'limit of 1024 bytes',
  ],
  [
    'organization: tags',
    () => ({ 'o.yaml': `${TOP}- {id: a, tags: {${repeat(101, (i) => `t${i}: v,`)}}}` }),
    'limit of 100 tags',
  ],
  ['YAML: values', () => ({ 'o.yaml': list(4_000_000, 'x') }), 'limit of 2000000 values'],
  ['YAML: nesting', () => ({ 'o.yaml': nested(4 * MIB) }), 'limit of 64 levels'],
  [
    'YAML: nesting by aliases',
    () => ({ 'o.yaml': `- &a0 []\n${repeat(100_000, (i) => `- &a${i + 1} [*a${i}]\n`)}` }),
    'limit of 64 MiB or 64 levels',
  ],
  ['YAML: aliases of aliases', () => ({ 'o.yaml': LAUGHS }), 'limit of 64 MiB'],
  [
    'YAML: shared tags',
    () => ({ 'o.yaml': sharing(`tags: {${repeat(100, (i) => `t${i}: ${LONG},`)}}`) }),
    'limit of 64 MiB',
  ],
  [
    'YAML: shared agencies',
    () => ({ 'o.yaml': sharing(`agencies: {${repeat(100, (i) => `g${i}: ${list(99, 'm')},`)}}`) }),
    'limit of 64 MiB',
  ],
  [
    'YAML: anchors that collide',
    () => ({ 'o.yaml': `${repeat(200_000, (i) => `- &${colliding(i)} x\n`)}- ${nested(64)}` }),
    'limit of 64 levels',
  ],
  [
    'YAML: directives',
    () => ({ 'o.yaml': `${repeat(300_000, (i) => `%TAG !t${i}! x\n`)}---\n${TOP}` }),
    'limit of 1024 bytes',
  ],
  ['JSON organization: nesting', () => ({ 'o.json': nested(4 * MIB) }), 'limit of 64 levels'],
  ['CSV: rows', () => ({ 'o.csv': `id\n${'a\n'.repeat(8 * MIB)}` }), 'limit of 50000 rows'],
  ['CSV: columns', () => ({ 'o.csv': `id${','.repeat(8 * MIB)}` }), 'limit of 100000 columns'],
  ['CSV: cells', () => ({ 'o.csv': `id\n${`a${','.repeat(1000)}\n`.repeat(8000)}` }), '6000000 cells'],
  ['CSV: a title', () => ({ 'o.csv': `id,tag:${' '.repeat(MIB)}k\nm,v` }), 'limit of 2048 bytes'],
  ['CSV: depth', () => ({ 'o.csv': `id,ou\nm,${`/${LONG}`.repeat(9000)}` }), 'limit of 16 levels'],
  ['CSV: a name', () => ({ 'o.csv': `id,ou\nm,/a${'\u0301\u0316'.repeat(MIB)}` }), 'limit of 1024 bytes'],
  ['CSV: agencies', () => ({ 'o.csv': `id,agency:g\nm,${'a '.repeat(8 * MIB)}` }), 'limit of 100 agencies'],
  [
    'CSV: repeated titles',
    () => ({
      'o.csv': `id${repeat(100, (i) => `,tag:${LONG}${i}`)}\n${repeat(9000, (i) => `a${i}${',v'.repeat(100)}\n`)}`,
    }),
    'limit of 64 MiB',
  ],
]);

refuses('instances create s --region r1 --accounts-file FILE', [
  ['account list: bytes', () => ({ list: HUGE }), 'limit of 8 MiB'],
  ['account list: rows', () => ({ list: 'a\n'.repeat(4 * MIB) }), 'limit of 50000 rows'],
  [
    'account list: ids',
    () => ({ list: repeat(900_000, (i) => `a${i}${i % 1000 ? ',' : '\n'}`) }),
    'limit of 50000 ids',
  ],
]);

const checks = (count) =>
  `health_checks:\n  c: &c {command: ${list(count, 'x')}}\n${repeat(count, (i) => `  c${i}: *c\n`)}`;
refuses('set list', [
  ['config: bytes', () => ({ 'home/config.yaml': HUGE }), 'limit of 1 MiB'],
  ['config: nesting', () => ({ 'home/config.yaml': nested(MIB / 2) }), 'limit of 64 levels'],
  ['config: aliases', () => ({ 'home/config.yaml': checks(1500) }), 'limit of 16 MiB'],
]);

refuses(
  'set create s --executor noop --template t --var-file FILE',
  [
    ['variables: bytes', () => ({ v: HUGE }), 'limit of 1 MiB'],
    ['variables: count', () => ({ v: repeat(90_000, (i) => `v${i}=1\n`) }), 'limit of 2000 variables'],
    [
      'variables: count in JSON',
      () => ({ v: `{${repeat(80_000, (i) => `"v${i}":1`, ',')}}` }),
      'limit of 2000 variables',
    ],
    ['variables: nesting', () => ({ v: `v = ${nested(400_000)}` }), 'limit of 64 levels'],
    ['variables: nesting in JSON', () => ({ v: `{"v": ${nested(400_000)}}` }), 'limit of 64 levels'],
  ],
  (site) => site.write('t/main.tf', 'variable v { type = any }'),
);

const many = (count, path, content = '') => Array.from({ length: count }, (_, i) => [path(i), content]);
refuses('set create s --executor noop --template FILE', [
  ['template: bytes of a file', () => ({ 't/a': HUGE }), 'limit of 64 MiB'],
  ['template: bytes in all', () => Object.fromEntries(many(100, (i) => `t/${i}`, 10 * MIB)), 'limit of 64 MiB'],
  ['template: files', () => Object.fromEntries(many(10_001, (i) => `t/${i}`)), '10000 files'],
  ['zip: packed bytes', () => ({ 't.zip': HUGE }), 'limit of 64 MiB'],
  ['zip: a bomb', () => ({ 't.zip': zip([['a', Buffer.alloc(300 * MIB)]]) }), 'limit of 64 MiB'],
  [
    'zip: a bomb among what is left out',
    () => ({ 't.zip': zip(many(70, (i) => `.git/${i}`, Buffer.alloc(MIB))) }),
    'limit of 64 MiB',
  ],
  ['zip: files', () => ({ 't.zip': zip(many(10_001, String)) }), '10000 files'],
  [
    'zip: directories',
    () => ({ 't.zip': zip(many(5000, (i) => `${i}${`/${'d'.repeat(30)}`.repeat(63)}`)) }),
    'limit of 20000 directories',
  ],
  ['zip: a path', () => ({ 't.zip': zip([['d/'.repeat(30_000) + 'f', '']]) }), 'limit of 2048 bytes'],
  ['zip: a name', () => ({ 't.zip': zip([[LONG, '']]) }), 'limit of 255 bytes'],
  ['HCL: nested blocks', () => ({ 't.tf': 'b {\n'.repeat(MIB) }), 'limit of 64 levels'],
  ['HCL: nested brackets', () => ({ 't.tf': `a = ${nested(MIB)}` }), 'limit of 64 levels'],
  ['HCL: nested strings', () => ({ 't.tf': `a = ${'"${'.repeat(MIB)}` }), 'limit of 64 levels'],
  ['HCL: nested heredocs', () => ({ 't.tf': `a = ${'<<E\n${'.repeat(MIB)}` }), 'limit of 64 levels'],
  ['HCL: items in a file', () => ({ 't.tf': 'a=1\n'.repeat(4 * MIB) }), 'limit of 1000000 blocks', 512],
  [
    'HCL: items in all',
    () => Object.fromEntries(many(40, (i) => `t/${i}.tf`, 'a=1\n'.repeat(100_000))),
    'limit of 1000000 blocks',
    512,
  ],
  [
    'HCL: a module source',
    () => ({ 't.tf': `module m { source = ".${'/'.repeat(8 * MIB)}" }` }),
    'limit of 8192 bytes',
  ],
  ['.tf.json: nesting', () => ({ 't.tf.json': nested(MIB) }), 'limit of 64 levels'],
  ['.tf.json: values', () => ({ 't.tf.json': list(3_000_000, '{}') }), 'limit of 2000000 values'],
  [
    '.tf.json: a label on many blocks',
    () => ({ 't.tf.json': `{"variable": {"${'v'.repeat(MIB)}": ${list(10_000, '{}')}}}` }),
    'limit of 1024 bytes',
  ],
]);

const set = (fields, name = 's') => `{name: ${name}, executor: noop, template: empty, targets: [], ${fields}}`;
refuses('apply --dry-run -f FILE', [
  ['manifest: bytes', () => ({ m: HUGE }), 'limit of 1 MiB'],
  ['manifest: nesting', () => ({ m: `sets: ${nested(400_000)}` }), 'limit of 64 levels'],
  ['manifest: aliases of aliases', () => ({ m: `sets: ${set(`vars: {v: ${LAUGHS}}`)}` }), 'limit of 64 MiB'],
  [
    'manifest: aliases',
    () => ({ m: `sets: ${set(`vars: {v: &v ${LONG}, w: ${list(20_000, '*v')}}`)}` }),
    'limit of 16 MiB',
  ],
  ['manifest: sets', () => ({ m: `sets: [${repeat(201, (i) => set('', `s${i}`), ',')}]` }), 'at most 200'],
  ['manifest: rules', () => ({ m: `sets: ${set(`rules: ${list(1000, '{}')}`)}` }), 'limit of 1000 items'],
  [
    'manifest: variable files',
    () => ({ m: `sets: ${set(`var_files: ${list(100_000, 'v')}`)}`, v: `#${' '.repeat(MIB - 1)}` }),
    'limit of 120 MiB',
  ],
  ['manifest: templates', () => ({ m: `sets: ${list(199, set(''))}`, 'empty/data': 8 * MIB }), 'limit of 120 MiB'],
]);

refuses(
  `state push s ${PLACE} <FILE`,
  [
    ['state: bytes', () => ({ state: HUGE }), 'limit of 64 MiB'],
    ['state: nesting', () => ({ state: nested(MIB) }), 'limit of 512 levels'],
    ['state: values', () => ({ state: list(5_000_000, '{}') }), 'limit of 5000000 values'],
  ],
  (site) => site.run('set create s --executor noop --template empty', 0),
);

test('an endless pipe, and a cron rule', (t) => {
  const site = newSite(t);
  site.run('set create s --executor noop --template empty', 0);
  assert.match(site.run(`state push s ${PLACE} </dev/zero`, 2), /limit of 64 MiB/);
  assert.match(site.run('deploy s --var-file /dev/zero', 2), /limit of 1 MiB/);
  assert.match(site.run(`schedule add s --do drift --cron ${'1,'.repeat(50_000)}`, 2), /at most 512/);
});

test('HTTP bodies', async (t) => {
  const site = newSite(t);
  const key = await site.key('boss');
  await site.serve();
  const post = (who, raw, headers) => site.call(who, 'POST', SETS, { raw, headers });
  expectStatus(await post(null, ' '.repeat(MIB)), 401, undefined, 'over 65536 bytes');
  assert.match((await post(key, ' '.repeat(13 * MIB))).text, /limit of 12 MiB/);
  assert.match((await post(key, '', { 'content-length': String(HUGE) })).text, /limit of 12 MiB/);
  expectStatus(await post(key, nested(4 * MIB)), 400, undefined, 'limit of 64 levels');
  expectStatus(await post(key, list(4_000_000, '{}')), 400, undefined, 'limit of 2000000 values');
  expectStatus(await site.call(key, 'GET', SETS), 200);
});
