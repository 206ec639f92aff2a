// SDK-HMAC-SHA256, from the gateway's side.
import { createHash, createHmac } from 'node:crypto';

export const sha256 = (data) => createHash('sha256').update(data).digest('hex');

const encode = (text) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (c) => `%${c.charCodeAt(0).toString(16).toUpperCase()}`);
const byBytes = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));

export function splitTarget(target) {
  const at = target.indexOf('?');
  return {
    path: at < 0 ? target : target.slice(0, at),
    query: [...new URLSearchParams(at < 0 ? '' : target.slice(at))],
  };
}

export function parseAuthorization(text = '') {
  const match = /^SDK-HMAC-SHA256 Access=([^,]*), ?SignedHeaders=([^,]+), ?Signature=([0-9a-f]{64})$/.exec(text);
  return match && { access: match[1], names: match[2].split(';'), signature: match[3] };
}

// Milliseconds since the epoch, or NaN.
export function parseDate(text = '') {
  const match = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/.exec(text);
  return match ? Date.UTC(match[1], match[2] - 1, ...match.slice(3)) : NaN;
}

// `target` is the path and query as on the wire. The names in `headers` and `names` are lower case.
export function signature({ method, target, headers, body }, names, secret) {
  const { path, query } = splitTarget(target);
  const sorted = [...names].sort();
  const canonical = [
    method,
    decodeURIComponent(path).split('/').map(encode).join('/').replace(/\/?$/, '/'),
    query
      .sort((a, b) => byBytes(a[0], b[0]) || byBytes(a[1], b[1]))
      .map((pair) => pair.map(encode).join('='))
      .join('&'),
    sorted.map((name) => `${name}:${headers[name].trim()}\n`).join(''),
    sorted.join(';'),
    headers['x-sdk-content-sha256'] ?? sha256(body),
  ].join('\n');
  return createHmac('sha256', secret)
    .update(`SDK-HMAC-SHA256\n${headers['x-sdk-date']}\n${sha256(canonical)}`)
    .digest('hex');
}
