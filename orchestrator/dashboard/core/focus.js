// Keeps the keyboard's place when a view is drawn anew.
import { useLayoutEffect, useRef } from 'preact/hooks';
import { useEvent } from './events.js';

const FORM_CONTROLS = 'input, select, form button';

/** @param {Element} control */
const nameOf = (control) => control.getAttribute('name') ?? control.getAttribute('aria-label') ?? control.textContent;

/**
 * When the focused element is removed, the focus goes to the form control that replaces it, or else to `main`.
 * @param {{current: HTMLElement | null}} main
 */
export function useFocusKeeping(main) {
  const last = useRef(/** @type {Element | null} */ (null));
  useEvent(document, 'focusin', () => (last.current = document.activeElement));
  useLayoutEffect(() => {
    const observer = new MutationObserver(() => {
      const lost = last.current;
      if (!lost || lost.isConnected || document.activeElement !== document.body) return;
      const scope = [...document.querySelectorAll('dialog[open]')].at(-1) ?? main.current;
      const controls = [...(scope?.querySelectorAll(FORM_CONTROLS) ?? [])];
      const next = controls.find((each) => each.tagName === lost.tagName && nameOf(each) === nameOf(lost)) ?? scope;
      if (next instanceof HTMLElement) next.focus({ preventScroll: true });
    });
    observer.observe(document.body, { childList: true, subtree: true });
    return () => observer.disconnect();
  }, []);
}
