import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';

// Object storage on loopback. A value is a file's content, or {to} for a redirect.
export async function storage(t, files) {
  const asked = [];
  const server = http.createServer((request, response) => {
    const file = files[request.url.split('?')[0]];
    asked.push(request.url);
    if (file?.to) response.writeHead(302, { location: file.to }).end();
    else response.writeHead(file === undefined ? 404 : 200).end(file);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, asked };
}

export function zip(site, files) {
  const directory = fs.mkdtempSync(`${site.dir}/zip`);
  for (const [name, text] of Object.entries(files)) site.write(`${directory.slice(site.dir.length)}/${name}`, text);
  execFileSync('cmake', ['-E', 'tar', 'cf', '../out.zip', '--format=zip', ...Object.keys(files)], { cwd: directory });
  return fs.readFileSync(`${site.dir}/out.zip`);
}
