// All that a page shows is in its address, after the "#", so any view can be shared.
import { createContext } from 'preact';
import { useContext, useEffect } from 'preact/hooks';
import { callIdentity, readRoute } from './address.js';
import { path, queryText } from './client.js';

/** @typedef {import('./client.js').Query} Query */

export const RouteContext = createContext(readRoute());
export const useParams = () => useContext(RouteContext).params;

/** Every link keeps the call identity, unless `params` has another. @param {string} route @param {Query} [params] */
export const link = (route, params = {}) =>
  `#${route}${queryText({ call_identity: callIdentity(), ...params }).replace(/%2F|%2C|%3A/g, decodeURIComponent)}`;

/** @param {string} id */
export const accountLink = (id) => link(path`/accounts/${id}`);

/** This page, with some of its parameters changed. @param {Query} changes */
export function here(changes) {
  const route = readRoute();
  return link(route.path, { ...route.params, ...changes });
}

/** For filters, which should not fill the history. @param {Query} changes */
export function setParams(changes) {
  history.replaceState(null, '', here(changes));
  dispatchEvent(new Event('hashchange'));
}

/** @param {string} name @param {Query} [params] */
export const setLink = (name, params) => link(path`/sets/${name}`, params);

/** @param {string} name @param {string} id @param {Query} [params] */
export const operationLink = (name, id, params) => link(path`/sets/${name}/operations/${id}`, params);

/** @param {string} id */
export const reviewLink = (id) => link(path`/reviews/${id}`);

/** The value of the parameter "at", which opens an instance. @param {Api.Place} place */
export const addressOf = (place) => `${place.region}/${place.stack_domain_id}`;

/** @param {string} title */
export function useTitle(title) {
  useEffect(() => {
    document.title = `${title} · Stackfan`;
  }, [title]);
}
