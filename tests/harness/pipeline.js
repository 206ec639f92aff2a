// A Git repository whose pull requests and merges run deploy/ci/fleet.sh against a server, with the roles
// that docs/how-to/run-from-ci.md gives them.
import fs from 'node:fs';
import path from 'node:path';
import { FleetSite, SOURCE } from './fleet.js';
import { ForgeIssuer } from './identity.js';
import { Command, PROGRAM, run } from './program.js';

const SANITIZERS = ['ASAN_OPTIONS', 'G_SLICE', 'G_DEBUG'];

const AUDIENCE = 'https://stackfan.example.com:7440';
const CLAIMS = {
  preview: { repository: 'acme/fleet', ref: 'refs/pull/1/merge', event_name: 'pull_request' },
  apply: { repository: 'acme/fleet', ref: 'refs/heads/main', event_name: 'push' },
};

export class PipelineSite extends FleetSite {
  async start(t) {
    this.issuer = await ForgeIssuer.start(t);
    // The tests may themselves run in a pipeline, whose pull request the script must not find.
    const inherited = Object.entries(this.env).filter(([name]) => !/^(ACTIONS_|GITHUB_|GITLAB_|CI_|GIT_)/.test(name));
    this.env = { ...Object.fromEntries(inherited), GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
    this.writeProgram(
      'home/keys.sh',
      `#!/bin/sh\necho "{\\"account_id\\": \\"$STACKFAN_ACCOUNT_ID\\", \\"env\\": {\\"HW_ACCESS_KEY\\": \\"$STACKFAN_AGENCY\\"}}"`,
    );
    const credentials = { command: ['./keys.sh'], agency: 'deployer', plan_agency: 'reader', plan_env: SANITIZERS };
    this.write('home/config.yaml', `${this.read('home/config.yaml')}\ncredentials: ${JSON.stringify(credentials)}\n`);
    const guide = fs.readFileSync(`${SOURCE}/docs/how-to/run-from-ci.md`, 'utf8');
    const sso = /^sso:\n[^`]*/m.exec(guide)[0].replaceAll(/issuer: .*/g, `issuer: ${this.issuer.url}`);
    this.write('home/config.yaml', this.read('home/config.yaml') + sso);
    await this.serve();
    this.write('repo/README', '');
    await this.git('init -q -b main');
    // The repository is its own remote, so each branch counts as pushed.
    await this.git('remote add origin .');
    await this.commit();
  }

  async git(command) {
    const author = ['-c', 'user.name=Ada', '-c', 'user.email=ada@example.invalid'];
    return (await run(['git', ...author, ...command.split(' ')], { env: this.env, cwd: `${this.dir}/repo` })).trim();
  }

  async commit(files = {}) {
    for (const [name, text] of Object.entries(files)) this.write(`repo/${name}`, text);
    await this.git('add -A');
    await this.git('commit -q --allow-empty -m change');
  }

  // Starts a branch from main, and stays on it.
  async branch(name, files) {
    await this.git(`checkout -q -b ${name} main`);
    await this.commit(files);
  }

  async merge(name) {
    await this.git('checkout -q main');
    await this.git(`merge -q --no-ff -m merge ${name}`);
  }

  // Starts the script on what is checked out, in a process group of its own.
  job(verb, variables = {}) {
    const env = {
      ...this.env,
      PATH: `${path.dirname(PROGRAM)}:${process.env.PATH}`,
      // As on a runner, there is no home to fall back on.
      STACKFAN_HOME: `${this.dir}/no-home`,
      TMPDIR: this.dir,
      STACKFAN_ENDPOINT: this.url,
      XDG_STATE_HOME: `${this.dir}/runner`,
      STACKFAN_AUDIENCE: AUDIENCE,
      // GitLab hands a job its token, and GitHub lets it ask for one.
      ...(variables.CI_API_V4_URL
        ? { STACKFAN_ID_TOKEN: this.issuer.token({ ...CLAIMS[verb], aud: AUDIENCE }) }
        : this.issuer.requestVariables(CLAIMS[verb])),
      ...variables,
    };
    const options = { env, cwd: `${this.dir}/repo`, timeout: 600_000, detached: true };
    return new Command([`${SOURCE}/deploy/ci/fleet.sh`, verb], options);
  }
}
