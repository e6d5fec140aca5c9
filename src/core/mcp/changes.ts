import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Failure } from '../../shared/failure';
import type { JsonObject } from '../../shared/json';
import { isReadOnly, type Tool } from '../../shared/mcp';
import { messageOf } from '../../shared/text';
import { listen } from './compat/listen';
import type { Channel, Connection } from './connection';
import { within } from './limits';

/** Over HTTP a list change travels on another stream than the result of the call that caused it. */
const LIST_CHANGE_GRACE_MS = 5;
/** Where changes are polled for: how long a result waits for the tool list, and how often a resource is read. */
const LIST_WAIT_MS = 1_000;
const RESOURCE_POLL_MS = 2_000;

/** Learns of changes in the way that the server allows, and fires the connection's events for them. */
export class Changes {
  private polledTools?: unknown;

  constructor(
    private readonly connection: Connection,
    private readonly channel: Channel,
    private readonly ignore: (error: unknown) => void,
  ) {
    channel.wire.gaps.on(this.catchUp);
    channel.wire.notifications.on(({ method, params }) => {
      if (method === 'notifications/resources/updated') connection.resourceUpdates.fire(String(params.uri));
      else if (method === 'notifications/tools/list_changed') connection.listChanges.fire('tools');
      else if (/\/(resources|prompts)\/list_changed$/.test(method)) connection.listChanges.fire('others');
    });
  }

  /** Before 2026-07-28 they come unasked. */
  async followLists(): Promise<void> {
    const { tools, resources, prompts } = this.connection.capabilities;
    const filter = {
      ...(tools?.listChanged && { toolsListChanged: true }),
      ...(resources?.listChanged && { resourcesListChanged: true }),
      ...(prompts?.listChanged && { promptsListChanged: true }),
    };
    if (!this.connection.isModern || Object.keys(filter).length === 0) return;
    const { client, wire } = this.channel;
    await listen(client, filter, { signal: wire.ended, onGap: this.catchUp, onError: this.ignore }).catch(this.ignore);
  }

  async followResource(uri: string, signal: AbortSignal): Promise<void> {
    const { connection } = this;
    const { client, wire, needsPolling } = this.channel;
    const until = AbortSignal.any([signal, wire.ended]);
    if (!connection.capabilities.resources?.subscribe) {
      if (!needsPolling) throw new Failure(`${connection.name} does not report changes.`);
      this.pollResource(uri, await this.look('resources/read', { uri }), until).catch(() => {});
    } else if (connection.isModern) {
      const onGap = () => connection.resourceUpdates.fire(uri);
      await listen(client, { resourceSubscriptions: [uri] }, { signal: until, onGap, onError: this.ignore });
    } else {
      const unsubscribe = () => void connection.request('resources/unsubscribe', { uri }).catch(this.ignore);
      signal.addEventListener('abort', unsubscribe, { signal: wire.ended });
      await connection.request('resources/subscribe', { uri });
    }
  }

  /** Resolves when a change of the tools that this call made has been reported. */
  async afterCall(tool: Tool): Promise<void> {
    const { kind, capabilities } = this.connection;
    if (isReadOnly(tool)) return;
    if (this.channel.needsPolling) await within(LIST_WAIT_MS, this.pollTools());
    else if (kind === 'streamable' && capabilities.tools?.listChanged) await sleep(LIST_CHANGE_GRACE_MS);
  }

  private readonly catchUp = (): void => {
    const { capabilities, listChanges, resourceUpdates, isModern } = this.connection;
    const { tools, resources, prompts } = capabilities;
    if (tools?.listChanged) listChanges.fire('tools');
    if (resources?.listChanged || prompts?.listChanged) listChanges.fire('others');
    if (!isModern) resourceUpdates.fire(undefined);
  };

  /** Only a difference counts as a change, since those are paced and would hold up a run of quick calls. */
  private async pollTools(): Promise<void> {
    const tools = await this.look('tools/list', {});
    if (!isDeepStrictEqual(tools, this.polledTools)) this.connection.listChanges.fire('tools');
    this.polledTools = tools;
  }

  private async pollResource(uri: string, seen: unknown, signal: AbortSignal): Promise<never> {
    for (;;) {
      await sleep(RESOURCE_POLL_MS, undefined, { signal, ref: false });
      const now = await this.look('resources/read', { uri });
      if (!isDeepStrictEqual(now, seen)) this.connection.resourceUpdates.fire(uri);
      seen = now;
    }
  }

  /** A failure is one more state that can change. */
  private look(method: string, params: JsonObject): Promise<unknown> {
    return this.connection.request(method, params).catch(messageOf);
  }
}
