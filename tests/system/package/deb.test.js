// Packages the plain build, and looks at what a machine would get. system.sh installs it for real.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { SOURCE } from '../../harness/server.js';
import { brokenLinks, pagesOf } from '../../harness/docs.js';
import { commandNames, run, scratchDirectory } from '../../harness/package.js';

// Runs a command with only the system, the unpacked package, tofu and the providers in sight.
function withoutSource(directory, argv) {
  const options = [
    '--unshare-all --die-with-parent --clearenv --proc /proc --dev /dev --tmpfs /tmp --dir /run --chdir /'.split(' '),
    ['/usr', '/bin', '/lib', '/lib64', '/etc'].map((name) => ['--ro-bind-try', name, name]),
    SOURCE.startsWith('/usr/') ? ['--tmpfs', SOURCE] : [],
    ['--ro-bind', `${directory}/root/usr`, '/opt'],
    ['--ro-bind', process.env.STACKFAN_TOFU, '/tools/tofu', '--setenv', 'PATH', '/opt/bin:/tools:/usr/bin:/bin'],
    ['--ro-bind', process.env.STACKFAN_PROVIDER_MIRROR, '/mirror', '--setenv', 'STACKFAN_PROVIDER_MIRROR', '/mirror'],
  ];
  return run(['bwrap', ...options.flat(2), ...argv]);
}

test('the package', { concurrency: true }, async (t) => {
  const directory = scratchDirectory(t);
  await run([
    'cpack',
    '--config',
    `${SOURCE}/build/CPackConfig.cmake`,
    '-B',
    directory,
    '-D',
    'CPACK_DEBIAN_COMPRESSION_TYPE=zstd',
  ]);
  const deb = `${directory}/${fs.readdirSync(directory).find((name) => name.endsWith('.deb'))}`;
  const root = `${directory}/root`;
  await run(['dpkg-deb', '--extract', deb, root]);
  const program = `${root}/usr/bin/stackfan`;
  const field = async (name) => (await run(['dpkg-deb', '--field', deb, name])).trim();

  const checks = {
    async 'runs its demo with the source out of sight'() {
      const out = await withoutSource(directory, [
        'sh',
        '-c',
        '! test -e "$0/dev" && stackfan demo && ls /tmp/*/cloud/*/*',
        SOURCE,
      ]);
      assert.match(out, /The home is yours to explore/);
      assert.equal(out.match(/^\/tmp\/.*\.json$/gm).length, 24);
    },

    async 'has the version of its program, and depends on every library that it links'() {
      assert.equal(await run([program, '--version']), `stackfan ${await field('Version')}\n`);
      const depends = (await field('Depends')).split(', ').map((each) => each.split(' ')[0]);
      const libraries = (await run(['objdump', '-p', program])).match(/(?<=NEEDED +)lib\S+/g);
      const owners = (await run(['dpkg-query', '--search', ...libraries.map((name) => `*-linux-gnu*/${name}`)])).match(
        /^[^:]+/gm,
      );
      assert(owners.includes('libjansson4'));
      for (const name of [
        ...owners.filter((each) => !each.endsWith('-cross')),
        'libnghttp2-14',
        'bubblewrap',
        'tzdata',
      ])
        assert(depends.includes(name), name);
    },

    async 'has a man page with every command and option'() {
      const source = await run(['zcat', `${root}/usr/share/man/man1/stackfan.1.gz`]);
      fs.writeFileSync(`${directory}/page`, source);
      assert.equal(await run(['sh', '-c', 'groff -man -Tutf8 -ww -z "$0" 2>&1', `${directory}/page`]), '');
      const page = await run(['groff', '-man', '-Tascii', '-P-cbu', `${directory}/page`]);
      for (const name of await commandNames(program)) {
        assert(page.includes(`\n   ${name}\n`), name);
        const options = (await run([program, ...name.split(' '), '--help'])).match(/(?<=^ {2})--[a-z-]+/gm);
        for (const option of options) assert.match(page, new RegExp(`^ {7}${option}\\s`, 'm'));
      }
    },

    async 'has units that systemd accepts, and rates as confined'() {
      const units = fs.readdirSync(`${root}/usr/lib/systemd/system`).map((name) => name.replace('@', '@a-set'));
      assert(units.includes('stackfan.service'));
      // systemd looks for a unit's program in a fixed PATH.
      const analyze = (...argv) =>
        withoutSource(directory, [
          '--ro-bind',
          `${root}/usr/bin`,
          '/usr/local/bin',
          '--setenv',
          'SYSTEMD_UNIT_PATH',
          '/opt/lib/systemd/system:',
          'sh',
          '-c',
          'systemd-analyze "$@" 2>&1',
          'sh',
          ...argv,
        ]);
      assert.equal(await analyze('verify', '--man=no', '--recursive-errors=yes', ...units), '');
      assert.match(
        await analyze('security', '--offline=true', '--threshold=35', 'stackfan.service'),
        /Overall exposure level/,
      );
    },

    'has units that allow every namespace of a sandbox with no network'() {
      for (const unit of fs.readdirSync(`${root}/usr/lib/systemd/system`).filter((name) => name.endsWith('.service'))) {
        const text = fs.readFileSync(`${root}/usr/lib/systemd/system/${unit}`, 'utf8');
        const allowed = text.match(/^RestrictNamespaces=(.*)$/m)[1].split(' ');
        assert.deepEqual(allowed.sort(), ['cgroup', 'ipc', 'mnt', 'net', 'pid', 'user', 'uts'], unit);
      }
    },

    'has completion where the shells look, and pages whose links hold'() {
      assert(fs.existsSync(`${root}/usr/share/bash-completion/completions/stackfan`));
      assert(fs.existsSync(`${root}/usr/share/zsh/vendor-completions/_stackfan`));
      // The design pages may link to sources, which are not installed.
      const manual = `${root}/usr/share/doc/stackfan`;
      assert.deepEqual(pagesOf(manual), pagesOf(SOURCE));
      assert.deepEqual(
        brokenLinks(manual).filter((link) => !link.startsWith('docs/design/')),
        [],
      );
    },
  };
  await Promise.all(Object.entries(checks).map(([name, check]) => t.test(name, check)));
});
