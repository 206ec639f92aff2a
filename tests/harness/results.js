// Brings a FleetSite's set "s" to states whose result is easily shown wrongly.
import { waitUntil } from './server.js';
import { processIn } from './processes.js';

export const WIDE = '--max-concurrent 9 --tolerance 9';

// What can go wrong with the drifting set.
export const FAULTS = {
  drift: (site) => site.remove('made'),
  // A directory cannot be read as a file.
  'a broken plan': (site) => {
    site.remove('made');
    site.write('made/inside', '');
  },
  'a failing repair': (site) => site.write('fail', ''),
};

// Its resource is the file "made". Use it with one account.
export async function driftingSet(site) {
  site.write(
    'drifting/main.tf',
    `resource "local_file" "x" {
  filename = "${site.dir}/made"
  content  = "x"
  provisioner "local-exec" { command = "test ! -e ${site.dir}/fail" }
}`,
  );
  await site.cli(`set create s --template drifting ${WIDE}`);
  await site.cli('instances create s --ou /a --region r1');
}

// Leaves a1 INOPERABLE, and returns a later rollout that has only skipped it.
export async function skipInoperable(site) {
  await site.deployed('s', WIDE, { probe: true, targets: '--account a1 --region r1' });
  site.write('hold', '');
  const lost = site.cli('deploy s --var value=two', 1);
  await waitUntil(() => site.ledger('begin') === 2);
  process.kill(processIn(`${site.dir}/home/jobs`, 'tofu'), 'SIGKILL');
  await lost;
  site.remove('hold');
  return site.json('deploy s', 1);
}

// Two previews of the same change. Approves the first, and returns the second.
export async function overtakenPreview(site) {
  await site.probeSet(WIDE);
  const first = await site.json('preview s --account a1 --region r1');
  const second = await site.json('preview s --account a1 --region r1');
  await site.cli(`approve s ${first.stack_set_operation_id}`);
  return second;
}
