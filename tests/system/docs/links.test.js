// What README.md, docs/ and examples/ refer to exists. Each check is also shown a tree in which it must fail.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { brokenLinks, missingPaths, pagesMissingFromIndex, readPage, unknownDevCommands } from '../../harness/docs.js';
import { scratchDirectory } from '../../harness/package.js';
import { SOURCE } from '../../harness/server.js';

function treeOf(t, files) {
  const root = scratchDirectory(t);
  for (const [name, text] of Object.entries({ 'README.md': '', ...files })) {
    fs.mkdirSync(path.dirname(`${root}/${name}`), { recursive: true });
    fs.writeFileSync(`${root}/${name}`, text);
  }
  return root;
}

test('every relative link and anchor holds', (t) => {
  const root = treeOf(t, {
    'README.md':
      '[a](docs/a/a.md#the-rfs-executors-keys) [b](docs/a/a.md#twice-1) [c](https://example.com) ![d](d.png)',
    'docs/a/a.md': "# The `rfs` executor's keys\n## Twice\n## Twice\n```sh\n# comment\n```\n[a](#twice) [b](#comment)",
    'examples/a/README.md': '[`a`](../../docs/a/a.md#gone) [b](../../docs/a) [c](docs/a/a.md) `[d](code)`',
  });
  assert.deepEqual(brokenLinks(root), [
    'README.md: d.png',
    'docs/a/a.md: #comment',
    'examples/a/README.md: ../../docs/a/a.md#gone',
    'examples/a/README.md: docs/a/a.md',
  ]);
  assert.deepEqual(brokenLinks(SOURCE), []);
});

test('every path that a page names exists', (t) => {
  const root = treeOf(t, {
    'orchestrator/model/phase.h': '',
    'docs/good.md': '`orchestrator/model/`, `model/phase.h`, `model/ph*.h`, `/etc/stackfan`, `salvage/`',
    'docs/bad.md': '`tests/gone`, `store/phase.h`, `model/*.c`\n```sh\nstackfan init --org examples/org.yaml\n```\n',
  });
  assert.deepEqual(
    missingPaths(root),
    ['tests/gone', 'store/phase.h', 'model/*.c', 'examples/org.yaml'].map((name) => `docs/bad.md: ${name}`),
  );
  assert.deepEqual(missingPaths(SOURCE), []);
});

test('every command of ./dev that a page names exists', (t) => {
  const root = treeOf(t, { dev: readPage('dev'), 'README.md': '`./dev test`, `./dev help` and `./dev tset`' });
  assert.deepEqual(unknownDevCommands(root), ['README.md: ./dev tset']);
  assert.deepEqual(unknownDevCommands(SOURCE), []);
});

test('the index lists every page', (t) => {
  const root = treeOf(t, { 'docs/README.md': '[a](how-to/a.md)', 'docs/how-to/a.md': '', 'docs/how-to/b.md': '' });
  assert.deepEqual(pagesMissingFromIndex(root), ['docs/how-to/b.md']);
  assert.deepEqual(pagesMissingFromIndex(SOURCE), []);
});
