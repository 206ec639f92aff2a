// TOSCA templates as stack sets.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { zip } from '../../harness/limits.js';
import { EXAMPLES, HEADER, suite, ToscaSite } from '../../harness/tosca.js';

const ROLLOUT = fs.readFileSync(`${EXAMPLES}/rollout.yaml`, 'utf8');
const offline = (t) => new ToscaSite(t, `${EXAMPLES}/offline_elements.yaml`);

suite('TOSCA in stack sets', () => {
  test('inputs, a mapping, a condition, attributes and a batch give each region its outputs', async (t) => {
    const site = offline(t);
    await site.cli(`set create shop --template ${EXAMPLES}/rollout.yaml --var shards=3`);
    await site.cli('instances create shop --account a1 --region cn-north-4,ap-southeast-1 --parallel-regions');
    await site.cli('instances update shop --account a1 --region ap-southeast-1 --var stage=prod --var shards=1');
    assert.deepEqual(await site.outputs('shop'), {
      'a1/cn-north-4': { cidr: '10.8.0.0/16', alarms: '', shards: ['bj-1-of-3', 'bj-2-of-3', 'bj-3-of-3'] },
      'a1/ap-southeast-1': { cidr: '10.9.0.0/16', alarms: 'shop-prod-alarms', shards: ['hk-1-of-1'] },
    });
    assert.match((await site.cli('deploy shop --var shards=5', 2)).err, /The input 'shards' must be at most 4/);

    site.write('saved.yml', `\uFEFF# As saved on Windows\n${ROLLOUT}`.replaceAll('\n', '\r\n'));
    assert.equal((await site.json('deploy shop --template saved.yml --skip-unchanged')).counts.unchanged, 2);
  });

  test('AOS.Stack nests stored templates of both languages, also in a batch', async (t) => {
    const site = offline(t);
    const child = (mark) => `${HEADER}inputs: {version: {}}
node_templates:
  topic: {type: HuaweiCloud.SMN.Topic, properties: {name: {concat: [${mark}, get_input: version, "@", get_input: HuaweiCloud.Region]}}}
outputs: {topic-name: {value: {get_reference: topic}}}`;
    site.write('first.yaml', child('old'));
    site.write('second.yaml', child('new'));
    site.write('plain.tf', 'variable "key" {}\noutput "pair" { value = [var.key, "b"] }\n');
    await site.cli('template create child --region r1 --template first.yaml');
    await site.cli('template add-version child --region r1 --template second.yaml');
    await site.cli('template create plain --region r1 --template plain.tf');
    site.write(
      'parent.yaml',
      `${HEADER}inputs: {key: {type: secret}}
node_templates:
  pinned: {type: HuaweiCloud.AOS.Stack, properties: {templateId: child, version: V1, inputs: {version: 0}}}
  skipped: {type: HuaweiCloud.AOS.Stack, properties: {templateId: child, deploy: false, inputs: {version: 0}}}
  plain: {type: HuaweiCloud.AOS.Stack, properties: {templateId: plain, inputs: {key: {get_input: key}}}}
  each:
    type: HuaweiCloud.AOS.Batch
    properties:
      limit: 2
      step: 1
      items: [{element: HuaweiCloud.AOS.Stack, properties: "{templateId: child, inputs: {version: {{ item }} }}"}]
outputs:
  names: {value: [get_attribute: [pinned, topic-name], get_attribute: [skipped, topic-name], get_attribute: [each, topic-name]]}
  secret: {value: {get_attribute: [plain, pair, 0]}}
  open: {value: {get_attribute: [plain, pair, 1]}, sensitive: false}`,
    );
    await site.cli('set create s --template parent.yaml --var key=hunter2');
    await site.cli('instances create s --account a1 --region r2');
    assert.deepEqual((await site.outputs('s'))['a1/r2'], {
      names: ['old0@r2', null, ['new1@r2', 'new2@r2']],
      secret: '<sensitive>',
      open: 'b',
    });
  });

  test('a manifest takes a file, a directory or a package, and all give one template', async (t) => {
    const site = offline(t);
    site.write('file.yaml', ROLLOUT);
    site.write('directory/blueprint.yaml', ROLLOUT);
    site.write(
      'package.zip',
      zip([
        ['blueprint.yaml', ROLLOUT],
        ['README.md', 'Notes'],
      ]),
    );
    site.write('converted.tf.json', (await site.cli('tosca compile file.yaml')).out);
    for (const source of ['directory', 'package.zip'])
      assert.equal((await site.cli(`tosca compile ${source}`)).out, site.read('converted.tf.json'));
    const manifest = (source) =>
      `sets: [{name: s, template: ${source}, executor: noop, targets: [{accounts: [a1], regions: [r1]}]}]`;
    for (const source of ['file.yaml', 'directory', 'package.zip']) {
      site.write('fleet.yaml', manifest(source));
      await site.cli('apply -f fleet.yaml');
    }
    assert.deepEqual(
      (await site.json('instances list s')).stack_instances.map((each) => each.revision),
      [1],
    );
  });

  test('mistakes are refused together, and warnings stay out of the output', async (t) => {
    const site = offline(t);
    site.write('bad.yaml', ROLLOUT.replace('VPC.VPC', 'VPC.VCP').replace('condition: is-prod', 'condition: is-live'));
    const refusal = await site.json('set create shop --template bad.yaml', 2);
    assert.match(
      refusal.error_msg,
      /2 problems:\nbad.yaml:25: unknown type .*\nbad.yaml:32: unknown condition 'is-live'/,
    );
    assert.deepEqual((await site.json('set list')).stack_sets, []);

    site.write(
      't.json',
      JSON.stringify({
        tosca_definitions_version: HEADER.split(' ')[1].trim(),
        inputs: { count: {} },
        node_templates: {},
      }),
    );
    const { json, err } = await site.cli('tosca compile t.json --json');
    assert.deepEqual(json, { variable: { count_: { type: 'string' } } });
    assert.match(err, /^Warning: t.json:1: .* set this input as 'count_'/);

    site.write('table.yaml', 'elements:\n  My.Type: {resourse: terraform_data}');
    const bad = await site.cli('tosca compile t.json', 2, { STACKFAN_TOSCA_ELEMENTS: 'table.yaml' });
    assert.match(bad.err, /STACKFAN_TOSCA_ELEMENTS: table.yaml:2: unknown key 'resourse'/);
  });
});
