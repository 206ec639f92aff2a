// Real Firefox, which the browser library drives through WebDriver BiDi.
import { firefox } from 'playwright-core';
import { findBrowser } from './chromium.js';

// The library's own preferences turn off most of what Firefox fetches or reports by itself. These turn off the rest.
const OFFLINE = {
  'app.normandy.enabled': false,
  'app.update.auto': false,
  'browser.region.network.url': '',
  'browser.region.update.enabled': false,
  'datareporting.healthreport.documentServerURI': '',
  'dom.push.connection.enabled': false,
  'extensions.blocklist.enabled': false,
  'extensions.systemAddon.update.enabled': false,
  'extensions.webservice.discoverURL': '',
  'network.captive-portal-service.enabled': false,
  'network.dns.disabled': true,
  'network.proxy.type': 0,
  'network.sntp.pools': '',
  'network.trr.mode': 5,
  'services.settings.server': 'data:,#remote-settings-dummy/v1',
  'toolkit.telemetry.enabled': false,
  'toolkit.telemetry.server': '',
  'toolkit.telemetry.unified': false,
};

// Firefox writes below `home`, and not in the user's own.
export function launchFirefox(home) {
  return firefox.launch({
    channel: 'moz-firefox',
    executablePath: findBrowser('FIREFOX', ['firefox-esr', 'firefox']),
    firefoxUserPrefs: OFFLINE,
    // With this variable, Firefox ends itself before it would connect to another machine.
    env: { ...process.env, HOME: home, MOZ_DISABLE_NONLOCAL_CONNECTIONS: '1' },
    timeout: 180_000,
  });
}
