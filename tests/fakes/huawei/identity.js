// IAM and STS: agencies, projects, and who is calling.
import { integer, list, object, Refusal, required, text, Violation } from './checks.js';
import { projectOf } from './world.js';

const AGENCY_URN = /^iam::([0-9a-f]{32}):agency:(.{1,64})$/;

// `refuse(status, message)` words an error in the service's own way.
function assume(cloud, call, { account, agency, seconds }, refuse) {
  const trusted = account?.agencies[agency];
  if (!trusted) throw refuse(404, `there is no agency ${agency}`);
  if (!trusted.includes(call.account) || account.status === 'suspended')
    throw refuse(403, `the caller may not assume ${agency}`);
  const { handsOut } = account;
  const key = cloud.world.issueKey(handsOut.account ? cloud.world.account(handsOut.account) : account, {
    lifetime: handsOut.lifetime ?? cloud.keyLifetime ?? seconds * 1000,
    misissued: Boolean(handsOut.account),
    chain: [...(call.key.chain ?? [call.account]), `${account.name}/${agency}`],
    seconds,
  });
  return handsOut.empty ? { ...key, access: '', secret: '', token: '' } : key;
}

export function iam(cloud) {
  const refuse = (status, message) =>
    new Refusal(status, undefined, message, {
      error: { code: status, message, title: status === 404 ? 'Not Found' : 'Forbidden' },
    });
  const assumeRole = object({
    domain_id: text(/^[0-9a-f]{32}$/),
    domain_name: text(/./),
    agency_name: required(text(/^.{1,64}$/)),
    duration_seconds: integer(900, 86400),
  });
  const methods = (value) => value.length === 1 && list(text(/^assume_role$/), 1)(value);

  function createKeys(call) {
    const { domain_id, domain_name, agency_name, duration_seconds } = call.body.auth.identity.assume_role;
    if (!domain_id && !domain_name) throw new Violation(400, 'IAM.0011', 'no account is named');
    const account = domain_id ? cloud.world.accounts.get(domain_id) : cloud.world.account(domain_name);
    const key = assume(cloud, call, { account, agency: agency_name, seconds: duration_seconds ?? 900 }, refuse);
    const expires_at = new Date(key.expires).toISOString().replace('Z', '000Z');
    return { credential: { access: key.access, secret: key.secret, securitytoken: key.token, expires_at } };
  }

  function listProjects({ query, key: { account } }) {
    const names = account.regions.filter((name) => name === (query.name ?? name));
    const common = { domain_id: account.id, parent_id: account.id, enabled: true, is_domain: false, description: '' };
    return { projects: names.map((name) => ({ id: projectOf(account.id, name), name, ...common })) };
  }

  return {
    name: 'iam',
    prefix: '/iam',
    badRequest: 'IAM.0011',
    routes: [
      {
        name: 'CreateTemporaryAccessKey',
        at: 'POST /v3.0/OS-CREDENTIAL/securitytokens',
        status: 201,
        body: {
          auth: required(
            object({ identity: required(object({ methods: required(methods), assume_role: required(assumeRole) })) }),
          ),
        },
        run: createKeys,
      },
      { name: 'ListProjects', at: 'GET /v3/projects', query: { name: text(/^.{1,64}$/) }, run: listProjects },
      {
        name: 'ListAuthDomains',
        at: 'GET /v3/auth/domains',
        run: ({ key: { account, seesNoDomains } }) => ({
          domains: seesNoDomains ? [] : [{ id: account.id, name: account.name, enabled: true }],
        }),
      },
    ],
  };
}

export function sts(cloud) {
  const refuse = (status, message) => new Refusal(status, status === 404 ? 'STS5.1106' : 'STS5.1001', message);

  function assumeAgency(call) {
    const { agency_urn, agency_session_name, duration_seconds } = call.body;
    const [, id, agency] = AGENCY_URN.exec(agency_urn);
    if (call.key.token && duration_seconds > 3600)
      throw new Violation(400, 'STS5.1000', 'temporary keys may ask for an hour at most');
    const key = assume(
      cloud,
      call,
      { account: cloud.world.accounts.get(id), agency, seconds: duration_seconds ?? 3600 },
      refuse,
    );
    const expiration = new Date(key.expires).toISOString();
    return {
      credentials: { access_key_id: key.access, secret_access_key: key.secret, security_token: key.token, expiration },
      assumed_agency: {
        urn: `sts::${id}:assumed-agency:${agency}/${agency_session_name}`,
        id: `${id}:${agency_session_name}`,
      },
    };
  }

  return {
    name: 'sts',
    prefix: '/sts/{region}',
    badRequest: 'STS5.1000',
    routes: [
      {
        name: 'AssumeAgency',
        at: 'POST /v5/agencies/assume',
        body: {
          agency_urn: required(text(AGENCY_URN)),
          agency_session_name: required(text(/^[\w+=,.@-]{2,128}$/)),
          duration_seconds: integer(900, 43200),
          external_id: text(/^[\w+=,.@:/-]{2,1224}$/),
        },
        run: assumeAgency,
      },
      {
        name: 'GetCallerIdentity',
        at: 'GET /v5/caller-identity',
        run: ({ key: { account } }) => ({
          account_id: account.id,
          principal_id: account.id,
          principal_urn: `iam::${account.id}:user:operator`,
        }),
      },
    ],
  };
}
