// Reads the Markdown pages of a source tree, checks what they refer to, and runs their commands.
import fs from 'node:fs';
import path from 'node:path';
import { PROGRAM, run, scratchDirectory } from './package.js';
import { SOURCE } from './server.js';

const FENCED = /^ *```(\w*)\n([^]*?)^ *```$/gm;
const CODE_SPAN = /`([^`]+)`/g;
const SOURCE_FOLDERS = 'accounts cmake deploy docs examples orchestrator schema scripts support tests workers'.split(
  ' ',
);

export const readPage = (page, root = SOURCE) => fs.readFileSync(`${root}/${page}`, 'utf8');
const proseOf = (text) => text.replace(FENCED, '');
const spansOf = (text) => [...proseOf(text).matchAll(CODE_SPAN)].map((match) => match[1]);

// The folder and all that is below it, as paths from the root.
function pathsBelow(root, folder) {
  if (!fs.existsSync(`${root}/${folder}`)) return [];
  const entries = fs.readdirSync(`${root}/${folder}`, { withFileTypes: true });
  const below = (entry) =>
    entry.isDirectory() && entry.name !== 'node_modules'
      ? pathsBelow(root, `${folder}/${entry.name}`)
      : [`${folder}/${entry.name}`];
  return [folder, ...entries.flatMap(below)];
}

export const pagesOf = (root) =>
  ['README.md', ...pathsBelow(root, 'docs'), ...pathsBelow(root, 'examples')].filter((name) => name.endsWith('.md'));

// "PAGE: ITEM" for each item that `find` gives of a page.
const inEveryPage = (root, find) =>
  pagesOf(root).flatMap((page) => find(readPage(page, root), page).map((item) => `${page}: ${item}`));

// The lines of a page's `sh` blocks. A comment that holds "exit N" gives the exit code; the default is 0.
export function commandsOf(text) {
  return [...text.matchAll(FENCED)]
    .filter((block) => block[1] === 'sh')
    .flatMap((block) => block[2].replaceAll('\\\n', '').split('\n'))
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith('#'))
    .map((line) => ({ line, expected: Number(line.match(/ #.*\bexit (\d+)/)?.[1] ?? 0) }));
}

// The anchors that GitHub gives a page's headings.
function anchorsOf(text) {
  const anchors = new Set();
  for (const [, heading] of proseOf(text).matchAll(/^#+ (.*)$/gm)) {
    const slug = heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-');
    let anchor = slug;
    for (let repeat = 1; anchors.has(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.add(anchor);
  }
  return anchors;
}

// A page's relative links, each as it is written and as a path from the root.
export function linksOf(text, page) {
  return [
    ...proseOf(text)
      .replace(CODE_SPAN, '')
      .matchAll(/\]\(([^)\s]+)[^)]*\)/g),
  ]
    .map((match) => match[1])
    .filter((link) => !/^[a-z]+:/.test(link))
    .map((link) => {
      const [file, anchor] = link.split('#');
      return { link, target: file ? path.join(path.dirname(page), file) : page, anchor };
    });
}

export function brokenLinks(root) {
  const holds = ({ target, anchor }) =>
    fs.existsSync(`${root}/${target}`) && (anchor === undefined || anchorsOf(readPage(target, root)).has(anchor));
  return inEveryPage(root, (text, page) => linksOf(text, page).flatMap((each) => (holds(each) ? [] : each.link)));
}

export function pagesMissingFromIndex(root) {
  const index = 'docs/README.md';
  const listed = [index, ...linksOf(readPage(index, root), index).map((link) => link.target)];
  return pagesOf(root).filter((page) => page.startsWith('docs/') && !listed.includes(page));
}

// A word in backticks or in a command names a path if it starts with a top-level folder. So does one that ends like a
// C source, which may leave out its first folders, as in `model/phase.h`. A `*` stands for any part of a name.
export function missingPaths(root) {
  const paths = SOURCE_FOLDERS.flatMap((folder) => pathsBelow(root, folder));
  const isFromRoot = (word) => SOURCE_FOLDERS.some((folder) => word.startsWith(`${folder}/`));
  const isPath = (word) => /^\w[\w./*-]*$/.test(word) && (isFromRoot(word) || /\.[ch]$/.test(word));
  const exists = (word) => {
    const pattern = word.replace(/\/$/, '').replaceAll('.', '\\.').replaceAll('*', '[^/]*');
    const expression = new RegExp(`${isFromRoot(word) ? '^' : '/'}${pattern}$`);
    return paths.some((each) => expression.test(each));
  };
  return inEveryPage(root, (text) =>
    [...spansOf(text), ...commandsOf(text).map((command) => command.line)]
      .flatMap((code) => code.split(/[\s=]+/))
      .filter((word) => isPath(word) && !exists(word)),
  );
}

export function unknownDevCommands(root) {
  const script = readPage('dev', root);
  const known = [...script.slice(script.lastIndexOf('\ncase ')).matchAll(/^([a-z-]+)[ )]/gm)].map((match) => match[1]);
  return inEveryPage(root, (text) =>
    [...text.matchAll(/\.\/dev ([a-z-]+)/g)].flatMap(([command, name]) => (known.includes(name) ? [] : command)),
  );
}

// A reader's shell, in the repository's root and after `eval "$(./dev env)"`. Variables carry over between commands.
export class Shell {
  output = '';

  constructor(t) {
    this.dir = scratchDirectory(t);
    fs.symlinkSync(PROGRAM, `${this.dir}/stackfan`);
    this.env = {
      ...process.env,
      PATH: `${this.dir}:${process.env.PATH}`,
      TMPDIR: this.dir,
      STACKFAN_HOME: `${this.dir}/home`,
    };
  }

  // Runs a page's commands, except those of ./dev, and calls `afterEach` with each line.
  async follow(text, afterEach = () => {}) {
    for (const { line, expected } of commandsOf(text)) {
      if (line.includes('./dev ')) continue;
      await this.run(this.withPrintedId(line), expected);
      afterEach(line);
    }
  }

  // A reader replaces ID with the id in the `approve` command that was printed last, or else in a list's first row.
  withPrintedId(line) {
    const printed = this.output.match(/stackfan approve \S+ (\w+)/) ?? this.output.match(/^([0-9a-f]{8}) /m);
    return line.replace(/ ID\b/, () => ` ${printed?.[1]}`);
  }

  async run(line, expected) {
    const saved = `${this.dir}/variables`;
    const script = `trap 'env -0 >${saved}' EXIT; exec </dev/null 2>&1; set -ae; ${line}`;
    this.output = await run(['bash', '-c', script], { env: this.env, cwd: SOURCE, expected });
    const variables = fs.readFileSync(saved, 'utf8').split('\0').filter(Boolean);
    this.env = Object.fromEntries(variables.map((variable) => variable.match(/^([^=]*)=([^]*)$/).slice(1)));
  }
}
