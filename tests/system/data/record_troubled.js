// Makes the home in troubled/ with the program in STACKFAN_PROGRAM, which must be the release of format 5.
// That release showed neither a2's failure nor a3's failed drift check.
import fs from 'node:fs';
import { PolicySite } from '../../harness/policies.js';

let cleanUp;
const site = new PolicySite({ after: (hook) => (cleanUp = hook) }, 4);
await site.rolledOut();
await site.cli('drift s');
for (const account of ['a1', 'a2', 'a3']) site.write(`broken/${account}`, `Refused in ${account}`);
await site.cli('drift s --account a3', 1);
await site.cli('deploy s --account a1,a2', 1);
await site.cli('deploy s --account a1,a2 --tolerance 0 --max-concurrent 1', 1);
fs.mkdirSync(new URL('troubled', import.meta.url), { recursive: true });
for (const name of ['secret.key', 'stackfan.db'])
  fs.copyFileSync(`${site.dir}/home/${name}`, new URL(`troubled/${name}`, import.meta.url));
await cleanUp();
