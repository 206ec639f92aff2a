// Help, mistakes, init and the demo. tests/unit/commands_test.c checks the help of each command.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { BASELINE, CliSite, countIn, expectHas, PROBE, SOURCE, suite } from '../../harness/cli.js';

suite('usage', () => {
  test('a group of commands has help, and the program has a version', async (t) => {
    const site = new CliSite(t);
    expectHas((await site.cli('help op')).out, 'op retry');
    const [, version] = /project\(\w+ VERSION (\S+)/.exec(fs.readFileSync(`${SOURCE}/CMakeLists.txt`, 'utf8'));
    expectHas((await site.cli('--version')).out, `stackfan ${version}`);
  });

  test('mistakes get a suggestion', async (t) => {
    const rows = [
      ['delpoy s', "Did you mean 'deploy'?"],
      ['instance list s', "Did you mean 'instances list'?"],
      ['op retyr s', "Did you mean 'op retry'?"],
      ['set', "'set' needs one of: create, list"],
      ['deploy s --tolerence 1', "Did you mean '--tolerance'?"],
      ['deploy s --skip', "Did you mean '--skip-unchanged'?"],
      ['deploy s -var x=1', "Did you mean '--var'?"],
      ['set update s --template x', 'these do: set create, deploy'],
      ['deploy', 'NAME is missing'],
      ['deploy s --region', '--region needs a value'],
      ['deploy s --soft=no', '--soft takes no value'],
      ['deploy s --filter DIFERENCE', "Did you mean 'DIFFERENCE'?"],
      ['set show basline', "Did you mean 'baseline'?"],
      ['op show baseline', 'has had no operation'],
      [`set create 9lives --template '${PROBE}'`, 'is not a set name'],
      [`set create t --template '${PROBE}' --executor other`, 'the executors are tofu, rfs, noop, nomad'],
      ['set list --home nowhere', "run 'stackfan init --org FILE'"],
      ['', 'name a command'],
    ];
    const site = new CliSite(t, 1);
    await site.cli(`set create baseline --template '${PROBE}' --executor noop`);
    for (const [given, message] of rows) {
      const run = await site.refused(`--json ${given}`, message);
      expectHas(run.json.error_msg, message);
      expectHas(run.json.error_code, 'RF.');
    }
  });

  test('init checks the organization and guards the config', async (t) => {
    const site = new CliSite(t);
    site.write(
      'bad.yaml',
      `management_account: m
root: r
units:
  - {id: a, parent: b}
  - {id: b, parent: a}
`,
    );
    await site.refused('init --org bad.yaml', "bad.yaml:4: the OUs' parents form a cycle: a -> b -> a");
    assert(!site.exists('home'));

    site.writeOrg(1, ['a1']);
    await site.cli('init --org org.yaml');
    assert.equal(await site.shell('stat -c %a home'), '700\n');
    expectHas(
      (await site.cli('org show')).out,
      `/  r-1
├── boss  [management]
├── prod/  ou-prod
│   └── a1  [suspended]
├── security/  ou-security
│   └── admin  [delegated admin]
└── empty/  ou-empty

3 accounts (1 suspended) in 3 OUs.
Read `,
    );
    await site.shell("echo 'workers: 3' >>home/config.yaml; cp org.yaml other.yaml");
    await site.cli('init --org org.yaml');
    await site.refused('init --org other.yaml', 'pass --yes');
    await site.cli('init --org other.yaml --yes');
    expectHas(site.read('home/config.yaml.bak'), 'workers: 3');
    await site.shell("echo 'wrokers: 3' >>home/config.yaml");
    await site.refused('org show', "unknown key 'wrokers'");
  });

  test('a home may have a long and odd path', async (t) => {
    const site = new CliSite(t);
    site.writeOrg(1);
    site.env.STACKFAN_HOME = `${site.dir}/my "home" \${x} 家/${'0'.repeat(150)}`;
    await site.cli('init --org org.yaml');
    await site.cli(`set create 基线 --template '${BASELINE}' --var out=${site.dir}/out`);
    await site.cli('--region r1 instances --account a1 create 基线');
    assert.equal(site.countFiles('out'), 1);
  });

  test('the demo fails, retries and leaves a home', async (t) => {
    const site = new CliSite(t);
    site.env.TMPDIR = site.dir;
    const { out } = await site.cli('demo');
    expectHas(out, 'OPERATION_FAILED: Region cn-north-4 passed its failure tolerance of 1.');
    assert.equal(await site.shell('ls stackfan-demo-*/cloud/*/*.json | wc -l'), '24\n');
    assert.equal(
      countIn((await site.cli('instances list baseline --home stackfan-demo-*/home')).out, 'OPERATION_COMPLETE'),
      24,
    );
    assert(!site.exists('home'));
  });
});
