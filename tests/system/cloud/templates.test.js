// Templates written for RFS, on the tofu executor. The random provider stands in for Huawei's.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { at, CloudSite, PROD, suite } from '../../harness/cloud.js';

const RFS_SOURCE = 'huawei.com/provider/huaweicloud';
const PUBLIC_SOURCE = 'registry.opentofu.org/huaweicloud/huaweicloud';
const REQUIRE = `terraform {
  required_providers {
    huaweicloud = { source = "${RFS_SOURCE}", version = ">= 1.40" }
  }
}
`;
const TEMPLATE = `${REQUIRE}
resource "random_id" "main" {
  provider    = huaweicloud
  byte_length = 8
}
output "id" { value = random_id.main.hex }
output "quoted" { value = "${RFS_SOURCE}" }
output "heredoc" {
  value = <<EOT
source = "${RFS_SOURCE}"
EOT
}
`;

async function start(t, source = PUBLIC_SOURCE) {
  const site = await CloudSite.start(t);
  const only = (directory) => `${directory}/${fs.readdirSync(directory)[0]}`;
  const platform = only(only(`${process.env.STACKFAN_PROVIDER_MIRROR}/registry.opentofu.org/hashicorp/random`));
  const binary = fs.readdirSync(platform).find((name) => name.startsWith('terraform-provider-'));
  const directory = `${site.dir}/mirror/${source}/1.97.0/${platform.split('/').at(-1)}`;
  fs.mkdirSync(directory, { recursive: true });
  fs.copyFileSync(`${platform}/${binary}`, `${directory}/terraform-provider-huaweicloud_v1.97.0`);
  site.env.STACKFAN_PROVIDER_MIRROR = `${site.dir}/mirror`;
  return site;
}

const outputs = async (site, account) => (await site.json(`instances show s ${at(account)}`)).outputs;
const pull = async (site, account) => (await site.cli(`state pull s ${at(account)}`)).out;

suite(
  'templates written for RFS',
  () => {
    test("RFS's provider source is read as the public one, and other text stays", async (t) => {
      const site = await start(t);
      site.write('t/main.tf', TEMPLATE);
      await site.cli('set create s --template t');
      await site.cli(`instances create s ${at('a1')}`);
      const first = await outputs(site, 'a1');
      assert.deepEqual([first.quoted, first.heredoc], [RFS_SOURCE, `source = "${RFS_SOURCE}"\n`]);
      const state = await pull(site, 'a1');
      assert(state.includes(PUBLIC_SOURCE));

      const push = site.cli(`state push s ${at('a2')} --yes`);
      push.child.stdin.end(state.replaceAll(PUBLIC_SOURCE, RFS_SOURCE));
      await push;
      await site.cli(`deploy s ${at('a2')}`);
      assert.deepEqual(await outputs(site, 'a2'), first);
      await site.cli(`instances delete s ${PROD} --yes`);
    });

    test('so it is in JSON and in a module', async (t) => {
      const site = await start(t);
      site.write('t/m/main.tf', TEMPLATE);
      site.write(
        't/main.tf.json',
        JSON.stringify({
          terraform: { required_providers: { huaweicloud: { source: RFS_SOURCE } } },
          module: { m: { source: './m' } },
        }),
      );
      await site.cli('set create s --template t');
      await site.cli(`instances create s ${at('a1')}`);
    });

    test("a mirror that holds the provider under RFS's name is used as it is", async (t) => {
      const site = await start(t, RFS_SOURCE);
      site.write('t/main.tf', TEMPLATE);
      await site.cli('set create s --template t');
      await site.cli(`instances create s ${at('a1')}`);
      assert(!(await pull(site, 'a1')).includes(PUBLIC_SOURCE));
    });

    // On the rfs executor, since the stand-in provider has no such arguments for tofu to validate.
    test('keys in the default provider block are refused if written out, and else warned of', async (t) => {
      const site = await CloudSite.start(t, { accounts: 1 });
      const write = (block) =>
        site.write('t/main.tf', `${REQUIRE}variable "key" { default = "k" }\nprovider "huaweicloud" {\n${block}\n}\n`);
      for (const name of ['access_key', 'secret_key', 'profile']) {
        write(`${name} = "written-out"`);
        const message = await site.refusal('set create s --template t --executor rfs');
        assert.match(message, /main\.tf:8: .*keys, a profile or an account/);
        assert.doesNotMatch(message, /written-out/);
      }
      write('alias = "other"\naccess_key = "written-out"');
      await site.cli('set create s --template t --executor rfs');
      assert.deepEqual((await site.json(`instances create s ${PROD}`)).notices, []);
      write('access_key = var.key');
      for (const command of ['deploy s --template t', 'deploy s'])
        assert.match((await site.json(command)).notices.join(), /provider block/);
    });
  },
  2,
);
