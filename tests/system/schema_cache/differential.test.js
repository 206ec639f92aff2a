// Runs the same commands with the schema cache and without, and compares all that comes of them.
import assert from 'node:assert/strict';
import test from 'node:test';
import { CREATE_ONE, expectHas, suite, waitUntil } from '../../harness/cli.js';
import { ENGINES } from '../../harness/engines.js';
import { ProviderSite } from './site.js';

// Blanks what differs between any two runs.
const steady = (site, text) =>
  text
    .replaceAll(site.dir, 'DIR')
    .replaceAll(site.url, 'URL')
    .replace(/\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g, 'UUID')
    .replace(/20[2-9]\d-\d\d-\d\dT[\d:.]+Z/g, 'TIME')
    // When a provider dies, tofu may notice either the closed connection or the exit first.
    .replace(/Request cancelled/g, 'Plugin did not respond')
    .replace(/^The (plugin encountered an error|\S+ request was cancelled).*/gm, 'No answer.')
    .replace(/after \d+s/g, 'after Ns')
    .replace(/0x[0-9a-f]+\??|goroutine \d+/g, 'N');

// Tofu lists these in the order of a Go map.
const withSortedLists = (key, value) =>
  key === 'relevant_attributes' ? value.map((each) => JSON.stringify(each)).sort() : value;

/** Runs an operation, and notes its exit code, results, logs and plans, and the state and the API afterwards. */
async function observe(site, seen, command, started = site.spawn(`${command} --json`)) {
  const { code, json } = await started.exits([0, 1, 3, 4]);
  const { tasks } = await site.json('op logs s');
  const state = await site.cli('state pull s --account a1 --region r1', [0, 2]);
  // Resources are worked on side by side, so lines come in any order.
  const log = tasks.flatMap((task) => task.jobs.map((job) => steady(site, job.log))).join('\n');
  seen.push({
    command,
    code,
    counts: json.counts,
    groups: steady(site, JSON.stringify(json.groups ?? [])),
    log: log
      .split('\n')
      .filter((line) => !/Still \w+ing\.\.\./.test(line))
      .sort(),
    plans: site.lines('plans').map((plan) => JSON.parse(steady(site, plan), withSortedLists)),
    state: state.code === 0 && {
      ...JSON.parse(steady(site, state.out)),
      serial: 'counts writes, which tofu merges by chance',
    },
    writes: site.api.writes.splice(0).sort(),
  });
  site.write('plans', '');
  return { ...seen.at(-1), log, json };
}

/** Returns the site that had the cache. */
async function bothWays(t, options, scenario) {
  const [on, off] = await Promise.all(
    [true, false].map(async (cache) => {
      const site = await ProviderSite.start(t, { ...options, cache });
      const seen = [];
      await scenario(site, (command, started) => observe(site, seen, command, started));
      return { site, seen };
    }),
  );
  assert.deepEqual(on.seen, off.seen);
  assert.deepEqual(off.site.entries(), {});
  assert.notDeepEqual(on.site.entries(), {});
  return on.site;
}

const requiring = (...types) =>
  `terraform {\n  required_providers {\n${types.map((type) => `${type} = { source = "hashicorp/${type}" }\n`).join('')}  }\n}\n`;

const restProvider = (site, lines) => `
provider "restapi" {
  uri = "${site.url}"
  write_returns_object = true
  ${lines.join('\n')}
}`;

const restObject = (name, id, lines = []) => `
resource "restapi_object" "${name}" {
  path = "/objects"
  data = jsonencode({ id = ${id} })
  ${lines.join('\n')}
}`;

const FOR_EACH = (site) =>
  restProvider(site, ['alias = "each"', 'for_each = toset(["x", "y"])', 'headers = { X-Via = each.key }']) +
  restObject('each', 'each.key', ['for_each = { x = 1, y = 2 }', 'provider = restapi.each[each.key]']);

const EPHEMERAL = `
ephemeral "random_password" "p" { length = 9 }
resource "terraform_data" "uses_password" {
  provisioner "local-exec" {
    command = "test \${length(ephemeral.random_password.p.result)} = 9"
  }
}`;

// The keycloak provider requires `url` unless KEYCLOAK_URL is set, which only a job's keys do.
const lasting = (site, { forEach, ephemeral }) => `
${requiring('keycloak', 'random', 'restapi', 'template', 'time')}
${restProvider(site, ['headers = { X-Via = "default" }'])}
${restProvider(site, ['alias = "other"', 'headers = { X-Via = "other" }'])}
${restObject('one', '"one"')}
${restObject('two', '"two"', ['provider = restapi.other'])}
${forEach ? FOR_EACH(site) : ''}
${ephemeral ? EPHEMERAL : ''}
resource "keycloak_group" "g" {
  realm_id = "realm"
  name = "group"
}
data "template_file" "t" {
  template = "year $\${year}"
  vars = { year = provider::time::rfc3339_parse("1999-01-02T03:04:05Z").year }
}
module "m" { source = "./m" }
output "text" { value = data.template_file.t.rendered }
`;

const FIRST = `
resource "time_static" "old" { rfc3339 = "2001-01-01T00:00:00Z" }
resource "time_offset" "dropped" {
  base_rfc3339 = "2001-01-01T00:00:00Z"
  offset_days = 1
}
resource "time_sleep" "forgotten" { create_duration = "1ms" }
`;

// Only the state still names time_offset.
const second = (isTerraform) => `
resource "time_static" "new" { rfc3339 = "2001-01-01T00:00:00Z" }
moved {
  from = time_static.old
  to = time_static.new
}
removed {
  from = time_sleep.forgotten
  ${isTerraform ? 'lifecycle { destroy = false }' : ''}
}
import {
  to = random_integer.imported
  id = "5,1,9"
}
resource "random_integer" "imported" {
  min = 1
  max = 9
}
`;

// Only this module names its type, and with an escape.
const MODULE = '{"resource": {"random\\u005fshuffle": {"s": {"input": ["a", "b", "c"], "seed": "seed"}}}}';

suite('the schema cache changes no result', () => {
  for (const [name, options] of Object.entries({
    'OpenTofu, in the sandbox': { forEach: true, ephemeral: true },
    'OpenTofu 1.9, outside the sandbox': { engine: ENGINES.tofu19, sandbox: false, forEach: true },
    'Terraform, in the sandbox': { engine: ENGINES.terraform, ephemeral: true },
  }))
    test(`of a template's whole life on ${name}`, async (t) => {
      const cached = await bothWays(t, options, async (site, operate) => {
        site.write('t/m/main.tf.json', MODULE);
        site.write('t/main.tf', lasting(site, options) + FIRST);
        await site.cli('set create s --template t --no-auto-rollback');
        const created = await operate(CREATE_ONE);
        assert.equal(created.code, 0, created.log);
        assert.equal(created.state.outputs.text.value, 'year 1999');
        const aliases = ['default', 'other', ...(options.forEach ? ['x', 'y'] : [])];
        assert.deepEqual(created.writes, [
          'POST /admin/realms/realm/groups',
          ...aliases.map((alias) => `POST /objects ${alias}`),
        ]);

        site.write('t/main.tf', lasting(site, options) + second(options.engine === ENGINES.terraform));
        const preview = await operate('preview s --template t');
        assert.equal(preview.plans.length, 1, preview.log);
        const approved = await operate(
          'approve s',
          site.spawn(`approve s ${preview.json.stack_set_operation_id} --json`),
        );
        assert.equal(approved.code, 0, approved.log);
        const names = approved.state.resources.filter((each) => /^(time|random_integer)/.test(each.type));
        assert.deepEqual(
          names.map((each) => each.name),
          ['imported', 'new'],
        );

        site.api.objects.delete('/admin/realms/realm/groups/group');
        expectHas((await operate('drift s')).groups, 'keycloak_group.g');
        const deleted = await operate('instances delete s --account a1 --region r1 --yes');
        assert.deepEqual([deleted.code, site.api.objects.size], [0, 0], deleted.log);
      });
      const protocols = await cached.shell('cat home/cache/schemas/*/protocol');
      assert.deepEqual(new Set(protocols), new Set('56'));
      const whole = 'identities protocol schema';
      assert.deepEqual(cached.entries(), {
        keycloak: whole,
        random: whole,
        restapi: whole,
        time: whole,
        template: 'protocol',
      });
    });

  // OpenTofu 1.11 shows no provider's stack trace, with or without the cache.
  for (const [name, engine] of [['OpenTofu'], ['Terraform', ENGINES.terraform]])
    test(`of a misspelt type, a provider's refusal and its crash on ${name}`, async (t) => {
      await bothWays(t, { engine }, async (site, operate) => {
        site.write('main.tf', 'resource "random_intger" "i" {}');
        expectHas(await site.refusal('set create s --template main.tf'), 'Did you mean "random_integer"?');
        await site.setFrom(
          `
        variable "max" { default = -1 }
        resource "random_shuffle" "before" { input = ["a"] }
        resource "random_integer" "i" {
          min = length(random_shuffle.before.result) - 1
          max = var.max
        }`,
          '--no-auto-rollback',
        );
        expectHas((await operate(CREATE_ONE)).log, 'needs to be smaller than or equal to');
        // The size of this range overflows.
        const crashed = await operate('deploy s --var max=9223372036854775807');
        assert.deepEqual([crashed.code, crashed.state.resources.length], [1, 1]);
        expectHas(crashed.log, 'Plugin did not respond');
        if (engine)
          assert.match(
            crashed.log,
            /panic: invalid argument to Intn.*The terraform-provider-random_v3.9.0 plugin crashed!/s,
          );
      });
    });

  for (const sandbox of [true, false])
    test(`of an interrupt during a provider's call, ${sandbox ? 'in' : 'outside'} the sandbox`, async (t) => {
      await bothWays(t, { sandbox }, async (site, operate) => {
        const held = `
          resource "keycloak_group" "held" {
            realm_id = "held"
            name = restapi_object.one.id
          }`;
        const source = requiring('keycloak', 'restapi') + restProvider(site, []) + restObject('one', '"one"') + held;
        await site.setFrom(source, '--no-auto-rollback');
        const creating = site.spawn(`${CREATE_ONE} --json`);
        await waitUntil(() => site.api.held > 0 || !creating.isRunning);
        await site.cli('op stop s --now');
        const stopped = await operate(CREATE_ONE, creating);
        expectHas(stopped.log, 'context canceled');
        assert.deepEqual(
          stopped.state.resources.map((each) => each.name),
          ['one'],
        );
      });
    });
});
