// What the compiled language means, according to real tofu.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { suite, ToscaSite } from '../../harness/tosca.js';

const outputsOf = (values) => Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value }]));

function seeded(seed) {
  return (bound) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((seed / 2 ** 32) * bound);
  };
}

// Pieces that mean something in HCL's templates, in JSON or in the element table.
const PIECES = [
  '$',
  '%',
  '{',
  '}',
  '${',
  '%{',
  '$${',
  '~',
  '"',
  '\\',
  '\n',
  '\r',
  '\t',
  ' ',
  'a',
  '1',
  '@',
  '<name>',
  '=',
  '//',
  'é',
  '云',
  '\uFEFF',
  'var.x',
];
const randomText = (pick) => Array.from({ length: pick(6) }, () => PIECES[pick(PIECES.length)]).join('');

suite('the language on real tofu', () => {
  test('functions', async (t) => {
    const site = new ToscaSite(t);
    await site.compile(`inputs:
  csv: {default: "a,b,c"}
  at: {type: integer, default: 1}
  stage: {default: dev}
  version: {default: 5.7}
  text: {default: '\${who} and \${who} owe $5 to \${other}$\${who}'}
  zones: {default: [x, y]}
mappings:
  sizes:
    dev: {disk: 10, engine: 1.10, account: 007, zones: [a]}
    prod: {disk: 99, engine: 8.0, account: 008, zones: [a, b]}
node_templates: {}
outputs:
  split: {value: {split: [",", get_input: csv]}}
  select: {value: {select: [get_input: at, split: [",", get_input: [csv]]]}}
  select-now: {value: {select: ["2", [p, q, r]]}}
  lengths:
    value:
      - get_list_length: {split: [",", get_input: csv]}
      - get_list_length: [get_input: zones]
      - get_list_length: [1, 2, 3, 4]
      - get_list_length: [one]
      - get_list_length: {get_in_map: [sizes, get_input: stage, zones]}
  concat: {value: {concat: [n, 1.50, true, get_input: at, get_input: HuaweiCloud.NoValue]}}
  number-as-text: {value: {concat: [get_input: at]}}
  base64: {value: {base64_encode: {concat: [云, get_input: at]}}}
  mapped: {value: [get_in_map: [sizes, get_input: stage, disk], get_in_map: [sizes, get_input: stage, engine], get_in_map: [sizes, dev, account]]}
  replace: {value: {replace: ['\${a}-\${b}-\${c}', {a: '\${b}', b: {get_input: at}}]}}
  replace-later: {value: {replace: [get_input: text, {who: '\${other}', other: 7}]}}
  version: {value: {get_input: version}}
  pseudo: {value: [get_input: Cloud.Region, get_input: HuaweiCloud.DomainId, get_input: HuaweiCloud.StackName, get_input: HuaweiCloud.PeriodNum]}
`);
    const given = {
      stage: 'prod',
      version_: '8.0',
      stackfan_region: 'r1',
      stackfan_account_id: '01',
      stackfan_set_name: 's',
    };
    assert.deepEqual(await site.apply(given), {
      split: ['a', 'b', 'c'],
      select: 'b',
      'select-now': 'r',
      lengths: [3, 2, 4, 1, 2],
      concat: 'n1.50true1',
      'number-as-text': '1',
      base64: Buffer.from('云1').toString('base64'),
      mapped: [99, '8.0', '007'],
      replace: '${b}-1-${c}',
      'replace-later': '${other} and ${other} owe $5 to 7$${other}',
      version_: '8.0',
      pseudo: ['r1', '01', 's', 1],
    });
  });

  test('conditions choose values, and which elements exist', async (t) => {
    const site = new ToscaSite(t);
    await site.compile(`inputs:
  stage: {default: dev}
  port: {type: integer, default: 80}
  audited: {type: boolean, default: false}
  note: {required: false}
  loose: {default: [[x]]}
conditions:
  careful: {cond_or: [is-prod, get_input: audited]}
  is-prod: {cond_eq: [get_input: stage, prod]}
  true-always: true
  plain: {cond_and: [cond_not: [careful], cond_eq: ["80", get_input: port]]}
  silent: {cond_eq: [get_input: note, get_input: HuaweiCloud.NoValue]}
node_templates:
  user:
    type: HuaweiCloud.Test.Value
    properties:
      peerName: {get_reference: vault}
      size: {cond_if: [careful, LARGE, get_input: HuaweiCloud.NoValue]}
  vault:
    type: HuaweiCloud.Test.Value
    condition: careful
    properties: {value: {keys: [k0, k1]}}
outputs:
  plain: {value: {cond_if: [plain, [1, 2], {a: b}]}}
  unchosen: {value: {cond_if: [true-always, [ok], [select: [9, split: [x, get_input: stage]]]]}}
  mixed: {value: [cond_if: [plain, 80, auto], cond_if: [plain, true, 1], cond_if: [plain, select: [0, get_input: loose], z]]}
  inline: {value: {cond_if: [cond_eq: [get_input: port, get_input: stage], same, other]}}
  silent: {value: {cond_if: [silent, true, false]}}
  vault: {value: [get_attribute: [vault, refName], concat: [<, get_attribute: [vault, refName], ">"], get_attribute: [vault, value, keys, 1]]}
  user: {value: [get_attribute: [user, peer], get_attribute: [user, loud], get_attribute: [user, size]]}
`);
    assert.deepEqual(await site.apply(), {
      plain: [1, 2],
      unchosen: ['ok'],
      mixed: [80, true, ['x']],
      inline: 'other',
      silent: true,
      vault: [null, '<>', null],
      user: [null, null, 1],
    });
    assert.deepEqual(
      site.state.resources.filter((each) => each.instances.length).map((each) => each.name),
      ['user'],
    );
    assert.deepEqual(await site.apply({ stage: '80', audited: true, note: 'x' }), {
      plain: { a: 'b' },
      unchosen: ['ok'],
      mixed: ['auto', 1, 'z'],
      inline: 'same',
      silent: false,
      vault: ['vault', '<vault>', 'k1'],
      user: ['vault', 'VAULT', 3],
    });
  });

  test('references, requirements, several instances and a policy', async (t) => {
    const site = new ToscaSite(t);
    await site.compile(`inputs:
  many: {type: integer, default: 1}
node_templates:
  linked: {type: HuaweiCloud.Test.Value, requirements: [peerId: {node: 1st}, dependency: pair]}
  named: {type: Cloud.Test.Value, properties: {peerName: {get_reference: [1st]}}}
  1st: {type: HuaweiCloud.Test.Value}
  pair: {type: HuaweiCloud.Test.Value, properties: {instances: 2}}
  some: {type: HuaweiCloud.Test.Value, properties: {instances: {get_input: many}}}
policies:
  seen: {type: HuaweiCloud.Test.Mark, properties: {mark: seen}, targets: [1st, some]}
outputs:
  id: {value: {get_reference: 1st}}
  peers: {value: [get_attribute: [linked, peer], get_attribute: [named, peer]]}
  pair-name: {value: {get_reference: pair}}
  some: {value: [get_attribute: [some, refName], select: [0, get_attribute: [some, refName]], get_list_length: {get_reference: some}]}
`);
    const first = await site.apply();
    assert.deepEqual(first, {
      id: first.id,
      peers: [first.id, '1st'],
      'pair-name': ['pair', 'pair'],
      some: ['some', 'some', 1],
    });
    const instancesOf = (name) => site.state.resources.find((each) => each.name === name).instances;
    assert.equal(instancesOf('_1st')[0].attributes.id, first.id);
    assert.deepEqual(instancesOf('linked')[0].dependencies, ['terraform_data._1st', 'terraform_data.pair']);
    assert.deepEqual((await site.apply({ many: 3 })).some, [['some', 'some', 'some'], 'some', 3]);
    const marks = ['seen__1st', 'seen_some'].flatMap(instancesOf).map((each) => each.attributes.input.value);
    assert.deepEqual(marks, ['seen 1st', 'seen some', 'seen some', 'seen some']);
  });

  test('each constraint lets its edge pass, and refuses what is past it', async (t) => {
    const rows = [
      [{ type: 'integer' }, 3, 3.5, 'be a whole number'],
      [{ type: 'ip' }, '10.0.0.1', '10.0.0.256', 'be an IP address'],
      [{ type: 'ip' }, 'fe80::1', '10.0.0.0/8', 'be an IP address'],
      [{ type: 'enum', constraints: { valid_values: [1, '${b}'] } }, '1', 'b', 'be one of: 1, ${b}'],
      [{ type: 'integer', constraints: { valid_values: ['1', 2] } }, 1, 3, 'be one of: 1, 2'],
      [{ type: 'boolean', constraints: { equal: true } }, true, false, 'be true'],
      [{ constraints: { greater_than: 1 } }, 1.5, 1, 'be greater than 1'],
      [{ constraints: { greater_or_equal: -1 } }, -1, -2, 'be at least -1'],
      [{ type: 'float', constraints: { less_than: 0.5 } }, 0.4, 0.5, 'be less than 0.5'],
      [{ constraints: { less_or_equal: 2 } }, 2, 3, 'be at most 2'],
      [{ constraints: { in_range: [1, 'UNBOUNDED'] } }, 1, 0, 'be at least 1'],
      [{ required: false, constraints: { in_range: [1, 5] } }, null, 6, 'be at most 5'],
      [{ type: 'string', default: '5', constraints: { in_range: [1, 9] } }, '9', '10', 'be at most 9'],
      [{ type: 'string', constraints: { greater_than: 0 } }, '1', 'many', 'be greater than 0'],
      [{ default: 1, constraints: { valid_values: [1, 'auto'] } }, 'auto', 2, 'be one of: 1, auto'],
      [{ default: 123, constraints: { regex: '^\\w+$' } }, 'abc', 'a-c', 'match'],
      [{ constraints: { min_length: 2 } }, '云云', '云', 'have a length of at least 2'],
      [{ type: 'list', constraints: { max_length: 1 } }, ['a'], ['a', 'b'], 'have a length of at most 1'],
      [{ constraints: { regex: '^[\\u4e00-\\u9fa5\\w]{2}$' } }, '云a', '云-', 'match'],
      [{ type: 'password', constraints: { regex: '^(?=.*\\d)(?!.*root).{6,}$' } }, 'hunter2', 'root-hunter2', 'match'],
      [{ type: 'password', constraints: { regex: '^(?=.*\\d)(?!.*root).{6,}$' } }, 'hunter2', 'hunter-two', 'match'],
    ];
    const column = (index) => Object.fromEntries(rows.map((row, i) => [`i${i}`, row[index]]));
    const site = new ToscaSite(t);
    await site.compile({ inputs: column(0), node_templates: {} });
    assert.equal((await site.tryApply(column(1))).code, 0);
    const { text } = await site.tryApply(column(2));
    const flat = text.replace(/\s+/g, ' ');
    rows.forEach((row, i) => assert(flat.includes(`The input 'i${i}' must ${row[3]}`), `i${i} in ${text}`));
    assert(!text.includes('hunter'), text);
  });

  test('whatever comes of a secret is sensitive, and nothing else is', async (t) => {
    const site = new ToscaSite(t);
    await site.compile(`inputs:
  key: {type: secret, default: hunter2}
  pin: {type: integer, invisible: true, default: 1234}
mappings:
  keys: {a: {key: {get_input: key}, open: sesame}}
conditions:
  weak: {cond_eq: [get_input: pin, 1234]}
node_templates:
  holder: {type: HuaweiCloud.Test.Value, condition: weak, properties: {value: {get_input: key}}}
outputs:
  direct: {value: {get_input: pin}}
  inside: {value: {list: [base64_encode: {get_input: key}]}}
  chosen: {value: {cond_if: [weak, a, b]}}
  mapped: {value: {get_in_map: [keys, select: [0, split: [",", a]], key]}}
  held: {value: {get_attribute: [holder, value]}}
  asked: {value: x, sensitive: true}
  shown: {value: [get_input: pin], sensitive: false}
  open: {value: {get_in_map: [keys, select: [0, split: [",", a]], open]}}
  id: {value: {get_reference: holder}}
`);
    assert.deepEqual((await site.apply()).shown, [1234]);
    assert.deepEqual(
      Object.keys(site.state.outputs).filter((name) => !site.state.outputs[name].sensitive),
      ['id', 'open', 'shown'],
    );
  });

  test('any text stays text, wherever it stands', async (t) => {
    const pick = seeded(10);
    const texts = Array.from({ length: 150 }, () => randomText(pick));
    const pairs = texts.map((text, i) => [text, texts.at(i - 1)]);
    const keyed = Object.fromEntries(texts.map((text, i) => [text, i]));
    const x = { get_input: 'x' };
    const site = new ToscaSite(t);
    await site.compile({
      description: texts.join(''),
      inputs: { x: { default: '{' }, given: { default: [texts, keyed], description: '${' } },
      mappings: { m: { '{': { texts } } },
      node_templates: { e: { type: 'HuaweiCloud.Test.Value', properties: { value: [texts, keyed] } } },
      outputs: {
        ...outputsOf({
          given: { get_input: 'given' },
          property: { get_attribute: ['e', 'value'] },
          mapped: { get_in_map: ['m', x, 'texts'] },
          joined: pairs.map((pair) => ({ concat: pair })),
          around: pairs.map(([a, b]) => ({ concat: [a, x, b] })),
          inCode: { cond_if: [{ cond_eq: [x, '{'] }, [pairs.map(([a, b]) => ({ concat: [a, x, b] })), keyed], []] },
        }),
        described: { value: 1, description: '%{ ${' },
      },
    });
    const around = pairs.map((pair) => pair.join('{'));
    assert.deepEqual(await site.apply(), {
      given: [texts, keyed],
      property: [texts, keyed],
      mapped: texts,
      joined: pairs.map((pair) => pair.join('')),
      around,
      inCode: [around, keyed],
      described: 1,
    });
  });

  test('random expressions have the values that a model gives them', async (t) => {
    const pick = seeded(11);
    const inputs = { a: 'p,q', b: '', n: 1 };
    const oneOf = (...options) => options[pick(options.length)]();
    // Each gives an expression and its value.
    const condition = (depth) => {
      const combine = (name, operands, compute) => [
        { [name]: operands.map(([source]) => source) },
        compute(operands.map(([, value]) => value)),
      ];
      const equal = () => combine('cond_eq', [text(depth - 1), text(depth - 1)], ([a, b]) => a === b);
      const two = () => [condition(depth - 1), condition(depth - 1)];
      if (depth <= 0) return equal();
      return oneOf(
        equal,
        () => combine('cond_not', [condition(depth - 1)], ([a]) => !a),
        () => combine('cond_and', two(), ([a, b]) => a && b),
        () => combine('cond_or', two(), ([a, b]) => a || b),
      );
    };
    const text = (depth) => {
      const name = ['a', 'b'][pick(2)];
      const literal = ['', 'p,q', '1', '$'][pick(4)];
      if (depth <= 0)
        return oneOf(
          () => [literal, literal],
          () => [{ get_input: name }, inputs[name]],
          () => [{ concat: [{ get_input: 'n' }] }, '1'],
        );
      const [[a, left], [b, right]] = [text(depth - 1), text(pick(depth))];
      const parts = left.split(',');
      return oneOf(
        () => [{ concat: [a, b] }, left + right],
        () => [{ base64_encode: a }, Buffer.from(left).toString('base64')],
        () => [{ select: [parts.length - 1, { split: [',', a] }] }, parts.at(-1)],
        () => [{ select: [{ get_input: 'n' }, [a, b]] }, right],
        () => [{ concat: [{ get_list_length: { split: [',', a] } }] }, `${parts.length}`],
        () => [{ replace: [{ concat: [a, '${k}'] }, { k: b }] }, left + right],
        () => {
          const [source, holds] = condition(depth - 1);
          return [{ cond_if: [source, a, b] }, holds ? left : right];
        },
      );
    };
    const cases = Array.from({ length: 200 }, () => text(1 + pick(4)));
    const site = new ToscaSite(t);
    await site.compile({
      inputs: { a: {}, b: {}, n: { type: 'integer' } },
      node_templates: {},
      outputs: outputsOf({ all: cases.map(([source]) => source) }),
    });
    assert.deepEqual(
      (await site.apply(inputs)).all,
      cases.map(([, value]) => value),
    );
  });

  test('a copy of a batch starts only after the one a step before it has ended', async (t) => {
    const site = new ToscaSite(t);
    const step = (name) => `{type: HuaweiCloud.Test.Step, properties: {name: ${name}, ledger: ../ledger}`;
    const item = (name) => `{element: HuaweiCloud.Test.Step, properties: "{name: ${name}{{item}}, ledger: ../ledger}"}`;
    const compiled = await site.compile(`inputs:
  step: {default: 2}
node_templates:
  last: ${step('last')}, requirements: [dependency: {node: work}]}
  work:
    type: HuaweiCloud.AOS.Batch
    requirements: [dependency: {node: first}]
    properties: {limit: 5, step: {get_input: step}, items: [${item('a')}, ${item('b')}]}
  first: ${step('first')}}
`);
    assert.deepEqual(compiled.resource.terraform_data['work-4'].depends_on, [
      'terraform_data.work-2',
      'terraform_data.work-2-2',
    ]);
    assert.match((await site.tryApply({ step: 3 })).text, /The input 'step' must keep its default/);
    await site.apply();
    const ledger = site.read('ledger').trim().split('\n');
    assert.equal(ledger.length, 24);
    assert.deepEqual(
      [...ledger.slice(0, 2), ...ledger.slice(-2)],
      ['start first', 'end first', 'start last', 'end last'],
    );
    for (const copy of [1, 2, 3]) {
      const ends = ['a', 'b'].map((name) => ledger.indexOf(`end ${name}${copy}`));
      const starts = ['a', 'b'].map((name) => ledger.indexOf(`start ${name}${copy + 2}`));
      assert(Math.max(...ends) < Math.min(...starts), ledger.join('\n'));
    }
  });

  test("a batch's text takes values, which cannot change its shape", async (t) => {
    const site = new ToscaSite(t);
    await site.compile(`inputs:
  base: {type: integer, default: -7}
  stage: {default: dev}
mappings:
  copies: {dev: {count: 2}, prod: {count: 3}}
node_templates:
  peer-1: {type: HuaweiCloud.Test.Value}
  peer-2: {type: HuaweiCloud.Test.Value}
  peer-3: {type: HuaweiCloud.Test.Value}
  work:
    type: HuaweiCloud.AOS.Batch
    properties:
      limit: {get_in_map: [copies, get_input: stage, count]}
      values:
        base: {get_input: base}
        tricky: "a: [b, {{ item }}"
        zones: [x, y, z]
        who: {name: everybody}
      items:
        - element: HuaweiCloud.Test.Value
          values: {who: {name: {get_attribute: [peer-1, refName]}}}
          properties: |
            {# A comment,
               on two lines #}
            peerName: {get_reference: "peer-{{ item }}"}
            value:
              port: 80{{ offset }}
              key-{{ item }}: "{{ (item + 1) * 2 }}"
              all: [{{ tricky }}, {{ zones[offset] ~ '/' ~ limit }}, {{ who.name }}, '{% raw %}{{ item }}{% endraw %}']
              sums: [{{ base // 2 }}, {{ base % 3 }}, {{ (0 - 7) // 2 }}, {{ (0 - 7) % 3 }}, {{ base - item * 2 }}]
outputs:
  values: {value: {get_attribute: [work, value]}}
  peers: {value: {get_attribute: [work, peer]}}
`);
    assert.deepEqual(await site.apply(), {
      peers: ['peer-1', 'peer-2'],
      values: [
        {
          port: 800,
          'key-1': '4',
          all: ['a: [b, {{ item }}', 'x/2', 'peer-1', '{{ item }}'],
          sums: [-4, 2, -4, 2, -9],
        },
        {
          port: 801,
          'key-2': '6',
          all: ['a: [b, {{ item }}', 'y/2', 'peer-1', '{{ item }}'],
          sums: [-4, 2, -4, 2, -11],
        },
      ],
    });
    assert.deepEqual((await site.apply({ stage: 'prod' })).peers, ['peer-1', 'peer-2', 'peer-3']);
  });
});
