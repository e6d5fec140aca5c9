import fs from 'node:fs';
import { join } from 'node:path';
import { attempt, uniq } from 'es-toolkit';
import { GUARDED_NAME } from '../places';
import { findNamed, isInAny, isOpenedGit } from '../policy';
import type { Policy } from '../types';
import type { Placeholders } from './placeholders';

const CHECK_MS = 250;

/** All that is read-only inside the writable folders. Without `placeholders`, a path need not exist to be guarded. */
export async function guardedPaths(policy: Policy, placeholders?: Placeholders): Promise<string[]> {
  const { writable, guarded } = policy;
  const inGit = writable
    .filter((path) => isOpenedGit(path, writable))
    .flatMap((git) => [join(git, 'hooks'), join(git, 'config')]);
  const wanted = [...policy.reserved, ...inGit];
  const isCovered = (path: string) => wanted.some((other) => other !== path && isInAny(path, [other]));
  // A rule may also cover a writable folder from above.
  const matters = (path: string) => isInAny(path, writable) || writable.some((folder) => isInAny(folder, [path]));
  const reserved: string[] = [];
  for (const path of wanted.filter((one) => matters(one) && !isCovered(one))) {
    if (placeholders && attempt(() => fs.readlinkSync(path))[1])
      throw new Error(`${path} is a link, which a server could replace. Leave its folder out of "allowWrite".`);
    reserved.push((await placeholders?.reserve(path)) ?? path);
  }
  const found = writable
    .flatMap((folder) => findNamed(folder, GUARDED_NAME))
    .filter((path) => !isOpenedGit(path, writable));
  const paths = uniq([...guarded, ...reserved, ...found]);
  const pattern = placeholders && paths.find((path) => /[*?[\]]/.test(path));
  if (pattern) throw new Error(`${pattern} has one of * ? [ ] in its path. Leave its folder out of "allowWrite".`);
  return paths;
}

/** A mount is lost with the file that it covers, as when git checks out another version of that. */
export function onReplaced(paths: string[], listener: (path: string) => void): void {
  const inodeOf = (path: string) => attempt(() => fs.lstatSync(path).ino)[1];
  const inodes = new Map(paths.map((path) => [path, inodeOf(path)]));
  const timer = setInterval(() => {
    const replaced = paths.find((path) => inodes.get(path) && inodeOf(path) !== inodes.get(path));
    if (!replaced) return;
    clearInterval(timer);
    listener(replaced);
  }, CHECK_MS);
}
