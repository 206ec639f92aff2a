// Real Firefox, driven through WebDriver BiDi. Playwright's own driver needs commands that Firefox ESR lacks.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import bundle from 'playwright-core/lib/utilsBundle';
import { findBrowser } from './chromium.js';
import { Command, waitUntil } from './program.js';

// These turn off what Firefox fetches or reports by itself.
const OFFLINE = {
  'app.normandy.enabled': false,
  'app.update.disabledForTesting': true,
  'browser.newtabpage.enabled': false,
  'browser.region.network.url': '',
  'browser.safebrowsing.update.enabled': false,
  'browser.search.update': false,
  'browser.startup.homepage_override.mstone': 'ignore',
  'browser.startup.page': 0,
  'datareporting.healthreport.uploadEnabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
  'datareporting.usage.uploadEnabled': false,
  'dom.push.connection.enabled': false,
  'extensions.blocklist.enabled': false,
  'extensions.getAddons.cache.enabled': false,
  'extensions.systemAddon.update.enabled': false,
  'extensions.update.enabled': false,
  'media.gmp-manager.updateEnabled': false,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'network.dns.disabled': true,
  'network.proxy.type': 0,
  'network.trr.mode': 5,
  'services.settings.server': 'data:,#remote-settings-dummy/v1',
  'telemetry.fog.test.localhost_port': -1,
  'toolkit.telemetry.enabled': false,
  'toolkit.telemetry.server': '',
};

// Returns the address of its BiDi socket.
async function start(t) {
  const program = findBrowser('FIREFOX', ['firefox-esr', 'firefox']);
  const profile = fs.mkdtempSync('/tmp/stackfan-test-');
  const lines = Object.entries(OFFLINE).map(([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`);
  fs.writeFileSync(`${profile}/user.js`, lines.join(''));
  const firefox = new Command(
    [program, '--headless', '--no-remote', '--remote-debugging-port=0', '--profile', profile],
    {
      // With the second variable, Firefox ends itself before it would connect to another machine.
      env: {
        PATH: process.env.PATH,
        MOZ_DISABLE_NONLOCAL_CONNECTIONS: '1',
        MOZ_CRASHREPORTER_DISABLE: '1',
        HOME: profile,
      },
    },
  );
  t.after(async () => {
    firefox.kill('SIGTERM');
    await firefox.ended;
    await fs.promises.rm(profile, { recursive: true, force: true, maxRetries: 10 });
  });
  const address = () => /BiDi listening on (ws:\S+)\n/.exec(firefox.err)?.[1];
  await waitUntil(() => address() || !firefox.isRunning);
  assert(address(), firefox.err);
  return `${address()}/session`;
}

// A page at `url`. Its `troubles` are its script errors. Its `evaluate` passes and returns JSON.
export async function openInFirefox(t, url) {
  const socket = new bundle.ws(await start(t));
  const replies = [];
  const troubles = [];
  socket.on('message', (text) => {
    const message = JSON.parse(text);
    if (message.type !== 'event') replies[message.id](message);
    else if (message.params.level === 'error') troubles.push(message.params.text);
  });
  socket.on('close', () => replies.forEach((reply) => reply({ message: 'Firefox has ended' })));
  const send = async (method, params) => {
    assert.equal(socket.readyState, socket.OPEN, 'Firefox has ended');
    const reply = await new Promise((resolve) =>
      socket.send(JSON.stringify({ id: replies.push(resolve) - 1, method, params })),
    );
    assert.equal(reply.type, 'success', reply.message);
    return reply.result;
  };
  await once(socket, 'open');
  await send('session.new', { capabilities: {} });
  await send('session.subscribe', { events: ['log.entryAdded'] });
  const { context } = await send('browsingContext.create', { type: 'tab' });
  await send('browsingContext.navigate', { context, url, wait: 'complete' });
  const evaluate = async (run, argument) => {
    const expression = `JSON.stringify((${run})(${JSON.stringify(argument)}) ?? null)`;
    const outcome = await send('script.evaluate', { expression, target: { context }, awaitPromise: false });
    assert.equal(outcome.type, 'success', outcome.exceptionDetails?.text);
    return JSON.parse(outcome.result.value);
  };
  return { evaluate, troubles };
}
