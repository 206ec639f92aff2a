// `import states`.
import assert from 'node:assert/strict';
import test from 'node:test';
import { expectHas, expectLacks } from '../../harness/cli.js';
import { FleetSite } from '../../harness/fleet.js';
import { ImportSite, resultsOf, stateWith } from './site.js';

test('a list is checked whole, and then adopted and previewed', async (t) => {
  const site = new ImportSite(t, 3);
  await site.setFrom(
    `variable "text" { default = "usual" }
variable "token" { default = "" }
resource "terraform_data" "x" { input = var.text }`,
  );
  for (const [name, text] of Object.entries({ one: 'usual', two: 'own', three: 'older' }))
    site.write(`old/${name}.tfstate`, stateWith(name, text));
  site.write('old/two.tfvars', 'text = "own"\ntoken = "secret-6120"');
  site.write('old/typo.tfvars', 'txet = "own"');

  site.write(
    'old/bad.csv',
    `account,region,state,var_file
a1,r1,one.tfstate
a1,r1,two.tfstate
a2,r1,one.tfstate
a9,r1,two.tfstate
a2,r2,missing.tfstate
a3,r1,three.tfstate,typo.tfvars
a3,,three.tfstate\n`,
  );
  const { err } = await site.refused('import states s old/bad.csv', '6 rows are wrong');
  for (const problem of [
    'bad.csv:3: old/bad.csv:2 has the same account and region',
    'bad.csv:4: old/bad.csv:2 has the same state',
    "bad.csv:5: unknown account 'a9'",
    'missing.tfstate',
    "unknown variable 'txet'",
    'bad.csv:8: this row has no region',
  ])
    expectHas(err, problem);

  site.write(
    'old/list.csv',
    '\ufeffOur states;;;\r\nAccount ID;Region;State;Var file\r\na1;R1;.\\one.tfstate;\r\n\r\na2;r2;two.tfstate;two.tfvars\r\na3;r1;three.tfstate;\r\n',
  );
  expectHas((await site.cli('import states s old/list.csv --dry-run')).out, '3 rows: 3 ready. Nothing was changed.');
  assert.deepEqual(Object.values(resultsOf(await site.json('import states s old/list.csv --reason moving', 3))), [
    'no_change',
    'no_change',
    'changes',
  ]);
  assert((await site.audit()).slice(0, 4).every((entry) => entry.reason === 'moving'));
  const shown = JSON.stringify(await site.instance('a2', 'r2'));
  expectHas(shown, '"text":"own"');
  expectLacks(shown, 'secret-6120');

  await site.cli('deploy s --account a3 --region r1');
  const deployed = await site.state('a3');
  expectHas((await site.cli('import states s old/list.csv')).out, 'stays as it is');
  assert.deepEqual(await site.state('a3'), deployed);

  site.write('twin/main.tf', 'variable "text" { default = "" }\nvariable "token" { default = "" }');
  await site.cli('set create twin --template twin');
  expectHas((await site.refused('import states twin old/list.csv', '3 rows are wrong')).err, "'s' has this state");

  site.write('old/one.tfstate', stateWith('unrelated', 'usual'));
  await site.refused('import states s old/list.csv', 'has another state already');
  await site.cli('set update s --auto-deploy');
  await site.refused('import states s old/list.csv', '--no-auto-deploy');
});

test('a limited caller imports what is its own, and no state that a set beyond its limits has', async (t) => {
  const site = new FleetSite(t, { a1: 'a', a2: 'a', b1: 'b' });
  site.write('p/main.tf', 'resource "terraform_data" "x" { input = "usual" }\n');
  for (const name of ['app', 'elsewhere']) await site.cli(`set create ${name} --template p`);
  await site.cli('instances create elsewhere --account a2 --region r1');
  site.write('taken.tfstate', (await site.cli('state pull elsewhere --account a2 --region r1')).out);
  site.write('free.tfstate', stateWith('free', 'usual'));
  const key = await site.key('boss', '--role deployer --allow stackfan:state:* --set app --ou /a');
  await site.serve();
  const importRow = async (row, code) => {
    site.write('list.csv', `account,region,state\n${row}\n`);
    const { out, err } = await site.as(key, 'import states app list.csv', code);
    return out + err;
  };

  expectHas(await importRow('b1,r1,free.tfstate', 2), "unknown account 'b1'");
  const refusal = await importRow('a2,r1,taken.tfstate', 1);
  expectHas(refusal, 'a set outside your limits has this state');
  expectLacks(refusal, 'elsewhere');
  await importRow('a1,r1,free.tfstate', 0);
  const { stack_instances: instances } = await site.json('instances list app');
  assert.deepEqual(
    instances.map((each) => each.stack_domain_id),
    ['a1'],
  );
});
