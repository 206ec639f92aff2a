// The dashboard's entry: the session, then the page that the address names.
import { render } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { readRoute, settledIdentity } from './core/address.js';
import { useEvent } from './core/events.js';
import { useFocusKeeping } from './core/focus.js';
import { html } from './core/html.js';
import { PACE, useApi } from './core/resource.js';
import { link, RouteContext, setParams } from './core/router.js';
import { CallerContext, session } from './core/session.js';
import { returnFromProvider } from './core/sign_on.js';
import { OperationPage } from './operation/page.js';
import { Confirmations } from './parts/dialog.js';
import { Empty, ErrorBoundary, Heading, loaded } from './parts/layout.js';
import { FreezeBanner } from './restrictions/banner.js';
import { RestrictionsPage } from './restrictions/lists.js';
import { ReviewsPage } from './review/list.js';
import { ReviewPage } from './review/page.js';
import { AccountPage } from './views/account.js';
import { AuditPage } from './views/audit.js';
import { DriftPage } from './views/drift.js';
import { LimitsNote, ServerTrouble, TopBar } from './views/frame.js';
import { OrganizationPage } from './views/organization.js';
import { OverviewPage } from './views/overview.js';
import { SchedulesPage } from './views/schedules.js';
import { SetPage } from './views/set.js';
import { SignIn } from './views/sign_in.js';
import { StackPage } from './views/stack.js';
import { StacksPage } from './views/stacks.js';

/** A pattern's named groups are its page's properties. @type {[RegExp, import('preact').ComponentType<any>][]} */
const PAGES = [
  [/^\/$/, OverviewPage],
  [/^\/sets\/(?<name>[^/]+)$/, SetPage],
  [/^\/sets\/(?<name>[^/]+)\/operations\/(?<id>[^/]+)$/, OperationPage],
  [/^\/reviews$/, ReviewsPage],
  [/^\/reviews\/(?<id>[^/]+)$/, ReviewPage],
  [/^\/organization$/, OrganizationPage],
  [/^\/accounts\/(?<id>[^/]+)$/, AccountPage],
  [/^\/drift$/, DriftPage],
  [/^\/freezes$/, RestrictionsPage],
  [/^\/schedules$/, SchedulesPage],
  [/^\/stacks$/, StacksPage],
  [/^\/stacks\/(?<region>[^/]+)\/(?<name>[^/]+)$/, StackPage],
  [/^\/audit$/, AuditPage],
];

/** Undefined for a link that was cut within an escape. @param {string} text */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return undefined;
  }
}

/** @param {{path: string}} props */
function Page({ path }) {
  const [pattern, View] = PAGES.find(([each]) => each.test(path)) ?? [];
  if (pattern && decoded(path)) {
    const props = Object.entries(pattern.exec(path)?.groups ?? {}).map(([name, value]) => [name, decoded(value)]);
    return html`<${View} ...${Object.fromEntries(props)} />`;
  }
  return html`<${Heading} title="No such page" /><${Empty} title="The link may have been cut short."><a href=${link('/')}>Go to the overview</a><//>`;
}

function SignedIn() {
  const [route, setRoute] = useState(readRoute);
  useEvent(window, 'hashchange', () => setRoute(readRoute()));
  /** @type {import('./core/resource.js').Resource<Api.Caller>} */
  const caller = useApi('stackfan/v1/caller', {}, () => PACE.never);
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [route.path]);
  useFocusKeeping(main);
  // No page is shown, and so no request is made, until the address has its call identity.
  const given = route.params.call_identity;
  const identity = caller.data ? settledIdentity(caller.data, given) : given;
  useLayoutEffect(() => {
    if (identity !== given) setParams({ call_identity: identity });
  });
  return html`<${CallerContext.Provider} value=${caller.data}><${RouteContext.Provider} value=${route}>
    <${TopBar} onSkip=${() => main.current?.focus()} />
    <main ref=${main} tabindex="-1">
      ${caller.data && html`<${ServerTrouble} /><${LimitsNote} caller=${caller.data} />`}
      ${caller.data && identity === given && html`<${FreezeBanner} key=${identity} route=${route} />`}
      ${loaded(caller, () => identity === given && html`<${Confirmations} key="${identity} ${route.path}"><${ErrorBoundary}><${Page} path=${route.path} /><//><//>`)}
    </main>
  <//><//>`;
}

/** @param {{refusal: string}} props */
function App(props) {
  const refusal = useRef(props.refusal);
  const [{ token, theme = '' }, setSession] = useState(session);
  useLayoutEffect(() => document.documentElement.setAttribute('data-theme', theme), [theme]);
  useEvent(window, 'storage', () => setSession(session()));
  if (token) refusal.current = '';
  return token ? html`<${SignedIn} key=${token} />` : html`<${SignIn} refusal=${refusal.current} />`;
}

void returnFromProvider().then((refusal) =>
  render(html`<${App} refusal=${refusal} />`, document.body.appendChild(document.createElement('div'))),
);
