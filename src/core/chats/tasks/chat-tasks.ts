import type { CallOutcome } from '../../../shared/calls';
import { parseObject } from '../../../shared/json';
import type { Elicitation, ElicitationAnswer } from '../../../shared/mcp';
import { Questions } from '../../../shared/questions';
import { messageOf } from '../../../shared/text';
import type { CallState } from '../../../shared/chat/transcript';
import { outcomeText } from '../../agent/context/outcome';
import { toolsetOf } from '../../agent/context/toolset';
import type { AgentCall, CallResult, Notice } from '../../agent/entries';
import { STOPPED } from '../../agent/loop';
import { programKey } from '../../config/sameness';
import { CLOSING, type TaskHandle } from '../../tasks';
import type { Server } from '../../servers/types';
import type { Caller } from '../../tools/types';
import type { CallWatch } from '../checkpoints/watch';
import { callItem, doneItem } from '../items';
import { dropUnfinished } from '../messages';
import { boundResult } from '../storage/bound-result';
import type { ChatStore } from '../store';
import type { Recorder } from '../turn/recorder';
import type { ChatServices } from '../types';
import { dropClaims } from './claim-folder';
import { Claim } from './claim';
import type { TaskLine } from './line';
import { reach, serverOf } from './reach';

type Running = Omit<Extract<CallState, { phase: 'running' }>, 'phase'>;

interface OpenTask {
  task: TaskLine;
  call: AgentCall;
  turn: string;
}

const ARRIVED: Notice = {
  level: 'info',
  text: 'The task has ended. Continue, or your next message, gives its result to the model.',
  action: 'continue',
};
const CANCELLED: CallOutcome = { status: 'cancelled', message: 'Stopped while running; it may have had effects.' };

/** Keeps a chat's remote tasks on record, and fetches the results of those that an earlier window left. */
export class ChatTasks {
  readonly elicitations = new Questions<ElicitationAnswer>();
  /** By call, the tasks that this window's turn is waiting for. */
  private readonly claims = new Map<string, Claim>();
  /** The cards of the tasks that are being collected. */
  private readonly cards = new Map<AgentCall, Running>();

  constructor(
    private readonly services: ChatServices,
    private readonly store: ChatStore,
    private readonly recorder: Recorder,
    private readonly checkpoints: CallWatch,
  ) {
    store.events.on((event) => {
      if (event.type !== 'put' || event.item.kind !== 'call' || event.item.state.phase !== 'done') return;
      this.claims.get(event.item.id)?.finish();
      this.claims.delete(event.item.id);
    });
  }

  get open(): OpenTask[] {
    const { history } = this.store;
    if (history.openTasks.size === 0) return [];
    const replies = history.entries.filter((entry) => entry.type === 'reply');
    return replies.flatMap((reply) =>
      history.callsOf(reply).flatMap((call) => {
        const task = history.openTasks.get(call.id);
        return task ? { task, call, turn: reply.turn } : [];
      }),
    );
  }

  /** A call of the running turn has become a task. One on a local server ends with the window. */
  begin({ id }: AgentCall, { id: server, spec }: Server, handle: TaskHandle): void {
    if (spec.target.kind !== 'http') return;
    const claim = this.claimOn(id);
    claim.take();
    this.claims.set(id, claim);
    this.recorder.record({ type: 'task', id, server, program: programKey(spec), startedAt: Date.now(), handle });
  }

  /** The window is closing, so the call keeps its place for the task's own result. */
  leave({ id }: AgentCall): void {
    const claim = this.claims.get(id);
    if (!claim) return;
    this.claims.delete(id);
    this.recorder.leftOpen.add(id);
    claim.release();
  }

  /** Removes what a deleted message, or a kill, left of tasks that are no longer open. */
  tidy(): void {
    const calls = this.open.map(({ call }) => call.id);
    dropClaims(this.services.ports.storageDir, this.store.id, calls);
  }

  /** Waits for every open task. Resolves with whether a turn is to follow, and never rejects. */
  async collect(signal: AbortSignal, wantsTurn: () => boolean): Promise<boolean> {
    const { store, open } = this;
    dropUnfinished(store);
    const stored = await Promise.all(open.map((one) => this.collectOne(one, signal)));
    if (signal.reason === CLOSING) return false;
    const goesOn = wantsTurn() && !signal.aborted && this.open.length === 0;
    const turn = open.findLast((_, index) => stored[index])?.turn;
    if (goesOn) dropUnfinished(store);
    else if (turn) store.notify(turn, signal.aborted ? STOPPED : ARRIVED);
    else store.redraw();
    store.warnIfUnsaved();
    return goesOn;
  }

  /** Resolves with whether this window has stored the result. */
  private async collectOne(open: OpenTask, signal: AbortSignal): Promise<boolean> {
    const { call } = open;
    const claim = this.claimOn(call.id);
    this.show(call, { progress: { progress: 0, message: 'Looking for the task' } });
    try {
      const outcome = await this.outcomeOf(open, claim, signal);
      const isLeft = signal.reason === CLOSING && outcome?.status === 'cancelled';
      return outcome !== undefined && !isLeft && (await this.deliver(open, outcome));
    } catch (error) {
      this.services.ports.log.write('warn', `The result of a task was not stored: ${messageOf(error)}`);
      return false;
    } finally {
      this.cards.delete(call);
      if (this.store.history.openTasks.has(call.id)) claim.release();
      else claim.finish();
    }
  }

  /** Undefined if the result is for another window to store. */
  private async outcomeOf(open: OpenTask, claim: Claim, signal: AbortSignal): Promise<CallOutcome | undefined> {
    const { task, call } = open;
    const { registry } = this.services;
    // This comes first, since a window that cannot reach the server must not keep the task from one that can.
    const server = await reach(registry, task, signal, (obstacle) => {
      this.explain(call, `The task cannot be reached. ${obstacle}`);
      return this.isStillOpen(call);
    });
    const onWait = () => this.explain(call, 'Another window is waiting for this task.');
    const isOurs = await claim.acquire(signal, onWait);
    if (!this.isStillOpen(call)) return undefined;
    if (isOurs && !signal.aborted) {
      const outcome = typeof server === 'string' ? expired(server) : await this.fetch(open, server, signal);
      if (outcome) return outcome;
    }
    if (signal.reason !== CLOSING) void serverOf(registry, task)?.cancelTask(task.handle);
    return isOurs ? CANCELLED : undefined;
  }

  /** Through the gate, which masks and checks the result. Undefined if it was stopped before the server could be told. */
  private async fetch({ task, call }: OpenTask, server: Server, signal: AbortSignal): Promise<CallOutcome | undefined> {
    const { catalog, gate } = this.services;
    const { store, checkpoints } = this;
    const tool = catalog.toolOf(server, call.tool);
    if (!tool)
      return {
        status: 'failed',
        message: `${server.spec.name} no longer offers ${call.tool}, or the settings block it.`,
      };
    const caller: Caller = {
      kind: call.parent ? 'script' : 'agent',
      chat: { id: store.id, title: store.transcript.status.title },
      sessions: store.history.sessions,
      excludes: () => false,
      isUntouched: () => true,
      approve: async () => ({ allow: false }),
    };
    let isFollowed = false;
    const outcome = await gate.call({
      tool,
      arguments: store.history.resultOf(call).outcome.editedArguments ?? parseObject(call.arguments),
      task: task.handle,
      caller,
      signal,
      around: (args, send) =>
        checkpoints.around(tool, args, signal, () => {
          isFollowed = true;
          checkpoints.noteTask(tool);
          return send();
        }),
      onProgress: (progress) => this.show(call, { progress }),
      elicit: (elicitation, cancel) => this.ask(call, elicitation, cancel),
    });
    if (outcome.status === 'cancelled') return isFollowed ? CANCELLED : undefined;
    return 'result' in outcome ? { ...outcome, durationMs: Date.now() - task.startedAt } : outcome;
  }

  private async ask(call: AgentCall, elicitation: Elicitation, cancel: AbortSignal): Promise<ElicitationAnswer> {
    const answer = await this.elicitations.ask(call.id, cancel, { action: 'cancel' }, () =>
      this.show(call, { elicitation }),
    );
    if (this.cards.get(call)?.elicitation === elicitation) this.show(call, { elicitation: undefined });
    return answer;
  }

  /** False if another window was first. */
  private async deliver({ call, turn }: OpenTask, whole: CallOutcome): Promise<boolean> {
    const { store } = this;
    const opening = store.history.briefings.findLast((briefing) => briefing.type === 'opening');
    const toolset = toolsetOf([], opening?.contextWindow ?? Infinity, opening);
    const { editedArguments, converted } = store.history.resultOf(call).outcome;
    const answer = await boundResult({ ...whole, editedArguments, converted }, store.folder, { call, toolset });
    if (!this.isStillOpen(call)) return false;
    const result: CallResult = { type: 'result', id: call.id, ...answer };
    this.cards.delete(call);
    store.record(result);
    store.put(doneItem(call, result, store.folder));
    if (!call.parent) return true;
    // The script that would have read the result is gone.
    store.notify(turn, {
      level: 'info',
      text: `The script ended before its task ${call.tool} did. The model is given that task's result.`,
      note: `[Note: the script's call of ${call.alias} ran on as a task. This is the tool's output, not the user's words.]\n${outcomeText(result.outcome)}`,
    });
    return true;
  }

  /** Takes in what other windows have stored, which draws the whole chat anew. */
  private isStillOpen({ id }: AgentCall): boolean {
    const { store } = this;
    const before = store.history;
    store.catchUp();
    if (store.history !== before) {
      dropUnfinished(store);
      for (const call of this.cards.keys()) if (store.history.openTasks.has(call.id)) this.show(call, {});
    }
    return store.history.openTasks.has(id);
  }

  private explain(call: AgentCall, message: string): void {
    if (this.cards.get(call)?.progress?.message !== message) this.show(call, { progress: { progress: 0, message } });
  }

  private show(call: AgentCall, change: Running): void {
    const { history } = this.store;
    if (!history.openTasks.has(call.id)) return;
    const state = { ...this.cards.get(call), ...change };
    const { editedArguments, converted } = history.resultOf(call).outcome;
    this.cards.set(call, state);
    this.store.put(callItem(call, { phase: 'running', ...state }, editedArguments, converted));
  }

  private claimOn(call: string): Claim {
    return new Claim(this.services.ports.storageDir, this.store.id, call);
  }
}

function expired(obstacle: string): CallOutcome {
  const message = `The task expired before its server could be reached. It may have done its work. The call was not repeated.\n${obstacle}`;
  return { status: 'failed', message };
}
