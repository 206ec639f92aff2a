// A TOSCA template past a limit is refused within the caps of refusals.test.js.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SOURCE } from '../../harness/server.js';
import { MIB, repeat, WrappedSite } from '../../harness/limits.js';

const CAPS = ['prlimit', `--data=${256 * MIB}`, '--stack=8388608', '--cpu=20', '--core=0'];
const NONE = '\nnode_templates: {}';
const WORK = 'limit of 96 MiB';
const batch = (name, text, rest = '') =>
  `  ${name}: {type: AOS.Batch, ${rest} properties: {limit: 500, items: [{element: CCE.Job, properties: '${text}'}]}}\n`;
const output = (value) => `outputs: {o: {value: ${value}}}${NONE}`;
const BIG_CELL = `\nmappings: {m: {a: {b: ${'x'.repeat(500_000)}}}}`;
const copies = (count) => repeat(count, () => 'get_in_map: [m, a, b]', ',');

const ROWS = [
  ['bytes', `#${'x'.repeat(MIB)}`, 'limit of 1 MiB'],
  ['entries', `node_templates:\n${repeat(501, (i) => `  e${i}: {type: VPC.VPC}\n`)}`, 'limit of 500 entries'],
  ['nesting', output(`${'['.repeat(55)}${']'.repeat(55)}`), 'limit of 48 levels'],
  [
    'aliases',
    output(`[&a0 [x], ${repeat(20, (i) => `&a${i + 1} [${repeat(9, () => `*a${i}`, ',')}]`, ',')}]`),
    'aliases written out',
  ],
  ['one value', output(`{concat: [${copies(9000)}]}`) + BIG_CELL, 'limit of 4 MiB'],
  ['values in all', `outputs:\n${repeat(500, (i) => `  o${i}: {value: [${copies(8)}]}\n`)}${NONE}${BIG_CELL}`, WORK],
  [
    'replacements',
    output(`${'{replace: ["${k}${k}${k}${k}${k}${k}${k}${k}", {k: '.repeat(15)}x${'}]}'.repeat(15)}`),
    'limit of 4 MiB',
  ],
  ['copies', `node_templates:\n${repeat(500, (i) => batch(`b${i}`, 'k8sManifest: {a: 1}'))}`, WORK],
  ['a large copy', `node_templates:\n${batch('b', `k8sManifest: {a: [${'1,'.repeat(20_000)}]}`)}`, WORK],
  [
    'waiting',
    `node_templates:\n${batch('a', 'k8sManifest: {}')}${batch('b', 'k8sManifest: {}', `requirements: [${'dependency: a,'.repeat(100)}],`)}`,
    WORK,
  ],
  ['parentheses', `node_templates:\n${batch('b', `name: {{ ${'('.repeat(500_000)} }}`)}`, 'a batch can use'],
  ['a pattern', `inputs: {x: {constraints: {regex: ${'a'.repeat(1025)}}}}${NONE}`, 'limit of 1024 bytes'],
  [
    'problems',
    `inputs:\n${repeat(500, (i) => `  ${'n'.repeat(60)}${i}: {}\n`)}${output(`[${repeat(9000, (i) => `get_input: ${'m'.repeat(58)}${i}`, ',')}]`)}`,
    'at least 100 problems',
  ],
];

function compile(t, body, expected) {
  const site = new WrappedSite(t, `${SOURCE}/build/stackfan`, CAPS);
  site.write('t.yaml', `tosca_definitions_version: cloud_tosca_version_1_0\n${body}`);
  return site.run('tosca compile t.yaml', expected);
}

for (const [name, body, message] of ROWS) {
  test(`TOSCA: ${name}`, (t) => {
    const refusal = compile(t, body, 2);
    assert(refusal.includes(message), refusal.slice(0, 1000));
  });
}

test('TOSCA: the longest chain and a full batch compile', (t) => {
  const chain = repeat(
    499,
    (i) => `  e${i}: {type: VPC.VPC, properties: {name: {get_reference: ${i < 498 ? `e${i + 1}` : 'b'}}}}\n`,
  ).replace('{get_reference: b}', 'end');
  assert.equal(
    compile(
      t,
      `node_templates:\n${chain}${batch('b', `k8sManifest: {${repeat(100, (i) => `k${i}: v{{ item }}`, ', ')}}`)}`,
      0,
    ),
    '',
  );
});
