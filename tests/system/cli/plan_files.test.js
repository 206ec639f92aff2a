// What a plan writes in its working directory, and where that directory is.
import assert from 'node:assert/strict';
import test from 'node:test';
import { CliSite, expectHas, SOURCE, suite } from '../../harness/cli.js';
import { archiveTemplate } from '../../harness/engines.js';

// The plan runs `planning`, and the apply runs `applying`.
const scripts = (planning, applying) => `
data "local_command" "build" {
  command = "sh"
  arguments = ["-ec", ${JSON.stringify(planning)}]
}
resource "terraform_data" "use" {
  provisioner "local-exec" { command = ${JSON.stringify(applying)} }
}`;

suite("a plan's files", () => {
  test('an archive reaches the apply after approval and after a hook', async (t) => {
    const site = new CliSite(t, 1);
    site.useSandbox();
    await site.setFrom(archiveTemplate(`${site.dir}/code.zip`));
    await site.cli(
      `hook create h --from ${SOURCE}/examples/hooks/keep_data.rego --target-stacks ALL --failure-mode FAIL`,
    );
    const preview = await site.json('preview s --account a1 --region r1');
    await site.cli(`approve s ${preview.stack_set_operation_id}`);
    assert.equal(await site.shell('unzip -p code.zip index.py'), 'print(1)');
    site.remove('code.zip');
    await site.cli('deploy s');
    assert.equal(await site.shell('unzip -p code.zip index.py'), 'print(1)');
  });

  test('equal files are stored once, reach every apply, and go with their plans', async (t) => {
    const site = new CliSite(t, 3);
    const holders = () => site.sql('SELECT count(files_hash), count(files) FROM plans');
    await site.setFrom(
      `variable "stackfan_account_id" {}\n${scripts('echo built >file', `cp file ${site.dir}/\${var.stackfan_account_id}`)}`,
    );
    const preview = await site.json('preview s --ou /prod --region r1');
    assert.equal(await holders(), '3|1');
    await site.sql(
      "UPDATE plans SET files_hash = 'flipped' WHERE task_id = (SELECT max(task_id) FROM plans WHERE files IS NULL)",
    );
    const { out } = await site.cli(`approve s ${preview.stack_set_operation_id} --tolerance 1`, 1);
    expectHas(out, 'The stored plan is damaged');
    assert.equal(await site.shell('cat a? | grep -c built'), '2\n');
    assert.equal(await holders(), '0|0');
  });

  test('modes, links, empty directories, changes and removals are all put back', async (t) => {
    const site = new CliSite(t, 1);
    site.useSandbox();
    site.write('outside/kept', 'kept');
    for (const name of ['changed', 'removed/below', 'swapped/kept']) site.write(`t/${name}`, 'old');
    site.write(
      't/main.tf',
      scripts(
        `mkdir -p a/empty; echo new >a/run; chmod 4750 a/run; printf new >changed; rm -r removed swapped; mkfifo pipe
ln -s ${site.dir}/outside swapped; ln -s nowhere dangling; touch "$(printf 'odd\\377')"`,
        `(stat -c '%a %F' a/run a/empty; cat changed; echo; readlink swapped dangling; ls | wc -l) >${site.dir}/seen`,
      ),
    );
    await site.cli('set create s --template t');
    const preview = await site.json('preview s --account a1 --region r1');
    await site.cli(`approve s ${preview.stack_set_operation_id}`);
    assert.match(
      site.read('seen'),
      new RegExp(`^750 regular file\n7\\d\\d directory\nnew\n${site.dir}/outside\nnowhere\n6\n$`),
    );
    assert.equal(site.read('outside/kept'), 'kept');
  });

  test('files past the limit fail the preview, and name the cause', async (t) => {
    const site = new CliSite(t, 1);
    await site.setFrom(scripts('truncate -s 129M big', 'true'));
    expectHas((await site.cli('preview s --account a1 --region r1', 1)).out, "at 'big' they pass the limit of 128 MiB");
  });

  for (const sandbox of [true, false])
    test(`absolute paths are the same in each job, with the sandbox ${sandbox ? 'on' : 'off'}`, async (t) => {
      const site = new CliSite(t, 1);
      if (sandbox) site.useSandbox();
      await site.setFrom('resource "terraform_data" "x" { input = [path.cwd, abspath("../x"), pathexpand("~")] }');
      const preview = await site.json('preview s --account a1 --region r1');
      await site.cli(`approve s ${preview.stack_set_operation_id}`);
      assert.deepEqual((await site.json('preview s')).groups, []);
      assert.equal(site.countFiles('home/cache/places'), 0);
    });
});
