// Finds accounts by what a person types, best first.
import { folded, matcher } from './format.js';

/** What a search compares, all of it folded. @typedef {{name: string, id: string, text: string}} Searchable */

/** `more` is any other text that finds it, such as its OU. @param {string} name @param {string} id @param {string[]} more @returns {Searchable} */
export const searchable = (name, id, ...more) => ({
  name: folded(name),
  id: folded(id),
  text: folded([name, id, ...more].join(' ')),
});

/**
 * The items that hold every word of the search. An exact name or id comes first, then names that start with the
 * search, then names that hold it. Equal items keep their order.
 * @template {Searchable} T
 * @param {T[]} items @param {string} [search]
 * @returns {T[]}
 */
export function ranked(items, search = '') {
  const wanted = folded(search).trim();
  if (!wanted) return items;
  const matches = matcher(search);
  /** @type {T[][]} */
  const ranks = [[], [], [], []];
  for (const item of items) {
    if (item.name === wanted || item.id === wanted) ranks[0].push(item);
    else if (item.name.startsWith(wanted)) ranks[1].push(item);
    else if (item.name.includes(wanted)) ranks[2].push(item);
    else if (matches(item.text)) ranks[3].push(item);
  }
  return ranks.flat();
}
