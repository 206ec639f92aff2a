// The heat map in Chromium, for a small fleet and a large one: node dashboard.js [ROUNDS [ACCOUNTS]]
import { launch, signIn, visit } from '../harness/chromium.js';
import { Home, judge, percentile, regionNames, takeTurns } from './measure.js';
import { BASELINE } from './peers.js';

const [rounds = 3, accounts = 5000] = process.argv.slice(2).map(Number);
const [REGIONS, SMALL_ACCOUNTS, PASSWORD] = [20, 250, 'long enough'];

/** Runs in the page: scrolls two rows a frame, and gives the time between frames. */
async function scrollFrames() {
  const grid = document.querySelector('[role=grid]');
  const times = [];
  for (let last = await new Promise(requestAnimationFrame); times.length < 100;) {
    grid.scrollTop += 56;
    const now = await new Promise(requestAnimationFrame);
    times.push(now - last);
    last = now;
  }
  return times;
}

/** Runs in the page: the time from a search for one account to the frame that shows it. */
async function search() {
  const input = document.querySelector('input[type=search]');
  const start = performance.now();
  input.value = 'account249';
  input.dispatchEvent(new Event('input'));
  do await new Promise(requestAnimationFrame);
  while (!document.querySelector('[role=rowheader][title^=account249]'));
  return performance.now() - start;
}

/** @param {import('playwright-core').Browser} browser @param {string} url @param {string} label */
async function measure(browser, url, label) {
  const page = await visit(browser, url);
  await signIn(page, 'management', 'viewer', PASSWORD);
  await page.getByRole('region', { name: 'Health' }).waitFor();
  const start = performance.now();
  await page.getByRole('link', { name: 's', exact: true }).click();
  await page.locator('.cell.is-current').first().waitFor();
  const opening = performance.now() - start;
  const fetched = (name) =>
    page.evaluate(
      (part) => performance.getEntriesByType('resource').find((each) => each.name.includes(part)).duration,
      name,
    );
  const figures = { overview: await fetched('v1/overview'), 'map answer': await fetched('/heat-map'), opening };
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const frames = await page.evaluate(scrollFrames);
  const busy =
    (await devtools.send('Performance.getMetrics')).metrics.find((each) => each.name === 'TaskDuration').value * 1000;
  Object.assign(figures, {
    frame: percentile(frames, 0.5),
    'frame CPU': busy / frames.length,
    search: await page.evaluate(search),
  });
  await page.context().close();
  return Object.fromEntries(Object.entries(figures).map(([name, value]) => [`${label} ${name}`, value]));
}

/** @param {number} count */
async function serve(count) {
  const home = new Home(count);
  home.env.PASSWORD = PASSWORD;
  await home.run(
    `set create s --executor noop --template ${BASELINE} --var out=none --max-concurrent 50 --soft --parallel-regions`,
  );
  await home.operate(`instances create s --ou / --region ${regionNames(REGIONS)}`, 'complete', count * REGIONS);
  await home.run('user create viewer --account management --allow * --password-env PASSWORD');
  return home.serve();
}

console.log(`The heat map of ${SMALL_ACCOUNTS * REGIONS} and of ${accounts * REGIONS} noop instances, in milliseconds`);
const sites = { small: await serve(SMALL_ACCOUNTS), large: await serve(accounts) };
const browser = await launch();
try {
  const medians = await takeTurns(
    rounds,
    Object.entries(sites).map(
      ([label, { url }]) =>
        () =>
          measure(browser, url, label),
    ),
  );
  const slowdown = medians['large frame CPU'] / medians['small frame CPU'];
  judge(`a frame of scrolling takes ${slowdown.toFixed(2)} times the small map's CPU`, 'at most 1.5', slowdown <= 1.5);
} finally {
  await browser.close();
  for (const server of Object.values(sites)) await server.stop();
}
