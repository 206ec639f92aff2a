// deploy/ci/fleet.sh against a server, with the permissions that docs/how-to/run-from-ci.md gives it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { FleetSite, SOURCE, TEMPLATE } from '../../harness/fleet.js';
import { PROGRAM, run } from '../../harness/package.js';

const MANIFEST = `name: fleet
sets:
  - name: audit
    template: sets/audit
    var_files: [sets/audit.tfvars]
    targets: [{ou: /a, regions: [r1]}]
`;

test('a pull request is previewed, and its merge applied', async (t) => {
  const site = new FleetSite(t, { a1: 'a' });
  await site.serve();
  const guide = fs.readFileSync(`${SOURCE}/docs/how-to/run-from-ci.md`, 'utf8');
  const keyFor = (name) =>
    site.key(
      'boss',
      guide.match(`--description ${name} \\\\\\s+((.*\\\\\n)*.*)`)[1].replace(/['\\]/g, '').replace(/\s+/g, ' '),
    );
  const keys = { preview: await keyFor('ci-preview'), apply: await keyFor('ci-apply') };
  const fleet = (verb, expected = 0, key = keys[verb]) => {
    const env = {
      ...site.env,
      PATH: `${path.dirname(PROGRAM)}:${process.env.PATH}`,
      STACKFAN_ENDPOINT: site.url,
      STACKFAN_ACCESS_KEY: key.access_key,
      STACKFAN_SECRET_KEY: key.secret_key,
    };
    return run([`${SOURCE}/deploy/ci/fleet.sh`, verb], { env, cwd: site.dir, expected });
  };
  const days = async () => (await site.json('outputs audit')).instances[0].outputs.days;

  site.write('fleet.yaml', MANIFEST);
  site.write('sets/audit/main.tf', TEMPLATE);
  site.write('sets/audit.tfvars', 'days = 7');
  assert.match(await fleet('preview'), /^ {4}\+ audit: create/m);
  await fleet('apply', 2, keys.preview);
  await fleet('apply');

  site.write('sets/audit.tfvars', 'days = 90');
  assert.match(await fleet('preview'), /### Preview of `audit`.*output\.days.*7.*90/s);
  assert.equal(await days(), 7);
  await fleet('apply');
  assert.equal(await days(), 90);

  site.write('fleet.yaml', `${MANIFEST}    colour: red\n`);
  assert.match(await fleet('preview', 2), /manifest is refused\n\n {4}.*colour/);
});
