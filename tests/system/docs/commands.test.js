// The commands of the README, the guide and the runbook, run as they are written.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';
import { readPage, Shell } from '../../harness/docs.js';

// The files that the sample template has written, as {"ACCOUNT/REGION": retention_days}.
function policiesIn(cloud) {
  const isPolicy = (name) => name.endsWith('.json') && fs.statSync(`${cloud}/${name}`).isFile();
  const files = fs.readdirSync(cloud, { recursive: true }).filter(isPolicy);
  const daysIn = (name) => JSON.parse(fs.readFileSync(`${cloud}/${name}`)).retention_days;
  return Object.fromEntries(files.map((name) => [name.replace('.json', ''), daysIn(name)]));
}

// Such as "11 of 30, 1 of 180".
function tally(policies) {
  const days = Object.values(policies).sort((a, b) => a - b);
  return [...new Set(days)].map((value) => `${days.filter((each) => each === value).length} of ${value}`).join(', ');
}

// Returns the shell, and each different tally that the page's commands left behind.
async function follow(t, page) {
  const shell = new Shell(t);
  const tallies = [];
  await shell.follow(readPage(page), () => {
    const now = fs.existsSync(shell.env.cloud) && tally(policiesIn(shell.env.cloud));
    if (now && now !== tallies.at(-1)) tallies.push(now);
  });
  return { shell, tallies };
}

test("the README's commands do what it says", async (t) => {
  const { shell, tallies } = await follow(t, 'README.md');
  assert.deepEqual(tallies, ['24 of 30', '18 of 30, 6 of 90', '24 of 90']);
  assert.match(shell.output, /audit-[0-9a-f]{8}/);
});

test("the guide's commands do what it says", async (t) => {
  const { shell, tallies } = await follow(t, 'docs/getting-started/guide.md');
  assert.deepEqual(tallies, [
    '7 of 30', // created
    '6 of 30, 1 of 180', // the canary
    '7 of 180', // past the gate
    '7 of 30', // rolled back
    '7 of 90', // approved
    '5 of 90, 2 of 365', // the rule
    '4 of 90, 2 of 365', // drift
    '5 of 90, 2 of 365', // repaired
    '5 of 90, 3 of 365', // an account has joined
  ]);
  const policies = policiesIn(shell.env.cloud);
  assert.equal(policies['200000000005/cn-north-4'], 90);
  assert.equal(policies['200000000008/cn-north-4'], 365);
  assert.equal(policies['200000000014/cn-north-4'], 365);
});

test("the runbook's commands do what it says", async (t) => {
  const { shell, tallies } = await follow(t, 'docs/how-to/mend-a-rollout-at-night.md');
  assert.equal(tallies[0], '7 of 30');
  assert.equal(tallies.at(-1), '6 of 90');
  assert.match(shell.output, /^200000000007 .* yes /m);
  assert.match(shell.output, /^200000000008 .* exempt .*\n.* by owner:.* until .*: migration, ticket 88$/m);
  assert.match(shell.output, /Compliant: 6 of 7 \(1 exempt\)/);
});

test('a command that exits otherwise than its page says fails', async (t) => {
  const tryPage = (commands) => new Shell(t).follow(`\`\`\`sh\n${commands}\n\`\`\`\n`);
  await tryPage('verb=delpoy\n./dev never-run\ntest $verb = delpoy\nstackfan $verb \\\n  s    # exit 2');
  await assert.rejects(tryPage('stackfan delpoy s'), /Did you mean 'deploy'/);
  await assert.rejects(tryPage('stackfan --version    # exit 3'), /: exit 0\nstackfan /);
  await assert.rejects(tryPage('false; true'), /: exit 1\n/);
});
