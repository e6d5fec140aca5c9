// The local paths that a call's arguments name, found by their shape and not by a server's name.
import { readlinkSync, realpathSync, statSync, type Stats } from 'node:fs';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { attempt, uniq } from 'es-toolkit';
import { isObject } from '../../shared/json';
import { absolutePath, expandHome, isInside, locate, placeVariable, withPlaces } from '../config/paths';
import type { ServerSpec } from '../config/spec';
import { isLoopback } from '../network/loopback';
import { constantName, mapStrings, variablesIn } from '../config/variables';
import { namedFolders } from '../servers/lifecycle/roots';

export interface NamedPath {
  /** The property that holds it, or holds the list that it is in. */
  name: string;
  /** As the call writes it. */
  text: string;
  /** Absolute: the likeliest of `candidates`. It need not exist, and may be a folder. */
  file: string;
  /** Wherever the server might take it to be. A relative path has one for each folder that it could start from. */
  candidates: string[];
  /** False if it may be somewhere else still. */
  isCertain: boolean;
}

const MAX_LENGTH = 4096;
const MAX_LINKS = 40;
const PATH_NAME = /(PATH|FILE|FILE_?NAME|DIR|FOLDER)S?$|DIRECTOR(Y|IES)$|(^|_)(CWD|ROOT)$/;
const NOT_A_PATH_NAME = /(^|_)(X|JSON_?)PATHS?$|PROFILES?$/;
/** A path beside another path, as in a move, and otherwise as likely a city or a language. */
const COMPANION_NAME = /^(SOURCES?|SRC|FROM|DESTINATION|DEST|DST|TO|TARGET|INPUT|OUTPUT|OUT)$/;
const START_NAME = /(^|_)(CWD|ROOT|REPO|REPOSITORY|PROJECT|WORK|WORKING|BASE)(_|DIR|$)|^(DIR|DIRECTORY|FOLDER)$/;
/** What is written or searched for, even when it starts with a slash. */
const TEXT_NAME = /(^|_)(CONTENTS?|TEXT|STR|STRING|MESSAGE|BODY|CODE|SEARCH|REPLACE|REPLACEMENT|SELECTOR)$|XPATH$/;
const PATH_SHAPE = /^([\\/]|~([\\/]|$)|\.[\\/]|[a-z]:[\\/]|file:\/\/)|(^|[\\/])\.\.([\\/]|$)/i;
/** A server may trim or unquote a path, decode it, or expand what a shell would. */
const MAY_BE_REWRITTEN = /^[\s"']|[\s"']$|^~[^\\/]|[$%{`\p{Cc}]|^(?!file:)\w+:\/\//u;

/** Merely looking at a Windows share contacts its host, which a call that is not yet approved must not cause. */
function isShare(path: string): boolean {
  return sep === '\\' && /^[\\/]{2}/.test(path);
}

export function statOf(path: string): Stats | undefined {
  return isShare(path) ? undefined : (attempt(() => statSync(path, { throwIfNoEntry: false }))[1] ?? undefined);
}

/** Where an absolute path leads once links are followed, also if its end, or a link's, does not exist yet. */
export function realPath(path: string, links = { left: MAX_LINKS }): string {
  if (isShare(path) || path.length > MAX_LENGTH || dirname(path) === path) return path;
  const [, whole] = attempt(() => realpathSync.native(path));
  if (whole) return whole;
  const last = join(realPath(dirname(path), links), basename(path));
  const [, target] = attempt(() => readlinkSync(last));
  if (!target || links.left-- <= 0) return last;
  return realPath(isAbsolute(target) ? target : dirname(last) + sep + target, links);
}

/** Every text in a value with the name that it stands under. A key can be a path too, as in `{ files: { "a.txt": … } }`. */
function textsIn(value: unknown, name = ''): { name: string; text: string }[] {
  if (typeof value === 'string') return [{ name, text: value }];
  if (Array.isArray(value)) return value.flatMap((item) => textsIn(item, name));
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    /[\\/.]/.test(key)
      ? [{ name, text: key }, ...textsIn(item, typeof item === 'string' ? 'content' : '')]
      : textsIn(item, key),
  );
}

const startsBySpec = new WeakMap<ServerSpec, string[]>();

/** The folders that an entry names, and then its working folder. */
function startsOf(spec: ServerSpec): string[] {
  const known = startsBySpec.get(spec);
  if (known) return known;
  const cwd = locate(spec.cwd ?? '.', spec.folder);
  const placed = mapStrings({ ...spec, cwd }, (text) => withPlaces(text, spec.folder));
  const roots = (spec.roots || []).map((root) => locate(root, spec.folder));
  const starts = [...roots, ...namedFolders(placed), cwd];
  startsBySpec.set(spec, starts);
  return starts;
}

function withoutScheme(text: string): string {
  return (/^file:\/\//i.test(text) && attempt(() => fileURLToPath(text))[1]) || text;
}

/** A server may remove `..` from the text, or leave it to the system, which follows a link first. */
function readingsOf(text: string, start: string): string[] {
  const path = expandHome(withoutScheme(text));
  const tidy = absolutePath(path, start);
  return /\.\.|\\/.test(path) ? [tidy, isAbsolute(path) ? path : start + sep + path] : [tidy];
}

/** In the order of the arguments. `folders` are the workspace's. A server on another machine names no local path. */
export function pathsIn(args: unknown, spec: ServerSpec, folders: string[]): NamedPath[] {
  if (spec.target.kind === 'http' && !isLoopback(spec.target.url)) return [];
  const texts = textsIn(args)
    .filter(({ text }) => text !== '')
    .map((one) => ({ ...one, kind: constantName(one.name) }));
  const own = [...startsOf(spec), ...folders];
  const isSure = ({ kind, text }: (typeof texts)[number]) => {
    if (PATH_NAME.test(kind) && !NOT_A_PATH_NAME.test(kind)) return true;
    if (TEXT_NAME.test(kind) || text.length > MAX_LENGTH || text.includes('\n')) return false;
    if (PATH_SHAPE.test(text)) return true;
    // Under any other name, "src/new.ts" counts if there is a "src". So does a bare "src" as the source of a move.
    const [first = ''] = text.split(/[\\/]/);
    return (/[\\/.]/.test(text) || COMPANION_NAME.test(kind)) && own.some((start) => statOf(join(start, first)));
  };
  const sure = new Set(texts.filter(isSure));
  if (sure.size === 0) return [];
  // The files of `{ repo_path, files }` start from that folder.
  const given = [...sure].filter(({ kind }) => START_NAME.test(kind)).slice(0, 1);
  const inCall = given.flatMap(({ text }) => own.map((start) => absolutePath(withoutScheme(text), start)));
  const knowsStarts = variablesIn([spec.target, spec.cwd, spec.roots]).every((one) => placeVariable(one, spec.folder));
  return texts
    .filter((one) => sure.has(one) || (COMPANION_NAME.test(one.kind) && !one.text.includes('\n')))
    .map((one) => {
      const starts = uniq(given.includes(one) ? own : [...inCall, ...own]);
      const candidates = uniq(starts.flatMap((start) => readingsOf(one.text, start)));
      const [first = one.text] = candidates;
      const file = candidates.find(statOf) ?? candidates.find((path) => statOf(dirname(path))) ?? first;
      const { name, text } = one;
      const hasStart = knowsStarts || isAbsolute(withoutScheme(text));
      const isCertain = hasStart && text.length <= MAX_LENGTH && !MAY_BE_REWRITTEN.test(text);
      return { name, text, file, candidates, isCertain };
    });
}

/** The folders, nearest first and with links resolved, that hold every one of the paths however the server reads it. */
export function foldersAround(paths: NamedPath[]): string[] {
  if (paths.some(({ isCertain }) => !isCertain)) return [];
  const places = paths.flatMap(({ candidates }) => candidates.map((path) => realPath(path)));
  const folders = [];
  for (let folder = places[0]; folder && folder !== dirname(folder); folder = dirname(folder)) folders.push(folder);
  return folders.filter((folder) => places.every((place) => isInside(place, folder)));
}
