import { setMaxListeners } from 'node:events';
import { messageOf } from '../../shared/text';
import { isBlank } from '../../shared/chat/message';
import { Memory } from '../agent/context/memory';
import { newId, type UserEntry } from '../agent/entries';
import { CLOSING } from '../tasks';
import { revise } from '../tools/exclusions';
import { AppCalls } from './app-calls';
import { ChatChanges } from './checkpoints/changes';
import type { CheckpointStorage } from './checkpoints/storage';
import { effectsNotice } from './effects';
import { UNFINISHED } from './items';
import { addMessage, addQueued, dropUnfinished } from './messages';
import type { ChatStore } from './store';
import { ChatTasks } from './tasks/chat-tasks';
import { Recorder } from './turn/recorder';
import { ServerTools } from './turn/server-tools';
import { traceTurn } from './turn/trace';
import { runTurn, type ChatParts } from './turn/turn';
import type { Chat } from './types';

export interface OpenChat extends Chat {
  readonly store: ChatStore;
  /** Stops, and resolves when every result is stored. */
  settle(reason?: unknown): Promise<void>;
}

export function createChat(
  store: ChatStore,
  shared: Pick<ChatParts, 'services' | 'slowServers'>,
  checkpoints: CheckpointStorage,
): OpenChat {
  const { services } = shared;
  const recorder = new Recorder(store);
  const changes = new ChatChanges(checkpoints, store);
  const tasks = new ChatTasks(services, store, recorder, changes.watch);
  const tools = new ServerTools(services, store, recorder, changes.watch, tasks);
  const appCalls = new AppCalls(services.gate, store, changes.watch);
  const parts: ChatParts = { ...shared, store, recorder, tools, changes, memory: new Memory() };
  let running: { controller: AbortController; done: Promise<void> } | undefined;
  /** While earlier tasks are collected: whether the user has asked for a turn to follow. */
  let collecting: { wantsTurn: boolean } | undefined;

  function catchUp(): void {
    try {
      store.catchUp();
    } catch (error) {
      services.ports.log.write('warn', `The chat's file could not be read again: ${messageOf(error)}`);
    }
  }

  /** Runs a turn, and another for the messages that were queued meanwhile. */
  async function runTurns(signal: AbortSignal): Promise<void> {
    while (addQueued(store)) {
      store.updateStatus({ busy: true });
      store.warnIfUnsaved();
      const { turn } = store.history;
      if (!(await traceTurn(services.ports, store.id, () => runTurn(parts, signal)))) return;
      // Another window may have withdrawn what was queued, or have sent it and taken the chat on.
      catchUp();
      if (store.history.turn !== turn && store.history.queued.size === 0) return;
      dropUnfinished(store);
    }
  }

  /** Stops the turn in progress, lets `begin` change the history, and runs turns if it returns true. */
  function run(begin: (signal: AbortSignal) => boolean | Promise<boolean>): Promise<void> {
    const previous = running;
    const controller = new AbortController();
    // Each of a step's calls listens, and there can be many.
    setMaxListeners(0, controller.signal);
    let finish = () => {};
    const current = { controller, done: new Promise<void>((resolve) => (finish = resolve)) };
    running = current;
    async function work(): Promise<void> {
      previous?.controller.abort();
      if (previous) await previous.done;
      catchUp();
      const begun = begin(controller.signal);
      if (typeof begun === 'boolean' ? begun : await begun) await runTurns(controller.signal);
    }
    return work().finally(() => {
      if (running === current) {
        running = undefined;
        store.updateStatus({ busy: false, activity: undefined });
      }
      finish();
    });
  }

  function cut(from: string): void {
    store.record({ type: 'cut', from });
    store.emit({ type: 'truncate', id: from });
  }

  /** No request goes to the model while a task is open, so it gets each result in the place of its call. */
  function collectTasks({ wantsTurn }: { wantsTurn: boolean }): Promise<void> | undefined {
    if (collecting) collecting.wantsTurn ||= wantsTurn;
    if (running) return undefined;
    catchUp();
    if (tasks.open.length === 0) return undefined;
    const current = (collecting = { wantsTurn });
    return run(async (signal) => {
      store.updateStatus({ busy: true });
      const goesOn = await tasks.collect(signal, () => current.wantsTurn);
      collecting = undefined;
      return goesOn;
    });
  }

  function sendQueued(): Promise<void> {
    void collectTasks({ wantsTurn: true });
    if (running && !running.controller.signal.aborted) return running.done;
    return run(() => store.history.queued.size > 0);
  }

  return {
    id: store.id,
    store,
    changes,
    transcript: store.transcript,
    onEvent: store.events.on,
    async send(text, attachments = []) {
      const message: UserEntry = { type: 'user', id: newId(), text, attachments };
      if (isBlank(message)) return;
      void collectTasks({ wantsTurn: true });
      if (!running && store.history.queued.size === 0) return run(() => addMessage(store, message));
      store.record({ type: 'queue', message });
      store.updateStatus();
      return sendQueued();
    },
    sendQueued,
    queued: (id) => store.history.queued.get(id),
    withdraw(id) {
      if (store.history.queued.has(id)) store.record({ type: 'withdraw', id });
      store.updateStatus();
    },
    async edit(id, text, removed = []) {
      const old = store.history.entries.filter((entry) => entry.type === 'user').find((entry) => entry.id === id);
      const attachments = old?.attachments.filter((_, index) => !removed.includes(index)) ?? [];
      const message: UserEntry = { type: 'user', id: newId(), text, attachments, replaces: old?.id };
      if (!isBlank(message)) await run(() => addMessage(store, message, changes.untold().size > 0));
    },
    async collectTasks() {
      await collectTasks({ wantsTurn: false });
      if (!running) tasks.tidy();
    },
    resume: () =>
      collectTasks({ wantsTurn: true }) ??
      running?.done ??
      run(() => {
        const unfinished = store.transcript.items.at(-1) === UNFINISHED;
        dropUnfinished(store);
        const last = store.history.entries.at(-1);
        if (last?.type !== 'notice' || !last.action) return unfinished;
        // Retry asks again for a reply that broke off, while Continue goes on from it.
        const reply = store.history.entries.at(-2);
        const useless = reply?.type === 'reply' && reply.calls.length === 0 && (reply.failed || !reply.text.trim());
        cut(useless ? reply.id : last.id);
        return true;
      }),
    regenerate: () =>
      run(() => {
        dropUnfinished(store);
        const { entries } = store.history;
        const asked = entries.findLastIndex(({ type }) => type === 'user');
        const [question, answer] = asked < 0 ? [] : entries.slice(asked);
        if (!question || !answer) return question !== undefined;
        const effects = effectsNotice(store.history, answer.id, changes.untold().size > 0);
        cut(answer.id);
        if (effects) store.notify(question.id, effects);
        return true;
      }),
    catchUp() {
      if (running) return;
      catchUp();
      // An undo is not in the chat's file. A new status has the views ask for the changes again.
      store.updateStatus();
    },
    stop: () => running?.controller.abort(),
    async settle(reason) {
      while (running) {
        running.controller.abort(reason);
        await running.done;
      }
      await changes.watch.settle();
      if (reason === CLOSING && tasks.open.length > 0) await changes.watch.leave();
    },
    answerApproval: (id, answer) => tools.approvals.answer(id, answer),
    touchApproval: (id) => void tools.touched.add(id),
    answerUntouched(ids, answer) {
      for (const id of ids) if (!tools.touched.has(id)) tools.approvals.answer(id, answer);
    },
    answerElicitation(id, answer) {
      tools.elicitations.answer(id, answer);
      tasks.elicitations.answer(id, answer);
    },
    callForApp: (id, request) => appCalls.call(id, request),
    async skills() {
      await tools.library.refresh();
      return tools.library.usableSkills;
    },
    excludes: (tool) => tools.excludes(tool),
    chooseTools(shown, chosen) {
      const excluded = revise(store.history.excluded, { shown, chosen: new Set(chosen) }, services.registry);
      store.record({ type: 'exclude', tools: excluded });
      store.updateStatus();
      services.gate.reconsider();
    },
  };
}
