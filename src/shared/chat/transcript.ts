import type { ApprovalRequest, CallOutcome } from '../calls';
import type { Fix } from '../failure';
import type { Elicitation, Progress } from '../mcp';
import { count } from '../text';
import type { Attachment, Usage } from './message';

export interface UserItem {
  kind: 'user';
  id: string;
  text: string;
  attachments: Attachment[];
}

export interface ReplyItem {
  kind: 'reply';
  id: string;
  model: string;
  text: string;
  reasoning: string;
  streaming: boolean;
  /** The turn's total so far; the turn's last reply holds the whole. */
  usage?: Usage;
}

export type CallState =
  | { phase: 'waiting' }
  | { phase: 'approval'; request: ApprovalRequest }
  | { phase: 'running'; progress?: Progress; elicitation?: Elicitation }
  /** With `fullResult`, the outcome holds an excerpt and the whole is in that file. */
  | { phase: 'done'; outcome: CallOutcome; fullResult?: string };

/** The calls that an app made by itself, and that may have written something. */
export interface AppCallList {
  total: number;
  /** Each tool's name with its arguments. */
  latest: string[];
}

export function describeAppCalls({ total, latest }: AppCallList): string {
  return `The app made ${count(total, 'call')}${latest.length < total ? `, ending with these ${latest.length}` : ''}`;
}

export interface CallItem {
  kind: 'call';
  id: string;
  alias: string;
  /** Absent for a call that turned to no server. */
  server?: string;
  /** With `server`: the tool is the agent's own, and read from that server. */
  isBuiltIn?: true;
  tool: string;
  /** As the model wrote them, so not always valid JSON; or with `isEdited`, as the user allowed them. */
  arguments: string;
  isEdited?: true;
  /** With `isEdited`: it was no edit by the user, but this conversion. */
  converted?: string;
  /** The id of the script's call that made this one. It follows that call, before any later one. */
  parent?: string;
  appCalls?: AppCallList;
  state: CallState;
}

export interface NoticeItem {
  kind: 'notice';
  id: string;
  level: 'info' | 'warning' | 'error';
  text: string;
  /** Shown collapsed, such as the summary that stands in for older turns. */
  details?: string;
  /** The paths of the instruction files that it is about. */
  files?: string[];
  action?: 'retry' | 'continue';
  fixes?: Fix[];
}

export function needsAnswer(item: Item): boolean {
  if (item.kind !== 'call') return false;
  return item.state.phase === 'approval' || (item.state.phase === 'running' && item.state.elicitation !== undefined);
}

export type Item = UserItem | ReplyItem | CallItem | NoticeItem;

/**
 * A server that a chat leaves out, by id and last known name, or one `tool` of it. A string is the alias of a tool, as
 * version 0.1 stored it.
 */
export type Exclusion = { server: string; name: string; tool?: string } | string;

/** A message that has yet to reach the model, as far as a view shows it. */
export interface QueuedMessage {
  id: string;
  text: string;
  /** The labels of its attachments. */
  attached: string[];
}

export interface ChatStatus {
  title: string;
  busy: boolean;
  /** What a busy chat is waiting for, when that is not visible, such as a rate limit. */
  activity?: string;
  usage: Usage;
  excludedTools: Exclusion[];
  queued: QueuedMessage[];
}

export type ChatEvent =
  /** Appends the item, or replaces the one with its id. */
  | { type: 'put'; item: Item }
  | { type: 'delta'; id: string; field: 'text' | 'reasoning'; text: string }
  /** Drops the item and all after it. */
  | { type: 'truncate'; id: string }
  | { type: 'status'; status: ChatStatus };

export interface Transcript {
  items: Item[];
  status: ChatStatus;
}

/** Where each id was last seen, for the first `count` items of a list. */
const positions = new WeakMap<Item[], { byId: Map<string, number>; count: number }>();

/** A reply can hold thousands of calls, each of which changes several times. */
function indexOf(items: Item[], id: string): number {
  if (items.at(-1)?.id === id) return items.length - 1;
  const known = positions.get(items) ?? { byId: new Map<string, number>(), count: 0 };
  positions.set(items, known);
  for (; known.count < items.length; known.count++) known.byId.set(items[known.count]?.id ?? '', known.count);
  return known.byId.get(id) ?? -1;
}

/** Updates the transcript in place. A changed item is a new object, so views can compare by identity. */
export function applyEvent(transcript: Transcript, event: ChatEvent): void {
  if (event.type === 'status') {
    transcript.status = event.status;
    return;
  }
  const { items } = transcript;
  const id = event.type === 'put' ? event.item.id : event.id;
  const index = indexOf(items, id);
  const item = items[index];
  if (event.type === 'put') items[item ? index : items.length] = event.item;
  else if (event.type === 'truncate' && item) {
    items.length = index;
    positions.delete(items);
  } else if (event.type === 'delta' && item?.kind === 'reply')
    items[index] = { ...item, [event.field]: item[event.field] + event.text };
}
