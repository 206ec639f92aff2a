// Compiles TOSCA with the built program, and evaluates the result with real tofu.
import assert from 'node:assert/strict';
import { Command } from './program.js';
import { Site, SOURCE } from './server.js';

export { suite } from './cloud.js';

export const EXAMPLES = `${SOURCE}/examples/tosca`;
export const HEADER = 'tosca_definitions_version: huaweicloud_tosca_version_1_0\n';

export class ToscaSite extends Site {
  // `elements` is a table to add to the built-in one.
  constructor(t, elements = `${SOURCE}/tests/system/tosca/elements.yaml`) {
    super(t, '', 'rate_limit: 100000');
    this.env.STACKFAN_TOSCA_ELEMENTS = elements;
  }

  // `template` is YAML without the header, or an object. The result goes to `directory`.
  async compile(template, directory = 'work') {
    const version = { tosca_definitions_version: 'cloud_tosca_version_1_0' };
    this.write(
      't.yaml',
      typeof template === 'string' ? HEADER + template : JSON.stringify({ ...version, ...template }),
    );
    const { out } = await this.cli('tosca compile t.yaml');
    this.write(`${directory}/main.tf.json`, out);
    return JSON.parse(out);
  }

  // Resolves to its exit code and all that it printed.
  async tofu(args, directory = 'work') {
    const env = { PATH: process.env.PATH, HOME: this.dir, CHECKPOINT_DISABLE: '1' };
    const tofu = new Command([process.env.STACKFAN_TOFU, ...args, '-no-color'], {
      cwd: `${this.dir}/${directory}`,
      env,
    });
    return { code: await tofu.ended, text: tofu.printed };
  }

  tryApply(variables = {}, directory = 'work') {
    this.write(`${directory}/terraform.tfvars.json`, JSON.stringify(variables));
    return this.tofu(['apply', '-auto-approve', '-input=false'], directory);
  }

  // Resolves to the outputs' values. `this.state` then has the rest.
  async apply(variables = {}, directory = 'work') {
    const { code, text } = await this.tryApply(variables, directory);
    assert.equal(code, 0, text);
    this.state = JSON.parse(this.read(`${directory}/terraform.tfstate`));
    return Object.fromEntries(Object.entries(this.state.outputs).map(([name, { value }]) => [name, value]));
  }

  // {"account/region": outputs}
  async outputs(set) {
    const { instances } = await this.json(`outputs ${set}`);
    return Object.fromEntries(instances.map((each) => [`${each.stack_domain_id}/${each.region}`, each.outputs]));
  }
}
