// A strict fake of Huawei Cloud's Organizations, IAM, STS, KMS and RFS stacks, on one loopback port.
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { Faults } from './faults.js';
import { Gateway } from './gateway.js';
import { iam, sts } from './identity.js';
import { kms, MasterKeys } from './kms.js';
import { Ledger } from './ledger.js';
import { organizations } from './organizations.js';
import { reports } from './reports.js';
import { rfs } from './rfs.js';
import { Stacks } from './stacks.js';
import { World } from './world.js';

export class FakeHuawei {
  // Milliseconds before each answer.
  latency = 0;
  // Calls a second to one service in one region.
  rateLimit = Infinity;
  // The most items on a list's first page, second page and so on. The last entry repeats.
  pageSizes = [2, 0, 150];
  // Milliseconds that temporary keys last, if not as long as was asked for.
  keyLifetime = undefined;

  // Each has `operation`, `account` (the signer's name), `key`, `region`, `params`, `query`, `body`,
  // `inFlight` (at its service, as it arrived), and `status` once it has been answered.
  calls = [];
  // What a correct client would never have sent.
  violations = [];
  report = (violation) => this.violations.push(violation);

  world = new World();
  faults = new Faults();
  ledger = new Ledger(this.report);
  masterKeys = new MasterKeys();
  stacks = new Stacks(this);

  #server;

  // `tls` is {key, cert} in PEM. The other settings are the fields above.
  static async start({ tls, ...settings } = {}) {
    const cloud = Object.assign(new FakeHuawei(), settings);
    const gateway = new Gateway(
      cloud,
      [organizations, iam, sts, kms, rfs, reports].map((service) => service(cloud)),
    );
    const handle = (request, response) => gateway.handle(request, response);
    cloud.#server = tls ? https.createServer(tls, handle) : http.createServer(handle);
    // An idle connection that closed just as it was reused would be a fault that no test asked for.
    cloud.#server.keepAliveTimeout = 0;
    await once(cloud.#server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');
    cloud.url = `${tls ? 'https' : 'http'}://127.0.0.1:${cloud.#server.address().port}`;
    return cloud;
  }

  // For `huawei.endpoints` in config.yaml.
  get endpoints() {
    const { url } = this;
    return {
      organizations: `${url}/organizations`,
      iam: `${url}/iam`,
      sts: `${url}/sts/{region}`,
      rfs: `${url}/rfs/{region}`,
      kms: `${url}/kms/{region}`,
    };
  }

  // New permanent keys of an account, as Stackfan's environment holds them.
  environment(account) {
    const key = this.world.issueKey(this.world.account(account));
    return { HW_ACCESS_KEY: key.access, HW_SECRET_KEY: key.secret };
  }

  callsTo(operation) {
    return this.calls.filter((call) => call.operation === operation);
  }

  async close() {
    this.stacks.close();
    this.#server.close();
    this.#server.closeAllConnections();
    await once(this.#server, 'close');
  }
}
