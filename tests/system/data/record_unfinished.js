// Makes a fixture home that is full of unfinished work, with the program in STACKFAN_PROGRAM:
//   node tests/system/data/record_unfinished.js tests/system/data/unfinished/format-N
// Each set has the value "one" in a1 to a4, and is on its way to "two". unfinished.test.js carries them on.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { waitUntil } from '../../harness/server.js';
import { WIDE } from '../../harness/changes.js';
import { FleetSite } from '../../harness/fleet.js';
import { sqlite } from '../../harness/promises.js';

// The jobs find their ledger through the environment, so that no path is stored.
const TEMPLATE = `variable "stackfan_account_id" { type = string }
variable "set" { type = string }
variable "value" { default = "one" }
resource "terraform_data" "probe" {
  triggers_replace = var.value
  provisioner "local-exec" {
    command = <<-END
      echo "\${var.set} \${var.stackfan_account_id} \${var.value}" >>"$LEDGER_DIR/ledger"
      while [ -e "$LEDGER_DIR/hold.\${var.set}.\${var.stackfan_account_id}" ]; do sleep 0.02; done
    END
  }
}
output "value" { value = terraform_data.probe.triggers_replace }
`;
const CONFIG = `directory: {file: org.yaml}
tofu: {pass_env: [ASAN_OPTIONS, UBSAN_OPTIONS, G_SLICE, G_DEBUG, LEDGER_DIR]}
sandbox: {writable: [..]}
health_checks:
  smoke: {command: [sh, -c, 'echo "$STACKFAN_SET_NAME" $(cat "$STACKFAN_INSTANCES_FILE") >>../checks; test ! -e ../sick']}
`;
const ORG = `management_account: boss
root: r-1
units: [{id: ou-prod, name: prod, parent: r-1}]
accounts:
  - {id: boss, parent: r-1}
${['a1', 'a2', 'a3', 'a4'].map((id) => `  - {id: ${id}, parent: ou-prod}\n`).join('')}`;

const target = process.argv[2];
assert(target, 'name the directory to write');
let cleanUp;
const site = new FleetSite({ after: (hook) => (cleanUp = hook) });
site.env.LEDGER_DIR = site.dir;
site.write('home/config.yaml', CONFIG);
site.write('home/org.yaml', ORG);
site.write('t/main.tf', TEMPLATE);
const change = (set, options, expected) => site.json(`deploy ${set} --var value=two ${options}`.trim(), expected);
const show = (set) => site.json(`op show ${set}`, [0, 1, 4]);

try {
  for (const set of ['gated', 'baking', 'planned', 'interrupted', 'rejected', 'unhealthy', 'keyed', 'previewed']) {
    await site.cli(`set create ${set} --template t --var set=${set}`);
    await site.cli(`instances create ${set} --ou /prod --region r1 ${WIDE}`);
  }
  await change('gated', '--wave 1,gate --wave 1,gate', 4);
  await site.cli('set update planned --approval always');
  await change('planned', '', 4);
  await change('rejected', '--wave 1,gate', 4);
  await site.cli('op stop rejected --wait');
  site.write('sick', '');
  await site.cli('set update unhealthy --wave 1,health=smoke');
  await change('unhealthy', '', 1);
  await site.cli('preview previewed --var value=two');

  await site.serve();
  await site.as(await site.key('boss'), 'deploy keyed --var value=two --wave 1,gate', 4);
  await change('baking', '--wave 1,bake=1h,gate --no-wait');
  await waitUntil(async () => (await show('baking')).hold === 'bake');

  // A server that is told to stop lets its running job finish, and starts no other.
  const held = await change('interrupted', '--wave 1,gate --wave 2,gate', 4);
  site.write('hold.interrupted.a2', '');
  await site.cli(`approve interrupted ${held.stack_set_operation_id} --no-wait`);
  await waitUntil(() => site.ledger('interrupted a2 two'));
  const stopped = site.stop('SIGTERM');
  await waitUntil(() => site.logged('draining').length);
  site.remove('hold.interrupted.a2');
  assert.equal(await stopped, 0);

  const { interrupted, wave, regions } = await show('interrupted');
  assert.deepEqual([interrupted, wave, regions[0].counts.complete, regions[0].counts.waiting], [true, 2, 2, 2]);
  assert.deepEqual(fs.readdirSync(`${site.dir}/home/jobs`), []);
  // The organization's snapshot names its file, which is only ever shown.
  sqlite(site, `UPDATE organization SET snapshot = replace(snapshot, '${site.dir}/home/', ''); VACUUM`);
  assert(!fs.readFileSync(`${site.dir}/home/stackfan.db`).includes(site.dir));
  assert(!fs.existsSync(`${site.dir}/home/stackfan.db-wal`));
  fs.mkdirSync(target, { recursive: true });
  for (const name of ['config.yaml', 'org.yaml', 'secret.key', 'stackfan.db'])
    fs.copyFileSync(`${site.dir}/home/${name}`, `${target}/${name}`);
} finally {
  await cleanUp();
}
