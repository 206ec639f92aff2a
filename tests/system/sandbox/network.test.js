// sandbox.network, in a network that the test makes, against its own servers. Nothing is ever sent to a link-local
// address: that rule is read from the job's routes.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import dgram from 'node:dgram';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { after, before, describe, test } from 'node:test';
import { CliSite } from '../../harness/cli.js';
import { NomadSite } from '../../harness/nomad.js';
import { Cluster } from '../../harness/nomad_cluster.js';
import { againInOwnNetwork, HOST, isInOwnNetwork, OUTSIDE, setUpOwnNetwork } from '../../harness/own_network.js';
import { processesWith } from '../../harness/processes.js';
import { Command, scratchDirectory, waitUntil } from '../../harness/program.js';
import { SOURCE } from '../../harness/server.js';

const REACH = `${SOURCE}/tests/templates/reach`;
const A1 = '--account a1 --region r1';
const [WEB, PROXY, DATAGRAMS] = [8000, 3128, 9000];
const [DENIED, DENIED_PROXY, REOPENED] = ['198.51.100.130', '198.51.100.131', '198.51.100.200'];
const GROUP = '239.1.2.3';
// Node.js pads a shorter name.
const ABSTRACT = 'a'.repeat(107);
const LARGE = Buffer.alloc(4 << 20, 'large');
const ISOLATED = {
  network: 'isolated',
  deny: ['198.51.100.128/25'],
  allow: [`127.0.0.1:${PROXY}`, `${DENIED_PROXY}:${PROXY}`, '198.51.100.192/26'],
};

// Each is a curl's arguments, and whether an isolated job gets an answer. A job in the host's network gets all.
const TARGETS = {
  outside: [`${OUTSIDE}:${WEB}`, true],
  'a name, by the search list': [`outside:${WEB}`, true],
  loopback: [`127.0.0.1:${WEB}`, false],
  'an address of the host': [`${HOST}:${WEB}`, false],
  'an abstract socket': [`--abstract-unix-socket ${ABSTRACT} localhost`, false],
  'a denied range': [`${DENIED}:${WEB}`, false],
  'a range that is allowed within it': [`${REOPENED}:${WEB}`, true],
  'a proxy on loopback': [`--noproxy "" --proxy localhost:${PROXY} elsewhere.test`, true],
  'a proxy in a denied range': [`--noproxy "" --proxy ${DENIED_PROXY}:${PROXY} elsewhere.test`, true],
  "that proxy's other ports": [`${DENIED_PROXY}:${WEB}`, false],
};
const TRY_ALL = Object.entries(TARGETS)
  .map(([name, [words]]) => `echo "${name}: $(curl -s ${words} || echo closed)"\n`)
  .join('');
const expected = (isIsolated) =>
  Object.entries(TARGETS)
    .map(([name, [, isOpen]]) => `${name}: ${isOpen || !isIsolated ? 'answer' : 'closed'}\n`)
    .join('');

const datagrams = [];
const servers = [];

// Knows one name, outside.test.
function answerQuery(query) {
  const end = query.indexOf(0, 12) + 5;
  const isKnown = query.includes('\x07outside\x04test\0');
  const hasRecord = isKnown && query.readUInt16BE(end - 4) === 1;
  const header = [...query.subarray(0, 2), 0x81, isKnown ? 0x80 : 0x83, 0, 1, 0, Number(hasRecord), 0, 0, 0, 0];
  const record = hasRecord ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, ...OUTSIDE.split('.').map(Number)] : [];
  return Buffer.from([...header, ...query.subarray(12, end), ...record]);
}

async function startServers(directory) {
  const answer = (request, response) => (request.url === '/echo' ? request.pipe(response) : response.end('answer'));
  for (const address of [[WEB, '0.0.0.0'], [PROXY, '0.0.0.0'], [`\0${ABSTRACT}`]]) {
    servers.push(http.createServer(answer).listen(...address));
    await once(servers.at(-1), 'listening');
  }
  // The host's name server is on loopback, as systemd-resolved is.
  const names = dgram.createSocket('udp4', (query, from) => names.send(answerQuery(query), from.port, from.address));
  const sink = dgram.createSocket('udp4', (message) => datagrams.push(message.toString()));
  servers.push(names.bind(53, '127.0.0.53'), sink.bind(DATAGRAMS));
  await Promise.all([once(names, 'listening'), once(sink, 'listening')]);
  sink.addMembership(GROUP, '127.0.0.1');
  fs.writeFileSync(`${directory}/resolv.conf`, 'nameserver 127.0.0.53\nsearch test\n');
  execFileSync('mount', ['--bind', `${directory}/resolv.conf`, '/etc/resolv.conf']);
}

async function siteWith(t, sandbox) {
  const site = new CliSite(t, 1);
  site.configure({ sandbox: { enabled: true, writable: [site.dir], ...sandbox } });
  await site.cli(`set create s --template ${REACH} --var dir=${site.dir}`);
  return site;
}

async function seenBy(site, script) {
  site.write('job.sh', script);
  await site.cli(`instances create s ${A1}`);
  return site.read('seen');
}

// Sends its name to the test's own listener in each way that gets round a route. Each may fail.
const SEND_DATAGRAMS = `perl -MSocket -e '
for (["bound to loopback", "127.0.0.1"], ["bound to denied", "${DENIED}"], ["bound to host", "${HOST}"], ["multicast", "${GROUP}"],
     ["gateway", "192.0.2.2"], ["name server", "192.0.2.3"], ["outside", "${OUTSIDE}"]) {
    socket(my $socket, PF_INET, SOCK_DGRAM, 0) or die;
    setsockopt($socket, SOL_SOCKET, 25, "tap0") or die "cannot bind to the device: $!";
    setsockopt($socket, 0, Socket::IP_MULTICAST_TTL, 9) or die;
    send($socket, $_->[0], 0, pack_sockaddr_in(${DATAGRAMS}, inet_aton($_->[1])));
}'`;

function defineTests() {
  before((t) => {
    setUpOwnNetwork();
    return startServers(scratchDirectory(t));
  });
  after(() => servers.forEach((server) => server.close()));

  describe('the network of a job', { concurrency: 2 }, () => {
    test('on Nomad it is isolated too, and a rotation of the key costs no worker its token', async (t) => {
      const cluster = await Cluster.start();
      const site = await NomadSite.start(t, cluster).finally(() => t.after(() => cluster.stop()));
      Object.assign(site.config.sandbox, ISOLATED);
      await site.restart();
      await site.cli(`set create s --template ${REACH} --var dir=${site.dir} --executor nomad`);
      site.write('hold', '');
      site.write('job.sh', `id -u\nwhile [ -e ${site.dir}/hold ]; do sleep 0.1; done\n${TRY_ALL}`);
      site.cuts = ({ verb }) => verb === 'claim';
      await site.cli(`instances create s ${A1} --no-wait`);
      const { headers } = await waitUntil(() => site.calls[0]);
      await site.cli('rotate-key');

      // The holder of a retired key can work out the token's first two parts.
      const forged = {
        'X-Worker-Token': headers['x-worker-token'].replace(/\.\w+$/, ''),
        'X-Worker-Key': 'f'.repeat(64),
      };
      const body = { protocol: 3, node: 'forger' };
      assert.equal((await site.call(null, 'POST', '/stackfan/v1/worker/claim', { headers: forged, body })).status, 401);
      site.cuts = () => false;
      await waitUntil(() => site.read('seen'));
      await site.cli('rotate-key');
      site.remove('hold');
      await site.cli('op watch s');
      assert.equal(site.read('seen'), `1000\n${expected(true)}`);
    });

    test("by default it is the host's", async (t) => {
      assert.equal(await seenBy(await siteWith(t, {}), TRY_ALL), expected(false));
    });

    test('an isolated job reaches the outside and what is allowed, and cannot change that', async (t) => {
      const site = await siteWith(t, ISOLATED);
      site.write('large', LARGE);
      const echo = (address) => `curl -s --data-binary @${site.dir}/large ${address}/echo | cmp - ${site.dir}/large`;
      const ip = 'PATH=$PATH:/usr/sbin:/sbin';
      const seen = await seenBy(
        site,
        `${ip}
ip route del unreachable 198.51.100.128/25
unshare --user --map-root-user ip route del unreachable 198.51.100.128/25
echo ---; ip route show; ip -6 route show default
echo ---; ${echo(`${OUTSIDE}:${WEB}`)}; ${echo(`127.0.0.1:${PROXY}`)}; ${SEND_DATAGRAMS}
for address in 192.0.2.2 192.0.2.3; do curl -s --max-time 60 $address:${WEB}; done
echo ---; ${TRY_ALL}`,
      );
      const [changes, routes, transfers, targets] = seen.split('---\n');
      assert.equal(changes.match(/Operation not permitted/g)?.length, 2, changes);
      assert.deepEqual(
        routes.match(/^\S+ \S+/gm).sort(),
        [
          '192.0.2.2 dev',
          '192.0.2.3 via',
          '198.51.100.192/26 via',
          'default via',
          ...[
            '0.0.0.0/8',
            '127.0.0.0/8',
            '127.0.0.1',
            '169.254.0.0/16',
            '192.0.2.0/24',
            '198.51.100.128/25',
            HOST,
            '224.0.0.0/3',
          ].map((range) => `unreachable ${range}`),
        ].sort(),
      );
      assert.equal(transfers, '');
      assert.equal(targets, expected(true));
      // It was sent last, so the others would have arrived.
      await waitUntil(() => datagrams.includes('outside'));
      assert.deepEqual(datagrams, ['outside']);
    });

    test('with everything denied, it outlives its command, has only its proxy, and leaves no process', async (t) => {
      const site = await siteWith(t, { network: 'isolated', deny: ['0.0.0.0/0'], allow: [`${OUTSIDE}:${PROXY}`] });
      site.touch('hold');
      site.write(
        'job.sh',
        `echo begun; while [ -e ${site.dir}/hold ]; do sleep 0.1; done
for port in ${WEB} ${PROXY}; do curl -s outside:$port || printf 'closed '; done`,
      );
      const command = site.spawn(`instances create s ${A1}`);
      await waitUntil(() => site.read('seen'));
      const [attempt] = fs.readdirSync(`${site.dir}/home/jobs`);
      const relay = processesWith(`STACKFAN_ATTEMPT_ID=${attempt}`).find(({ argv }) => argv[1] === '__isolate').pid;
      const helpers = fs.readFileSync(`/proc/${relay}/task/${relay}/children`, 'utf8').trim().split(' ');
      assert.equal(helpers.length, 2);
      command.kill('SIGKILL');
      await command.ended;
      site.remove('hold');
      await site.cli('op resume s');
      assert.equal(site.read('seen'), 'begun\nclosed answer');
      assert.deepEqual(
        [relay, ...helpers].filter((pid) => fs.existsSync(`/proc/${pid}`)),
        [],
      );

      // A stop reaches tofu through the two processes above it, and the state is saved.
      site.touch('hold', 'seen');
      const deploy = site.spawn('deploy s');
      await waitUntil(() => site.read('seen'));
      await site.cli('op stop s --now', [0, 1]);
      await deploy.exits(1);
      assert.equal(await site.statuses(), 'a1/r1=CANCEL_COMPLETE');
    });

    test("no run of tofu has the host's network, whatever it is for", async (t) => {
      const site = new CliSite(t, 1);
      site.configure({ sandbox: { network: 'isolated', writable: [site.dir], readable: [site.env.STACKFAN_TOFU] } });
      site.wrapTofu('echo "$(readlink /proc/self/ns/net) $*" >>$dir/runs');
      site.write('t/main.tf', 'variable "v" { default = 1 }\nresource "terraform_data" "a" { input = var.v }');
      await site.cli('set create s --template t');
      await site.cli(`instances create s ${A1}`);
      await site.cli(`approve s ${(await site.json('preview s --var v=2')).stack_set_operation_id}`);
      await site.cli('drift s');
      await site.cli('state mv s terraform_data.a terraform_data.b --yes');
      await site.cli(`instances delete s ${A1} --yes`);
      const runs = site.read('runs');
      for (const words of ['init', 'validate', 'plan', 'show', 'apply', 'state mv', '-detailed-exitcode', 'destroy'])
        assert(runs.includes(words), `no ${words} in:\n${runs}`);
      assert.match(runs, /^(net:\[\d+\] .*\n)+$/);
      assert(!runs.includes(fs.readlinkSync('/proc/self/ns/net')), runs);
    });

    test('where it cannot be isolated, no template runs', async (t) => {
      const site = new CliSite(t, 1);
      site.configure({ sandbox: { network: 'isolated' } });
      const bwrap = (await site.shell('command -v bwrap')).trim();
      fs.mkdirSync(`${site.dir}/bin`);
      fs.symlinkSync(bwrap, `${site.dir}/bin/bwrap`);
      const refusal = () => site.refusal(`set create s --template ${REACH}`, { PATH: `${site.dir}/bin` });
      assert.match(await refusal(), /needs the program 'slirp4netns'/);
      site.writeProgram('bin/slirp4netns', '#!/bin/sh\necho it is broken; exit 1');
      assert.match(await refusal(), /cannot isolate the network: .*slirp4netns failed: it is broken/);
    });

    test('bad settings are refused, with their line', async (t) => {
      const site = new CliSite(t, 1);
      const isolated = (more) => ({ network: 'isolated', ...more });
      for (const [sandbox, message] of [
        [{ network: 'none' }, /config.yaml:1: 'network' is host or isolated/],
        [isolated({ enabled: false }), /needs the sandbox/],
        [{ deny: ['10.0.0.0/8'] }, /no effect without 'network: isolated'/],
        [isolated({ deny: ['10.0.0.1/8'] }), /does not start at its range's first address/],
        [isolated({ deny: ['10.0.0.1:80'] }), /is not an IPv4 address or range/],
        [isolated({ deny: ['fd00::/8'] }), /IPv6 are not supported/],
        [isolated({ deny: Array(101).fill('10.0.0.1') }), /limit of 100 entries/],
        [isolated({ allow: ['127.0.0.1'] }), /name one port/],
        [isolated({ allow: ['127.0.0.1:0'] }), /nor a port/],
        [isolated({ allow: ['169.254.0.0/16'] }), /link-local/],
      ]) {
        site.configure({ sandbox });
        assert.match(await site.refusal('set list'), message);
      }
    });

    test("doctor warns of the machine's role without isolation, and of a proxy that jobs cannot reach", async (t) => {
      const site = new CliSite(t, 1);
      const advice = async (settings, env) => {
        site.write('home/config.yaml', JSON.stringify({ directory: { file: '../org.yaml' }, ...settings }));
        const quiet = {
          HOME: site.dir,
          AWS_EC2_METADATA_DISABLED: 'true',
          AWS_ENDPOINT_URL: `http://127.0.0.1:${WEB}`,
        };
        const { checks } = await site.json('doctor', [0, 1], { ...quiet, ...env });
        return checks
          .filter(({ name }) => name === 'network')
          .map(({ result, message }) => `${result}: ${message}`)
          .join('\n');
      };
      for (const name of Object.keys(site.env)) if (name.startsWith('AWS_')) delete site.env[name];
      const aws = { credentials: { aws: {} } };
      assert.equal(await advice({}), '');
      assert.match(await advice(aws), /^warning: .*the machine's role.*network: isolated/);
      const proxied = { ...aws, sandbox: { network: 'isolated' }, tofu: { pass_env: ['https_proxy'] } };
      assert.match(
        await advice(proxied, { https_proxy: 'http://localhost:3128' }),
        /^ok: .*\nwarning: .*add 127.0.0.1:3128 to sandbox.allow$/,
      );
    });
  });
}

if (isInOwnNetwork) defineTests();
else test('in a network of its own', () => new Command(...againInOwnNetwork()).exits(0));
