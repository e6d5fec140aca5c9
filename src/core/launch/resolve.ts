import { Failure } from '../../shared/failure';
import { PYTHON_SCRIPT, SCRIPT } from '../config/paths';
import type { FilledSpec } from '../config/spec';
import type { Ports } from '../ports';
import { fixedInEntry, notExecutable, notInstalled, OPEN_SETTING } from './advice';
import { withoutCmd } from './cmd';
import { inherited, mergeVariables } from './environment';
import { HOSTED } from './hosted';
import { findProgram, namedProgram, programAt, programIn, ifInstalled } from './lookup';
import { chooseNode, chooseTypeScript } from './node';
import { choosePython, choosePythonFor } from './python';
import { ancestors, beginSearch, choose, firstChoice, pathsIn, requireAllowed } from './search';
import type { Choice, ResolveOptions, Search } from './search';
import type { Launch } from './types';

const PLAIN_JAVASCRIPT = /\.[cm]?js$/i;
const TYPESCRIPT = /\.([cm]?ts|tsx)$/i;
/** The programs that wrapper scripts commonly start, and that an editor opened from the dock lacks. */
const WRAPPED = /(?<![\w./$-])(npx|npm|node|pnpm|bunx?|deno|uvx?|pipx|docker|dotnet|java|go|cargo)(?=\s)/g;

type Chosen = Choice & { script?: string };

/** Turns an expanded stdio entry into an absolute command, with a step for each candidate tried. */
export async function resolveLaunch(spec: FilledSpec, ports: Ports, options: ResolveOptions): Promise<Launch> {
  const { target } = spec;
  if (target.kind === 'http') throw new Failure(`${spec.name} is reached by its URL and has no command to start.`);
  const search = beginSearch(spec, ports, options);
  const { machine, path, cwd } = search;
  requireAllowed(search, cwd);
  const kind = machine.kind(cwd);
  if (!kind || kind === 'file') {
    throw fixedInEntry(`The working folder ${cwd} does not exist. Create it, or correct "cwd".`);
  }
  const chosen =
    target.kind === 'script'
      ? await forFile(search, path.resolve(spec.folder, target.path), target.args)
      : await forCommand(search, target.command, target.args);
  await findHelpers(search, chosen);
  const { command, args, script } = chosen;
  return { command, args, cwd, env: childEnvironment(search, chosen), ...(script && { script }) };
}

function childEnvironment({ machine, path, ports, spec, searchPath }: Search, chosen: Choice): Record<string, string> {
  const beside = path.dirname(chosen.command);
  // A launcher such as npx needs the node beside it, but /bin/sh must not put /bin before the user's own folders.
  const folders = [...(chosen.folders ?? []), ...(searchPath.includes(beside) ? [] : [beside]), ...searchPath];
  const usesSsh = [path.parse(chosen.command).name, ...chosen.args].some((word) => /^ssh$|\bssh:\/\//.test(word));
  const env = mergeVariables(
    machine.platform,
    inherited(ports.env),
    usesSsh ? { SSH_AUTH_SOCK: ports.env.SSH_AUTH_SOCK } : {},
    chosen.env ?? {},
    spec.env,
    { PATH: [...new Set(folders)].join(path.delimiter) },
  );
  if (chosen.importRoot) env.PYTHONPATH = [chosen.importRoot, env.PYTHONPATH].filter(Boolean).join(path.delimiter);
  return env;
}

function requireFile(search: Search, file: string): void {
  requireAllowed(search, file);
  const kind = search.machine.kind(file);
  if (!kind) throw fixedInEntry(`${file} does not exist. Correct the path in the server's entry.`);
  if (kind !== 'file') throw fixedInEntry(`${file} is a folder. Name the server's file in it.`);
}

async function forFile(search: Search, written: string, args: string[]): Promise<Chosen> {
  const script = search.isWindows ? (programAt(search, written) ?? written) : written;
  requireFile(search, script);
  return { ...(await runnerOf(search, script, args)), script };
}

async function runnerOf(search: Search, script: string, rest: string[]): Promise<Choice> {
  const { machine, path, spec } = search;
  const args = [script, ...rest];
  if (PYTHON_SCRIPT.test(script)) return choosePythonFor(search, script, rest);
  const hosted = HOSTED.find(({ pattern }) => pattern.test(script));
  const hostedArgs = hosted ? [...hosted.args(script, search), ...rest] : args;
  if (spec.interpreter) return interpreterOf(search, spec.interpreter, hostedArgs);
  if (PLAIN_JAVASCRIPT.test(script)) return chooseNode(search, args, path.dirname(script));
  if (TYPESCRIPT.test(script)) return chooseTypeScript(search, args, script);
  if (hosted) return required(search, hosted.program, hostedArgs, script);
  if (search.isWindows && /\.ps1$/i.test(script)) {
    const shell = programIn(search, search.searchPath, 'pwsh') ? 'pwsh' : 'powershell';
    return required(search, shell, ['-NoProfile', '-NonInteractive', '-File', ...args], script);
  }

  const [interpreter, ...flags] = shebangOf(search, script);
  if (interpreter && flags.length === 0 && /^python3?$/.test(interpreter))
    return choosePython(search, args, script, path.dirname(script));
  if (interpreter === 'node') return chooseNode(search, [...flags, ...args], path.dirname(script));
  if (programAt(search, script)) return choose(search, 'Executable file', { command: script, args: rest });
  if (!interpreter) throw notExecutable(script, machine.platform);
  // Windows has no shebangs, and a download or a shared drive loses the executable bit.
  return required(search, programAt(search, interpreter) ?? path.basename(interpreter), [...flags, ...args], script);
}

async function forCommand(search: Search, command: string, args: string[]): Promise<Chosen> {
  const { machine, path, spec, cwd, isWindows } = search;
  const written = args.find((arg) => !arg.startsWith('-') && SCRIPT.test(arg));
  const candidate = written && path.resolve(cwd, written);
  const script = candidate && machine.kind(candidate) === 'file' ? candidate : undefined;
  if (script) requireAllowed(search, script);

  const direct = isWindows && /(^|[\\/])cmd(\.exe)?$/i.test(command) && (await withoutCmd(search, args));
  if (direct) return { ...direct, script };

  if (command.includes('/') || (isWindows && command.includes('\\'))) {
    const places = [cwd, spec.folder].map((folder) => path.resolve(folder, command));
    const file = places.find((place) => machine.kind(place) ?? programAt(search, place)) ?? path.resolve(cwd, command);
    const chosen = await forFile(search, file, args);
    return SCRIPT.test(file) ? chosen : { ...chosen, script: script ?? chosen.script };
  }

  const name = isWindows ? command.toLowerCase().replace(/\.exe$/, '') : command;
  const isPython = /^python3?$/.test(name);
  // A user's own server is the same in every window, whatever environment the open folder has.
  const project = spec.source.scope === 'user' ? undefined : cwd;
  if (!isPython && name !== 'node') return { ...(await installed(search, command, args, project)), script };

  const main = written === args[0] ? candidate : undefined;
  // Node finds `server.js` for `server`, but an argument with its extension has to exist.
  if (main) requireFile(search, main);
  const start = script ? path.dirname(script) : project;
  if (isPython) return { ...(await choosePython(search, main ? args.with(0, main) : args, script, start)), script };
  if (spec.interpreter) return { ...(await interpreterOf(search, spec.interpreter, args)), script };
  if (main && TYPESCRIPT.test(main)) return forFile(search, main, args.slice(1));
  return { ...(await chooseNode(search, args, start ?? machine.home)), script };
}

/** A program on PATH, or else among the project's own, or else wherever installers put it. */
async function installed(search: Search, name: string, args: string[], project?: string): Promise<Choice> {
  if (!project || programIn(search, search.searchPath, name)) return required(search, name, args);
  const bins = [search.isWindows ? '.venv/Scripts' : '.venv/bin', 'node_modules/.bin'];
  const command = programIn(search, pathsIn(search, ancestors(search, project), bins), name);
  return command ? choose(search, 'Installed in the project', { command, args }) : required(search, name, args);
}

async function interpreterOf(search: Search, interpreter: string, args: string[]): Promise<Choice> {
  const rule = 'The entry\'s "interpreter"';
  const command = await namedProgram(search, rule, interpreter, [OPEN_SETTING]);
  return choose(search, rule, { command, args });
}

async function required(search: Search, program: string, args: string[], neededBy?: string): Promise<Choice> {
  const rule = `Command ${program}`;
  if (search.path.isAbsolute(program)) return choose(search, rule, { command: program, args });
  const choice = await firstChoice(search, [[rule, () => ifInstalled(search, program, args)]]);
  if (!choice) throw notInstalled(program, search.machine.platform, neededBy);
  return choice;
}

/** The interpreter and flags in a file's first line, without `env`. */
function shebangOf({ machine }: Search, file: string): string[] {
  const words = /^#![ \t]*(\S.*)/.exec(machine.head(file))?.[1]?.trim().split(/\s+/) ?? [];
  if (!words[0]?.endsWith('/env')) return words;
  const program = words.findIndex((word, index) => index > 0 && !/^-|=/.test(word));
  return program < 0 ? [] : words.slice(program);
}

/** Puts on the child's PATH what the command will itself look for: its shebang's program, or what a wrapper starts. */
async function findHelpers(search: Search, { command, args, script }: Chosen): Promise<void> {
  const { machine, path } = search;
  const find = async (name: string) => programIn(search, [path.dirname(command)], name) ?? findProgram(search, name);
  const isShell = (program: string) => /^((ba|z|da)?sh|cmd|env)$/i.test(path.parse(program).name);
  const [interpreter] = search.isWindows ? [] : shebangOf(search, command);
  if (interpreter) {
    const found = path.isAbsolute(interpreter) ? machine.kind(interpreter) : await find(interpreter);
    if (!found) throw notInstalled(interpreter, machine.platform, command);
  }
  const isShellScript = script && !search.isWindows && isShell(shebangOf(search, script)[0] ?? '');
  if (interpreter) requireUnixLines(search, command);
  if (isShellScript) requireUnixLines(search, script);
  if (!isShell(command) && !(command === script && isShellScript)) return;
  const text = `${args.join(' ')} \n${script ? machine.head(script) : ''}`.replaceAll(/^[ \t]*#.*/gm, '');
  for (const name of new Set(text.match(WRAPPED))) await find(name);
}

function requireUnixLines({ machine }: Search, file: string): void {
  if (/^#!.*\r\n/.test(machine.head(file)))
    throw new Failure(`${file} has Windows line endings, so it cannot run. Save it with LF line endings.`);
}
