// RFS's calls for stacks.
import { bool, list, object, Refusal, required, text, Violation } from './checks.js';
import { page } from './paging.js';
import { planRoutes } from './plans.js';
import { DESCRIPTION, findStack, INPUT, NAME, PAGED, readInput, STACK, UUID } from './rfs_input.js';
import { isBusy } from './stacks.js';
import { projectOf } from './world.js';

const agency = (value) =>
  object({ provider_name: required(text(/^.{1,128}$/)), agency_name: text(/^.{1,64}$/), agency_urn: text(/./) })(
    value,
  ) && !value.agency_name !== !value.agency_urn;

const typeOf = (value) => (Array.isArray(value) ? 'tuple' : typeof value === 'boolean' ? 'bool' : typeof value);

function admit({ headers, params, region, key: { account } }) {
  if (!/^[A-Za-z0-9][\w-]{35,127}$/.test(headers['client-request-id'] ?? ''))
    throw new Violation(400, 'RF.10011001', 'bad Client-Request-Id');
  if (params.project !== projectOf(account.id, region) || !account.regions.includes(region))
    throw new Violation(401, 'APIGW.0301', `the project is not that of ${account.name} in ${region}`);
  if ((headers['x-project-id'] ?? params.project) !== params.project)
    throw new Violation(401, 'APIGW.0301', "X-Project-Id is not the path's");
  if (![params.stack, params.plan].every((name) => name === undefined || NAME(name)))
    throw new Violation(400, 'RF.10011010', 'bad name');
}

export function rfs(cloud) {
  const { stacks } = cloud;

  function findIdle(call, code) {
    const stack = findStack(cloud, call);
    if (isBusy(stack)) throw new Refusal(403, code, `the stack is ${stack.status}`);
    return stack;
  }

  function create(call) {
    const { stack_name, description, agencies, enable_auto_rollback, enable_deletion_protection } = call.body;
    if (enable_auto_rollback) throw new Violation(400, 'RF.10011028', "the fake lacks RFS's own rollback");
    const input = Object.keys(INPUT).some((name) => call.body[name]) ? readInput(call) : undefined;
    if (stacks.find(call.account, call.region, stack_name))
      throw new Refusal(409, 'RF.10013502', `the stack ${stack_name} exists`);
    const settings = {
      description,
      agencies,
      enable_auto_rollback: false,
      enable_deletion_protection: Boolean(enable_deletion_protection),
    };
    const stack = stacks.create(call, settings);
    return { stack_id: stack.id, deployment_id: input && stacks.deploy(call, stack, input) };
  }

  function remove(call) {
    const stack = findIdle(call, 'RF.10012544');
    if (stack.settings.enable_deletion_protection)
      throw new Refusal(403, 'RF.10012544', 'the stack is protected from deletion');
    stacks.delete(call, stack);
  }

  function describe(call) {
    const stack = findStack(cloud, call);
    const input =
      stack.status === 'DEPLOYMENT_IN_PROGRESS' && stacks.showsOldWhileBusy ? stack.earlierInput : stack.input;
    return {
      stack_id: stack.id,
      stack_name: stack.name,
      status: stack.status,
      status_message: stack.message,
      vars_body: input?.body.vars_body,
      vars_structure: input?.body.vars_structure,
      create_time: stack.created,
      update_time: stack.updated,
      ...stack.settings,
    };
  }

  function events(stack, { deployment_id }) {
    if (deployment_id && !stack.deployments.includes(deployment_id))
      throw new Refusal(404, 'RF.10013003', 'there is no such deployment');
    const chosen = stack.events.filter((event) => !deployment_id || event.deployment === deployment_id);
    return chosen.map((event) => ({ ...event, deployment: undefined }));
  }

  const outputs = (stack) =>
    Object.entries(isBusy(stack) ? {} : stack.outputs).map(([name, { value, description, sensitive = false }]) => ({
      name,
      description,
      sensitive,
      type: sensitive ? '<sensitive>' : typeOf(value),
      value: sensitive ? '<sensitive>' : JSON.stringify(value),
    }));

  const resources = (stack) =>
    [...stack.resources.values()].map(({ id, type, name, attributes }) => ({
      physical_resource_id: id,
      physical_resource_name: attributes.name,
      logical_resource_type: type,
      logical_resource_name: name,
      resource_status: 'CREATION_COMPLETE',
      resource_attributes: isBusy(stack)
        ? undefined
        : Object.entries({ id, ...attributes }).map(([key, value]) => ({ key, value })),
    }));

  const listing = (name, path, field, find, query) => ({
    name,
    at: `GET ${STACK}/${path}`,
    query: { ...PAGED, ...query },
    run: (call) => page(call, field, find(findStack(cloud, call), call.query), cloud.pageSizes),
  });

  return {
    name: 'rfs',
    prefix: '/rfs/{region}',
    badRequest: 'RF.10011028',
    lastMarkers: [undefined, null],
    admit,
    routes: [
      {
        name: 'CreateStack',
        at: 'POST /v1/{project}/stacks',
        status: 201,
        body: {
          stack_name: required(NAME),
          description: DESCRIPTION,
          agencies: list(agency, 10),
          enable_auto_rollback: bool,
          enable_deletion_protection: bool,
          ...INPUT,
        },
        run: create,
      },
      {
        name: 'DeployStack',
        at: `POST ${STACK}/deployments`,
        status: 202,
        body: { stack_id: UUID, ...INPUT },
        run: (call) => ({ deployment_id: stacks.deploy(call, findIdle(call, 'RF.10012542'), readInput(call)) }),
      },
      { name: 'DeleteStack', at: `DELETE ${STACK}`, status: 202, query: { stack_id: UUID }, run: remove },
      { name: 'GetStackMetadata', at: `GET ${STACK}/metadata`, query: { stack_id: UUID }, run: describe },
      listing('ListStackEvents', 'events', 'stack_events', events, { deployment_id: UUID }),
      listing('ListStackOutputs', 'outputs', 'outputs', outputs),
      listing('ListStackResources', 'resources', 'stack_resources', resources),
      ...planRoutes(cloud),
    ],
  };
}
