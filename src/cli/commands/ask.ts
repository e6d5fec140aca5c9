import type { Chat } from '../../core/chats/types';
import { describeRevision } from '../../shared/calls';
import type { Usage } from '../../shared/chat/message';
import { failureDetails } from '../../shared/results';
import { duration, messageOf, oneLine } from '../../shared/text';
import type { CallItem, ChatEvent, Item } from '../../shared/chat/transcript';
import { describeUsage } from '../../shared/chat/usage';
import { createApprover } from '../approve';
import type { Invocation } from '../invocation';
import { noteFailures } from '../servers';
import { readPiped } from '../piped';
import { storedChat } from '../stored-chat';
import { note, openKeyboard, printJson, UsageError, write } from '../terminal';
import { noteChanges } from './undo';
import { waitForLists } from '../wait';

/** Seconds. One question has no later turn that a slow server could join, so it waits longer than a chat. */
const PATIENCE = 15;

/** Reports calls, notices and waits on stderr, and answers what the calls ask. */
function follow(invocation: Invocation, chat: Chat): void {
  const approve = createApprover(invocation);
  const asked = new WeakSet<object>();
  const scripts = new Set<string>();
  const questions = new Map<string, AbortController>();
  const isNew = (request: object) => !asked.has(request) && asked.add(request);

  async function onCall({ id, alias, parent, state, arguments: args }: CallItem): Promise<void> {
    // A grant, or a change of the tool, answers a question that may still be waiting for the terminal.
    if (state.phase !== 'approval' || !asked.has(state.request)) questions.get(id)?.abort();
    if (state.phase === 'approval' && isNew(state.request)) {
      const open = new AbortController();
      questions.set(id, open);
      const answer = await approve(state.request, open.signal);
      if (!open.signal.aborted) chat.answerApproval(id, answer);
    }
    if (state.phase === 'running' && state.elicitation && isNew(state.elicitation))
      chat.answerElicitation(id, await invocation.ports.ask.elicit(state.elicitation, invocation.signal));
    if (parent && !scripts.has(parent)) note('A script calls:');
    if (parent) scripts.add(parent);
    if (state.phase !== 'done' || !isNew(state.outcome)) return;
    const { outcome } = state;
    if (outcome.converted) note(describeRevision(outcome.converted));
    note(
      `${parent ? '  ' : ''}${alias} ${oneLine(args, 200)}: ${outcome.status}, ${'message' in outcome ? outcome.message : duration(outcome.durationMs)}`,
    );
    for (const part of failureDetails(outcome)) note(part);
  }

  let activity: string | undefined;
  chat.onEvent((event) => {
    if (event.type === 'status' && event.status.activity !== activity) {
      activity = event.status.activity;
      if (activity) note(activity);
    }
    if (event.type === 'put' && event.item.kind === 'call') void onCall(event.item);
    if (event.type === 'put' && event.item.kind === 'notice') note(event.item.text);
  });
}

/** Writes replies as they stream, with a line break after each. */
function writeReply(event: ChatEvent): void {
  if (event.type === 'delta' && event.field === 'text') write(event.text);
  const whole = event.type === 'put' && event.item.kind === 'reply' ? event.item.text : '';
  if (whole && !whole.endsWith('\n')) write('\n');
}

async function chooseChat(invocation: Invocation): Promise<Chat> {
  const { chat: named, continue: continues } = invocation.options;
  if (continues && named !== undefined) throw new UsageError('Pass either --continue or --chat, not both.');
  if (!continues && named === undefined) return (await invocation.chats()).create();
  return storedChat(invocation, 'Ask without --continue to start one.');
}

/** The turn to run. Piped input goes with the question, or else is the question. */
async function chooseTurn(chat: Chat, text: string, signal: AbortSignal): Promise<() => Promise<void>> {
  const piped = await readPiped(signal);
  if (piped) openKeyboard();
  if (text) return () => chat.send(text, piped && [piped]);
  if (piped) return () => chat.send(piped.text.trim());
  const last = chat.transcript.items.at(-1);
  if (last?.kind === 'notice' && last.action) return () => chat.resume();
  throw new UsageError('The question is empty. Write it after "ask".');
}

function usageSince(before: Usage, now: Usage): Usage {
  const cached = (now.cached ?? 0) - (before.cached ?? 0);
  return { input: now.input - before.input, output: now.output - before.output, cached: cached || undefined };
}

function callsIn(items: Item[]) {
  const calls = items.filter((item) => item.kind === 'call');
  const places = new Map(calls.map(({ id }, index) => [id, index]));
  return calls.flatMap(({ parent, server, tool, arguments: sent, state }) =>
    state.phase === 'done'
      ? { server, tool, arguments: sent, status: state.outcome.status, parent: parent && places.get(parent) }
      : [],
  );
}

export async function ask(invocation: Invocation, words: string[]): Promise<number> {
  const { options, signal } = invocation;
  const chat = await chooseChat(invocation);
  const runTurn = await chooseTurn(chat, words.join(' ').trim(), signal);
  await invocation.model().catch((error: unknown) => {
    throw new UsageError(messageOf(error));
  });
  await waitForLists(invocation, { seconds: PATIENCE, isEnough: () => true });
  noteFailures(invocation);
  follow(invocation, chat);
  if (!options.json) chat.onEvent(writeReply);
  signal.addEventListener('abort', () => chat.stop());
  const { transcript } = chat;
  const earlier = new Set(transcript.items.map(({ id }) => id));
  const usageBefore = transcript.status.usage;
  await runTurn();
  await noteChanges(chat);

  const items = transcript.items.filter(({ id }) => !earlier.has(id));
  const { usage } = transcript.status;
  const failure = items.findLast((item) => item.kind === 'notice' && (item.level === 'error' || item.action));
  const error = failure?.kind === 'notice' ? failure.text : undefined;
  const answer = items.findLast((item) => item.kind === 'reply')?.text ?? '';
  if (options.json)
    printJson({ chat: chat.id, answer, calls: callsIn(items), usage: usageSince(usageBefore, usage), error });
  else note(`Chat ${chat.id}${usage.input + usage.output > 0 ? `: ${describeUsage(usage)}` : ''}`);
  return error === undefined ? 0 : 1;
}
