import { parseObject } from '../../shared/json';
import { isReadOnly } from '../../shared/mcp';
import { clip, count } from '../../shared/text';
import { hashOf } from '../hash';
import type { ModelFailure, ModelReply } from '../models/types';
import { Memory } from './context/memory';
import type { Notice } from './entries';
import { prepare } from './request';
import type { EndedCall } from './run-call';
import { runStep } from './step';
import type { AgentInput, Emit, Turn } from './types';

const DEFAULT_MAX_ROUNDS = 200;
const MAX_REPEATS = 3;
const MAX_OVERFLOWS = 5;
/** A request that was too long is sent again only if it has shrunk to this share. */
const WORTH_RETRYING = 0.97;
export const STOPPED: Notice = { level: 'info', text: 'Stopped.', action: 'continue' };

/** The alias of a tool whose call has now failed too often in the same way. */
function repeatedFailure(calls: EndedCall[], failures: Map<string, number>): string | undefined {
  // After something was changed, the same call may well end differently.
  if (calls.some(({ tool, result }) => tool && !isReadOnly(tool.tool) && result.outcome.status === 'ok'))
    failures.clear();
  const failed = calls.filter(({ result }) => result.outcome.status !== 'ok');
  const aliases = new Map(
    failed.map(({ call }) => [hashOf([call.alias, parseObject(call.arguments) ?? null]), call.alias]),
  );
  for (const [key, alias] of aliases) {
    const times = (failures.get(key) ?? 0) + 1;
    if (times >= MAX_REPEATS) return alias;
    failures.set(key, times);
  }
  return undefined;
}

function noticeOfFailure({ kind, message }: ModelFailure): Notice {
  const fixes = kind === 'auth' || kind === 'contextFull' ? [{ kind: 'selectModel' as const }] : undefined;
  return { level: 'error', text: message, action: 'retry', fixes };
}

function noticeOfAnswer({ end, text, hint }: ModelReply): Notice | undefined {
  if (end === 'length')
    return { level: 'warning', text: "The answer was cut off at the model's output limit.", action: 'continue' };
  if (!text.trim()) return { level: 'warning', text: 'The model sent an empty answer.', action: 'retry' };
  return hint ? { level: 'warning', text: hint, fixes: [{ kind: 'selectModel' }] } : undefined;
}

/**
 * Works on the user's last message. Resolves with nothing once the model has answered it, or else with what to tell
 * the user. Rejects if older messages have to be summarised, and that fails or is stopped.
 */
export async function runAgent(
  { memory = new Memory(), ...input }: AgentInput,
  emit: Emit,
): Promise<Notice | undefined> {
  const { model, history, signal, maxRounds = DEFAULT_MAX_ROUNDS } = input;
  const message = history.entries.findLast((entry) => entry.type === 'user');
  if (!message) return undefined;
  const turn: Turn = { ...input, memory, emit, id: message.id, message: message.text };
  const estimate = memory.windowOf(model);
  const failures = new Map<string, number>();
  let overflow: { size: number; notice: Notice; times: number } | undefined;

  for (let rounds = 0; rounds < maxRounds;) {
    const { request, toolset, size } = await prepare(turn);
    if (signal.aborted) return STOPPED;
    if (input.hasNextMessage?.()) return undefined;
    if (overflow && (size > overflow.size * WORTH_RETRYING || overflow.times > MAX_OVERFLOWS)) return overflow.notice;
    const { reply, calls } = await runStep(turn, request, toolset);
    if (signal.aborted || reply.end === 'aborted') return STOPPED;
    if (typeof reply.end === 'object') {
      const notice = noticeOfFailure(reply.end);
      if (reply.end.kind !== 'contextFull') return notice;
      estimate.tokens = Math.min(estimate.tokens, Math.floor((size / estimate.charsPerToken) * 0.75));
      overflow = { size, notice, times: (overflow?.times ?? 0) + 1 };
      continue;
    }
    overflow = undefined;
    rounds++;
    // Bounded, since some endpoints count only uncached tokens, or none.
    if (reply.usage?.input) estimate.charsPerToken = Math.min(4.5, Math.max(0.7, size / reply.usage.input));
    if (calls.length === 0) return noticeOfAnswer(reply);
    const repeated = repeatedFailure(calls, failures);
    if (repeated !== undefined) {
      const text = `Stopped, since the model made the same failing call to ${clip(repeated, 64)} ${MAX_REPEATS} times.`;
      return { level: 'warning', text, action: 'continue' };
    }
  }
  return { level: 'info', text: `Paused after ${count(maxRounds, 'round')} of tool calls.`, action: 'continue' };
}
