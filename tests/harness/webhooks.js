// A receiver for a site's notifications.
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';

export const SECRET = 'signing-secret';
export const PATH = '/password-in-the-path';

// Answers with its `status`, and keeps each request.
export async function receiver(t) {
  const hook = { status: 200, requests: [] };
  const server = http.createServer(async (request, response) => {
    const raw = await text(request);
    hook.requests.push({ url: request.url, headers: request.headers, raw, status: hook.status, body: JSON.parse(raw) });
    response.writeHead(hook.status, { location: '/elsewhere' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  hook.line = (more = '') =>
    `  - {url: "http://127.0.0.1:${server.address().port}${PATH}", secret_file: hook.secret, ${more}}`;
  hook.taken = () => hook.requests.filter((request) => request.status === 200).map((request) => request.body);
  return hook;
}
