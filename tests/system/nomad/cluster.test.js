// The nomad executor, on one real cluster. The tests run side by side, on the client "one"; only
// the first also uses "two", which it kills.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { after, before, describe, it } from 'node:test';
import { expectStatus, ORG, PROBE, SOURCE, waitUntil } from '../../harness/server.js';
import { at, CloudSite, NORTH } from '../../harness/cloud.js';
import { archiveTemplate, ENGINES } from '../../harness/engines.js';
import { commit, gives, outputIn, using, writeAll } from '../../harness/modules.js';
import { Cluster, freePort } from '../../harness/nomad_cluster.js';
import { nomadSettings, NomadSite } from '../../harness/nomad.js';
import { Issuer, seenKeys } from '../../harness/renewal.js';

const PROD = '--ou /prod --region r1 --max-concurrent 9 --soft';
const A1 = '--account a1 --region r1';
const ATTEMPT = '/stackfan/v1/worker';

let cluster;

function addAccounts(site, count) {
  const lines = Array.from({ length: count - 2 }, (_, i) => `  - {id: a${i + 3}, parent: ou-prod}\n`);
  site.write('org.yaml', ORG + lines.join(''));
}

// Worker, then guard.
function workersOf(site) {
  const isOurs = (pid) => {
    try {
      return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(`\0worker\0${site.nodes}/`);
    } catch {
      return false;
    }
  };
  return waitUntil(() => {
    const found = cluster.processes('one').filter(isOurs);
    return found.length === 2 && found;
  });
}

async function survivesBothKills(t) {
  const site = await NomadSite.start(
    t,
    cluster,
    { datacenters: ['one', 'two'], cpu: 400, max_jobs: 4, lease: '20s' },
    { tofu: { stop_grace: 1 } },
  );
  addAccounts(site, 6);
  site.write('template/main.tf', fs.readFileSync(`${SOURCE}/examples/demo/baseline/main.tf`));
  fs.copyFileSync(`${PROBE}/probe.sh`, `${site.dir}/template/probe.sh`);
  site.write(
    'template/gate.tf',
    `resource "terraform_data" "gate" {
    provisioner "local-exec" { command = "./probe.sh create \${var.cloud} \${var.stackfan_account_id} \${local_file.policy.id}" }
  }`,
  );
  site.write('hold', '');
  await site.cli(`set create s --template template --var cloud=${site.dir} --executor nomad`);
  const follower = site.cli(`instances create s ${PROD} --tolerance 2`, 1);
  await waitUntil(() => site.ledger('begin') === 4);
  assert.deepEqual([site.onNode('one', 'jobs').length, site.onNode('two', 'jobs').length], [2, 2]);

  await cluster.kill('two');
  const doomed = site
    .onNode('two', 'jobs')
    .map((id) => Object.entries(site.accounts).find(([token]) => token.startsWith(id))[1])
    .sort();
  await site.stop('SIGKILL');
  assert.match((await follower).err, /'stackfan serve' starts one/);
  await site.serve();
  site.remove('hold');
  const operation = await site.json('op watch s', 1);
  assert.deepEqual([operation.counts.complete, operation.counts.failed], [4, 2]);
  assert.equal(site.ledger('begin'), 6);
  const lost = Object.values(await site.instances()).filter((each) => each.status === 'INOPERABLE');
  assert.deepEqual(lost.map((each) => each.stack_domain_id).sort(), doomed);
  assert.match(lost[0].status_message, /node two went silent while the job ran.*resources may exist/s);
  assert.equal(site.calls.filter((call) => call.verb === 'template').length, 2);
  assert.equal(site.onNode('one', 'cache/workspaces').length, 1);

  await site.restart({ datacenters: ['three'] });
  for (const again of [false, true]) {
    await site.cli('op retry s --force --no-wait');
    await site.waitsFor(/no ready node/);
    await site.cli('op stop s --wait');
    assert.equal(
      (await site.instances())[doomed[0]].status,
      'INOPERABLE',
      `a forced retry that never ran${again ? ', twice' : ''}`,
    );
  }

  const recordFile = `home/nomad-attempts/${site.onNode('two', 'jobs')[0]}`;
  const record = site.read(recordFile);
  site.write(recordFile, '{');
  await site.restart();
  assert.match(
    (await site.cli(`worker ${site.nodes}/two`, [1, 2])).err,
    /stays on this node.*cannot read its nomad-attempts/,
  );
  site.write(recordFile, record);
  const delivery = await site.json(`worker ${site.nodes}/two`);
  assert.deepEqual([delivery.delivered, site.onNode('two', 'jobs')], [1, []]);
  assert.match((await site.instances())[doomed[0]].status_message, /after all.*may still exist/);
  assert.match(
    (await site.cli(`op logs s ${operation.stack_set_operation_id} --account ${doomed[0]}`)).out,
    /On the Nomad node two/,
  );

  assert.equal(await site.stop('SIGTERM'), 0);
  assert.match((await site.cli('drift s', 2)).err, /'stackfan serve' starts one/);
  await site.cli('set update s --executor tofu');
  const drift = await site.json('drift s', [0, 1]);
  assert.deepEqual([drift.counts.complete, drift.counts.skipped, drift.groups], [4, 2, []]);
}

async function keepsLateStates(t) {
  const site = await NomadSite.start(t, cluster, { lease: '12s' }, { tofu: { stop_grace: 12 } });
  addAccounts(site, 3);
  site.write('hold', '');
  await site.probeSet('--executor nomad');
  await site.cli(`instances create s ${PROD} --tolerance 3 --no-wait`);
  await waitUntil(() => site.ledger('begin') === 3);
  await waitUntil(async () => (await site.cli('op logs s')).out.match(/probe is at work/g)?.length === 3);
  const cut = Object.keys(site.accounts);
  const isCut = (call) => cut.includes(call.headers['x-worker-token']);
  site.cuts = (call) => isCut(call) && !(call.account === 'a3' && call.verb === 'result');
  await site.waitsFor(/node one has gone silent/);
  await site.cli('op watch s', 1);
  const { a1, a2, a3 } = await site.instances();
  assert.deepEqual([a1.status, a2.status, a3.status], ['INOPERABLE', 'INOPERABLE', 'CANCEL_COMPLETE']);
  assert.match((await site.cli('op logs s --account a1')).out, /probe is at work/);
  assert.match(a3.status_message, /lost touch with the server.*state is saved/);
  assert.equal((await site.resources('a3'))[0].instances[0].status, 'tainted');

  site.remove('hold');
  site.cuts = (call) => isCut(call) && call.account === 'a1';
  await waitUntil(() => site.log.includes('late_result'));
  assert.equal((await site.resources('a2'))[0].instances[0].status, 'tainted');
  assert.match((await site.instances()).a2.status_message, /that state is now the instance's/);
  assert.deepEqual(
    (await site.audit('--principal worker:one --action result')).map((entry) => entry.resource),
    ['a2/r1'],
  );
  const [{ operation_id: first }] = await site.audit('--action createInstances');
  assert.deepEqual(
    (await site.audit(`--action stackfan:worker:keys --operation ${first}`))
      .map((entry) => `${entry.principal} ${entry.resource} ${entry.account_id} ${entry.detail} ${entry.result}`)
      .sort(),
    ['a1', 'a2', 'a3'].map((account) => `worker:one ${account}/r1 boss s success`),
  );
  assert.equal(site.ledger('end'), 0, 'every tofu was interrupted');

  await site.cli('op retry s --force');
  const newer = await site.resources('a1');
  await site.restart();
  site.cuts = () => false;
  await waitUntil(() => site.log.includes('late_result') && site.onNode('one', 'claims').length === 0);
  assert.deepEqual(await site.resources('a1'), newer);
  const [kept] = fs.readdirSync(`${site.dir}/home/salvage`);
  assert.match(kept, /^a1\.r1\..*\.late\.tfstate$/);
  assert.equal(JSON.parse(site.read(`home/salvage/${kept}`)).resources[0].instances[0].status, 'tainted');
  assert.match((await site.cli('doctor s')).out, /holds 1 late state/);
  await waitUntil(() => fs.readdirSync(`${site.dir}/home/nomad-attempts`).length === 0);
}

async function waitsAndStops(t) {
  const site = await NomadSite.start(t, cluster, { memory_mib: 600 });
  site.write('hold', '');
  await site.probeSet('--executor nomad');
  await site.cli(`instances create s ${PROD} --no-wait`);
  await site.waitsFor(/cluster is full: no node has enough memory/);
  await waitUntil(async () => (await site.cli('op logs s')).out.includes('probe is at work'));

  await site.cli('op stop s');
  await waitUntil(async () => (await site.json('op show s', [0, 1])).counts.cancelled === 1);
  await site.cli('op stop s --now --wait');
  const stopped = Object.values(await site.instances()).find((each) =>
    /^Interrupted; the state is saved/.test(each.status_message),
  );
  assert.equal((await site.resources(stopped.stack_domain_id))[0].instances[0].status, 'tainted');
  assert.equal((await site.cli('op logs s')).out.match(/Interrupt received/g).length, 1);
  assert.equal(site.ledger('begin'), 1);
  await waitUntil(async () => (await cluster.children(site.job)).length === 0);
}

async function outlastsItsWorker(t) {
  const listen = `127.0.0.1:${await freePort()}`;
  const server = {
    listen,
    tls_certificate: `${cluster.dir}/global-server-nomad.pem`,
    tls_key: `${cluster.dir}/global-server-nomad-key.pem`,
  };
  const site = await NomadSite.start(
    t,
    cluster,
    { server_url: `https://${listen}`, server_ca_file: cluster.identity.ca_file },
    { server },
  );
  site.write('hold', '');
  await site.probeSet('--executor nomad');
  await site.cli(`instances create s ${A1} --no-wait`);
  await waitUntil(() => site.ledger('begin') === 1);
  const [child] = await cluster.children(site.job);
  await cluster.call('DELETE', `job/${child.ID}`);
  await site.cli('op watch s', 1);
  assert.match((await site.instances()).a1.status_message, /^Nomad stopped the job's worker.*state is saved/);

  await site.cli('op retry s --no-wait');
  await waitUntil(() => site.ledger('begin') === 2);
  process.kill((await workersOf(site))[0], 'SIGKILL');
  await site.cli('op watch s', 1);
  assert.match((await site.instances()).a1.status_message, /^The job's worker was killed.*state is saved/);
  assert.equal(site.ledger('end'), 0);
}

async function explainsEachObstacle(t) {
  const site = await NomadSite.start(t, cluster);
  const good = { ...site.config.nomad };
  await site.restart({ address: site.config.nomad.server_url });
  site.cuts = (call) => !call.headers['x-worker-token'];
  await site.probeSet('--executor nomad');
  await site.cli(`instances create s ${A1} --no-wait`);
  await site.waitsFor(/Nomad cannot be reached at http/);
  assert.match((await site.cli('doctor s', 1)).out, /failed +nomad: Nomad cannot be reached/);

  site.write('token', '00000000-0000-4000-8000-000000000000');
  await site.restart({ ...good, token_file: '../token', command: '/nowhere/stackfan' });
  await site.waitsFor(/Nomad denies the request/);
  site.write('token', fs.readFileSync(good.token_file));
  await site.waitsFor(/node one ended before it took its job: .*nowhere/);
  await site.restart({ ...good, directory: '/proc/nowhere' });
  await site.waitsFor(/ended before it took its job: stackfan: cannot create \/proc\/nowhere/);
  await site.restart({ ...good, datacenters: ['three'] });
  await site.waitsFor(/no ready node/);
  await site.restart(good);
  assert.equal((await site.json('op watch s')).counts.complete, 1);
  assert.equal(site.ledger('begin'), 1);
  assert.match((await site.cli('doctor s')).out, /ok +nomad: a trial job ran. On the Nomad node one/);
}

async function guardsItsKeys(t) {
  const site = await NomadSite.start(t, cluster, {}, { credentials: { command: ['/bin/sh', '../keys.sh'] } });
  site.write(
    'keys.sh',
    `[ $STACKFAN_ACCOUNT_ID = a1 ] || { echo no trust >&2; exit 1; }
    echo '{"account_id": "a1", "env": {"CLOUD_SECRET": "secret-of-a1"}}'`,
  );
  site.write(
    'template/main.tf',
    `variable "stackfan_account_id" {}
    variable "password" { sensitive = true }
    resource "terraform_data" "large" {
      input = join("", [for i in range(1000) : format("%1000s", i)])
      provisioner "local-exec" {
        command = "cd ${site.dir}; echo $CLOUD_SECRET $OPERATORS_KEY | tee seen; ls ${site.nodes}/one/claims ${cluster.dir} >listed; touch begun; while [ -e hold ]; do sleep 0.02; done"
      }
    }
    output "echo" { value = "secret-of-a1" }`,
  );
  site.write('hold', '');
  await site.cli('set create s --template template --var password=hunter2-hunter2 --executor nomad');
  await site.cli(`instances create s ${PROD} --tolerance 1 --no-wait`);
  await waitUntil(() => fs.existsSync(`${site.dir}/begun`));
  assert.equal(site.read('seen'), 'secret-of-a1 operators-own\n');
  assert.doesNotMatch(site.read('listed'), /token|^[0-9a-f-]{36}$/m);

  const { headers } = site.calls.find((call) => call.verb === 'keys' && call.account === 'a1');
  const token = headers['x-worker-token'];
  const child = (await cluster.call('GET', `jobs?meta=true&prefix=${site.job}/`)).find((each) =>
    token.startsWith(each.Meta.attempt),
  );
  const job = await cluster.call('GET', `job/${child.ID}`);
  const ticket = Buffer.from(job.Payload, 'base64').toString();
  assert.deepEqual(JSON.parse(ticket), { url: site.config.nomad.server_url, token });
  assert.doesNotMatch(JSON.stringify(job), /secret-of|hunter2|operators-own/);
  const call = (verb, changes, body) =>
    site.call(null, 'POST', `${ATTEMPT}/${verb}`, {
      body,
      headers: { 'x-worker-token': token, 'x-worker-key': headers['x-worker-key'], ...changes },
    });
  const other = { 'x-worker-key': 'f'.repeat(64) };
  expectStatus(await call('claim', other, { protocol: 3, node: 'twin' }), 403, null, 'another worker');
  expectStatus(await call('keys', other), 403);
  expectStatus(await call('keys', { 'x-worker-token': `${token.split('.')[0]}.${'0'.repeat(64)}` }), 401);
  expectStatus(await call('claim', {}, { protocol: 99, node: 'one' }), 400, null, 'different versions');
  expectStatus(await call('result', {}, { offset: 0, size: 2, content_base64: btoa('{}') }), 400, null, 'outcome');
  assert.equal(expectStatus(await call('keys'), 200).env.CLOUD_SECRET, 'secret-of-a1');

  site.remove('hold');
  await site.cli('op watch s', 1);
  expectStatus(await call('keys'), 409);
  await waitUntil(() => fs.readdirSync(`${site.dir}/home/nomad-attempts`).length === 0);
  expectStatus(await call('lease', {}, { log_offset: 0, log: 'x'.repeat(100000) }), 401);
  assert.match((await site.instances()).a2.status_message, /no trust/);
  assert.equal((await site.resources('a1'))[0].instances[0].attributes.input.value.length, 1e6);
  assert.equal(
    (await site.json('outputs s')).instances.find((each) => each.stack_domain_id === 'a1').outputs.echo,
    '<sensitive>',
  );
  const { out } = await site.cli('op logs s');
  assert.match(out, /<sensitive> operators-own/);
  assert.doesNotMatch(out + site.log, new RegExp(`secret-of-a1|${token}`));
}

async function renewsKeys(t) {
  const issuer = await Issuer.start(t);
  const site = await NomadSite.start(t, cluster, {}, { credentials: issuer.credentials });
  await issuer.createSet(site, '--executor nomad');
  await site.cli(`instances create s ${A1} --no-wait`);
  await waitUntil(() => seenKeys(site).length >= 2);
  assert.doesNotMatch(site.read('environment'), /AWS_SECRET/);
  await site.stop('SIGKILL');
  await waitUntil(() => site.calls.some((call) => call.verb === 'keys' && call.isCut));
  await issuer.allExpire();
  await site.serve();
  await issuer.settle(site);

  // A worker that does not renew reads the same answer.
  const { headers } = site.calls.find((call) => call.verb === 'keys');
  const fetchKeys = (key = headers['x-worker-key']) =>
    site.call(null, 'POST', `${ATTEMPT}/keys`, {
      headers: { 'x-worker-token': headers['x-worker-token'], 'x-worker-key': key },
    });
  const given = issuer.issued.length;
  assert.equal(expectStatus(await fetchKeys(), 200).env.AWS_ACCESS_KEY_ID, issuer.issued[given].id);
  expectStatus(await fetchKeys('f'.repeat(64)), 403);
  await waitUntil(async () => {
    const { out } = await site.cli('op logs s');
    issuer.expectHidden(out);
    return out.match(/"SessionToken"/g)?.length === seenKeys(site).length;
  });

  site.remove('hold');
  await site.cli('op watch s');
  assert.deepEqual(issuer.used, [issuer.issued[given - 1]]);
  const { out } = await site.cli('op logs s');
  assert.match(out, /keys were renewed \d+ times.*failed \d+ times?: cannot reach the server/s);
  issuer.expectHidden(out + site.log + (await site.cli('outputs s')).out);
  assert((await site.audit('--action stackfan:worker:keys')).length > seenKeys(site).length);
  expectStatus(await fetchKeys(), 409);
}

async function skipsDisabledRegions(t) {
  const command = ['sh', '-c', '[ $STACKFAN_ACCOUNT_ID != a1 ] || exit 69; exit 1'];
  const site = await NomadSite.start(t, cluster, {}, { credentials: { command } });
  await site.probeSet('--executor nomad --skip-disabled-regions');
  const { counts, failed_tasks } = await site.json(`instances create s ${PROD} --tolerance 2`, 1);
  assert.deepEqual([counts.skipped, failed_tasks.map((task) => task.stack_domain_id)], [1, ['a2']]);
}

async function previewsHooksAndDrift(t) {
  const site = await NomadSite.start(t, cluster);
  const policy = `${site.dir}/a1/r1.json`;
  await site.cli(`set create s --template ${SOURCE}/examples/demo/baseline --var cloud=${site.dir}`);
  await site.cli(`instances create s ${A1}`);
  const { bucket } = JSON.parse(fs.readFileSync(policy));
  await site.cli('set update s --executor nomad');
  assert.match((await site.cli('set update s --executor noop', 2)).err, /except between tofu and nomad/);

  const preview = await site.json('preview s --var retention_days=90');
  assert.deepEqual(
    preview.groups[0].changes.map((change) => change.address),
    ['local_file.policy'],
  );
  await site.cli(`approve s ${preview.stack_set_operation_id} --yes`);
  assert.deepEqual(JSON.parse(fs.readFileSync(policy)), { account: 'a1', bucket, retention_days: 90 });
  fs.rmSync(policy);
  assert.equal((await site.json('drift s', 3)).groups.length, 1);

  site.write(
    'policy.rego',
    `package policy
    hook_result := {"is_passed": input.stackfan.action != "delete", "err_msg": "nothing may go"}`,
  );
  await site.cli('hook create keep --from policy.rego --target-stacks ALL --failure-mode FAIL');
  await site.cli('deploy s');
  assert(fs.existsSync(policy));
  assert.match((await site.cli(`instances delete s ${A1} --yes`, 1)).out, /Blocked by hook 'keep': nothing may go/);
  assert.equal(site.calls.filter((call) => call.verb === 'claim').length, 6);
  await waitUntil(() => site.onNode('one', 'jobs').length === 0);
}

async function opensValuesAndProviders(t) {
  const listen = `127.0.0.1:${await freePort()}`;
  const site = await CloudSite.start(t, { accounts: 1, nomad: nomadSettings(cluster, `http://${listen}`) });
  await site.serve(listen);
  const mirror = process.env.STACKFAN_PROVIDER_MIRROR;
  const program = fs
    .readdirSync(mirror, { recursive: true })
    .find((name) => /terraform-provider-random[^/]*$/.test(name));
  await site.cli(`provider create dice 1.0.0 --from ${mirror}/${program}`);
  site.write(
    'main.tf',
    `terraform {
      required_providers { random = { source = "huawei.com/private-provider/dice", version = "1.0.0" } }
    }
    variable "password" { type = string }
    resource "random_id" "it" { byte_length = 4 }
    output "copy" { value = "is \${var.password}" }
    output "digest" { value = sha256(var.password) }`,
  );
  const { var_value, encryption } = site.cloud.masterKeys.encrypt('a1', NORTH, 'password', 'open-sesame');
  await site.cli(
    `set create s --template main.tf --executor nomad --var-encrypted password=${encryption.kms.id}:${encryption.kms.cipher_text}:${var_value}`,
  );
  await site.cli(`instances create s ${at('a1')}`);
  const [{ outputs }] = (await site.json('outputs s')).instances;
  assert.deepEqual(outputs, { copy: '<sensitive>', digest: createHash('sha256').update('open-sesame').digest('hex') });
  assert.match((await site.cli(`state pull s ${at('a1')}`)).out, /private-provider\/dice/);
}

async function runsEnginesAndPlanFiles(t) {
  const site = await NomadSite.start(t, cluster, {}, { tofu: { engines: { terraform: ENGINES.terraform } } });
  site.write('main.tf', archiveTemplate(`${site.dir}/code.zip`));
  await site.cli('set create s --template main.tf --executor nomad --engine terraform');
  const preview = await site.json(`preview s ${A1}`);
  await site.cli(`approve s ${preview.stack_set_operation_id}`);
  assert(site.read('code.zip').includes('index.py'));
  assert((await site.cli(`state pull s ${A1}`)).out.includes('registry.terraform.io/hashicorp/local'));
}

async function runsFrozenModules(t) {
  const site = await NomadSite.start(t, cluster);
  const { address } = await commit(site, 'repo', { 'main.tf': gives('fetched') });
  writeAll(site, 'infra', { 'audit/main.tf': using('../near'), 'near/main.tf': using(address) });
  await site.cli('set create s --template infra/audit --executor nomad');
  site.remove('repo', 'infra');
  await site.cli(`instances create s ${A1}`);
  assert.equal(await outputIn(site), 'fetched');
}

async function comparesVersions(t) {
  const site = await NomadSite.start(t, cluster, {}, { tofu: { engines: { mine: '../mine' } } });
  // The server remembers the first answer, and so only the nodes see the second.
  site.write('version', 'OpenTofu v1.11.0\n');
  site.writeProgram(
    'mine',
    `#!/bin/sh\n[ $1 != version ] || exec cat ${site.dir}/version\nexec ${site.dir}/real "$@"\n`,
  );
  // The sandbox shows a script nothing beyond its own directories.
  fs.copyFileSync(site.env.STACKFAN_TOFU, `${site.dir}/real`);
  site.write('main.tf', 'variable "v" { default = 1 }\nresource "terraform_data" "x" { input = var.v }');
  await site.cli('set create s --template main.tf --executor nomad --engine mine');
  site.write('version', 'OpenTofu v1.11.10\n');
  await site.cli(`instances create s ${A1}`);
  assert.match((await site.cli('doctor s')).out, /warning +nomad: the engine 'mine' is OpenTofu 1.11.0 on the server/);
  assert.match((await site.cli('deploy s --var v=2 --wave 1', 1)).out, /is OpenTofu 1.11.10 where this job runs/);
  await site.cli('deploy s --no-waves');
}

describe('on a Nomad cluster', { concurrency: 4 }, () => {
  before(async () => (cluster = await Cluster.start()));
  after(() => cluster?.stop());

  it('a rollout spans both clients, and survives the death of one and of the server', survivesBothKills);
  it('a worker that is cut off interrupts tofu, and its late state never overwrites a newer one', keepsLateStates);
  it('a job waits out each fault of the cluster with its reason, and runs once', explainsEachObstacle);
  it('a full cluster makes jobs wait; a stop withdraws those, and interrupts the others once', waitsAndStops);
  it('over TLS, a job saves its state when Nomad stops its worker, or the worker is killed', outlastsItsWorker);
  it("keys reach only the attempt's own worker, and a large state comes back in parts", guardsItsKeys);
  it("a worker's keys are renewed, also after the server was killed", renewsKeys);
  it('only a job whose keys the server was refused for its region is skipped', skipsDisabledRegions);
  it('a set moves from tofu with its state, and previews, approval, drift and hooks work', previewsHooksAndDrift);
  it('a node gets a private provider, and the values that KMS has opened', opensValuesAndProviders);
  it("a node runs the set's engine, and gets the files that the plan wrote", runsEnginesAndPlanFiles);
  it('a node runs modules whose sources have gone', runsFrozenModules);
  it("a node needs the server's version of an engine only under waves", comparesVersions);
});
