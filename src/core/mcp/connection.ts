import { randomUUID } from 'node:crypto';
import {
  type Client,
  LOG_LEVEL_META_KEY,
  ProtocolError,
  ProtocolErrorCode,
  type ServerCapabilities,
} from '@modelcontextprotocol/client';
import { Emitter } from '../../shared/emitter';
import { ErrorReply } from '../../shared/error-reply';
import { Failure } from '../../shared/failure';
import { isObject, type JsonObject } from '../../shared/json';
import type { Tool, ToolResult } from '../../shared/mcp';
import { messageOf } from '../../shared/text';
import type { HttpSession, TaskHandle } from '../tasks';
import { Changes } from './changes';
import { capabilitiesIn } from './compat/greeting';
import { paramHeaders } from './compat/param-headers';
import { requestUnchecked } from './compat/results';
import type { Wire } from './compat/wire';
import { saysNewestIsNeeded, saysOlderIsNeeded, saysToolIsUnknown } from './complaints';
import { maskedFailure, SessionExpired, SignInNeeded } from './errors';
import { explainReply, TaskRequired } from './explain';
import { readResult } from './lenient';
import { FOREVER_MS, LIMITS } from './limits';
import type { KnownOpening } from './opening';
import type { Request } from './requests';
import type { CallOutput } from './stdio/call-output';
import { offersTask } from './tasks/protocol';
import { Tasks } from './tasks/tasks';
import type { CallOptions, ClientContext, TransportKind } from './types';

const HEADER_MISMATCH = -32020;
/** A call that was made as listed gets these when its tool has gone or changed. */
const STALE_LIST: number[] = [ProtocolErrorCode.MethodNotFound, ProtocolErrorCode.InvalidParams, HEADER_MISMATCH];

/** What a transport hands over after its handshake. */
export interface Channel {
  client: Client;
  wire: Wire;
  kind: TransportKind;
  known: KnownOpening;
  output?: CallOutput;
  /** The server would report changes only under 2026-07-28, which it did not get. */
  needsPolling?: boolean;
  /** Why the wire ended, when we did not end it. */
  explainEnd(): Failure;
  /** Says what an error of this transport means, if it knows. */
  explain?(error: unknown): Failure | undefined;
  httpSession?(): HttpSession | undefined;
  /** Opens another connection, in a session that an earlier one has left. */
  rejoin?(session: HttpSession): Promise<Connection>;
  /** With `keepsSession`, the server is not told to end the session. */
  close(options?: { keepsSession: boolean }): Promise<void>;
}

/** One live session with a server. */
export class Connection {
  readonly kind: TransportKind;
  readonly protocolVersion: string | undefined;
  readonly capabilities: ServerCapabilities;
  readonly instructions: string | undefined;
  readonly serverInfo: JsonObject;
  /** It speaks 2026-07-28 or later. */
  readonly isModern: boolean;
  readonly mirrorsParams: boolean;
  /** Names the state that the server keeps for us. Over HTTP, the 2026-07-28 revision keeps none. */
  readonly session: string;
  readonly listChanges = new Emitter<'tools' | 'others'>();
  /** With no URI, any resource may have been updated. */
  readonly resourceUpdates = new Emitter<string | undefined>();
  /** Resolves at an end that `close` did not cause. */
  readonly lost: Promise<Failure>;
  readonly tasks: Tasks;
  /** A tool needs another revision, so later calls are to go to a new connection. */
  isSpent = false;
  private readonly changes: Changes;
  private endedBy?: Failure;
  private progressRate = { second: 0, count: 0 };

  constructor(
    private readonly channel: Channel,
    private readonly context: ClientContext,
  ) {
    const { client, wire } = channel;
    this.kind = channel.kind;
    this.protocolVersion = client.getNegotiatedProtocolVersion();
    this.capabilities = { ...client.getServerCapabilities(), ...capabilitiesIn(wire.greeting) };
    this.instructions = client.getInstructions();
    const serverInfo = wire.greeting.serverInfo ?? client.getServerVersion();
    this.serverInfo = isObject(serverInfo) ? serverInfo : {};
    this.isModern = client.getProtocolEra() === 'modern';
    this.mirrorsParams = this.isModern && this.kind === 'streamable';
    this.session = this.mirrorsParams ? 'none' : randomUUID().slice(-12);
    wire.notifications.on(({ method, params }) => method === 'notifications/progress' && this.progressed(params));
    this.changes = new Changes(this, channel, this.ignore);
    this.tasks = new Tasks(this, channel, context);
    this.lost = new Promise((resolve) => {
      const onEnd = () => {
        if (this.endedBy) return;
        this.endedBy = maskedFailure(channel.explainEnd(), context.secrets);
        void this.tasks.end(this.endedBy);
        resolve(this.endedBy);
      };
      if (wire.ended.aborted) onEnd();
      else wire.ended.addEventListener('abort', onEnd);
    });
  }

  get name(): string {
    return this.context.log.server;
  }

  get isOpen(): boolean {
    return !this.endedBy;
  }

  /** Requests in flight fail with `reason`. */
  close(reason: Failure): Promise<void> {
    this.endedBy ??= reason;
    const close = () => this.channel.close({ keepsSession: this.tasks.needsSession });
    return this.tasks.end(reason)?.then(close) ?? close();
  }

  drained(): Promise<void> {
    return this.channel.wire.requests.drained();
  }

  /** Gives the result as the server sent it. */
  async request(
    method: string,
    params: JsonObject,
    options: Partial<CallOptions> & { onToken?(progressToken: number): void } = {},
    headers?: Record<string, string>,
  ): Promise<JsonObject> {
    const { client, wire } = this.channel;
    const request = wire.requests.begin(this.context.timeout(), options);
    options.onToken?.(request.token);
    const meta: JsonObject = { ...options.meta };
    if (method === 'tools/call') meta.progressToken = request.token;
    if (this.isModern && this.capabilities.logging) meta[LOG_LEVEL_META_KEY] = this.logLevel;
    const message = { method, params: Object.keys(meta).length > 0 ? { ...params, _meta: meta } : params };
    try {
      return await requestUnchecked(client, message, { signal: request.signal, timeout: FOREVER_MS, headers });
    } catch (error) {
      throw maskedFailure(await this.explain(error, request), this.context.secrets);
    } finally {
      request.end();
    }
  }

  /** Gives an empty result if the server lacks the method. */
  optional(method: string, params: JsonObject): Promise<JsonObject> {
    return this.request(method, params).catch((error: unknown) => {
      if (error instanceof ErrorReply && error.code === Number(ProtocolErrorCode.MethodNotFound)) return {};
      throw error;
    });
  }

  async callTool(tool: Tool, args: JsonObject, options: CallOptions): Promise<ToolResult> {
    if (this.isSpent) throw new SessionExpired(this.name);
    const headers = this.mirrorsParams ? paramHeaders(tool.inputSchema, args) : undefined;
    const asTask = !this.isModern && offersTask(this.capabilities, tool);
    const params = { name: tool.name, arguments: args, ...(asTask && { task: {} }) };
    let token: number | undefined;
    const onToken = (own: number) => void (token = own);
    const output = this.channel.output?.begin();
    if (output) options.onStderr?.(output.read);
    const answering = this.request('tools/call', params, { ...options, onToken }, headers)
      .then((first) => this.tasks.resultOf(first, options, token))
      .finally(output?.end);
    const answer = await answering.catch(async (error: unknown) => {
      if (error instanceof ErrorReply) await this.heed(error);
      throw error;
    });
    const result = readResult(answer);
    if (result.isError && result.content[0]?.type === 'text') await this.heed({ message: result.content[0].text });
    await this.changes.afterCall(tool);
    return result;
  }

  async resumeTask(task: TaskHandle, options: CallOptions): Promise<ToolResult> {
    return readResult(await this.tasks.resume(task, options));
  }

  /** Asks for log messages and list changes. A server that refuses still works. */
  subscribe(): Promise<void> {
    if (!this.isModern && this.capabilities.logging)
      this.request('logging/setLevel', { level: this.logLevel }).catch(this.ignore);
    return this.changes.followLists();
  }

  /** Reports the resource in `resourceUpdates` until the signal aborts. */
  subscribeTo(uri: string, signal: AbortSignal): Promise<void> {
    return this.changes.followResource(uri, signal);
  }

  rootsChanged(): void {
    if (!this.isModern) this.channel.client.sendRootsListChanged().catch(this.ignore);
  }

  private get logLevel(): string {
    return this.context.log.isDebug ? 'debug' : 'info';
  }

  private readonly ignore = (error: unknown): void => {
    if (this.isOpen) this.context.log.relay('debug', messageOf(error));
  };

  private progressed(params: JsonObject): void {
    const second = Math.floor(performance.now() / 1000);
    if (second !== this.progressRate.second) this.progressRate = { second, count: 0 };
    this.progressRate.count++;
    if (this.progressRate.count > LIMITS.notificationsPerSecond) return;
    if (typeof params.message === 'string') params.message = this.context.secrets.mask(params.message);
    this.channel.wire.requests.progress(params);
  }

  /** Draws the lessons of a failed call for later ones. */
  private async heed(complaint: { message: string; code?: number }): Promise<void> {
    const { message, code = 0 } = complaint;
    if (STALE_LIST.includes(code) || saysToolIsUnknown(message)) this.listChanges.fire('tools');
    const needsOther = this.isModern
      ? saysOlderIsNeeded(message)
      : complaint instanceof TaskRequired || saysNewestIsNeeded(message);
    const { known } = this.channel;
    const opening = this.isModern ? 'initialize' : 'discover';
    // If that opening was known already, the server has refused it.
    if (!needsOther || (known.get() === opening && !this.isSpent)) return;
    this.isSpent = true;
    await known.set(opening);
    const revision = this.isModern ? 'an older revision of the protocol' : 'protocol 2026-07-28';
    const advice = `This tool seems to need ${revision}, which ${this.name} gets from now on. It may have begun its work, so check that before you call it again.`;
    throw maskedFailure(new Failure(`${advice}\n${message}`), this.context.secrets);
  }

  private async explain(error: unknown, request: Request): Promise<unknown> {
    if (request.signal.aborted) return request.signal.reason;
    if (error instanceof SessionExpired || error instanceof SignInNeeded) {
      // A plain Failure keeps it from being sent again.
      return request.hasBegun ? new Failure(error.message, error.fixes) : error;
    }
    if (error instanceof ProtocolError) return explainReply(error, request, this.channel, this.context);
    return this.endedBy ?? this.channel.explain?.(error) ?? error;
  }
}
