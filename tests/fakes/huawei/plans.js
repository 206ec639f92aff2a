// RFS's calls for execution plans.
import { randomUUID } from 'node:crypto';
import { Refusal, required } from './checks.js';
import { page } from './paging.js';
import { DESCRIPTION, findStack, INPUT, NAME, PAGED, readInput, STACK, UUID } from './rfs_input.js';
import { difference, isBusy, now } from './stacks.js';

const PLANS = `${STACK}/execution-plans`;
const IDS = { stack_id: UUID, execution_plan_id: UUID };
const QUOTA = 100;

const toItems = (changes, drifted) =>
  changes.map(({ action, attributes, resource }) => ({
    resource_type: resource.type,
    resource_name: resource.name,
    resource_id: resource.id,
    provider_name: 'huawei.com/provider/huaweicloud',
    mode: 'RESOURCE',
    imported: false,
    drifted,
    action,
    attributes:
      action === 'ADD' ? [...attributes, { name: 'id', target_value: '(will be generated after apply)' }] : attributes,
  }));

const brief = (stack, plan) => ({
  stack_id: stack.id,
  stack_name: stack.name,
  execution_plan_id: plan.id,
  execution_plan_name: plan.name,
  description: plan.input.body.description,
  status: plan.status,
  status_message: plan.message,
  create_time: plan.created,
  apply_time: plan.applied,
});

function describe(stack, plan) {
  const count = (action) => plan.items.filter((item) => !item.drifted && item.action === action).length;
  const summary = plan.items && {
    resource_add: count('ADD'),
    resource_update: count('UPDATE'),
    resource_delete: count('DELETE'),
    resource_import: 0,
  };
  return {
    ...brief(stack, plan),
    vars_body: plan.input.body.vars_body,
    vars_structure: plan.input.body.vars_structure,
    summary,
  };
}

export function planRoutes(cloud) {
  const { stacks, ledger } = cloud;

  const withPlan = (run) => (call) => {
    const stack = findStack(cloud, call);
    const plan = stack.plans.get(call.params.plan);
    if (!plan) throw new Refusal(404, 'RF.10013002', `there is no plan ${call.params.plan}`);
    if ((call.query.execution_plan_id ?? call.body?.execution_plan_id ?? plan.id) !== plan.id)
      throw new Refusal(400, 'RF.10011018', 'execution_plan_id is that of another plan');
    return run(stack, plan, call);
  };

  function create(call) {
    const stack = findStack(cloud, call);
    const input = readInput(call);
    const name = call.body.execution_plan_name;
    if (isBusy(stack)) throw new Refusal(403, 'RF.10012542', `the stack is ${stack.status}`);
    if (stack.plans.has(name)) throw new Refusal(409, 'RF.10013501', `the plan ${name} exists`);
    if (stack.plans.size >= QUOTA) throw new Refusal(403, 'RF.10012539', 'the stack has too many plans');
    const plan = {
      id: randomUUID(),
      name,
      input,
      status: 'CREATION_IN_PROGRESS',
      created: now(),
      after: stack.deployments.length,
    };
    const entry = ledger.record({
      action: 'plan',
      key: call.key,
      region: stack.region,
      stack: stack.name,
      vars: input.vars,
    });
    stack.plans.set(name, plan);
    stacks.later(async () => {
      const wanted = input.template.render(input.vars);
      plan.message = (await ledger.outcome(entry)) ?? wanted.problem;
      plan.status = plan.message ? 'CREATION_FAILED' : 'AVAILABLE';
      if (plan.message) return;
      plan.items = [
        ...toItems(difference(stack.resources, stack.live), true),
        ...toItems(difference(stack.live, wanted.resources), false),
      ];
    });
    return { execution_plan_id: plan.id };
  }

  function apply(stack, plan, call) {
    if (isBusy(stack)) throw new Refusal(403, 'RF.10012542', `the stack is ${stack.status}`);
    if (plan.status !== 'AVAILABLE') throw new Refusal(403, 'RF.10012543', `the plan is ${plan.status}`);
    if (plan.after !== stack.deployments.length) throw new Refusal(403, 'RF.10012545', 'the plan has expired');
    Object.assign(plan, { status: 'APPLY_IN_PROGRESS', applied: now() });
    return { deployment_id: stacks.deploy(call, stack, plan.input, () => (plan.status = 'APPLIED')) };
  }

  function remove(stack, plan) {
    if (isBusy(plan)) throw new Refusal(403, 'RF.10012549', `the plan is ${plan.status}`);
    stack.plans.delete(plan.name);
  }

  function listAll(call) {
    const stack = findStack(cloud, call);
    return page(
      call,
      'execution_plans',
      [...stack.plans.values()].reverse().map((plan) => brief(stack, plan)),
      cloud.pageSizes,
    );
  }

  const newPlan = { execution_plan_name: required(NAME), stack_id: UUID, description: DESCRIPTION, ...INPUT };
  return [
    { name: 'CreateExecutionPlan', at: `POST ${PLANS}`, status: 202, body: newPlan, run: create },
    { name: 'ListExecutionPlans', at: `GET ${PLANS}`, query: PAGED, run: listAll },
    { name: 'GetExecutionPlanMetadata', at: `GET ${PLANS}/{plan}/metadata`, query: IDS, run: withPlan(describe) },
    {
      name: 'GetExecutionPlan',
      at: `GET ${PLANS}/{plan}`,
      query: IDS,
      run: withPlan((stack, plan) => ({ execution_plan_items: plan.items })),
    },
    { name: 'ApplyExecutionPlan', at: `POST ${PLANS}/{plan}`, status: 202, body: IDS, run: withPlan(apply) },
    { name: 'DeleteExecutionPlan', at: `DELETE ${PLANS}/{plan}`, status: 204, query: IDS, run: withPlan(remove) },
  ];
}
