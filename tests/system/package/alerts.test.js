// The metrics behind deploy/prometheus/alerts.yml. promtool checks the rules, with alert_cases.yml.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { FleetSite, SOURCE, waitUntil } from '../../harness/fleet.js';

async function scrape(site) {
  const lines = (await site.call(null, 'GET', '/metrics')).text.match(/^\w.*/gm);
  return new Map(lines.map((line) => line.split(' ')).map(([series, value]) => [series, Number(value)]));
}

const reaches = (site, name, value) => waitUntil(async () => (await scrape(site)).get(`stackfan_${name}`) === value);
const rises = (site, name) => waitUntil(async () => (await scrape(site)).get(`stackfan_${name}`) > 0);

test('the rules use only series that a server has, and a healthy one has them at 0', async (t) => {
  const site = new FleetSite(t);
  await site.serve();
  const rules = fs.readFileSync(`${SOURCE}/deploy/prometheus/alerts.yml`, 'utf8');
  await site.call(null, 'GET', '/v1/stack-sets');
  await rises(site, 'http_requests_total{status="401"}');
  const metrics = await scrape(site);
  // Only a home with a continuous copy has it; see ../data/replica.test.js.
  assert(!metrics.has('stackfan_replica_lag_seconds'));
  const used = rules
    .match(/stackfan_\w+({.*?})?/g)
    .filter((series) => !/^stackfan_(http_requests_total{status="|replica_lag_seconds$)/.test(series));
  assert(used.length > 5);
  for (const series of used) assert.equal(metrics.get(series), 0, series);
});

test('drift, approvals, schedules and notifications show in the metrics', async (t) => {
  // The server is its own webhook, and refuses each notification.
  const site = new FleetSite(t, { a1: 'a' });
  await site.serve();
  await site.stop('SIGTERM');
  fs.appendFileSync(
    `${site.dir}/home/config.yaml`,
    `webhooks: [{url: "${site.url}/none", secret_env: OPERATORS_KEY}]\n`,
  );
  await site.serve(new URL(site.url).host);
  site.write('t/main.tf', `resource "local_file" "f" {\n  filename = "${site.dir}/out/f"\n  content = "x"\n}`);
  await site.cli('set create s --template t');
  await site.cli('instances create s --ou /a --region r1');
  await site.cli('set update s --approval always');
  site.remove('out/f');
  // A frequent schedule would start its next run at once, and so hide the failure of this one.
  await site.json('schedule add s --do repair --cron @every\t24h');
  const dueAt = (time) =>
    execFileSync('sqlite3', [
      `${site.dir}/home/stackfan.db`,
      '.timeout 60000',
      `UPDATE schedules SET next_time = ${time}`,
    ]);
  dueAt(Date.now());
  await reaches(site, 'instances_drifted', 1);
  await reaches(site, 'operations_awaiting_approval', 1);
  dueAt(Date.now());
  await rises(site, 'schedule_delay_seconds');
  dueAt(Date.now() + 3600_000);
  await rises(site, 'notification_delay_seconds');
  assert.equal((await scrape(site)).get('stackfan_schedules_failing'), 0);

  fs.rmdirSync(`${site.dir}/out`);
  site.write('out', 'in the way');
  await site.cli(`approve s ${(await site.json('op list s')).stack_set_operations[0].stack_set_operation_id}`, 1);
  await reaches(site, 'schedules_failing', 1);
});

test('a low disk and a directory that cannot be read show in the metrics', async (t) => {
  const site = new FleetSite(t);
  site.write(
    'home/config.yaml',
    `directory: {command: [cat, ${site.dir}/org.yaml], refresh: 1s}\nmin_free_disk_mib: 16000000\n`,
  );
  await site.serve();
  await reaches(site, 'disk_low', 1);
  site.remove('org.yaml');
  await rises(site, 'directory_delay_seconds');
});
