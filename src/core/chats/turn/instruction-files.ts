// The files in which a project tells agents how to work.
import { readFile, realpath, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { clip, count, messageOf } from '../../../shared/text';
import type { Notice } from '../../agent/entries';
import type { Section } from '../../agent/types';
import { isInside } from '../../config/paths';
import type { Workspace } from '../../config/spec';
import { isMissing } from '../../error-code';

const NAMES = ['AGENTS.md', 'CLAUDE.md', '.github/copilot-instructions.md'];
const MAX_CHARS = 32_000;
const MAX_FILE_BYTES = 10_000_000;

export interface InstructionFile {
  folder: string;
  name: string;
  /** Empty if the file was left out. */
  text: string;
  /** Why the model does not get the file as it is. Completes a sentence that begins with its name. */
  problem?: string;
}

type Contents = Pick<InstructionFile, 'text' | 'problem'>;

function leftOut(reason: string): Contents {
  return { text: '', problem: `is left out: ${reason}.` };
}

function decode(bytes: Buffer): Contents {
  const text = new TextDecoder().decode(bytes).replaceAll(/\r\n?/g, '\n').trim();
  if (text.includes('\0')) return leftOut('it is not UTF-8 text. Save it as UTF-8');
  if (text.length > MAX_CHARS)
    return { text: clip(text, MAX_CHARS), problem: `is cut after ${count(MAX_CHARS, 'character')}.` };
  return text.includes('\ufffd') ? { text, problem: 'has unreadable characters. Save it as UTF-8.' } : { text };
}

async function read(folder: string, name: string): Promise<Contents> {
  try {
    const [root, file] = await Promise.all([realpath(folder), realpath(join(folder, name))]);
    // Such a link could send any of the user's files to the model.
    if (!isInside(file, root)) return leftOut('it links to a file outside its folder');
    const info = await stat(file);
    if (!info.isFile()) return leftOut('it is not a file');
    return info.size > MAX_FILE_BYTES ? leftOut('it is too large') : decode(await readFile(file));
  } catch (error) {
    return isMissing(error) ? { text: '' } : leftOut(messageOf(error));
  }
}

/** Whole lines, without the differences that nobody sees. */
function comparable({ text }: InstructionFile): string {
  const lines = text.normalize('NFKC').split('\n');
  return `\n${lines.map((line) => line.trimEnd()).join('\n')}\n`;
}

/** Projects often keep one text under several names, or a copy of it with additions. */
function withoutRepeats(files: InstructionFile[]): InstructionFile[] {
  const texts = files.map(comparable);
  const isRepeat = texts.map((text, index) =>
    texts.some((other, otherIndex) => (other === text ? otherIndex < index : other.includes(text))),
  );
  return files.filter(({ text }, index) => !text || !isRepeat[index]);
}

export async function readInstructionFiles({ folders, trusted }: Workspace): Promise<InstructionFile[]> {
  const readFolder = async (folder: string) =>
    withoutRepeats(await Promise.all(NAMES.map(async (name) => ({ folder, name, ...(await read(folder, name)) }))));
  const files = trusted ? await Promise.all(folders.map(readFolder)) : [];
  return files.flat().filter(({ text, problem }) => text || problem);
}

/** One section of the system prompt for each text, headed by every folder that has it. */
export function instructionSections(files: InstructionFile[]): Section[] {
  const owners = new Map<string, string[]>();
  for (const { folder, name, text } of files)
    if (text) owners.set(text, [...(owners.get(text) ?? []), `${name} of ${folder}`]);
  return Array.from(owners, ([text, names]) => ({ title: names.join(', '), text }));
}

/** What to tell the user, unless the `last` such notice of the chat still holds. */
export function instructionsNotice(files: InstructionFile[], last: Notice | undefined): Notice | undefined {
  const hasOneFolder = files.every(({ folder }) => folder === files[0]?.folder);
  const labelOf = ({ folder, name }: InstructionFile) => (hasOneFolder ? name : `${basename(folder)}/${name}`);
  const used = files.filter(({ text }) => text);
  const problems = files.flatMap((file) => (file.problem ? `${labelOf(file)} ${file.problem}` : []));
  const summary = used.length > 0 ? `Using ${used.map(labelOf).join(', ')}.` : 'Using no instruction file.';
  const text = [summary, ...problems].join('\n');
  if (last ? last.text === text : files.length === 0) return undefined;
  return {
    level: problems.length > 0 ? 'warning' : 'info',
    text,
    files: used.map(({ folder, name }) => join(folder, name)),
  };
}
