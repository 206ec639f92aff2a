// The JSON Schemas of the manifest and of config.yaml, against the program, the manual and the examples.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import Ajv from 'ajv';
import yaml from 'js-yaml';
import { Site, SOURCE } from '../../harness/server.js';

const textOf = (kind) => fs.readFileSync(`${SOURCE}/schema/${kind}.schema.json`, 'utf8');
const ajv = new Ajv({ strict: true, strictRequired: false, allowUnionTypes: true });
const KINDS = Object.fromEntries(
  ['manifest', 'config'].map((kind) => {
    const schema = JSON.parse(textOf(kind));
    return [kind, { schema, validate: ajv.compile(schema) }];
  }),
);

const SET = { name: 's', template: 't', executor: 'noop', targets: [] };
// A page may give a key twice, to show its forms.
const load = (text) =>
  yaml.load(text, { json: true, schema: yaml.CORE_SCHEMA.extend({ implicit: [yaml.types.merge] }) });

// Has the program read a document, and returns its complaint, if it has one.
async function complaintAbout(site, kind, text) {
  site.write('t/main.tf', 'variable "v" { default = null }');
  site.write(kind === 'config' ? 'home/config.yaml' : 'fleet.yaml', text);
  const command = site.spawn(kind === 'config' ? 'set list' : 'apply -f fleet.yaml --dry-run');
  const { err } = await command.exits([0, 2]);
  return command.child.exitCode === 0 ? undefined : err;
}

// Lists each map of fixed keys as {path, properties}. In a path, 0 stands for a list's item.
function mapsOf(root, node = root, path = []) {
  if (node.$ref) return mapsOf(root, root.definitions[node.$ref.split('/').at(-1)], path);
  if (node.properties) assert.equal(node.additionalProperties, false, `${path} takes unknown keys`);
  return [
    ...(node.properties ? [{ path, properties: node.properties }] : []),
    ...Object.entries(node.properties ?? {}).flatMap(([key, child]) => mapsOf(root, child, [...path, key])),
    ...(node.items ? mapsOf(root, node.items, [...path, 0]) : []),
    ...(node.additionalProperties ? mapsOf(root, node.additionalProperties, [...path, 'any']) : []),
    // A list's item may also stand alone, which the list speaks for.
    ...(node.anyOf?.[0].items ? node.anyOf.slice(0, 1) : (node.anyOf ?? [])).flatMap((each) =>
      mapsOf(root, each, path),
    ),
  ];
}

function withUnknownKey(base, [step, ...rest]) {
  if (step === undefined) return { ...base, unheard_of: 1 };
  if (step === 0) return [withUnknownKey(base?.[0], rest)];
  const document = { ...base, [step]: withUnknownKey(base?.[step], rest) };
  if (step === 'stored_template') delete document.template;
  return document;
}

for (const [kind, base] of [
  ['manifest', { sets: [SET] }],
  ['config', { directory: { file: '../org.yaml' } }],
])
  test(`the program prints the schema of a ${kind}, which has just the keys that it takes`, async (t) => {
    const site = new Site(t, '', '');
    const { schema, validate } = KINDS[kind];
    assert.equal((await site.cli(`schema ${kind}`, 0, { STACKFAN_HOME: `${site.dir}/none` })).out, textOf(kind));
    assert(validate(base));
    const maps = mapsOf(schema);
    assert(maps.length > 10);
    for (const { path, properties } of maps) {
      const document = withUnknownKey(base, path);
      assert(!validate(document), `${path}`);
      const complaint = await complaintAbout(site, kind, JSON.stringify(document));
      const taken = /unknown key 'unheard_of'.* the keys are ([\w, ]+)\./.exec(complaint)?.[1].split(', ');
      assert.deepEqual(Object.keys(properties).sort(), taken?.sort(), `${path}: ${complaint}`);
      for (const [key, property] of Object.entries(properties)) assert(property.description, `${path} ${key}`);
    }
  });

test('the schemas and the program agree on the forms of values', async (t) => {
  const site = new Site(t, '', '');
  const set = (lines) => `sets:\n  name: s\n  template: t\n  executor: noop\n  ${lines.join('\n  ')}`;
  const home = (...lines) => ['directory: {file: ../org.yaml}', ...lines].join('\n');
  const lenient = set([
    'description: 2024',
    'targets: {ou: /prod, regions: r1, exclude_tags: {tier: 1}}',
    'rules: [&rule {ou: /prod, vars: {v: [1, {a: null}]}}, {<<: *rule, region: r1}]',
    'waves: [1, 10%, {count: "1", bake: 90, gate: Yes, tolerance: 0}]',
    'approval: ALWAYS',
    'auto_deploy: 1',
    'timeout: 2H',
    'preferences: {max_concurrent: 10%, tolerance: 0, soft: "on", region_order: r1}',
    'schedules: {do: Drift, rate: 6h}',
  ]);
  const faults = ['approval: sometimes', 'timeout: 1y', 'waves: [{count: 0}]', 'description:', 'vars: {v: }'];
  for (const [kind, text, isValid] of [
    ['manifest', lenient, true],
    ['manifest', set([]), false],
    ['manifest', set(['targets: {ou: /, regions: []}']), false],
    ['manifest', set(['targets: []', 'stored_template: t']), false],
    ...faults.map((line) => ['manifest', set(['targets: []', line]), false]),
    ['config', home('workers: "4"', 'member_sets: Off', 'server:', 'tofu: {timeout: 90, pass_env: }'), true],
    ['config', home('credentials: {huawei: , plan_agency: 7}', 'aws: {credential_process: a b}'), true],
    ['config', home('workers: 0'), false],
    ['config', home('tofu: {pass_env: A}'), false],
    ['config', home('credentials: {agency: a}'), false],
    ['config', home('credentials: {huawei: {}, plan_agency: }'), false],
    ['config', 'workers: 4', false],
  ]) {
    const complaint = await complaintAbout(site, kind, text);
    assert.equal(complaint === undefined, isValid, `${text}\n${complaint}`);
    assert.equal(KINDS[kind].validate(load(text)), isValid, `${text}\n${ajv.errorsText(KINDS[kind].validate.errors)}`);
  }
});

// Returns [where, text] for each YAML file, and each YAML block of a page.
function yamlTexts() {
  const below = (top) => fs.readdirSync(`${SOURCE}/${top}`, { recursive: true }).map((name) => `${top}/${name}`);
  return ['README.md', ...below('docs'), ...below('examples')].flatMap((name) => {
    if (!/\.(md|ya?ml)$/.test(name)) return [];
    const text = fs.readFileSync(`${SOURCE}/${name}`, 'utf8');
    if (!name.endsWith('.md')) return [[name, text]];
    return [...text.matchAll(/^ *```ya?ml\n(.*?)^ *```/gms)].map((match) => [name, match[1]]);
  });
}

// A page may show only some sections, some sets, or some keys of a set. Returns the kind and a whole document.
function complete(document) {
  const hasKeyOf = ({ properties }, map) => Object.keys(map).some((key) => key in properties);
  if (document.sets) return ['manifest', document];
  if (hasKeyOf(KINDS.config.schema, document)) return ['config', { directory: { file: 'org.yaml' }, ...document }];
  const parts = [document].flat();
  if (!hasKeyOf(KINDS.manifest.schema.definitions.set, parts[0])) return [];
  const sets = parts.map((part) => ({ ...SET, ...part, ...(part.stored_template && { template: undefined }) }));
  return ['manifest', { sets }];
}

test('every manifest and configuration in the manual and the examples is valid', () => {
  const counts = { manifest: 0, config: 0 };
  for (const [name, text] of yamlTexts().filter(([name]) => !name.includes('tosca'))) {
    const [kind, whole] = complete(load(text) ?? {});
    if (!kind) continue;
    assert(KINDS[kind].validate(whole), `${name}: ${JSON.stringify(KINDS[kind].validate.errors)}`);
    counts[kind]++;
  }
  assert(counts.manifest >= 4 && counts.config >= 12, JSON.stringify(counts));
});
