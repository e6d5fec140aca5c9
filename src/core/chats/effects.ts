// Answering again or editing a message takes calls out of the conversation, but not out of the world.
import { uniq } from 'es-toolkit';
import { count, oneLine } from '../../shared/text';
import type { AgentCall, Entry, Notice } from '../agent/entries';
import type { History } from './history';

const ENDINGS: Record<string, string> = { ok: 'ran', error: 'ran, and reported an error' };

function describe(call: AgentCall, history: History): string[] {
  const line = history.resultOf(call);
  const { status, editedArguments } = line.outcome;
  if (call.server === undefined || line.changedNothing || status === 'denied' || status === 'invalid') return [];
  const ending = ENDINGS[status] ?? 'may have run';
  const sent = editedArguments ? JSON.stringify(editedArguments) : call.arguments;
  return [`${call.tool} on ${call.server} with ${oneLine(sent, 300)}: ${ending}`];
}

/** Without the arguments, which the user may have typed for the server alone. */
function describeApp({ id, server }: AgentCall, history: History): string[] {
  return uniq((history.appCalls.get(id) ?? []).map(({ tool }) => `${tool} on ${server}: called by an app`));
}

/** The warning to give when the entries from `from` on are dropped, if any of their calls may have changed something. */
export function effectsNotice(history: History, from: string, hasUndone: boolean): Notice | undefined {
  const start = history.entries.findLastIndex(({ id }) => id === from);
  const effectsOf = (entry: Entry) => {
    if (entry.type === 'notice') return entry.effects ?? [];
    const calls = entry.type === 'reply' ? history.callsOf(entry) : [];
    return calls.flatMap((call) => [...describe(call, history), ...describeApp(call, history)]);
  };
  const effects = start < 0 ? [] : history.entries.slice(start).flatMap(effectsOf);
  if (effects.length === 0) return undefined;
  const undone = hasUndone ? 'Only changes to files were undone' : 'Nothing was undone';
  const text = `The replaced answer made ${count(effects.length, 'call')} that may have changed something. ${undone}, and the model is told.`;
  return { level: 'warning', text, effects };
}
