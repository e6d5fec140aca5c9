import { readFile, stat } from 'node:fs/promises';
import { stripComments, type Node } from 'jsonc-parser';
import { Failure } from '../../shared/failure';
import { parseJson, positionOf, type JsonProblem } from '../../shared/form/json';
import { isObject } from '../../shared/json';
import { messageOf } from '../../shared/text';
import { append, nodeAt, setValue, treeOf } from '../config/editing/jsonc';
import { hasCode } from '../error-code';
import { checkCall, checkFile, problemAt } from './format';
import { Links } from './links';
import { KINDS, type ListedCall, type SavedCall } from './types';
import { FOLDER, portable } from './variables';

export interface SavedCalls {
  text: string;
  /** The entries that are free of problems, and where each stands in the text. */
  calls: ListedCall[];
  hasVariables?: boolean;
  problems: JsonProblem[];
}

const MAX_BYTES = 10_000_000;
const MAX_PROBLEMS = 100;

const isBlank = (text: string) => stripComments(text).trim() === '';

/** Its keys are as their types say only if it has no problems. */
function listed(node: Node, entry: unknown): ListedCall {
  const written = (isObject(entry) ? entry : {}) as Partial<SavedCall>;
  const kind = KINDS.find((key) => key in written) ?? 'tool';
  const target = written[kind] ?? '';
  const name = kind === 'snapshot' ? 'Tool list' : target;
  return { name, server: '', arguments: {}, ...written, kind, target, offset: node.offset, length: node.length };
}

export function parseSavedCalls(text: string): SavedCalls {
  const parsed = parseJson(text);
  if ('problem' in parsed) return { text, calls: [], problems: isBlank(text) ? [] : [parsed.problem] };
  const problems = checkFile(parsed.tree, parsed.value);
  if (problems.length > 0) return { text, calls: [], problems: problems.slice(0, MAX_PROBLEMS) };
  const file = parsed.value as { version?: number; calls: unknown[] };
  // Version 1 promises to send `${…}` as it is written.
  const hasVariables = file.version === 2;
  const links = new Links();
  const calls: ListedCall[] = [];
  for (const [index, node] of (nodeAt(parsed.tree, ['calls'])?.children ?? []).entries()) {
    const call = listed(node, file.calls[index]);
    const followed = hasVariables ? links.follow(node, call.name) : undefined;
    const found = [
      ...checkCall(node, file.calls[index], hasVariables),
      ...links.checkSnapshot(node),
      ...(followed?.problems ?? []),
    ];
    problems.push(...found.slice(0, MAX_PROBLEMS - problems.length));
    if (found.length === 0) calls.push({ ...call, origins: followed?.origins });
  }
  return { text, calls, problems, hasVariables };
}

/** Never rejects: a file that cannot be read has that as its problem. */
export async function readSavedCalls(file: string): Promise<SavedCalls> {
  const refuse = (message: string) => ({ text: '', calls: [], problems: [problemAt(undefined, message)] });
  try {
    if ((await stat(file)).size > MAX_BYTES)
      return refuse('The file is larger than 10 MB. Split it into smaller ones.');
    return parseSavedCalls(new TextDecoder('utf-8', { fatal: true }).decode(await readFile(file)));
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return refuse('The file does not exist. Check its path.');
    if (error instanceof TypeError) return refuse('The file is not UTF-8. Save it with that encoding.');
    return refuse(`The file cannot be read (${messageOf(error)}).`);
  }
}

/** The insertions that append a call, last first. Nothing already in the text is changed or moved. */
export function appendCall(text: string, call: SavedCall, folder: string): { offset: number; text: string }[] {
  const { problems, hasVariables } = parseSavedCalls(text);
  const [problem] = problems;
  if (problem)
    throw new Failure(`Fix line ${positionOf(text, problem.offset).line} of the saved calls first. ${problem.message}`);
  if (Buffer.byteLength(text + JSON.stringify(call, null, 8)) > MAX_BYTES)
    throw new Failure('This call would take the saved calls past 10 MB. Use smaller arguments, or expect less.');
  const list = nodeAt(treeOf(text), ['calls']);
  const general = { ...call, arguments: portable(call.arguments, folder), expect: portable(call.expect, folder) };
  const fresh = JSON.stringify(general).includes(FOLDER) ? { version: 2, calls: [general] } : { calls: [call] };
  const edits = list ? append(text, list, hasVariables ? general : call) : setValue(text, [], fresh);
  return edits.map(({ offset, content }) => ({ offset, text: content })).toReversed();
}
