// Pages that are shorter than asked for, behind markers that break unless they are URL-encoded.
import { Violation } from './checks.js';
import { sha256 } from './signing.js';

const seal = (call, place) => {
  const others = Object.entries(call.query).filter(([name]) => name !== 'marker');
  return sha256(JSON.stringify([call.path, others.sort(), place])).slice(0, 12);
};
const toMarker = (call, place) => `+/${Buffer.from(place).toString('base64')}.${seal(call, place)}=`;

function fromMarker(call) {
  const place = Buffer.from(call.query.marker.slice(2).split('.')[0], 'base64').toString();
  if (call.query.marker !== toMarker(call, place))
    throw new Violation(400, call.service.badRequest, 'this list gave no such marker');
  return place.split(',').map(Number);
}

// `sizes` caps each page in turn, and its last entry repeats. A marker counts the items that are left,
// so it stays right while a newest-first list grows.
export function page(call, name, items, sizes) {
  const [number, left] = call.query.marker === undefined ? [0, items.length] : fromMarker(call);
  const start = Math.max(0, items.length - left);
  const size = Math.min(sizes[number] ?? sizes.at(-1), Number(call.query.limit ?? 1000));
  const shown = items.slice(start, start + size);
  const rest = items.length - start - shown.length;
  const ends = call.service.lastMarkers;
  const next_marker = rest > 0 ? toMarker(call, `${number + 1},${rest}`) : ends[items.length % ends.length];
  return { [name]: shown, page_info: { next_marker, current_count: shown.length } };
}
