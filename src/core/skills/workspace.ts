// The skills in a trusted workspace's folders.
import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { uniqBy } from 'es-toolkit';
import pLimit from 'p-limit';
import { Failure } from '../../shared/failure';
import type { Content } from '../../shared/mcp';
import { clip, fileSize, messageOf, oneLine } from '../../shared/text';
import { isInside } from '../config/paths';
import type { Workspace } from '../config/spec';
import { isMissing } from '../error-code';
import { fileVersion } from '../file-version';
import { hashOf } from '../hash';
import { fileContent, instructions, MAIN_FILE, MAX_BYTES, MAX_FILES, textOf } from './content';
import type { WorkspaceSkill } from './types';

const FOLDERS = ['.agents/skills', '.claude/skills', '.github/skills'];
const UNLISTED = /^(\.|node_modules$|__pycache__$)/;
const FILES_AT_ONCE = 16;

type Place = Pick<WorkspaceSkill, 'root' | 'path'>;
type Summary = Omit<WorkspaceSkill, keyof Place> & { hash: string };

/** By file. Every turn looks for skills, and few have changed. */
const summaries = new Map<string, { version: unknown; summary: Summary }>();

/** Where a file of the skill really is. A link that leads out could send any of the user's files to the model. */
async function locate({ root, path }: Place, file: string): Promise<string> {
  const [workspace, folder] = await Promise.all([realpath(root), realpath(join(root, path))]);
  const named = resolve(folder, file);
  if (!isInside(named, folder)) throw new Failure('it is outside the skill');
  const real = await realpath(named);
  if (!isInside(folder, workspace)) throw new Failure("the skill's folder links to one outside the workspace");
  if (!isInside(real, folder)) throw new Failure('it links to a file outside the skill');
  return real;
}

async function bytesOf(file: string): Promise<Buffer> {
  const info = await stat(file);
  if (!info.isFile()) throw new Failure('it is not a file');
  if (info.size > MAX_BYTES) throw new Failure(`it is larger than ${fileSize(MAX_BYTES)}`);
  return readFile(file);
}

async function readMain(file: string) {
  const text = textOf(await bytesOf(file));
  if (text === undefined) throw new Failure('it is not UTF-8 text. Save it as UTF-8');
  return (await import('./frontmatter')).parseSkill(text);
}

async function summarise(place: Place): Promise<Summary> {
  const file = await locate(place, MAIN_FILE);
  const version = fileVersion(file);
  const known = summaries.get(file);
  if (known && known.version === version) return known.summary;
  const { fields, body } = await readMain(file);
  const field = (key: string, length: number) => (typeof fields[key] === 'string' ? oneLine(fields[key], length) : '');
  const description = field('description', 1024);
  if (!description) throw new Failure('it has no description');
  const name = field('name', 64) || basename(place.path);
  const isManual = /^(true|yes)$/i.test(field('disable-model-invocation', 10));
  const summary = { name, description, isManual, hash: hashOf([name, fields, body]) };
  summaries.set(file, { version, summary });
  return summary;
}

/** `problems` has a sentence for each skill that is left out. */
export async function findWorkspaceSkills({ folders, trusted }: Workspace) {
  const problems: string[] = [];
  const leftOut = (what: string) => (error: unknown) => {
    if (!isMissing(error)) problems.push(`${what} is left out: ${messageOf(error)}.`);
    return [];
  };
  const placesIn = async (root: string, folder: string): Promise<Place[]> => {
    const names: string[] = await readdir(join(root, folder)).catch(leftOut(folder));
    return names.toSorted().map((name) => ({ root, path: `${folder}/${name}` }));
  };
  const roots = trusted ? folders : [];
  const places = await Promise.all(roots.flatMap((root) => FOLDERS.map((folder) => placesIn(root, folder))));
  const found = await pLimit(FILES_AT_ONCE).map(places.flat(), (place) =>
    summarise(place).then((summary) => [{ ...place, ...summary }], leftOut(`${place.path}/${MAIN_FILE}`)),
  );
  // Projects often keep one skill in the folder of each agent.
  const skills: WorkspaceSkill[] = uniqBy(found.flat(), ({ root, hash }) => root + hash);
  return { skills, problems: problems.toSorted() };
}

/** The nearest come first, and links are not followed. */
async function filesIn(folder: string): Promise<string[]> {
  const files: string[] = [];
  const pending = [''];
  for (const prefix of pending) {
    if (files.length + pending.length > MAX_FILES) return [...files, '…'];
    const entries = await readdir(join(folder, prefix), { withFileTypes: true });
    for (const entry of entries.filter(({ name }) => !UNLISTED.test(name)))
      if (entry.isDirectory()) pending.push(`${prefix}${entry.name}/`);
      else files.push(prefix + entry.name);
  }
  return files;
}

/** Its instructions, or one of its files or folders. */
export async function readWorkspaceSkill(skill: Place & { label: string }, file = MAIN_FILE): Promise<Content> {
  try {
    const real = await locate(skill, file);
    if ((await stat(real)).isDirectory()) return { type: 'text', text: (await filesIn(real)).join('\n') };
    if (file !== MAIN_FILE) return fileContent(file, await bytesOf(real));
    const folder = join(skill.root, skill.path);
    const [{ body }, files] = await Promise.all([readMain(real), filesIn(folder)]);
    return { type: 'text', text: instructions(skill.label, `from the workspace, in ${folder}`, body, files) };
  } catch (error) {
    const reason = isMissing(error) ? 'there is no such file' : messageOf(error);
    throw new Failure(`${clip(file, 200)} of the skill ${skill.label} was not read: ${reason}.`);
  }
}
