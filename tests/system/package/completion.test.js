import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { FleetSite, SOURCE } from '../../harness/fleet.js';
import { Random } from '../../chaos/random.js';
import { PROGRAM, commandNames, run } from '../../harness/package.js';

async function offers(site, line) {
  const lines = (await run([PROGRAM, '__complete', `stackfan ${line}`], { env: site.env })).split('\n');
  return lines.slice(1, -1).map((each) => each.split('\t')[0]);
}

async function siteWithNames(t) {
  const site = new FleetSite(t);
  await site.cli('set create baseline --template t --executor noop');
  await site.cli('set create 审计 --template t --executor noop');
  await site.cli('template create vpc --template t --region r1');
  return site;
}

test('completion', async (t) => {
  const site = await siteWithNames(t);

  await t.test('offers every command, and the options that its help lists', async () => {
    const names = await commandNames(PROGRAM);
    assert.deepEqual(await offers(site, ''), [...new Set(names.map((name) => name.split(' ')[0]))]);
    assert.deepEqual(
      (await offers(site, 'op ')).map((verb) => `op ${verb}`),
      names.filter((name) => name.startsWith('op ')),
    );
    const listed = (await site.cli('deploy --help')).out.match(/(?<=^ {2})--[a-z-]+/gm);
    assert.deepEqual((await offers(site, 'deploy baseline --')).sort(), [...listed, '--version'].sort());
  });

  await t.test('knows what may stand at the cursor', async () => {
    for (const [line, expected] of [
      ['--home /nowhere --json instances cr', ['create']],
      ['help op wat', ['watch']],
      ['drift ', ['审计', 'baseline', 'ignore', 'ignored', 'unignore']],
      ['freeze add b', ['baseline']],
      ['deploy --region r1 --description "a b" ', ['审计', 'baseline']],
      ["op logs 'ba", ['baseline']],
      ['deploy baseline --depends-on b', ['baseline']],
      ['set create ', []],
      ['set show b', ['baseline']],
      ['template show --region r1 ', ['vpc']],
      ['hook update h --target-stacks ', ['ALL', 'NONE']],
      ['deploy --home /nowhere ', []],
      ['deploy --endpoint http://127.0.0.1:1 ', []],
      ['deploy baseline --soft --sof', []],
      ['deploy baseline --region r1 --regio', ['--region', '--region-order']],
      ['deploy baseline --region ', []],
      ['set update baseline --approval=d', ['--approval=destructive']],
      ['key create --allow stackfan:state:pul', ['stackfan:state:pull']],
      ['nonsense ', []],
    ]) {
      assert.deepEqual(await offers(site, line), expected, line);
    }
  });

  await t.test('offers only choices that the command knows', async () => {
    for (const line of [
      'set list --call-identity',
      'set create n --template t --permission-model',
      'set update baseline --approval',
      'set update baseline --leavers',
      'deploy baseline --filter',
      'audit list --result',
      'audit list --format',
      'hook update h --failure-mode',
      'report --format',
      'preview baseline --format',
      'schedule add baseline --rate 1h --do',
      'instances list baseline --status',
    ]) {
      const [offered, refusal] = await Promise.all([offers(site, `${line} `), site.refusal(`${line} wrong`)]);
      const known = refusal.match(/the choices are (.*?)\./)[1].split(', ');
      assert(offered.length > 1, line);
      // Short names, which the refusal does not list, are tried.
      for (const choice of offered.filter((each) => !known.includes(each))) await site.cli(`${line} ${choice}`);
    }
  });

  await t.test('answers any line with words that continue it', async () => {
    const random = new Random(8);
    const pieces = [
      ' ',
      ' ',
      ' ',
      '-',
      '--',
      '=',
      '"',
      "'",
      '\\',
      '#',
      '\n',
      '\x01',
      'set',
      'op',
      'help',
      '--var',
      '-f',
      '--json',
      '审',
    ];
    for (let i = 0; i < 25; i++) {
      const line = `stackfan ${Array.from({ length: 6 }, () => random.pick(pieces)).join('')}`;
      const [head, ...rest] = (await run([PROGRAM, '__complete', line], { env: site.env, expected: [0, 2] })).split(
        '\n',
      );
      if (!head) continue;
      assert.match(head, /^(words|files|directories)\t/, line);
      for (const offer of rest.slice(0, -1)) assert(offer.startsWith(head.split('\t')[1]), line);
    }
  });

  const shells = {
    'bash --norc': `source ${SOURCE}/deploy/completion/stackfan.bash`,
    'zsh -f': `fpath+=(${SOURCE}/deploy/completion); bindkey -e; autoload -U compinit; compinit -u -D`,
  };
  for (const [shell, setup] of Object.entries(shells)) {
    await t.test(`works at the prompt of ${shell}`, async () => {
      const typed = {
        'inst\tcr\tba\t--max-c\t2': 'instances create baseline --max-concurrent 2',
        'set update baseline --approval=d\t--leavers r\t':
          'set update baseline --approval=destructive --leavers retain',
        'key create --allow stackfan:state:pul\t': 'key create --allow stackfan:state:pull',
        'deploy 审\t--template t/m\t': 'deploy 审计 --template t/main.tf',
        'init --org=org.y\t--home ho\t.': 'init --org=org.yaml --home home/.',
      };
      // Ctrl-A goes back to the start, so that the completed line is written down and not run.
      const lines = Object.keys(typed).map((keys) => `stackfan ${keys}\x01>>typed echo \n`);
      site.write('typed', '');
      const env = {
        ...site.env,
        HOME: site.dir,
        TERM: 'xterm',
        LC_ALL: 'C.UTF-8',
        PATH: `${path.dirname(PROGRAM)}:${process.env.PATH}`,
      };
      const screen = await run(['script', '-qec', shell, '/dev/null'], {
        env,
        cwd: site.dir,
        input: `${setup}\n${lines.join('')}exit\n`,
      });
      const completed = fs.readFileSync(`${site.dir}/typed`, 'utf8').trimEnd().split('\n');
      assert.deepEqual(
        completed,
        Object.values(typed).map((line) => `stackfan ${line}`),
        screen,
      );
    });
  }
});
