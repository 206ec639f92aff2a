// A crude reading of templates and tfvars. Literals and `var.NAME` have values; any other expression
// stands for its own text. Malformed input throws SyntaxError.

const TOKEN =
  /[ \t\r]+|(?:#|\/\/).*|\/\*[^]*?\*\/|(<<-?(\w+)\n[^]*?^\s*\2$|"(?:\\.|\$\$\{|\$\{[^}\n]*\}|[^"\\\n])*"|[\p{L}\w.+-]+|[^"])/muy;
const CLOSERS = { '{': '}', '[': ']', '(': ')' };

function tokenize(source) {
  const tokens = [];
  for (TOKEN.lastIndex = 0; TOKEN.lastIndex < source.length;) {
    const match = TOKEN.exec(source);
    if (!match) throw new SyntaxError('a string is not closed');
    if (match[1]) tokens.push(match[1]);
  }
  return tokens;
}

// Takes tokens up to one of `ends` that is outside all brackets.
function takeUntil(tokens, ends) {
  const open = [];
  let count = 0;
  for (; count < tokens.length && (open.length > 0 || !ends.includes(tokens[count])); count++) {
    if (Object.hasOwn(CLOSERS, tokens[count])) open.push(CLOSERS[tokens[count]]);
    else if (tokens[count] === open.at(-1)) open.pop();
  }
  if (open.length > 0) throw new SyntaxError(`"${open.at(-1)}" is missing`);
  return tokens.splice(0, count);
}

// Nests blocks by type and labels, as the JSON syntax does. An attribute becomes its list of tokens.
function parseBody(tokens) {
  const body = {};
  while (tokens.length > 0) {
    const head = takeUntil(tokens, ['=', '{', '\n']).map((token) => token.replace(/^"|"$/g, ''));
    const mark = tokens.shift();
    if (head.length === 0 && mark === '\n') continue;
    if (mark === '=' && head.length === 1 && !(head[0] in body)) {
      body[head[0]] = takeUntil(tokens, ['\n']);
    } else if (mark === '{' && head.length > 0) {
      Object.assign(
        head.reduce((parent, label) => (parent[label] ??= {}), body),
        parseBody(takeUntil(tokens, ['}'])),
      );
      if (!tokens.shift()) throw new SyntaxError('"}" is missing');
    } else {
      throw new SyntaxError(`cannot read the line that starts with "${head[0] ?? mark}"`);
    }
  }
  return body;
}

export const toText = (value) => (typeof value === 'string' ? value : JSON.stringify(value));
const mapValues = (fields, change) =>
  Object.fromEntries(Object.entries(fields ?? {}).map(([name, value]) => [name, change(value, name)]));

function interpolate(string, vars) {
  return string.replace(/([$%])\1\{|\$\{([^}]*)\}/g, (all, sign, inner) =>
    sign ? `${sign}{` : toText(evaluate(tokenize(inner), vars)),
  );
}

function evaluate(tokens, vars) {
  const [first = ''] = tokens;
  if (first === '[' || first === '{') {
    const inner = tokens.slice(1, -1);
    const items = [];
    for (; inner.length > 0; inner.shift()) items.push(takeUntil(inner, [',', '\n']));
    const filled = items.filter((item) => item.length > 0);
    if (first === '[') return filled.map((item) => evaluate(item, vars));
    return Object.fromEntries(filled.map((item) => [evaluate(item.slice(0, 1), vars), evaluate(item.slice(2), vars)]));
  }
  if (tokens.length !== 1) return tokens.join('');
  if (first.startsWith('"')) return interpolate(JSON.parse(first), vars);
  if (first.startsWith('<<')) return interpolate(first.replace(/^.*\n|.*$/g, ''), vars);
  if (/^(true|false|null|-?\d+(\.\d+)?(e[+-]?\d+)?)$/.test(first)) return JSON.parse(first);
  return first.startsWith('var.') && first.slice(4) in vars ? vars[first.slice(4)] : first;
}

export const readVariables = (source) =>
  mapValues(parseBody(tokenize(source)), (tokens, name) => {
    if (!Array.isArray(tokens) || tokens.length === 0) throw new SyntaxError(`${name} has no value`);
    return evaluate(tokens, {});
  });

export class Template {
  #isJson;
  #body;

  constructor(source) {
    this.#isJson = source.trimStart().startsWith('{');
    this.#body = this.#isJson ? JSON.parse(source) : parseBody(tokenize(source));
    const blocks = Object.values(this.#body.resource ?? {}).flatMap(Object.values);
    if (blocks.some((block) => block.provisioner)) throw new SyntaxError('provisioners are not allowed');
    this.variables = this.#body.variable ?? {};
  }

  #value(node, vars) {
    if (!this.#isJson && Array.isArray(node)) return evaluate(node, vars);
    if (typeof node === 'string')
      return /^\$\{[^}]*\}$/.test(node) ? evaluate(tokenize(node.slice(2, -1)), vars) : interpolate(node, vars);
    if (Array.isArray(node)) return node.map((item) => this.#value(item, vars));
    return node !== null && typeof node === 'object' ? mapValues(node, (item) => this.#value(item, vars)) : node;
  }

  withDefaults(given) {
    return mapValues(this.variables, (block, name) => (name in given ? given[name] : this.#value(block.default, {})));
  }

  // Gives the wanted `resources` by address and the `outputs` by name, or a `problem`.
  render(vars) {
    const unset = Object.keys(vars).find((name) => vars[name] === undefined);
    if (unset) return { problem: `the variable ${unset} has no value` };
    const resources = new Map();
    for (const [type, blocks] of Object.entries(this.#value(this.#body.resource ?? {}, vars)))
      for (const [name, block] of Object.entries(blocks))
        resources.set(`${type}.${name}`, { type, name, attributes: mapValues(block, toText) });
    return { resources, outputs: this.#value(this.#body.output ?? {}, vars) };
  }
}
