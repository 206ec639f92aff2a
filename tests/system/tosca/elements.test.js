// The built-in table of elements. Its providers are not installed, so nothing here meets their schemas.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { SOURCE } from '../../harness/server.js';
import { EXAMPLES, suite, ToscaSite } from '../../harness/tosca.js';

const read = (path) => fs.readFileSync(path, 'utf8');
const FAMILIES = fs
  .readdirSync(`${EXAMPLES}/elements`)
  .filter((name) => name.endsWith('.yaml'))
  .map((name) => `${EXAMPLES}/elements/${name.slice(0, -5)}`);
const ROWS = [...read(`${SOURCE}/schema/tosca_elements.yaml`).matchAll(/^ {2}([A-Z]\w+\.[\w.]+):(.*)/gm)];
const TYPES = ROWS.filter(([, , rest]) => !rest.includes('unmapped')).map(([, name]) => name);

// What the table's expressions read from the cloud, beyond plain text.
const ANSWERS = {
  spec: JSON.stringify({
    basic: { region: 'r1' },
    parameters: { custom: { scaleDownEnabled: false, logLevel: 4 }, flavor1: { replicas: 1 } },
  }),
  charts: [
    ['old', '1.0.0'],
    ['wanted', '4.9.0'],
  ].map(([id, version]) => ({ id, version, name: 'redis' })),
  endpoints: ['Internal', 'External'].map((type) => ({ type, url: `https://${type}` })),
  certificate_clusters: [{ certificate_authority_data: btoa('authority') }],
  certificate_users: [{ client_certificate_data: btoa('certificate'), client_key_data: btoa('key') }],
  eips: [{ public_ip: '192.0.2.1' }],
  flavors: [{ name: 'redis.ha' }],
  network: [{ fixed_ip_v4: '10.8.1.30' }],
  private_ips: ['10.8.1.40'],
  db: [{ port: 3306 }],
  object: { metadata: { name: 'name' }, spec: { ports: [{ nodePort: 30080 }] } },
};

// Each block becomes a terraform_data that holds its arguments, and each reference a made-up answer.
function withoutProviders(text) {
  const compiled = JSON.parse(text);
  const blocks = {};
  const locals = { ...compiled.locals };
  const attributes = [...text.matchAll(/(?:huaweicloud|kubernetes)_\w+\.[\w-]+(?:\[[^\]]+\])?\.(\w+)/g)].map(
    ([, name]) => [name, name],
  );
  locals.answer = { ...Object.fromEntries(attributes), ...ANSWERS };
  for (const [type, labels] of [...Object.entries(compiled.data ?? {}), ...Object.entries(compiled.resource)]) {
    for (const [label, { count, ...input }] of Object.entries(labels)) {
      blocks[`${type}__${label}`] = { count, input };
      locals[`${type}__${label}`] =
        count === undefined ? '${local.answer}' : `\${[for each in terraform_data.${type}__${label} : local.answer]}`;
    }
  }
  if (compiled.provider) blocks.provider = { input: compiled.provider.kubernetes[0] };
  const module = { variable: compiled.variable, output: compiled.output, locals, resource: { terraform_data: blocks } };
  return JSON.stringify(module).replace(
    /(?:data\.)?((?:huaweicloud|kubernetes)_\w+)\.([\w-]+)(?=[.[])/g,
    'local.$1__$2',
  );
}

const inputsOf = (site, name) =>
  site.state.resources.find((each) => each.name.endsWith(name))?.instances.map((each) => each.attributes.input.value) ??
  [];

const EVALUATED = {
  cluster: (of) => {
    assert.equal(of('cce_release__cache')[0].chart_id, 'wanted');
    assert.deepEqual(JSON.parse(of('cce_addon__scaler')[0].values.custom_json), {
      cluster_id: 'id',
      tenant_id: 'current_project_id',
      logLevel: 4,
      scaleDownEnabled: true,
      scaleDownUtilizationThreshold: 0.4,
    });
  },
  databases: (of, outputs) =>
    assert.deepEqual([of('dcs_instance__cache')[0].flavor, outputs.orders], ['redis.ha', '10.8.1.40:3306']),
  functions: (of) => {
    assert.equal(of('api_gateway_group__group')[0].name, 'a_1_group');
    assert.deepEqual(JSON.parse(of('fgs_function_trigger__hourly')[0].event_data), {
      name: 'a-1-hourly',
      schedule: '1h',
      schedule_type: 'Rate',
      user_event: 'tick',
    });
    assert.deepEqual(JSON.parse(of('__on-upload')[0].event_data), {
      name: 'a-1-on-upload',
      bucket: 'uploads',
      events: ['s3:ObjectCreated:*'],
      suffix: '.csv',
    });
    assert.deepEqual(JSON.parse(of('__on-news')[0].event_data), { topic_urn: 'urn:smn:a-1:current_project_id:name' });
    assert.equal(JSON.parse(of('fgs_function__worker')[0].user_data).RETRIES, '3');
  },
  network: (of) => {
    assert.deepEqual(
      [...of('lb_member__by-address'), ...of('lb_member__by-server')].map((each) => each.address),
      ['10.8.1.21', '10.8.1.22', '10.8.1.30'],
    );
    assert.deepEqual(of('vpc_eip_associate__balancer_association'), [
      { port_id: 'vip_port_id', public_ip: '192.0.2.1' },
    ]);
    assert.equal(of('antiddos_basic__shield_addresses').length, 2);
  },
  servers: (of) => {
    const [server] = of('compute_instance__web');
    assert.deepEqual(
      [server.tags, atob(server.user_data)],
      [{ team: 'shop' }, '#!/bin/sh\necho "bucket" > "${HOME}/bucket"\n'],
    );
    assert.deepEqual(
      ['compute_volume_attach__web_volume_1', 'antiddos_basic__shield_web'].map((name) => of(name).length),
      [2, 2],
    );
    assert.match(of('obs_bucket__files')[0].bucket, /^aos-[0-9a-f]{32}$/);
  },
  workloads: (of, outputs) => {
    const [{ host, client_key: key }] = of('provider');
    assert.deepEqual([host, key, outputs.port], ['https://External', 'key', 30080]);
  },
};

suite('the table of elements', () => {
  test('each example compiles to the file beside it, with no warning', async (t) => {
    const site = new ToscaSite(t, '');
    for (const family of FAMILIES) {
      const { out, err } = await site.cli(`tosca compile ${family}.yaml`);
      assert.equal(err, '');
      assert.equal(out, read(`${family}.tf.json`), family);
    }
  });

  test('each type is in the manual, and has an example or says that it has no equivalent', async (t) => {
    assert(TYPES.length > 50);
    const manual = read(`${SOURCE}/docs/reference/tosca.md`);
    assert.deepEqual(
      TYPES.filter((type) => !manual.includes(`\`${type}\``)),
      [],
    );
    const examples = FAMILIES.map((family) => read(`${family}.yaml`)).join('');
    const rest = TYPES.filter((type) => !examples.includes(` HuaweiCloud.${type}\n`));
    assert(rest.length > 0);
    const entries = (types) =>
      Object.fromEntries(
        types.map((type) => [
          type,
          { type: `HuaweiCloud.${type}`, targets: type.startsWith('APM') ? ['x'] : undefined },
        ]),
      );
    const template = {
      node_templates: entries(rest.filter((type) => !type.startsWith('APM'))),
      policies: entries(rest.filter((type) => type.startsWith('APM'))),
    };
    const refusal = await new ToscaSite(t, '').compile(template).catch((error) => error.message);
    for (const type of rest) assert(refusal.includes(`HuaweiCloud.${type} has no equivalent in Terraform: `), type);
  });

  test("what AOS's own templates leave untyped, empty or unset", async (t) => {
    const site = new ToscaSite(t, '');
    const compiled = await site.compile(`inputs:
  ha: {}
  root: {default: 12345678}
  title: {default: ""}
  schema: {}
conditions:
  wide: {cond_eq: [get_input: ha, true]}
node_templates:
  early: {type: HuaweiCloud.SMN.Topic, properties: {name: "", displayName: {get_input: root}}}
  net:
    type: HuaweiCloud.VPC.Subnet
    properties:
      name: {get_input: title}
      vpc: v
      cidr: 10.0.0.0/24
      gateway: {cond_if: [wide, 10.0.0.9, get_input: HuaweiCloud.NoValue]}
  wall: {type: HuaweiCloud.VPC.SecurityGroup, condition: wide}
  web:
    type: HuaweiCloud.ECS.CloudServer
    properties: {flavor: f, imageId: i, nics: [subnetId: s], securityGroups: [id: g, id: {get_reference: wall}], publicIP: {id: e}}
  out:
    type: HuaweiCloud.NAT.SNatRule
    properties:
      natGatewayId: n
      floatingIpId: e
      subnetId: {cond_if: [wide, s, get_input: HuaweiCloud.NoValue]}
      cidr: {cond_if: [wide, get_input: HuaweiCloud.NoValue, 10.0.0.0/8]}
  scaler: {type: HuaweiCloud.CCE.Addon.AutoScaler, properties: {clusterId: c, scaleDownEnabled: {get_input: ha}}}
  db:
    type: HuaweiCloud.RDS.MySQL
    properties:
      {vpcId: v, subnetId: s, securityGroupId: g, flavor: f, availabilityZone: a, dataStore: {dbtype: MySQL, version: 5.7},
       volume: {volumetype: COMMON, size: 40}, HA: {enable: {get_input: ha}}, dbRootPassword: {get_input: root},
       dataBase: {name: {get_input: schema}}, dbUser: {name: shop, userPassword: {get_input: root}}}
policies:
  shield:
    type: HuaweiCloud.AntiDDos.Service
    properties: {floatingIpId: other, trafficPos: 1, enableL7: false}
    targets: [web]
outputs:
  root: {value: {concat: [is, get_input: root]}}
`);
    site.write('work/main.tf.json', withoutProviders(JSON.stringify(compiled)));
    const deploy = async (variables) => {
      await site.apply({ stackfan_set_name: 'a', root: 'hunter2', ...variables });
      const first = (name) => inputsOf(site, name)[0];
      return {
        names: [first('__early').name, first('__net').name],
        gateway: first('__net').gateway_ip,
        groups: first('__web').security_group_ids,
        from: [first('__out').subnet_id, first('__out').cidr],
        shrinks: JSON.parse(first('__scaler').values.custom_json).scaleDownEnabled,
        zones: first('__db').availability_zone,
        made: ['__db_database', '__db_user', '__db_grant'].map((name) => inputsOf(site, name).length),
      };
    };
    assert.deepEqual(await deploy({ ha: 'false', schema: 'unset' }), {
      names: ['a-early', 'a-net'],
      gateway: '10.0.0.1',
      groups: ['g'],
      from: [null, '10.0.0.0/8'],
      shrinks: false,
      zones: ['a'],
      made: [0, 1, 0],
    });
    assert.deepEqual(await deploy({ ha: 'true', schema: 'shop', title: 'mine' }), {
      names: ['a-early', 'mine'],
      gateway: '10.0.0.9',
      groups: ['g', 'id'],
      from: ['s', null],
      shrinks: true,
      zones: ['a', 'a'],
      made: [1, 1, 1],
    });
    assert.deepEqual(inputsOf(site, '__shield_web'), [{ eip_id: 'other', traffic_threshold: 10 }]);
    assert.deepEqual([compiled.variable.root.sensitive, site.state.outputs.root.sensitive], [true, true]);
  });

  for (const [family, check] of Object.entries(EVALUATED)) {
    test(`tofu evaluates every expression of ${family}`, async (t) => {
      const site = new ToscaSite(t, '');
      const text = read(`${EXAMPLES}/elements/${family}.tf.json`);
      site.write('work/main.tf.json', withoutProviders(text));
      const required = Object.entries(JSON.parse(text).variable).filter(([, variable]) => !('default' in variable));
      const outputs = await site.apply(
        Object.fromEntries(required.map(([name]) => [name, name === 'password' ? 'hunter22' : 'a-1'])),
      );
      check((name) => inputsOf(site, name), outputs);
    });
  }
});
