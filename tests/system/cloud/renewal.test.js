// AWS keys that are renewed while a job runs. renewal.check.js has the real provider.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { AwsSite, expectHidden, WEST } from '../../harness/aws.js';
import { Issuer, seenKeys } from '../../harness/renewal.js';
import { Site, waitUntil } from '../../harness/server.js';

const A1 = '--account a1 --region r1';
const SANITIZERS = ['ASAN_OPTIONS', 'G_SLICE', 'G_DEBUG'];

async function start(t, { sandbox = false, home = 'home' } = {}) {
  const issuer = await Issuer.start(t);
  const site = new Site(t, '', '');
  site.env.STACKFAN_HOME = `${site.dir}/${home}`;
  site.write(
    `${home}/config.yaml`,
    JSON.stringify({
      directory: { file: '../org.yaml' },
      credentials: issuer.credentials,
      tofu: { pass_env: SANITIZERS },
      sandbox: { enabled: sandbox, writable: [site.dir] },
      server: { drain_timeout: 1 },
    }),
  );
  await issuer.createSet(site);
  return { issuer, site };
}

function jobDirectory(site) {
  const jobs = `${site.env.STACKFAN_HOME}/jobs`;
  return `${jobs}/${fs.readdirSync(jobs)[0]}`;
}

const logs = async (site) => (await site.cli('op logs s')).out;
const message = async (site) => (await site.json('instances list s')).stack_instances[0].status_message;

async function expectMasked(site, issuer) {
  for (const command of ['op show s --tasks', 'op logs s', 'outputs s', `instances show s ${A1}`])
    issuer.expectHidden((await site.cli(`${command} --json`, [0, 1])).out);
  assert.match(await logs(site), /"SessionToken": "<sensitive>"/);
}

describe('renewed keys', { concurrency: 4 }, () => {
  test('a saved plan in the sandbox outlives its first keys and a killed server, and all are masked', async (t) => {
    const { issuer, site } = await start(t, { sandbox: true });
    issuer.env = { AWS_REGION: 'r1', AWS_PROFILE: 'other', AWS_CONTAINER_CREDENTIALS_FULL_URI: issuer.url };
    await site.serve();
    const preview = await site.json(`preview s ${A1}`);
    await site.cli(`approve s ${preview.stack_set_operation_id} --yes --no-wait`);
    await waitUntil(() => seenKeys(site).length >= 2);
    const [first] = seenKeys(site);
    const { expires } = issuer.issued.find(({ id }) => id === first.AccessKeyId);
    assert(Date.parse(first.Expiration) < expires, 'the SDK is told to ask again early');
    assert.deepEqual(
      site
        .read('environment')
        .match(/^AWS_.*/gm)
        .sort(),
      [
        'AWS_CONFIG_FILE=/stackfan-job/home/.aws/config',
        'AWS_EC2_METADATA_DISABLED=true',
        'AWS_REGION=r1',
        'AWS_SDK_LOAD_CONFIG=1',
        'AWS_SHARED_CREDENTIALS_FILE=/stackfan-job/home/.aws/credentials',
      ],
    );

    await site.stop('SIGKILL');
    await issuer.allExpire();
    await site.serve();
    await issuer.settle(site);
    issuer.expectHidden(await logs(site));
    site.remove('hold');
    await site.cli('op watch s');
    assert.deepEqual(issuer.used, [issuer.issued.at(-1)]);
    assert.match(await logs(site), /keys were renewed \d+ times\./);
    assert.equal((await site.json('outputs s')).instances[0].outputs.last_keys, '<sensitive>');
    await expectMasked(site, issuer);
  });

  test('built-in AWS renews through throttling, in sessions named for the operation and its requester', async (t) => {
    const site = await AwsSite.start(t, { accounts: 1, fake: { sessionSeconds: 4 } });
    const { cloud, world } = site;
    const issuer = await Issuer.start(t);
    issuer.accept = (id) => world.keys.get(id).expires > Date.now();
    await issuer.createSet(site);
    const preview = await site.json(`preview s --account ${site.idOf('a1')} --region ${WEST}`);
    const earlier = cloud.callsTo('AssumeRole').length;
    const approving = site.spawn(`approve s ${preview.stack_set_operation_id} --yes --json`);
    await waitUntil(() => seenKeys(site).length >= 1);
    cloud.fail('AssumeRole', 400, 'Throttling', 2);
    await waitUntil(() => world.keys.get(seenKeys(site)[0].AccessKeyId).expires < Date.now());
    cloud.sessionSeconds = 3600;
    await waitUntil(() => Date.parse(seenKeys(site).at(-1).Expiration) > Date.now() + 60_000);
    site.remove('hold');
    const { stack_set_operation_id: id } = (await approving.exits(0)).json;

    const calls = cloud.callsTo('AssumeRole').slice(earlier);
    assert.equal(calls.filter(({ code }) => code === 'Throttling').length, 2);
    for (const { input } of calls)
      assert.match(input.RoleSessionName, new RegExp(`^stackfan-${id.slice(0, 8)}.*-owner_.+@${site.idOf('boss')}$`));
    expectHidden(
      await logs(site),
      seenKeys(site).flatMap((keys) => [keys.AccessKeyId, keys.SecretAccessKey, keys.SessionToken]),
    );
  });

  test('without the sandbox, at an odd path, a destroy is renewed after `op resume`', async (t) => {
    const { issuer, site } = await start(t, { home: `it's a "home" #1 ;$x` });
    issuer.seconds = 3600;
    site.remove('hold');
    await site.cli(`instances create s ${A1}`);
    assert.doesNotMatch(await logs(site), /renew/);
    assert.equal(issuer.asked.length, 1);

    issuer.seconds = 4;
    site.write('hold', '');
    site.remove('seen');
    site.spawn(`instances delete s ${A1} --yes`);
    await waitUntil(() => seenKeys(site).length >= 1);
    await site.killCommands();
    const resumed = site.spawn('op resume s');
    await issuer.settle(site);
    await site.killCommands();
    await resumed.ended;
    const job = jobDirectory(site);
    site.remove('hold');
    await waitUntil(() => fs.existsSync(`${job}/result.json`));
    assert(!fs.existsSync(`${job}/keys`), 'the runner removes the keys by itself');
    await site.cli('op resume s');
    assert.equal(issuer.used.at(-1), issuer.issued.at(-1));
    issuer.expectHidden(await logs(site));
  });

  test('a failed renewal is noted and tried again, and the job that it fails names the cause', async (t) => {
    const { issuer, site } = await start(t);
    const creating = site.spawn(`instances create s ${A1}`);
    await waitUntil(() => seenKeys(site).length >= 1);
    issuer.mode = 'deny';
    await waitUntil(async () => /Warning: renewing the job's keys failed .*403/.test(await logs(site)));
    const count = seenKeys(site).length;
    issuer.mode = 'issue';
    await waitUntil(() => seenKeys(site).length > count);
    issuer.mode = 'deny';
    await issuer.allExpire();
    await waitUntil(() => issuer.asked.at(-1) > issuer.issued.at(-1).expires);
    site.remove('hold');
    await creating.exits(1);
    assert.match(await message(site), /keys expired while it ran; the state is saved. They were not renewed: .*403/);
    await expectMasked(site, issuer);
  });

  test('a renewal that hangs holds up neither a shutdown nor the end of its job', async (t) => {
    const { issuer, site } = await start(t);
    const hangs = async () => {
      const count = issuer.asked.length;
      issuer.mode = 'hang';
      await waitUntil(() => issuer.asked.length > count);
    };
    await site.serve();
    await site.cli(`instances create s ${A1} --no-wait`);
    await waitUntil(() => seenKeys(site).length >= 1);
    await hangs();
    assert.equal(await site.stop('SIGTERM'), 0);
    await Promise.all([hangs(), site.serve()]);
    await issuer.allExpire();
    site.remove('hold');
    // The rollback that follows waits for keys of its own.
    await waitUntil(async () => /provisioner error/.test((await site.cli('op show s --tasks', [0, 1])).out));
    issuer.release();
    await site.cli('op watch s', 1);
    assert.match(await message(site), /not renewed: the request for new keys was still unanswered/);
  });

  test('links in the place of the keys lead no write elsewhere, and short keys cause no spinning', async (t) => {
    const { issuer, site } = await start(t);
    issuer.fields.expires_at = undefined;
    assert.match((await site.cli(`instances create s ${A1}`, 1)).out, /'renew' needs 'expires_at'/);
    issuer.fields = { renew: true };
    assert.match((await site.cli('op retry s', 1)).out, /'renew' must be "aws"/);

    issuer.fields = { renew: 'aws' };
    issuer.seconds = 4;
    site.write(
      'main.tf',
      `resource "terraform_data" "x" {
      provisioner "local-exec" { command = "cd ${site.dir}; touch begun; while [ -e hold ]; do sleep 0.2; done" }
    }`,
    );
    await site.cli('set create quiet --template main.tf');
    const creating = site.spawn(`instances create quiet ${A1}`);
    await waitUntil(() => site.exists('begun'));
    issuer.seconds = 1.5;
    const keys = `${jobDirectory(site)}/keys`;
    site.write('elsewhere/aws.json', 'untouched');
    fs.symlinkSync(`${site.dir}/elsewhere/aws.json`, `${site.dir}/link`);
    fs.renameSync(`${site.dir}/link`, `${keys}/aws.json`);
    await waitUntil(() => fs.lstatSync(`${keys}/aws.json`).isFile());

    // Just after a renewal, so that none finds the directory missing.
    fs.renameSync(keys, `${site.dir}/moved`);
    fs.symlinkSync(`${site.dir}/elsewhere`, keys);
    await waitUntil(async () => /keys failed .*cannot write/.test((await site.cli('op logs quiet')).out));
    site.remove('hold');
    await creating.exits(0);
    assert.deepEqual(fs.readdirSync(`${site.dir}/elsewhere`), ['aws.json']);
    assert.equal(site.read('elsewhere/aws.json'), 'untouched');
    const times = issuer.asked.slice(2);
    for (let i = 1; i < times.length; i++) assert(times[i] - times[i - 1] >= 990, `${times}`);
  });

  test("without `renew`, a command's keys stay in the environment", async (t) => {
    const { issuer, site } = await start(t);
    issuer.fields = {};
    issuer.seconds = 3600;
    site.write(
      'main.tf',
      `resource "terraform_data" "x" {
      provisioner "local-exec" { command = "env >${site.dir}/environment" }
    }`,
    );
    await site.cli('set create plain --template main.tf');
    await site.cli(`instances create plain ${A1}`);
    const [{ id, secret, token }] = issuer.issued;
    assert.deepEqual(
      site
        .read('environment')
        .match(/^AWS_.*/gm)
        .sort(),
      [`AWS_ACCESS_KEY_ID=${id}`, `AWS_SECRET_ACCESS_KEY=${secret}`, `AWS_SESSION_TOKEN=${token}`],
    );
  });
});
