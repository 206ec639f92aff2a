// Makes a fixture home with the program in STACKFAN_PROGRAM, and records what that program shows of it:
//   node tests/system/data/record_home.js tests/system/data/homes/format-N
// Run it once for each format that is released, with that release's program.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { ORG } from '../../harness/server.js';

const TEMPLATE = `variable "stackfan_account_id" { type = string }
variable "days" { default = 30 }
variable "token" { sensitive = true }
resource "terraform_data" "policy" {
  input = "\${var.stackfan_account_id} \${var.days}"
  lifecycle {
    precondition {
      condition     = var.days > 0 || var.stackfan_account_id != "a2"
      error_message = "a2 needs some days."
    }
  }
}
output "policy" { value = terraform_data.policy.output }
`;
const A1 = '--account a1 --region r1';

const home = fs.mkdtempSync('/tmp/fixture-');
function run(command) {
  const options = {
    cwd: home,
    env: { ...process.env, STACKFAN_HOME: home, PASSWORD: 'a fixture password' },
    stdio: 'pipe',
  };
  try {
    return execFileSync(process.env.STACKFAN_PROGRAM, command.split(' '), options).toString();
  } catch (error) {
    if (![1, 4].includes(error.status)) throw error;
    return error.stdout.toString();
  }
}

fs.mkdirSync(`${home}/template`);
fs.writeFileSync(`${home}/template/main.tf`, TEMPLATE);
fs.writeFileSync(`${home}/org.yaml`, ORG);
fs.writeFileSync(`${home}/config.yaml`, 'directory: {file: org.yaml}\n');
const isCompliant = run('--help').includes('preview');
const hasStacks = run('--help').includes('stack create');
const hasFreezes = run('--help').includes('freeze add');
fs.writeFileSync(`${home}/policy.rego`, 'package policy');
[
  'set create s --template template --var token=fixture-token --description 基线',
  'instances create s --ou /prod --region r1,r2',
  `instances update s ${A1} --var days=90`,
  'instances delete s --account a1 --region r2 --retain --yes',
  ...(isCompliant ? ['drift s', 'schedule add s --cron @yearly --do drift', 'set update s --wave 1'] : []),
  'deploy s --var days=0 --tolerance 5',
  ...(isCompliant
    ? ['set create held --template template --var token=fixture-token --approval always', `instances create held ${A1}`]
    : []),
  ...(hasStacks
    ? [
        'template create base --template template --region r1',
        'module create part --from template',
        'hook create rule --from policy.rego',
      ]
    : []),
  ...(hasStacks
    ? [
        'stack create lone --region r1 --template stored:base --var token=fixture-token',
        'plan create lone next --region r1 --var days=7',
      ]
    : []),
  'user create auditor --account boss --password-env PASSWORD',
  'key create --account admin',
  ...(hasFreezes
    ? [
        'key create --account boss --role deployer --set s* --ou /prod --person ann',
        'drift ignore s terraform_data.policy:input --reason scanner',
        'set update s --retries 1 --retry-on quota',
      ]
    : []),
].forEach(run);

const reads = [
  'set list',
  'set show s',
  'instances list s',
  `instances show s ${A1}`,
  'outputs s',
  'op list s',
  'op show s --tasks',
  'op logs s',
  'key list',
  'user list',
  'audit list',
]
  .concat(isCompliant ? ['set revisions s', 'op list s --all', 'op show held'] : [])
  .concat(
    hasStacks
      ? ['template pull base', 'stack show lone', 'stack events lone', 'stack resources lone', 'plan list lone'].map(
          (command) => `${command} --region r1`,
        )
      : [],
  )
  .concat(hasStacks ? ['module show part', 'hook pull rule'] : [])
  .concat(hasFreezes ? ['drift ignored s'] : [])
  .map((command) => `${command} --json`)
  .concat(`state pull s ${A1}`, 'state pull s --account a1 --region r2');
// A plan expires with time.
const lasting = (key, value) => (key === 'expired' ? undefined : value);

const target = process.argv[2];
fs.mkdirSync(target, { recursive: true });
for (const name of ['config.yaml', 'org.yaml', 'secret.key', 'stackfan.db'])
  fs.copyFileSync(`${home}/${name}`, `${target}/${name}`);
if (isCompliant) {
  run('backup backup.zip');
  fs.copyFileSync(`${home}/backup.zip`, `${target}/backup.zip`);
}
// Pulling a state adds to the audit log, so the reads come after the copies.
const shown = Object.fromEntries(reads.map((command) => [command, JSON.parse(run(command), lasting)]));
fs.writeFileSync(`${target}/shown.json`, `${JSON.stringify(shown)}\n`);
fs.rmSync(home, { recursive: true });
