// Brings a FleetSite's set "s" to states whose result is easily shown wrongly.
import { waitUntil } from './server.js';
import { processIn } from './processes.js';

export const WIDE = '--max-concurrent 9 --tolerance 9';

// A resource that drifts while the file "drift" exists in the test's directory, is not planned while
// "broken" does, and is not created while "fail" does.
export async function driftingSet(site) {
  site.write(
    'drifting/main.tf',
    `variable "stackfan_account_id" { type = string }
resource "terraform_data" "x" {
  triggers_replace = fileexists("${site.dir}/drift")
  lifecycle {
    precondition {
      condition     = !fileexists("${site.dir}/broken")
      error_message = "It is broken."
    }
  }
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
