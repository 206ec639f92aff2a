import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import test from 'node:test';
import { CloudSite, idOf, NORTH } from '../../harness/cloud.js';
import { Project } from '../../harness/rfs.js';

// The variable is not declared sensitive, and ends up in an attribute, an output and the log.
const template_body = `variable "password" { type = string }
resource "terraform_data" "it" {
  triggers_replace = var.password
  provisioner "local-exec" { command = "echo \${base64encode(var.password)}" }
}
resource "terraform_data" "first" {
  input = var.password
  lifecycle { ignore_changes = [input] }
}
output "kept" { value = terraform_data.first.output }
output "copy" { value = "is \${var.password}" }
output "digest" { value = sha256(var.password) }`;

test("KMS opens a value for each job, with the stack's own keys, and nothing shows it", async (t) => {
  const site = await CloudSite.start(t, { accounts: 1, member_sets: true, server: { rate_limit: 100000 } });
  await site.serve();
  const project = await Project.open(site, idOf('a1'), NORTH);
  const { masterKeys } = site.cloud;
  const [first, second] = ['first-"秘密"-${x}', 'second-secret'];
  await project.refused("403 507 is the organization's", 'POST', 'stacks', { stack_name: 'a', template_body });
  site.cloud.world.account('a1').agencies.own = ['boss'];
  const inputs = (value, account = 'a1') => ({
    template_body,
    vars_structure: [masterKeys.encrypt(account, NORTH, 'password', value)],
  });
  const given = { ...inputs(first), agencies: [{ provider_name: 'huaweicloud', agency_name: 'own' }] };
  await project.refused('400 051 at least 4 bytes', 'POST', 'stacks', { stack_name: 'a', ...given, ...inputs('pin') });
  await project.refused('400 051 base64', 'POST', 'stacks', {
    stack_name: 'a',
    ...given,
    vars_structure: [{ ...given.vars_structure[0], var_value: 'clear' }],
  });
  const stack = await project.create('a', given);
  assert.deepEqual([stack.status, stack.vars_structure], ['DEPLOYMENT_COMPLETE', given.vars_structure]);
  const { outputs } = await project.get('stacks/a/outputs');
  assert.deepEqual(
    outputs.map((output) => output.value),
    ['<sensitive>', `"${createHash('sha256').update(first).digest('hex')}"`, '<sensitive>'],
  );
  assert.deepEqual(
    site.cloud.callsTo('DecryptDatakey').map((call) => call.account),
    ['a1'],
  );

  // The first value stays in the state, though its key goes and two others replace it.
  for (const key of masterKeys.byId.values()) key.enabled = false;
  const shown = [await project.get('stacks/a/resources'), await project.plan('a', 'p', inputs(second))];
  assert.equal((await project.run('a', 'execution-plans/p')).status, 'DEPLOYMENT_COMPLETE');
  assert.match(
    (await project.run('a', 'deployments', inputs('other', 'boss'))).status_message,
    /cannot decrypt the value of 'password': KMS answered 400 KMS.0207/,
  );
  const altered = inputs('other');
  altered.vars_structure[0].var_value = given.vars_structure[0].var_value;
  assert.match((await project.run('a', 'deployments', altered)).status_message, /not encrypted with that data key/);
  assert.match((await project.events('a'))[0].event_message, /not encrypted with that data key/);
  const [{ var_value, encryption }] = inputs('third').vars_structure;
  await site.cli(
    `stack deploy a --as-account ${idOf('a1')} --region ${NORTH} --var-encrypted password=${encryption.kms.id}:${encryption.kms.cipher_text}:${var_value}`,
  );

  shown.push(
    await project.get('stacks/a/outputs'),
    await project.get('stacks/a/resources'),
    await project.events('a'),
    await site.audit(),
    site.log,
  );
  const files = fs
    .readdirSync(`${site.dir}/home`)
    .filter((name) => name.startsWith('stackfan.db'))
    .map((name) => site.read(`home/${name}`));
  for (const text of [JSON.stringify(shown), ...files]) assert.doesNotMatch(text, /秘密|second-secret/);
});
