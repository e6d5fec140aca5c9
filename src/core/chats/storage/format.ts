// What a line of a chat's file can be. docs/chat.md describes the format; a change to it needs a new version.
import * as v from 'valibot';
import { Failure } from '../../../shared/failure';
import { isObject, parseObject, type JsonObject } from '../../../shared/json';
import { briefing, callResult, entry, innerCall, safeName, userEntry } from '../../agent/entries';
import { taskLine } from '../tasks/line';

/** Version 2 only adds to version 1, whose files are read as they are. */
const VERSION = 2;
export const HEADER = { type: 'chat', version: VERSION };

const exclusion = v.object({ server: v.string(), name: v.string(), tool: v.optional(v.string()) });

const line = v.variant('type', [
  callResult,
  entry,
  briefing,
  innerCall,
  taskLine,
  // A call that may write, made by the app of the call `parent`. The model is not told of it.
  v.object({ type: v.literal('appCall'), parent: v.string(), tool: v.string(), arguments: v.string() }),
  v.object({ type: v.literal('title'), title: v.string() }),
  // Written before a call is sent with arguments that were edited or converted, in case no result follows.
  v.object({
    type: v.literal('edit'),
    id: safeName,
    arguments: v.custom<JsonObject>(isObject),
    converted: v.optional(v.string()),
  }),
  v.object({ type: v.literal('exclude'), tools: v.array(v.union([v.string(), exclusion])) }),
  v.object({ type: v.literal('cut'), from: v.string() }),
  // A message waits from here until it is withdrawn, or follows as a line of its own.
  v.object({ type: v.literal('queue'), message: userEntry }),
  v.object({ type: v.literal('withdraw'), id: safeName }),
]);

export type Line = v.InferOutput<typeof line>;

export function isChatId(id: string): boolean {
  return v.is(safeName, id);
}

/** Every whole line. One that a kill cut short, or that is otherwise damaged, costs only itself. */
export function parseLines(bytes: Buffer): Line[] {
  const lines: Line[] = [];
  const decoder = new TextDecoder();
  for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
    end = bytes.indexOf('\n', start);
    if (end < 0) end = bytes.length;
    const value = parseObject(decoder.decode(bytes.subarray(start, end)));
    if (value?.type === HEADER.type && Number(value.version) > VERSION)
      throw new Failure('This chat was written by a newer version of MCP Agent. Update the extension to open it.');
    if (v.is(line, value)) lines.push(value);
  }
  return lines;
}
