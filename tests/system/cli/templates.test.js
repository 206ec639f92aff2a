// The forms of a template, its providers, and templates that are broken.
import assert from 'node:assert/strict';
import test from 'node:test';
import {
  BASELINE,
  CliSite,
  countIn,
  CREATE_ONE,
  expectHas,
  expectResults,
  PROBE,
  SOURCE,
  suite,
} from '../../harness/cli.js';

suite('templates', () => {
  test('a zip is the same template as its directory', async (t) => {
    const site = new CliSite(t, 1);
    await site.probeSet();
    await site.cli(CREATE_ONE);
    await site.shell(`cd '${PROBE}' && cmake -E tar cf ${site.dir}/probe.zip --format=zip main.tf probe.sh`);
    expectResults(await site.json('deploy s --template probe.zip --skip-unchanged'), { unchanged: 1 });
  });

  test('a revision that drops a provider destroys its resources', async (t) => {
    const site = new CliSite(t, 1);
    await site.cli(`set create s --template '${BASELINE}' --var out=${site.dir}/out`);
    await site.cli(CREATE_ONE);
    site.write('bare.tf', 'output "x" { value = 1 }\n');
    await site.refused('deploy s --template bare.tf', 'add --unset-var out');
    expectHas((await site.cli('deploy s --template bare.tf --unset-var out')).out, '2 destroyed');
    assert.equal(site.countFiles('out'), 0);
  });

  test('a damaged provider is not used for a new template', async (t) => {
    const site = new CliSite(t, 1);
    await site.cli(`set create s --template '${BASELINE}'`);
    await site.shell(
      "for file in $(find home/cache -name 'terraform-provider-local*'); do chmod u+w $file; echo >>$file; done",
    );
    expectHas((await site.cli(`set create t --template '${SOURCE}/examples/demo/baseline'`, 1)).err, 'remove ');
  });

  test('a broken template is reported once', async (t) => {
    const rows = [
      ['resource "x" "y" {\n', 'main.tf:1: this block is never closed'],
      ['\noutput "x" { value = var.nope }\n', 'on main.tf line 2'],
      ['resource "nosuch_thing" "x" {}\n', 'the template cannot be initialized'],
      ['resource "local_file" "x" { colour = 1 }\n', '"colour" is not expected'],
      ['terraform {\n  encryption {}\n}\n', 'main.tf:2: remove the encryption block'],
      [
        `import {
  to = terraform_data.x
  id = "1"
}
resource "terraform_data" "x" {}
`,
        '--no-auto-rollback',
      ],
    ];
    const site = new CliSite(t, 3);
    await site.setFrom('output "x" { value = 1 }\n');
    await site.cli('instances create s --ou /prod --region r1');
    for (const [given, message] of rows) {
      site.write('main.tf', given);
      await site.refused('set create t --template main.tf', message);
      assert.equal(countIn((await site.refused('deploy s --template main.tf', message)).err, message), 1);
    }
    await site.cli('set create t --template main.tf --no-auto-rollback');
    await site.refused('set update t --auto-rollback', 'needs auto rollback off');
    site.env.STACKFAN_TOFU = 'no-such-tofu';
    await site.refused('deploy s', "cannot find the program 'no-such-tofu'");
  });

  test("a packed mirror works and a template's lock file is enforced", async (t) => {
    const site = new CliSite(t, 1);
    await site.shell(`set -e
      provider=registry.opentofu.org/hashicorp/random
      to=$PWD/packed/$provider
      mkdir -p $to
      cd "$STACKFAN_PROVIDER_MIRROR/$provider"
      if ls *.zip; then cp *.zip $to; exit; fi
      for package in */*; do
        (cd $package && cmake -E tar cf $to/terraform-provider-random_$(echo $package | tr / _).zip --format=zip *)
      done`);
    site.env.STACKFAN_PROVIDER_MIRROR = `${site.dir}/packed`;
    site.write('t/main.tf', 'resource "random_id" "x" { byte_length = 1 }\n');
    await site.cli('set create s --template t');
    await site.cli(CREATE_ONE);
    await site.shell('cp home/cache/workspaces/*/.terraform.lock.hcl t');
    expectHas((await site.cli('deploy s --template t')).out, '0 added');
    await site.shell("sed -i 's/h1:..../h1:AAAA/' t/.terraform.lock.hcl");
    await site.refused('deploy s --template t', 'checksums');
  });
});
