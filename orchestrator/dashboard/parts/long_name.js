// Long names often differ only at their ends, so one that does not fit loses its middle.
import { html } from '../core/html.js';

/** A start of five letters or more, and the last eight letters, each with its combining marks. */
const PARTS = /^(.{5,}?)((?:\P{M}\p{M}*){8})$/su;

/** @param {{text: string}} props */
export function LongName({ text }) {
  const [, start, end] = PARTS.exec(text) ?? [];
  return end ? html`<bdi class="long-name"><span>${start}</span><span>${end}</span></bdi>` : html`<bdi>${text}</bdi>`;
}
