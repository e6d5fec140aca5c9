// Keeps results small in the history, the transcript and the model's context, and whole on disk.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { CallOutcome } from '../../../shared/calls';
import { bareBlock, type Content } from '../../../shared/mcp';
import { binaryOf, contentText, resultText } from '../../../shared/results';
import { clip, count, messageOf } from '../../../shared/text';
import { definitionOf } from '../../agent/context/definitions';
import { copyOf } from '../../agent/context/outcome';
import { READ_RESULT } from '../../agent/tools/read-result';
import type { ToolAnswer, ToolContext } from '../../agent/types';
import { keepAppResult } from './app-results';

const MAX_STRUCTURED_CHARS = 20_000;
/** Base64 characters in one result. Providers refuse an image much above this. */
const MAX_BINARY = 5_000_000;
const MAX_BINARY_BLOCKS = 20;

type Context = Pick<ToolContext, 'call' | 'toolset'>;

/** The server picks the type, so it must not be able to pick an extension that runs when opened. */
function extensionOf(mimeType: string): string {
  return /\/(png|jpeg|gif|webp|wav|ogg|mp3|mp4|pdf)$/.exec(mimeType)?.[1] ?? 'bin';
}

export async function boundResult(whole: CallOutcome, folder: string, context: Context): Promise<ToolAnswer> {
  const answer = await shorten(whole, folder, context);
  return { ...answer, outcome: await keepAppResult(whole, answer.outcome, folder, context.call.id) };
}

async function shorten(outcome: CallOutcome, folder: string, context: Context): Promise<ToolAnswer> {
  const { id } = context.call;
  const limit = context.toolset.resultLimit;
  const reader = context.toolset.builtIn(READ_RESULT);
  if (!('result' in outcome)) return { outcome: { ...outcome, message: clip(outcome.message, limit) } };
  const { result } = outcome;
  const warnings = outcome.warnings.map((warning) => clip(warning, limit));
  const stored: string[] = [];
  async function store(name: string, data: string, encoding: BufferEncoding = 'utf8'): Promise<boolean> {
    try {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      await writeFile(join(folder, name), data, { mode: 0o600, encoding });
      stored.push(name);
      return true;
    } catch (error) {
      const warning = 'Part of this large result is lost, since it could not be stored';
      if (!warnings.at(-1)?.startsWith(warning)) warnings.push(`${warning} (${messageOf(error)}).`);
      return false;
    }
  }

  let content: Content[] = [];
  let room = MAX_BINARY;
  let blocks = MAX_BINARY_BLOCKS;
  const surplus: Content[] = [];
  for (const [index, block] of result.content.map(bareBlock).entries()) {
    const binary = binaryOf(block);
    if (block.type === 'resource_link')
      content.push({ ...block, description: block.description && clip(block.description, 500) });
    else if (!binary) content.push(block);
    else if (blocks-- <= 0) surplus.push(block);
    else if (binary.data.length <= room) {
      room -= binary.data.length;
      content.push(block);
    } else {
      const name = `${id}-${index}.${extensionOf(binary.mimeType)}`;
      const place = (await store(name, binary.data, 'base64')) ? `; it is stored in ${join(folder, name)}` : '';
      content.push({ type: 'text', text: `${contentText(block)} is too large to show${place}` });
    }
  }
  if (surplus.length > 0 && (await store(`${id}-more.json`, JSON.stringify(surplus))))
    warnings.push(`${count(surplus.length, 'more binary block')} went to ${join(folder, `${id}-more.json`)}.`);

  let { structuredContent } = result;
  const text = resultText({ content, structuredContent });
  const isLong = text.length > limit;
  if (structuredContent !== undefined) {
    const json = JSON.stringify(structuredContent);
    if (isLong || json.length > MAX_STRUCTURED_CHARS) {
      // A script that reads the result needs it apart from the text.
      if (!(isLong && text === json) && (await store(`${id}.json`, json)) && !text.endsWith(json))
        warnings.push(`The structured content is stored in ${join(folder, `${id}.json`)}.`);
      structuredContent = undefined;
    }
  }
  if (isLong) {
    const head = Math.floor(limit * 0.6);
    const tail = Math.floor(limit * 0.15);
    const readOn = (await store(`${id}.txt`, text))
      ? ` Call ${reader.alias} with id "${id}" and offset ${head} to read on, or with a text to find.`
      : '';
    const mark = `[Excerpt: ${count(text.length - head - tail, 'character')} of ${text.length.toLocaleString('en-US')} are left out here.${readOn}]`;
    const excerpt = `${copyOf(text, 0, head)}\n\n${mark}\n\n${copyOf(text, -tail)}`;
    content = [{ type: 'text', text: excerpt }, ...content.filter(binaryOf)];
  }
  const file = stored.at(-1);
  return {
    outcome: { ...outcome, warnings, result: { content, structuredContent, isError: result.isError } },
    file,
    // The result of a script's call never reaches the model.
    definitions: file?.endsWith('.txt') && !context.call.parent ? [definitionOf(reader)] : undefined,
  };
}
