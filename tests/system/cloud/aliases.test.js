import assert from 'node:assert/strict';
import test from 'node:test';
import { CloudSite, PROD } from '../../harness/cloud.js';

const LIST_NAMES = (file) => `resource "terraform_data" "it" {
  provisioner "local-exec" { command = "env | grep ^HW_ | cut -d= -f1 | sort >${file}" }
}`;

test("a provider's alias does not inherit the target's project or account", async (t) => {
  const site = await CloudSite.start(t, { accounts: 1 });
  const names = async (set, files) => {
    site.write(`${set}/main.tf`, LIST_NAMES(`${site.dir}/${set}.names`));
    for (const [name, text] of Object.entries(files)) site.write(`${set}/${name}`, text);
    await site.cli(`set create ${set} --template ${set}`);
    await site.cli(`instances create ${set} ${PROD}`);
    return site.read(`${set}.names`).match(/HW_(PROJECT_ID|DOMAIN_ID|REGION_NAME)/g);
  };
  assert.deepEqual(await names('plain', {}), ['HW_DOMAIN_ID', 'HW_PROJECT_ID', 'HW_REGION_NAME']);
  assert.deepEqual(await names('hcl', { 'p.tf': 'provider "local" {\n  alias = "south"\n}' }), ['HW_REGION_NAME']);
  assert.deepEqual(await names('json', { 'p.tf.json': '{"provider": {"local": {"alias": "x"}}}' }), ['HW_REGION_NAME']);
});
