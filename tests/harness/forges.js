// Strict fakes, on loopback, of the calls with which GitHub and GitLab keep a pull request's comments.
import { once } from 'node:events';
import http from 'node:http';

const TOKEN = 'fake-forge-token';

class Forge {
  // Oldest first. Each has id, number, author and body.
  comments = [];

  static async start(t) {
    const forge = new this();
    const server = http.createServer(async (request, response) => {
      const text = Buffer.concat(await request.toArray()).toString();
      const [status, body] = forge.answer(request, new URL(request.url, forge.url), text);
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.after(() => server.close());
    forge.url = `http://127.0.0.1:${server.address().port}`;
    return forge;
  }

  add(number, author, body) {
    this.comments.push({ id: 3_000_000_000 + this.comments.length, number, author, body });
    return this.comments.at(-1);
  }

  // The texts that the pipeline has posted on a pull request.
  own(number) {
    return this.comments.filter((each) => each.number === number && each.author === this.bot).map((each) => each.body);
  }

  list(number, query) {
    if ([...query.keys()].some((name) => !['page', 'per_page'].includes(name))) return [400, { message: 'query' }];
    const size = Math.min(Number(query.get('per_page') ?? this.pageSize), 100);
    const start = (Number(query.get('page') ?? 1) - 1) * size;
    const all = this.comments.filter((each) => each.number === number);
    return [200, (this.newestFirst ? all.reverse() : all).slice(start, start + size).map(this.view)];
  }

  // Changes `comment`, or adds one to the pull request `number`.
  write(request, text, { comment, number }) {
    if (request.headers['content-type'] !== 'application/json') return [415, { message: 'not JSON' }];
    const { body, ...others } = JSON.parse(text);
    if (!body || Object.keys(others).length || [...body].length > this.limit || this.refuses?.(body))
      return [422, { message: 'Validation Failed' }];
    if (number) return [201, this.view(this.add(number, this.bot, body))];
    return comment ? [200, this.view(Object.assign(comment, { body }))] : [404, { message: 'Not Found' }];
  }
}

export class GitHub extends Forge {
  bot = 'github-actions[bot]';
  limit = 65_536;
  pageSize = 30;
  view = ({ id, author, body }) => ({ id, body, user: { login: author } });

  // The variables of a job on the pull request. `site` holds the job's files, and `sha` is its branch's commit.
  variables(site, number, sha) {
    site.write('event.json', JSON.stringify({ number, pull_request: { number, head: { sha } } }));
    site.write('summary.md', '');
    return {
      GITHUB_API_URL: this.url,
      GITHUB_REPOSITORY: 'acme/fleet',
      GITHUB_EVENT_PATH: `${site.dir}/event.json`,
      GITHUB_STEP_SUMMARY: `${site.dir}/summary.md`,
      GITHUB_TOKEN: TOKEN,
    };
  }

  answer(request, url, text) {
    if (request.headers.authorization !== `Bearer ${TOKEN}`) return [401, { message: 'Bad credentials' }];
    if (!request.headers['user-agent']) return [403, { message: 'A User-Agent header is required' }];
    const number = Number(/^\/repos\/acme\/fleet\/issues\/(\d+)\/comments$/.exec(url.pathname)?.[1]);
    const id = Number(/^\/repos\/acme\/fleet\/issues\/comments\/(\d+)$/.exec(url.pathname)?.[1]);
    if (number && request.method === 'GET') return this.list(number, url.searchParams);
    if (number && request.method === 'POST') return this.write(request, text, { number });
    if (id && request.method === 'PATCH')
      return this.write(request, text, { comment: this.comments.find((each) => each.id === id) });
    return [404, { message: 'Not Found' }];
  }
}

export class GitLab extends Forge {
  bot = 'project_7_bot_5f3a';
  limit = 1_000_000;
  pageSize = 20;
  newestFirst = true;
  view = ({ id, author, body }) => ({ id, body, author: { username: author }, system: false });
  // The real one would run such a line as a quick action.
  refuses = (body) => /^\//m.test(body);

  variables(site, number) {
    return {
      CI_API_V4_URL: `${this.url}/api/v4`,
      CI_MERGE_REQUEST_PROJECT_ID: '7',
      CI_MERGE_REQUEST_IID: String(number),
      GITLAB_TOKEN: TOKEN,
    };
  }

  answer(request, url, text) {
    if (request.headers['private-token'] !== TOKEN) return [401, { message: '401 Unauthorized' }];
    if (request.method === 'GET' && url.pathname === '/api/v4/user') return [200, { id: 9, username: this.bot }];
    const path = /^\/api\/v4\/projects\/7\/merge_requests\/(\d+)\/notes(?:\/(\d+))?$/.exec(url.pathname) ?? [];
    const [number, id] = path.slice(1).map(Number);
    if (number && !id && request.method === 'GET') return this.list(number, url.searchParams);
    if (number && !id && request.method === 'POST') return this.write(request, text, { number });
    if (id && request.method === 'PUT')
      return this.write(request, text, {
        comment: this.comments.find((each) => each.id === id && each.number === number),
      });
    return [404, { message: '404 Not Found' }];
  }
}
