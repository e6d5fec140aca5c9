import { isEqual } from 'es-toolkit';
import { isVisibleTo } from '../../../shared/apps';
import type { ApprovalAnswer, CallOutcome } from '../../../shared/calls';
import type { JsonObject } from '../../../shared/json';
import { isReadOnly, type ElicitationAnswer } from '../../../shared/mcp';
import { Questions } from '../../../shared/questions';
import type { CallState, Exclusion } from '../../../shared/chat/transcript';
import type { ServerTool, ToolAnswer, ToolContext } from '../../agent/types';
import { CLOSING } from '../../tasks';
import type { Server } from '../../servers/types';
import { excludedBy } from '../../tools/exclusions';
import type { Caller, CatalogTool } from '../../tools/types';
import type { CallWatch } from '../checkpoints/watch';
import { callItem } from '../items';
import { offeredReaders } from '../library';
import { ChatLibrary } from '../library/library';
import { boundResult } from '../storage/bound-result';
import type { ChatStore } from '../store';
import type { ChatTasks } from '../tasks/chat-tasks';
import type { ChatServices } from '../types';
import type { Recorder } from './recorder';

/** The catalog's tools as one chat's agent gets them. A call goes through the gate, and its card shows each phase. */
export class ServerTools {
  readonly approvals = new Questions<ApprovalAnswer>();
  readonly elicitations = new Questions<ElicitationAnswer>();
  /** The calls whose approval the user has begun to answer. */
  readonly touched = new Set<string>();
  readonly library: ChatLibrary;
  private readonly releases = new Map<Server, () => void>();
  private listed?: { offered: readonly CatalogTool[]; excluded: Exclusion[]; readers: unknown[]; tools: ServerTool[] };
  private exclusion?: { excluded: Exclusion[]; servers: readonly Server[]; test: (tool: CatalogTool) => boolean };

  constructor(
    private readonly services: ChatServices,
    private readonly store: ChatStore,
    private readonly recorder: Recorder,
    private readonly checkpoints: CallWatch,
    private readonly tasks: ChatTasks,
  ) {
    this.library = new ChatLibrary(services, store, this);
  }

  list(): ServerTool[] {
    const { catalog, gate } = this.services;
    const { offered } = catalog;
    const { excluded } = this.store.history;
    const { listed, library } = this;
    const readerTools = offeredReaders(library).map((reader) => library.toolFor(reader));
    const readers = readerTools.map(({ alias }) => alias);
    if (listed?.offered === offered && listed.excluded === excluded && isEqual(listed.readers, readers))
      return listed.tools;
    const chosen = offered.filter((entry) => !this.excludes(entry));
    const tools = chosen.map((entry): ServerTool => ({
      ...entry,
      warm: () => entry.server.warm(),
      runsUnasked: () => !gate.needsApproval(entry, this.store.id),
      run: (args, context) => this.call(entry, args, context),
    }));
    tools.push(...readerTools);
    this.listed = { offered, excluded, readers, tools };
    return tools;
  }

  whyMissing(alias: string): string | undefined {
    const known = this.services.catalog.find(alias);
    if (!known || !isVisibleTo('model', known.tool)) return undefined;
    return known.tool.problem ?? 'It is switched off, or its server is stopped.';
  }

  shorten(outcome: CallOutcome, context: ToolContext): Promise<ToolAnswer> {
    return boundResult(outcome, this.store.folder, context);
  }

  excludes(tool: CatalogTool): boolean {
    const { registry } = this.services;
    const { excluded } = this.store.history;
    if (this.exclusion?.excluded !== excluded || this.exclusion.servers !== registry.servers)
      this.exclusion = { excluded, servers: registry.servers, test: excludedBy(excluded, registry) };
    return this.exclusion.test(tool);
  }

  /** Keeps the server from closing for idleness until `releaseAll`. */
  hold(server: Server): void {
    if (!this.releases.has(server)) this.releases.set(server, server.hold());
  }

  releaseAll(): void {
    for (const release of this.releases.values()) release();
    this.releases.clear();
  }

  async call(entry: CatalogTool, args: JsonObject, context: ToolContext): Promise<ToolAnswer> {
    const { store, approvals, elicitations, touched } = this;
    const { turn, withdrawn } = context;
    const call = { ...context.call, reached: entry.operation && entry.server.spec.name };
    let state: CallState = { phase: 'waiting' };
    let edited: JsonObject | undefined;
    let converted: string | undefined;
    let session: ToolAnswer['session'];
    let hasEnded = false;
    const unsent = new AbortController();
    const withdraw = () => {
      if (!session) unsent.abort();
    };
    withdrawn?.addEventListener('abort', withdraw);
    const signal = withdrawn ? AbortSignal.any([turn.signal, unsent.signal]) : turn.signal;
    const show = (next: CallState) => {
      state = next;
      if (!hasEnded) store.put(callItem(call, state, edited, converted));
    };
    const showRunning = (change: object) =>
      show({ ...(state.phase === 'running' && state), ...change, phase: 'running' });
    const caller: Caller = {
      kind: call.parent ? 'script' : 'agent',
      chat: { id: store.id, title: store.transcript.status.title },
      sessions: store.history.sessions,
      excludes: (tool) => this.excludes(tool),
      isUntouched: () => !touched.has(call.id),
      async approve(request, moot) {
        const asking: CallState = { phase: 'approval', request };
        const answer = await approvals.ask(call.id, moot, { allow: false }, () => show(asking));
        if (state === asking) show({ phase: 'waiting' });
        return answer;
      },
    };
    this.hold(entry.server);
    const outcome = await this.services.gate.call({
      tool: entry,
      arguments: args,
      caller,
      signal,
      onAllowed: async (allowed, conversion) => {
        if (allowed && allowed !== edited) {
          edited = allowed;
          converted = conversion;
          this.recorder.record({ type: 'edit', id: call.id, arguments: edited, converted });
          show(state);
        }
        await context.earlier;
        if (!signal.aborted) showRunning({});
      },
      around: (sent, send) => this.checkpoints.around(entry, sent, signal, send),
      onSend(id) {
        session = { server: entry.server.id, id };
      },
      onTask: (task) => {
        this.checkpoints.noteTask(entry);
        this.tasks.begin(call, entry.server, task);
      },
      onProgress: (progress) => showRunning({ progress }),
      async elicit(elicitation, cancel) {
        const answer = await elicitations.ask(call.id, cancel, { action: 'cancel' }, () =>
          showRunning({ elicitation }),
        );
        if (state.phase === 'running' && state.elicitation === elicitation) showRunning({ elicitation: undefined });
        return answer;
      },
    });
    hasEnded = true;
    if (signal.reason === CLOSING && outcome.status === 'cancelled') this.tasks.leave(call);
    withdrawn?.removeEventListener('abort', withdraw);
    touched.delete(call.id);
    elicitations.answer(call.id, { action: 'cancel' });
    const changedNothing = !session || isReadOnly(entry.tool) || undefined;
    return { outcome, session, changedNothing };
  }
}
