// What a template can reach from the sandbox, and how a sandbox that cannot start is reported.
import assert from 'node:assert/strict';
import test from 'node:test';
import {
  BASELINE,
  CliSite,
  countIn,
  CREATE_ONE,
  expectHas,
  expectLacks,
  expectResults,
  PROBE,
  suite,
} from '../../harness/cli.js';

// Creates a set whose one resource runs `script`, with the test's directory as $dir.
function scriptSet(site, name, script) {
  site.write(
    't/main.tf',
    `resource "random_id" "x" {
  byte_length = 1
  provisioner "local-exec" { command = "sh script" }
}
`,
  );
  site.write('t/script', `dir=${site.dir}\n${script}\n`);
  return site.cli(`set create ${name} --template t --no-auto-rollback`);
}

suite('the sandbox', () => {
  test('the baseline rolls out and is destroyed', async (t) => {
    const site = new CliSite(t, 3);
    site.useSandbox();
    await site.cli(`set create s --template '${BASELINE}' --var out=${site.dir}/out --max-concurrent 3`);
    expectResults(await site.json('instances create s --ou /prod --region r1'), { complete: 3 });
    assert.equal(site.countFiles('out'), 3);
    await site.refused('deploy s --var retention_days=many', 'not valid');
    await site.cli('instances delete s --ou / --region r1 --yes');
    assert.equal(site.countFiles('out'), 0);
  });

  test('a job sees only its own files and processes', async (t) => {
    const site = new CliSite(t, 1);
    site.useSandbox();
    await site.probeSet();
    site.touch('hold');
    const other = await site.startCreating('a1', 1);
    await scriptSet(
      site,
      't',
      `ls $dir/home >$dir/seen.home
ls $dir/home/jobs | wc -l >$dir/seen.jobs
ls .. >$dir/seen.own
ls -d /tmp/sf-* | wc -l >$dir/seen.temp
cat $dir/org.yaml $dir/home/stackfan.db >$dir/seen.secrets
ls -d /etc/shadow /etc/ssl/private /var '${PROBE}' >$dir/seen.host
cat /proc/[0-9]*/comm >$dir/seen.processes
cat /proc/self/status >$dir/seen.status`,
    );
    await site.cli('instances create t --account a1 --region r1');
    assert.equal(site.read('seen.home'), 'cache\n');
    assert.equal(site.read('seen.jobs'), '0\n');
    assert.equal(site.read('seen.own'), 'fronts\nhome\ntemplate\ntmp\n');
    assert.equal(site.read('seen.temp'), '0\n');
    assert.equal(site.read('seen.secrets'), '');
    assert.equal(site.read('seen.host'), '');
    assert.equal(countIn(site.read('seen.processes'), 'tofu\n'), 1);
    expectLacks(site.read('seen.processes'), 'stackfan');
    expectLacks(site.read('seen.processes'), 'sf-runner');
    expectHas(site.read('seen.status'), 'CapEff:\t0000000000000000');
    site.remove('hold');
    await other.exits(0);
  });

  test('a job writes only where it may', async (t) => {
    const site = new CliSite(t, 1);
    await site.shell('mkdir out reference elsewhere && echo known >reference/file');
    site.configure({ sandbox: { enabled: true, writable: ['../out'], readable: ['../reference'] } });
    await scriptSet(
      site,
      's',
      `for place in . $HOME $TMPDIR $dir/out; do touch $place/new || exit 1; done
for place in / /tmp /usr /etc ../.stackfan-values $TF_DATA_DIR $dir/home/cache/providers $dir/reference; do
  [ -d $place -a ! -w $place ] || exit 1
done
mkdir -p $dir/elsewhere && touch $dir/elsewhere/new $dir/home/new
cp $dir/reference/file $dir/out`,
    );
    await site.cli(CREATE_ONE);
    assert.equal(site.read('out/file'), 'known\n');
    assert.equal(site.countFiles('elsewhere'), 0);
    assert(!site.exists('home/new'));
  });

  test('a write outside the writable directories fails the job', async (t) => {
    const site = new CliSite(t, 1);
    site.configure({ sandbox: { enabled: true } });
    await site.cli(`set create s --template '${BASELINE}' --var out=${site.dir}/out`);
    expectHas((await site.cli(CREATE_ONE, 1)).out, 'read-only file system');
  });

  test('secrets stay hidden and in place behind links', async (t) => {
    const site = new CliSite(t, 1);
    site.useSandbox();
    await site.shell('mkdir -p deep/er && mv home org.yaml deep/er && ln -s deep/er/home deep/er/org.yaml .');
    await scriptSet(
      site,
      's',
      `cat $dir/org.yaml $dir/deep/er/org.yaml $dir/deep/er/home/config.yaml >$dir/seen
! touch ../result.json && ! mv $dir/deep $dir/moved`,
    );
    await site.cli(CREATE_ONE);
    assert.equal(site.read('seen'), '');
  });

  test('init, validate and the variable check are confined', async (t) => {
    const site = new CliSite(t, 1);
    site.useSandbox();
    site.wrapTofu(
      `echo $1 $(cat $dir/org.yaml $dir/home/config.yaml 2>/dev/null)` +
        ` $([ -d '${site.env.STACKFAN_PROVIDER_MIRROR}' ] && echo mirror)` +
        ` $([ -w $dir/home/cache/providers ] && echo store) >>$dir/ledger`,
    );
    await site.cli(`set create s --template '${BASELINE}' --var out=${site.dir}/out`);
    await site.cli(CREATE_ONE);
    assert.equal(await site.shell('sort -u ledger'), 'apply\ninit mirror\nplan\nvalidate\nversion\n');
  });

  test('a state that is no regular file is refused', async (t) => {
    const scripts = [
      'ln -sf $dir/home/other.tfstate terraform.tfstate',
      'ln -s $dir/home/stackfan.db errored.tfstate',
      'mkfifo errored.tfstate',
    ];
    const site = new CliSite(t, 1);
    site.useSandbox();
    site.write('home/other.tfstate', '{"version": 4, "lineage": "other", "serial": 9, "resources": []}');
    for (const [i, script] of scripts.entries()) {
      await scriptSet(site, `s${i}`, script);
      expectHas((await site.cli(`instances create s${i} --account a1 --region r1`, 1)).out, 'not a regular file');
      expectHas((await site.cli(`instances list s${i}`)).out, 'INOPERABLE');
    }
    assert.equal(await site.sql('SELECT count(*) FROM states'), '0');
    assert.equal(site.countFiles('home/salvage'), 0);
  });

  test('links and FIFOs that init leaves are refused', async (t) => {
    const rows = [
      ['ln -s $dir/org.yaml .terraform.lock.hcl', 'not a regular file'],
      ['mkfifo .terraform.lock.hcl', 'not a regular file'],
      ['ln -s $dir/home/stackfan.db $TF_DATA_DIR/x', 'leads out of'],
      ['mkfifo $TF_DATA_DIR/x', 'neither a regular file nor'],
      ['ln -s . $TF_DATA_DIR/x', 'nested more than'],
      ['ln -s $dir/home $TF_DATA_DIR/providers', 'is a link'],
      ['cd $TF_DATA_DIR; mkdir -p providers/a/b/c/1; ln -s $dir/home providers/a/b/c/1/x', 'is a link'],
    ];
    const site = new CliSite(t, 1);
    site.useSandbox();
    await site.setFrom('output "x" { value = 1 }\n');
    site.wrapTofu('[ $1 != init ] || . $dir/init.sh; exit 0');
    for (const [given, message] of rows) {
      site.write('init.sh', given);
      await site.refused('set create t --template main.tf', message);
    }
  });

  test('background processes end with the job', async (t) => {
    const site = new CliSite(t, 1);
    site.useSandbox();
    await scriptSet(
      site,
      's',
      `setsid env -i flock $dir/held sh -c "touch $dir/began; sleep 600" >/dev/null 2>&1 &
until [ -e $dir/began ]; do sleep 0.02; done`,
    );
    await site.cli(CREATE_ONE);
    await site.shell('flock --nonblock held true');
  });

  test('without bubblewrap it is refused unless turned off', async (t) => {
    const site = new CliSite(t, 1);
    site.useSandbox();
    await site.setFrom('resource "terraform_data" "x" {}\n');
    site.env.PATH = site.dir;
    expectHas((await site.refused(CREATE_ONE, "'bwrap' is not on PATH")).err, 'sandbox: {enabled: false}');
    site.configure({ sandbox: { enabled: false } });
    await site.cli(CREATE_ONE);
  });

  test('a bubblewrap that fails is quoted', async (t) => {
    const site = new CliSite(t, 1);
    site.useSandbox();
    await site.setFrom('resource "terraform_data" "x" {}\n');
    const real = (await site.shell('command -v bwrap')).trim();
    site.writeProgram(
      'bin/bwrap',
      `#!/bin/sh
case "$*" in *$(cat ${site.dir}/failing)*)
  echo 'bwrap: no namespaces left' >&2; exit 1
esac
exec '${real}' "$@"
`,
    );
    site.env.PATH = `${site.dir}/bin:${site.env.PATH}`;
    site.write('failing', '--unshare');
    expectHas((await site.refused(CREATE_ONE, 'no namespaces left')).err, 'allow user namespaces');
    site.write('failing', '-auto-approve');
    expectHas((await site.cli(CREATE_ONE, 1)).out, 'bwrap: no namespaces left');
    assert.equal(await site.statuses(), 'a1/r1=OPERATION_FAILED');
  });

  test('a directory that cannot be shared is refused by its key', async (t) => {
    const rows = [
      [{ writable: ['../missing'] }, 'correct sandbox.writable'],
      [{ readable: ['../missing'] }, 'correct sandbox.readable'],
      [{ writable: ['/tmp'] }, 'name a narrower directory'],
      [{ readable: ['.'] }, 'must see nothing of'],
    ];
    const site = new CliSite(t, 1);
    site.useSandbox();
    await site.probeSet();
    for (const [shared, message] of rows) {
      site.configure({ sandbox: { enabled: true, ...shared } });
      await site.refused(CREATE_ONE, message);
    }
  });
});
