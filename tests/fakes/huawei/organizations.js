import { digits, Refusal, text } from './checks.js';
import { page } from './paging.js';
import { ROOT } from './world.js';

const SINCE = '2024-05-06T07:08:09.123456Z';
const ORGANIZATION = `o-${'fake'.repeat(8)}`;
const PAGED = { limit: digits(1, 2000), marker: text(/^[\w+/=.-]{4,400}$/) };
const PARENT = { parent_id: text(/^(r-[0-9a-z]{4,32}|ou-[0-9a-z]{8,32})$/) };

export function organizations(cloud) {
  const { world } = cloud;
  const urn = (kind, id) => `organizations::${world.management.id}:${kind}:${ORGANIZATION}/${id}`;
  const listed = () => [...world.accounts.values()].filter((account) => account.listed);
  const unknown = (id) => new Refusal(404, 'Organizations.1200', `${id} is not in this organization`);

  function childrenOf(parent, all) {
    if (parent !== undefined && parent !== ROOT && !world.units.has(parent)) throw unknown(parent);
    return all.filter((each) => parent === undefined || each.parent === parent);
  }

  function tagsOf(id) {
    const account = world.accounts.get(id);
    if (!account?.listed && id !== ROOT && !world.units.has(id)) throw unknown(id);
    return Object.entries(account?.tags ?? {});
  }

  // Only the page's own items are turned into records, which keeps large organizations cheap.
  const listing = (name, path, field, query, find, describe) => ({
    name,
    at: `GET /v1/organizations/${path}`,
    query: { ...PAGED, ...query },
    run(call) {
      const answer = page(call, field, find(call), cloud.pageSizes);
      return { ...answer, [field]: answer[field].map(describe) };
    },
  });

  return {
    name: 'organizations',
    prefix: '/organizations',
    badRequest: 'Organizations.1000',
    lastMarkers: [undefined, null, ''],
    admit({ operation, key: { account } }) {
      if (!account.listed) throw new Refusal(401, 'Organizations.1015', 'the account is in no organization');
      if (operation !== 'ShowOrganization' && account !== world.management && account.delegatedFor.length === 0)
        throw new Refusal(
          401,
          'Organizations.1002',
          'only the management account and delegated administrators may do this',
        );
    },
    routes: [
      {
        name: 'ShowOrganization',
        at: 'GET /v1/organizations',
        run: () => ({
          organization: {
            id: ORGANIZATION,
            urn: urn('organization', ORGANIZATION),
            management_account_id: world.management.id,
            management_account_name: world.management.name,
            created_at: SINCE,
          },
        }),
      },
      { name: 'ListServices', at: 'GET /v1/organizations/services', run: () => ({ services: world.services }) },
      listing(
        'ListRoots',
        'roots',
        'roots',
        {},
        () => [ROOT],
        (id) => ({ id, urn: urn('root', id), name: 'root', created_at: SINCE, policy_types: [] }),
      ),
      listing(
        'ListOrganizationalUnits',
        'organizational-units',
        'organizational_units',
        PARENT,
        ({ query }) => childrenOf(query.parent_id, [...world.units.values()]),
        ({ id, name }) => ({ id, urn: urn('ou', id), name, created_at: SINCE }),
      ),
      listing(
        'ListAccounts',
        'accounts',
        'accounts',
        PARENT,
        ({ query }) => childrenOf(query.parent_id, listed()),
        ({ id, name, status }) => ({
          id,
          urn: urn('account', id),
          name,
          status,
          join_method: 'created',
          joined_at: SINCE,
        }),
      ),
      listing(
        'ListTagsForResource',
        'resources/{id}/tags',
        'tags',
        {},
        ({ params }) => tagsOf(params.id),
        ([key, value]) => ({ key, value }),
      ),
      listing(
        'ListDelegatedAdministrators',
        'delegated-administrators',
        'delegated_administrators',
        { service_principal: text(/^\S+$/) },
        ({ query }) =>
          listed().filter(({ delegatedFor }) =>
            delegatedFor.some((each) => each === (query.service_principal ?? each)),
          ),
        ({ id, name }) => ({
          account_id: id,
          account_name: name,
          account_urn: urn('account', id),
          join_method: 'created',
          joined_at: SINCE,
          delegation_enabled_at: SINCE,
        }),
      ),
      listing(
        'ListTrustedServices',
        'trusted-services',
        'trusted_services',
        {},
        () => world.trustedServices,
        (service_principal) => ({ service_principal, enabled_at: SINCE }),
      ),
    ],
  };
}
