// Finds where a command line starts to run code, through the runners and scripts that stand before it.
import { basename, dirname, join, resolve } from 'node:path';
import { hasSlash, isFile, isScript, PYTHON_SCRIPT, SCRIPT } from '../../config/paths';
import { head } from '../machine';
import { goEntries, goPackage } from './go';
import { candidatesOf, exportsOf, JAVASCRIPT, readJavaScript } from './javascript';
import { moduleOfCommand, pythonModule, pythonScript } from './python';
import { cargoEntries } from './rust';
import { captures, dataOf, DEPENDENCY, type Entry, entryAt, nearest, stringsIn, textOf, valueAt } from './scan';

const SHELL = /^((ba|z|da)?sh|cmd|pwsh|powershell)$/;
const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun)$/;
const NODE = /^(node|tsx|ts-node|bun)$/;
const PYTHON = /^(python[\d.]*|py)$/;
const PYTHON_RUNNER = /^(uv|poetry|pdm|pipenv|hatch|pixi|conda)$/;
const WORKING_FOLDER = /^(--directory|--cwd|--prefix|--dir|-C)$/;
/** What follows these is loaded too, but is not yet the server. */
const PRELOAD = /^(-r|--require|--import|--(experimental-)?loader|--preload)$/;
const NOT_CODE = /^(--(env-file|with|with-\w+|python|extra|group|tsconfig|out\w*)|-[oWX])$/;
const INSTALLED_RUNNER = /node_modules[\\/](\.bin|tsx|ts-node|esbuild)[\\/]/;
/** Scripts may call each other in a ring. */
const MAX_DEPTH = 4;

export interface Place {
  cwd: string;
  /** Where the project is, if the command says that apart from `cwd`. */
  project?: string;
  pythonPath?: string;
  depth?: number;
}

export const programName = (word: string) =>
  basename(word)
    .replace(/\.(exe|cmd)$/i, '')
    .toLowerCase();

function dotnetProject(folder: string): Entry {
  return { file: folder, follow: (scan) => scan.addTree(folder, /\.[cf]s(proj)?$/, undefined, /^(bin|obj)$/) };
}

function entriesOfFile(file: string, place: Place): Entry[] {
  const shebang = isFile(file) ? (/^#!.{0,200}/.exec(head(file))?.[0] ?? '') : '';
  if (JAVASCRIPT.test(file) || /node|tsx|bun|deno/.test(shebang)) return [entryAt(file, readJavaScript)];
  if (PYTHON_SCRIPT.test(file) || /python|uv run/.test(shebang))
    return [pythonScript(file, place.cwd, place.pythonPath)];
  if (file.endsWith('.go'))
    return nearest(dirname(file), 'go.mod') ? [goPackage(dirname(file))] : goEntries(['run', file], place.cwd);
  if (basename(file) === 'Cargo.toml') return cargoEntries(['run'], dirname(file));
  if (/\.[cf]sproj$/.test(file)) return [dotnetProject(dirname(file))];
  if (!/\.(sh|cmd|bat)$/.test(file) && !shebang.endsWith('sh')) return [entryAt(file)];
  // A path that starts with a variable is taken for the usual one, the script's own folder.
  const here = /\$\(dirname [^)]{0,99}\)|\$\{?\w+\}?(?="?\/)|%~dp0/g;
  const text = textOf(file).replace(/^[ \t]*#.*/gm, '');
  return [
    entryAt(file),
    ...entriesOfLine(
      text.replace(here, () => `${dirname(file)}/`),
      place,
    ),
  ];
}

/** A line or a script for a shell. */
export function entriesOfLine(line: string, { depth = 0, ...place }: Place): Entry[] {
  if (depth >= MAX_DEPTH) return [];
  return captures(line.replace(/\\\r?\n/g, ' '), /(?:"[^"]*"|'[^']*'|[^;&|\n])+/g).flatMap((command) => {
    const all = captures(command, /(?:"[^"]*"|'[^']*'|\S)+/g).map((word) =>
      word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'),
    );
    const words = all.slice(all.findIndex((word) => !/^(exec|env|cross-env|call)$|^\w+=/.test(word)));
    if (words[0] === 'cd') place.cwd = resolve(place.cwd, words[1] ?? '');
    const isChore = /^(cd|rm|mkdir|chmod|echo|touch|source|\.)$/.test(words[0] ?? '');
    return isChore ? [] : entriesOf(words, { ...place, depth: depth + 1 });
  });
}

function packageScript(name: string, place: Place): Entry[] | undefined {
  const manifest = nearest(place.cwd, 'package.json');
  const scripts = valueAt(dataOf(manifest), 'scripts');
  if (!manifest || !valueAt(scripts, name)) return undefined;
  const lines = [`pre${name}`, name].flatMap((key) => stringsIn(valueAt(scripts, key)));
  return entriesOfLine(lines.join('\n'), { ...place, cwd: dirname(manifest) });
}

function asModule(module: string | undefined, { cwd, project = cwd, pythonPath }: Place): Entry[] | undefined {
  const entry = module && pythonModule(module, project, cwd, pythonPath);
  return entry ? [entry] : undefined;
}

const asCommand = (name: string, place: Place) => asModule(moduleOfCommand(name, place.project ?? place.cwd), place);

const compiler = ({ cwd }: Place): Entry[] => [{ file: cwd, follow() {}, isCompiler: true }];

/** What a word means to the program that it is given to, if it names code. */
function namedBy(program: string, word: string, place: Place): Entry[] | undefined {
  // `mcp run` and `fastmcp run` take the server's object after a colon.
  const file = resolve(place.cwd, word.replace(/(?<=\.py):\w+$/, ''));
  if (INSTALLED_RUNNER.test(file)) return undefined;
  if (SCRIPT.test(file) || (SHELL.test(program) && isFile(file))) return entriesOfFile(file, place);
  if (PYTHON_RUNNER.test(program)) return asCommand(word, place);
  const main = join(file, '__main__.py');
  if (PYTHON.test(program)) return isFile(main) ? entriesOfFile(main, place) : undefined;
  const script = PACKAGE_MANAGER.test(program) ? packageScript(word, place) : undefined;
  if (script) return script;
  if (word === 'tsc') return compiler(place);
  const module = NODE.test(program) && [file, ...exportsOf(file)].flatMap(candidatesOf).find(isFile);
  return module ? [entryAt(module, readJavaScript)] : undefined;
}

/** The first argument that names code ends the search, since the rest is for that code. */
function entriesAmong(program: string, args: string[], start: Place): Entry[] {
  const place = { ...start };
  const preloaded: Entry[] = [];
  const words = args.flatMap((word) => /^(--[\w-]+)=(.*)/.exec(word)?.slice(1) ?? word);
  for (const [at, word] of words.entries()) {
    const flag = words[at - 1] ?? '';
    const path = resolve(place.cwd, word);
    if (word.startsWith('-') || NOT_CODE.test(flag)) continue;
    if (SHELL.test(program) && /^(-\w*c|\/c)$/i.test(flag)) return entriesOfLine(words.slice(at).join(' '), place);
    if (WORKING_FOLDER.test(flag)) place.cwd = path;
    else if (flag === '--project') place.project = path.replace(/[^\\/]+\.[cf]sproj$/, '');
    else if (PRELOAD.test(flag)) preloaded.push(...(isFile(path) ? entriesOfFile(path, place) : []));
    else {
      const found = /^(-m|--module)$/.test(flag) ? asModule(word, place) : namedBy(program, word, place);
      if (found) return [...preloaded, ...found];
    }
  }
  const isDotnetProject = program === 'dotnet' && /^(run|build)$/.test(words[0] ?? '');
  return isDotnetProject ? [dotnetProject(place.project ?? place.cwd)] : preloaded;
}

export function entriesOf([first = '', ...args]: string[], start: Place): Entry[] {
  const program = programName(first);
  const path = resolve(start.cwd, first);
  if (program === 'go') return goEntries(args, start.cwd);
  if (program === 'cargo') return cargoEntries(args, start.cwd);
  if (program === 'tsc') return compiler(start);
  const isRunner = [SHELL, PACKAGE_MANAGER, NODE, PYTHON, PYTHON_RUNNER].some((kind) => kind.test(program));
  const isInstalled = DEPENDENCY.test(path);
  const place = isInstalled ? { ...start, project: path.split(DEPENDENCY)[0] } : start;
  if (isRunner) return entriesAmong(program, args, place);
  if (isInstalled || !hasSlash(first)) return asCommand(program, place) ?? entriesAmong(program, args, place);
  // Any other program may be a launcher that is given the server's file.
  return [...entriesOfFile(path, place), ...(isScript(path) ? [] : entriesAmong(program, args, place))];
}
