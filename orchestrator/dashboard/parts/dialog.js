import { createContext } from 'preact';
import { useContext, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { callIdentity } from '../core/address.js';
import { withReason } from '../core/client.js';
import { fieldsOf } from '../core/events.js';
import { capitalized } from '../core/format.js';
import { html } from '../core/html.js';
import { refresh } from '../core/resource.js';
import { CallerContext, useCan } from '../core/session.js';
import { Icon } from './icon.js';
import { ErrorBoundary, Needs, Notice } from './layout.js';

/** @typedef {import('../core/html.js').Content} Content */

/** Modal while it is shown. The browser holds the focus in it, and gives it back. @param {{title: string, kind?: string, onClose: () => void, children: Content}} props */
export function Dialog({ title, kind = '', onClose, children }) {
  const element = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  // Its own removal closes it too, and that is not the viewer's doing.
  const onClosed = () => element.current?.isConnected && onClose();
  return html`<dialog ref=${element} class=${kind} aria-label=${title} closedby="any" onClose=${onClosed}>
    <div>
      <header><h2>${title}</h2><button class="plain" aria-label="Close" onClick=${onClose}><${Icon} name="cross" /></button></header>
      <${ErrorBoundary}>${children}<//>
    </div>
  </dialog>`;
}

/**
 * @typedef {object} ActionProps
 * @property {string} label
 * @property {string} question
 * @property {string} permission
 * @property {(fields: Record<string, string>) => Promise<unknown>} run gets the fields among the children
 * @property {string} [kind] "primary" or "danger"
 * @property {boolean} [needsReason]
 * @property {(asking: boolean) => void} [onAsking] hears when its question opens and closes
 * @property {Content} children
 */

/** @typedef {ActionProps & {standing: string, withdrawn?: boolean, onClose: () => void}} Question */

const MAX_REASON_LENGTH = 1024;

/** How the subject of the actions below it stands now, in words. An open confirmation shows any change. */
export const StandingContext = createContext('');

const QuestionContext = createContext(
  /** @type {import('preact/hooks').Dispatch<import('preact/hooks').StateUpdater<Question | undefined>>} */ (() => {}),
);

/** Two sets may share a name, so each confirmation says whose set it is about. */
function Identity() {
  const caller = useContext(CallerContext);
  const identity = callIdentity() ?? 'SELF';
  const isOwn = identity === 'SELF' && caller?.role !== 'management';
  return html`<p class="muted">You act for <bdi>${caller?.account_name}</bdi> on <strong>${isOwn ? "this account's own sets" : "the organization's sets"}</strong>, with the call identity <code>${identity}</code>.</p>`;
}

/** @param {import('../core/client.js').ApiError} error */
const refusalText = ({ status, message }) =>
  status === 0 ? `${message}. The request may have been carried out, so check before you repeat it.` : message;

/** @param {Question} props */
function Confirmation({ label, question, kind, needsReason, run, standing, withdrawn, onClose, children }) {
  const [state, setState] = useState({ busy: false, refusal: '' });
  const [firstStanding] = useState(standing);
  const change = withdrawn ? 'The page no longer offers it.' : standing !== firstStanding && `Now: ${standing}.`;
  const submit = async (/** @type {Event} */ event) => {
    const { reason, ...fields } = fieldsOf(event);
    if (state.busy) return;
    if (needsReason && !reason.trim()) return setState({ busy: false, refusal: 'Give a reason.' });
    setState({ busy: true, refusal: '' });
    await withReason(reason.trim(), () => run(fields)).then(onClose, (error) =>
      setState({ busy: false, refusal: refusalText(error) }),
    );
    refresh();
  };
  return html`<${Dialog} title=${question} onClose=${onClose}>
    <form class="stack" onSubmit=${submit}>
      ${children}
      <${Identity} />
      <label class="field">${needsReason ? 'Reason' : 'Reason (optional)'}<input name="reason" maxlength=${MAX_REASON_LENGTH} autocomplete="off" required=${needsReason}
        placeholder=${needsReason ? 'Shown to others, and kept in the audit log' : 'Kept in the audit log'} /></label>
      ${change && !state.busy && html`<${Notice} tone="warn" role="status"><strong>This has changed since you opened it.</strong> ${change}<//>`}
      ${state.refusal && html`<${Notice} tone="bad" role="alert">${capitalized(state.refusal)}<//>`}
      <footer><button type="button" onClick=${onClose}>Cancel</button><button class=${kind ?? 'primary'} aria-disabled=${state.busy}>${label}</button></footer>
    </form>
  <//>`;
}

/** Shows the confirmation of any Action below it, so that a confirmation outlasts its button. @param {{children: Content}} props */
export function Confirmations({ children }) {
  const [question, setQuestion] = useState(/** @type {Question | undefined} */ (undefined));
  return html`<${QuestionContext.Provider} value=${setQuestion}>${children}<//>${question && html`<${Confirmation} ...${question} />`}`;
}

/** A button that asks before it writes, and shows any refusal. @param {ActionProps} props */
export function Action(props) {
  const [asking, setAsking] = useState(false);
  const setQuestion = useContext(QuestionContext);
  const standing = useContext(StandingContext);
  const allowed = useCan()(props.permission);
  const needsId = useId();
  const ask = (/** @type {boolean} */ open) => {
    setAsking(open);
    props.onAsking?.(open);
    if (!open) setQuestion(undefined);
  };
  useLayoutEffect(() => {
    if (!asking) return;
    setQuestion({ ...props, standing, onClose: () => ask(false) });
    return () => setQuestion((question) => question && { ...question, withdrawn: true });
  });
  return html`<div class="action">
    <button class=${props.kind} disabled=${!allowed} aria-describedby=${allowed ? undefined : needsId} onClick=${() => ask(true)}>${props.label}</button>
    ${!allowed && html`<${Needs} id=${needsId} action=${props.permission} />`}
  </div>`;
}

/**
 * `live`, except that it stays as it was while a question about it is open. Give the function to each Action as its `onAsking`.
 * So an answer is about what was shown.
 * @template T
 * @param {T} live
 * @returns {[T, (asking: boolean) => void]}
 */
export function useSteady(live) {
  const [held, setHeld] = useState(/** @type {{value: T} | undefined} */ (undefined));
  return [held ? held.value : live, (asking) => setHeld(asking ? { value: live } : undefined)];
}

/** @param {{name: string, children: Content}} props */
export const Option = ({ name, children }) =>
  html`<label class="option"><input type="checkbox" name=${name} /><span>${children}</span></label>`;
