// How history is shown.
import { join } from 'node:path';
import type { JsonObject } from '../../shared/json';
import { escapeMarkdown } from '../../shared/text';
import type { Usage } from '../../shared/chat/message';
import type { CallItem, CallState, Item, NoticeItem, ReplyItem, UserItem } from '../../shared/chat/transcript';
import { addUsage, NO_USAGE } from '../agent/entries';
import type { AgentCall, CallResult, CompactEntry, NoticeEntry, ReplyEntry, UserEntry } from '../agent/entries';
import type { History } from './history';

const SHOWN_APP_CALLS = 50;

export const UNFINISHED: NoticeItem = {
  kind: 'notice',
  id: 'unfinished',
  level: 'warning',
  text: 'This turn did not finish: the editor closed, or it is still running in another window.',
  action: 'continue',
};

export function userItem({ id, text, attachments }: UserEntry): UserItem {
  return { kind: 'user', id, text, attachments };
}

export function replyItem({ id, model, text, reasoning }: ReplyEntry, turnUsage: Usage): ReplyItem {
  const usage = turnUsage.input + turnUsage.output > 0 ? turnUsage : undefined;
  return { kind: 'reply', id, model, text, reasoning, streaming: false, usage };
}

export function callItem(
  call: AgentCall & Pick<CallResult, 'reached'>,
  state: CallState,
  edited?: JsonObject,
  converted?: string,
): CallItem {
  const { id, alias, reached, server = reached, tool, parent } = call;
  const sent = edited
    ? { arguments: JSON.stringify(edited), isEdited: true as const, converted }
    : { arguments: call.arguments };
  return {
    kind: 'call',
    id,
    alias,
    server,
    tool,
    ...sent,
    ...(parent && { parent }),
    ...(reached && { isBuiltIn: true }),
    state,
  };
}

export function doneItem(call: AgentCall, { outcome, file, reached }: CallResult, folder: string): CallItem {
  return callItem(
    { ...call, reached },
    { phase: 'done', outcome, fullResult: file && join(folder, file) },
    outcome.editedArguments,
    outcome.converted,
  );
}

export function withAppCalls(item: CallItem, history: History): CallItem {
  const calls = history.appCalls.get(item.id);
  if (!calls) return item;
  const latest = calls.slice(-SHOWN_APP_CALLS).map((call) => `${call.tool} ${call.arguments}`);
  return { ...item, appCalls: { total: calls.length, latest } };
}

export function noticeItem(entry: NoticeEntry | CompactEntry): NoticeItem {
  if (entry.type === 'notice') {
    const { id, level, text, effects, files, action, fixes } = entry;
    const details = effects?.map((effect) => `- ${escapeMarkdown(effect)}`).join('\n') ?? entry.details;
    return { kind: 'notice', id, level, text, details, files, action, fixes };
  }
  const what =
    entry.summary === undefined ? 'is no longer sent older tool results' : 'now gets a summary of older messages';
  const text = `To stay within its context window, the model ${what}. The chat itself is kept whole.`;
  return { kind: 'notice', id: entry.id, level: 'info', text, details: entry.summary };
}

export function itemsOf(history: History, folder: string): Item[] {
  const items: Item[] = [];
  let turnUsage = NO_USAGE;
  let finished = true;
  for (const entry of history.entries) {
    if (entry.type === 'user') {
      turnUsage = NO_USAGE;
      finished = false;
      items.push(userItem(entry));
    } else if (entry.type === 'reply') {
      turnUsage = addUsage(turnUsage, entry.usage);
      finished = entry.calls.length === 0 && !entry.failed;
      items.push(replyItem(entry, turnUsage));
      for (const call of history.callsOf(entry))
        items.push(withAppCalls(doneItem(call, history.resultOf(call), folder), history));
    } else {
      if (entry.type === 'compact') turnUsage = addUsage(turnUsage, entry.usage);
      else finished ||= entry.action !== undefined;
      items.push(noticeItem(entry));
    }
  }
  return finished ? items : [...items, UNFINISHED];
}
