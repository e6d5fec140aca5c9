import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { attempt, uniq } from 'es-toolkit';
import { wordsOf } from '../config/entry/server-string';
import { isFile, isInside, locate, SCRIPT } from '../config/paths';
import { isSandboxed } from '../config/sandbox';
import type { FilledSpec, ServerSpec } from '../config/spec';
import { hashOf } from '../hash';
import { fixedInEntry } from '../launch/advice';
import { realPath } from '../launch/machine';
import { ENV_FILE, keyPlaces, PACKAGE_HOSTS, RESERVED_NAMES } from './places';
import type { Policy, Surroundings } from './types';

const SEARCH_DEPTH = 3;

export const isInAny = (path: string, folders: string[]) => folders.some((folder) => isInside(path, folder));

/** Resolves links as far as the path exists. */
export function canonical(path: string): string {
  return existsSync(path) ? realPath(path) : join(canonical(dirname(path)), basename(path));
}

/** What has such a name, in `folder` or a few levels below. */
export function findNamed(folder: string, name: RegExp, depth = SEARCH_DEPTH): string[] {
  const [, entries] = attempt(() => readdirSync(folder, { withFileTypes: true }));
  return (entries ?? []).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (name.test(entry.name)) return path;
    const goesOn = entry.isDirectory() && depth > 1 && entry.name !== 'node_modules';
    return goesOn ? findNamed(path, name, depth - 1) : [];
  });
}

/** `helper` is the program that sets the sandbox up. */
export function policyOf(spec: FilledSpec, around: Surroundings, helper: string): Policy {
  const { env, storageDir } = around.ports;
  const { filesystem = {}, network = {} } = spec.sandbox ?? {};
  const { denyRead = [], denyWrite = [] } = filesystem;
  const home = canonical(env.HOME || homedir());
  const storage = canonical(storageDir);
  // The editor keeps its settings and secrets beside our storage.
  const ours = storage.replace(/\/globalStorage\/[^/]+$/, '');
  const folders = around.workspace().folders.map(canonical);
  const cache = join(storage, 'sandbox-caches', hashOf([spec.folder, spec.target]));
  const writable = writableOf(spec, around, home);
  const inOurs = writable.find((path) => isInside(path, ours));
  if (inOurs) throw fixedInEntry(`${inOurs} is MCP Agent's own storage. Take it out of "allowWrite".`);
  requirePlain([cache, ...writable, ...denyWrite]);

  const programs = [dirname(dirname(helper)), process.execPath, ...searchPathOf(env)];
  const reserved = folders.flatMap((folder) => RESERVED_NAMES.map((name) => join(folder, name)));
  const inWritable = [...programs, ...around.specs().flatMap(filesRunFrom)]
    .map(canonical)
    .filter((path) => isInAny(path, writable) && existsSync(path));
  const envFiles = envFilesOf(around.specs(), folders).filter((file) => !writable.includes(file));
  return {
    home,
    cache,
    writable,
    hidden: uniq([ours, ...keyPlaces(home, env), ...envFiles, ...denyRead].map((path) => canonical(resolve(path)))),
    // A hidden file that could be moved would be in the open at the next start.
    guarded: uniq([...inWritable, ...envFiles]),
    reserved: uniq([...denyWrite.map(canonical), ...reserved.filter((path) => !isOpenedGit(path, writable))]),
    allowedDomains: [...PACKAGE_HOSTS, ...(network.allowedDomains ?? []), ...(spec.ownSandbox?.allowedDomains ?? [])],
    deniedDomains: network.deniedDomains ?? [],
  };
}

/** A server that commits needs `.git`, and gets it when its rules name exactly that. */
export const isOpenedGit = (path: string, writable: string[]) => basename(path) === '.git' && writable.includes(path);

export const searchPathOf = (env: NodeJS.ProcessEnv) => (env.PATH ?? '').split(delimiter).filter(isAbsolute);

function writableOf(spec: FilledSpec, { workspace, log }: Surroundings, home: string): string[] {
  const { folders, trusted } = workspace();
  const written = spec.sandbox?.filesystem?.allowWrite ?? (trusted ? folders : []);
  const wanted = [...written, ...(spec.ownSandbox?.allowWrite ?? [])];
  return uniq(wanted).flatMap((path) => {
    const real = canonical(path);
    // A link in a folder that servers write to may be a server's own work.
    const outer = [...folders, ...wanted].filter((folder) => folder !== path && isInside(path, folder));
    const isLink = outer.some(
      (folder) => !isInside(home, canonical(folder)) && real !== join(canonical(folder), relative(folder, path)),
    );
    const why = isInside(home, real) ? 'it holds your whole home folder' : isLink && `it is a link to ${real}`;
    if (!why) return real;
    log.write('warn', `The sandbox keeps ${path} read-only, since ${why}.`);
    return [];
  });
}

/** A server gets the variables of its own `envFile` from us, and so needs to read none of these. */
function envFilesOf(specs: ServerSpec[], folders: string[]): string[] {
  const ofServers = specs.flatMap(({ envFile, folder }) => (envFile ? locate(envFile, folder) : []));
  return [...ofServers, ...folders.flatMap((folder) => findNamed(folder, ENV_FILE))].filter(isFile).map(canonical);
}

/** The files that decide what a server runs. A script counts if it runs outside a sandbox, as it would at each save. */
function filesRunFrom(spec: ServerSpec): string[] {
  const [program = '', ...args] = wordsOf(spec.target);
  const scripts = isSandboxed(spec) ? [] : [program, ...args.filter((arg) => SCRIPT.test(arg))];
  const paths = [spec.source.file, spec.envFile, ...scripts].flatMap((path) => (path ? locate(path, spec.folder) : []));
  return paths.filter(isFile);
}

/** On Linux the library skips a rule for writing that looks like a pattern, and so would lift a restriction. */
function requirePlain(paths: string[]): void {
  const pattern = process.platform === 'linux' && paths.find((path) => /[*?[\]]/.test(path));
  if (pattern)
    throw fixedInEntry(`On Linux, a sandbox cannot control writing to ${pattern}. Name paths without * ? [ or ].`);
}
