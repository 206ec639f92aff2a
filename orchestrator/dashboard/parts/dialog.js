import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { fieldsOf } from '../core/events.js';
import { capitalized } from '../core/format.js';
import { html } from '../core/html.js';
import { refresh } from '../core/resource.js';
import { useCan } from '../core/session.js';
import { Icon } from './icon.js';
import { Notice } from './layout.js';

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
      ${children}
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
 * @property {(asking: boolean) => void} [onAsking] hears when its question opens and closes
 * @property {Content} children
 */

/** @param {ActionProps & {onClose: () => void}} props */
function Confirmation({ label, question, kind, run, onClose, children }) {
  const [state, setState] = useState({ busy: false, refusal: '' });
  const submit = async (/** @type {Event} */ event) => {
    setState({ busy: true, refusal: '' });
    await run(fieldsOf(event)).then(onClose, (error) => setState({ busy: false, refusal: error.message }));
    refresh();
  };
  return html`<${Dialog} title=${question} onClose=${onClose}>
    <form class="stack" onSubmit=${submit}>
      ${children}
      ${state.refusal && html`<${Notice} tone="bad" role="alert">${capitalized(state.refusal)}<//>`}
      <footer><button type="button" onClick=${onClose}>Cancel</button><button class=${kind ?? 'primary'} disabled=${state.busy}>${label}</button></footer>
    </form>
  <//>`;
}

/** A button that asks before it writes, and shows any refusal. @param {ActionProps} props */
export function Action(props) {
  const [asking, setAsking] = useState(false);
  const allowed = useCan()(props.permission);
  const ask = (/** @type {boolean} */ open) => {
    setAsking(open);
    props.onAsking?.(open);
  };
  return html`<span>
    <button class=${props.kind} disabled=${!allowed} title=${allowed ? undefined : `This needs the permission ${props.permission}`} onClick=${() => ask(true)}>
      ${!allowed && html`<${Icon} name="lock" />`}${props.label}
    </button>
    ${asking && html`<${Confirmation} ...${props} onClose=${() => ask(false)} />`}
  </span>`;
}

/**
 * `live`, except that it stays as it was while a question about it is open. Give the function to each Action as its `onAsking`.
 * So an answer is about what was shown, and the question is still there to show a refusal.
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
