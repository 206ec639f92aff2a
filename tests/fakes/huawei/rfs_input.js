// The fields and look-ups that RFS's calls for stacks and for plans share.
import { bytes, digits, list, object, Refusal, required, text, Violation } from './checks.js';
import { readVariables, Template } from './template.js';

export const STACK = '/v1/{project}/stacks/{stack}';
export const NAME = text(/^[A-Za-z\p{Script=Han}][\w\p{Script=Han}-]{0,127}$/u);
export const UUID = text(/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/);
export const DESCRIPTION = text(/^[^]{0,1024}$/u);
export const PAGED = { stack_id: UUID, limit: digits(10, 1000), marker: text(/^.{1,512}$/) };
export const INPUT = {
  template_body: bytes(51200),
  vars_body: bytes(51200),
  vars_structure: list(
    object({ var_key: required(text(/^[A-Za-z][\w-]{0,31}$/)), var_value: required(bytes(2048)) }),
    100,
  ),
};

export function findStack(cloud, call) {
  const stack = cloud.stacks.find(call.account, call.region, call.params.stack);
  if (!stack) throw new Refusal(404, 'RF.10013001', `there is no stack ${call.params.stack}`);
  if ((call.query.stack_id ?? call.body?.stack_id ?? stack.id) !== stack.id)
    throw new Refusal(400, 'RF.10011015', 'stack_id is that of another stack');
  return stack;
}

function parse(read, toError) {
  try {
    return read();
  } catch (error) {
    throw error instanceof SyntaxError ? toError(error.message) : error;
  }
}

// A bad template is its author's mistake, while bad variables are the client's.
export function readInput({ body }) {
  if (!body.template_body) throw new Violation(400, 'RF.10011056', 'there is no template');
  if (body.template_body.includes('\uFEFF')) throw new Violation(400, 'RF.10011120', 'the template holds a BOM');
  const template = parse(
    () => new Template(body.template_body),
    (why) => new Refusal(400, 'RF.10011074', `the template is invalid: ${why}`),
  );
  const badVariables = (why) => new Violation(400, 'RF.10011051', `the variables are invalid: ${why}`);
  const vars = parse(() => readVariables(body.vars_body ?? ''), badVariables);
  for (const { var_key, var_value } of body.vars_structure ?? []) {
    if (var_key in vars) throw badVariables(`${var_key} is set twice`);
    vars[var_key] = var_value;
  }
  const stray = Object.keys(vars).find((name) => !(name in template.variables));
  if (stray) throw badVariables(`the template does not declare ${stray}`);
  return { template, vars: template.withDefaults(vars), body };
}
