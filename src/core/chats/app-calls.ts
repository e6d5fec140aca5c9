// The calls that an app makes by itself. Those that may write are listed on its card, and covered by checkpoints.
import type { CallOutcome } from '../../shared/calls';
import { isReadOnly } from '../../shared/mcp';
import { clip } from '../../shared/text';
import { hashOf } from '../hash';
import type { CallRequest, CatalogTool, Gate } from '../tools/types';
import type { CallWatch } from './checkpoints/watch';
import { withAppCalls } from './items';
import type { ChatStore } from './store';

const MAX_ARGUMENT_CHARS = 2000;

export class AppCalls {
  /**
   * By tool, a hash of the arguments that last changed no file. To repeat them is to poll. Checkpoints around a poll
   * would hold up Undo, and list the user's own edits.
   */
  private readonly polls = new WeakMap<CatalogTool, string>();

  constructor(
    private readonly gate: Gate,
    private readonly store: ChatStore,
    private readonly checkpoints: CallWatch,
  ) {}

  /** `card` is the id of the call that has the app. */
  async call(card: string, request: CallRequest): Promise<CallOutcome> {
    const { gate, store, checkpoints, polls } = this;
    const { tool: entry, signal } = request;
    if (isReadOnly(entry.tool)) return gate.call(request);
    const hash = hashOf(request.arguments);
    const isPoll = polls.get(entry) === hash;
    let isSent = false;
    const outcome = await gate.call({
      ...request,
      around: (args, send) => (isPoll ? send() : checkpoints.around(entry, args, signal, send)),
      onSend: (session) => {
        request.onSend?.(session);
        if (!isSent) this.record(card, request);
        isSent = true;
      },
    });
    if (isPoll || !isSent) return outcome;
    if (outcome.status === 'ok' && checkpoints.hasFoundNothing) polls.set(entry, hash);
    else polls.delete(entry);
    // Views ask for the changes again when the status is new.
    store.updateStatus();
    return outcome;
  }

  private record(card: string, { tool: { server, tool }, arguments: args }: CallRequest): void {
    const { store } = this;
    const sent = clip(JSON.stringify(server.redact(args)), MAX_ARGUMENT_CHARS);
    store.record({ type: 'appCall', parent: card, tool: tool.name, arguments: sent });
    const item = store.transcript.items.findLast(({ id }) => id === card);
    if (item?.kind === 'call') store.put(withAppCalls(item, store.history));
  }
}
