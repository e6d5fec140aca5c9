// What a conversation is made of. Chats store these as they are, so a change needs a new version of their format.
import { randomUUID } from 'node:crypto';
import * as v from 'valibot';
import type { CallOutcome } from '../../shared/calls';
import { FIX_LABELS, type Fix } from '../../shared/failure';
import { isObject, type JsonObject } from '../../shared/json';
import type { Content } from '../../shared/mcp';
import type { Attachment, Usage } from '../../shared/chat/message';
import type { Replay } from '../models/types';

const text = v.string();
const maybeText = v.optional(text);
/** Safe as the name of a file. */
export const safeName = v.pipe(text, v.regex(/^\w[\w.-]{0,99}$/));

export function newId(): string {
  return randomUUID().slice(-12);
}

const usage: v.GenericSchema<Usage> = v.object({
  input: v.number(),
  output: v.number(),
  cached: v.optional(v.number()),
});
const fixes = v.optional(
  v.array(v.custom<Fix>((fix) => isObject(fix) && typeof fix.kind === 'string' && Object.hasOwn(FIX_LABELS, fix.kind))),
);
const attachment: v.GenericSchema<Attachment> = v.variant('kind', [
  v.object({ kind: v.literal('text'), label: text, text }),
  v.object({ kind: v.literal('image'), label: text, mimeType: text, data: text }),
]);
const content: v.GenericSchema<Content> = v.variant('type', [
  v.object({ type: v.literal('text'), text }),
  v.object({ type: v.picklist(['image', 'audio']), data: text, mimeType: text }),
  v.object({ type: v.literal('resource_link'), uri: text, name: text }),
  v.object({ type: v.literal('resource'), resource: v.object({ uri: text, text: maybeText, blob: maybeText }) }),
]);
const outcome: v.GenericSchema<CallOutcome> = v.variant('status', [
  v.object({
    status: v.picklist(['ok', 'error']),
    result: v.object({ content: v.array(content) }),
    durationMs: v.number(),
    warnings: v.array(text),
  }),
  v.object({ status: v.picklist(['invalid', 'denied', 'cancelled', 'failed']), message: text, fixes }),
]);

export const userEntry = v.object({
  type: v.literal('user'),
  id: safeName,
  text,
  attachments: v.array(attachment),
  /** The message that this one was sent in place of. */
  replaces: maybeText,
});

/** `turn` is the id of the user's message. It keeps turns apart when two windows write at once. */
const inTurn = { id: safeName, turn: text };

const definition = v.object({
  name: text,
  description: text,
  parameters: v.custom<JsonObject>(isObject),
  /** The type of its structured content. */
  returns: maybeText,
});

const agentCall = v.object({
  id: safeName,
  /** The model's own id, which may repeat across replies. */
  callId: text,
  alias: v.pipe(text, v.nonEmpty()),
  server: maybeText,
  tool: text,
  arguments: text,
  /** The call as the model wrote it, if that was through the calling tool. */
  wrapped: v.optional(v.object({ name: text, arguments: text })),
  /** The id of the script's call that made this one. */
  parent: maybeText,
});

/** A script's call, on record before it is sent. */
export const innerCall = v.object({ type: v.literal('call'), ...agentCall.entries, parent: text });

const replyEntry = v.object({
  type: v.literal('reply'),
  ...inTurn,
  model: text,
  text,
  reasoning: text,
  calls: v.array(agentCall),
  replay: v.optional(v.custom<Replay>((replay) => isObject(replay) && typeof replay.origin === 'string')),
  usage: v.optional(usage),
  /** The stream broke off. Without calls, the reply is shown but not sent back. */
  failed: v.optional(v.boolean()),
});

const noticeEntry = v.object({
  type: v.literal('notice'),
  ...inTurn,
  level: v.picklist(['info', 'warning', 'error']),
  text,
  details: maybeText,
  /** Calls that were cut from the chat after they ran. A notice with these is also sent to the model. */
  effects: v.optional(v.array(text)),
  /** What the model is told, such as that the user undid changes to files. */
  note: maybeText,
  /** The paths of the instruction files that the model gets from here on. */
  files: v.optional(v.array(text)),
  /** The id of a message that was too long for the model, which gets only its start. */
  shortens: maybeText,
  action: v.optional(v.picklist(['retry', 'continue'])),
  fixes,
});

/** Before the entry `before`, the model is sent `summary` in place of everything, or else no long results. */
const compactEntry = v.object({
  type: v.literal('compact'),
  ...inTurn,
  before: text,
  summary: maybeText,
  /** The tool that reads the results that are left out. */
  reader: v.optional(definition),
  usage: v.optional(usage),
});

export const entry = v.variant('type', [userEntry, replyEntry, noticeEntry, compactEntry]);

/** Briefings hold what the model is told besides the conversation. Each counts while the entry `after` is in it. */
const afterEntry = { id: safeName, after: text };
const pairs = v.array(v.tuple([text, text]));

/** The system prompt and the tool list of every request from here on. */
const opening = v.object({
  type: v.literal('opening'),
  ...afterEntry,
  model: text,
  contextWindow: v.optional(v.number()),
  defersTools: v.boolean(),
  /** `system` holds an index of the servers' tools that are not in `tools`. */
  isIndexed: v.boolean(),
  system: text,
  tools: v.array(definition),
  /** The name and the alias of each built-in tool among them. */
  builtIns: pairs,
  /** The title and the version of each section in `system` that can change. */
  sections: pairs,
  /** The aliases of all the servers' tools. */
  available: v.array(text),
});

/** A message on what has changed. The other fields note what it says, with an empty version for what is gone. */
const update = v.object({
  type: v.literal('update'),
  ...afterEntry,
  text,
  sections: pairs,
  added: v.array(text),
  removed: v.array(text),
  definitions: pairs,
});

export const briefing = v.variant('type', [opening, update]);

export const callResult = v.object({
  type: v.literal('result'),
  /** The call's id. */
  id: safeName,
  outcome,
  /** The name of the file, in the chat's folder, that holds what the outcome leaves out. */
  file: v.optional(safeName),
  /** Tools that the model is given with this result. */
  definitions: v.optional(v.array(definition)),
  /** The server's id and the session that the call was sent to. */
  session: v.optional(v.object({ server: text, id: text })),
  /** The name of the server that a built-in tool turned to. */
  reached: maybeText,
  /** The skill that it loaded, with its server's id and a hash of its files' digests. */
  skill: v.optional(v.object({ server: text, uri: text, version: text })),
  /** It was never sent, or its tool only reads. */
  changedNothing: v.optional(v.literal(true)),
});

export type Entry = v.InferOutput<typeof entry>;
export type UserEntry = v.InferOutput<typeof userEntry>;
export type ReplyEntry = v.InferOutput<typeof replyEntry>;
export type NoticeEntry = v.InferOutput<typeof noticeEntry>;
export type CompactEntry = v.InferOutput<typeof compactEntry>;
export type Definition = v.InferOutput<typeof definition>;
export type Opening = v.InferOutput<typeof opening>;
export type Update = v.InferOutput<typeof update>;
export type Briefing = Opening | Update;
export type AgentCall = v.InferOutput<typeof agentCall>;
export type CallResult = v.InferOutput<typeof callResult>;
export type Notice = Omit<NoticeEntry, 'type' | 'id' | 'turn'>;

export const NO_USAGE: Usage = { input: 0, output: 0 };

export function addUsage(total: Usage, more: Usage = NO_USAGE): Usage {
  const cached = (total.cached ?? 0) + (more.cached ?? 0);
  return { input: total.input + more.input, output: total.output + more.output, ...(cached > 0 && { cached }) };
}
