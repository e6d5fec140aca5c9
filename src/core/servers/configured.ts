import { isDeepStrictEqual } from 'node:util';
import { Failure } from '../../shared/failure';
import type { JsonObject } from '../../shared/json';
import type { ToolResult } from '../../shared/mcp';
import { messageOf } from '../../shared/text';
import { connectionKey, recipientKey } from '../config/sameness';
import type { ServerSpec } from '../config/spec';
import { ServerLog } from '../mcp/log';
import type { TaskHandle } from '../tasks';
import { ToolCalls } from './calls';
import { ServerContent } from './content';
import { Debugging } from './lifecycle/debugging';
import { Freshness } from './lifecycle/freshness';
import { Launcher } from './lifecycle/launcher';
import { Lifecycle } from './lifecycle/lifecycle';
import type { Live } from './lifecycle/live';
import { type Block, blockIn, type StartMode } from './lifecycle/state';
import { ListingStore } from './listing';
import type { CallOptions, ServerContext, Shared } from './types';

const REFUSALS = {
  disabled: 'is disabled in the settings',
  untrusted: 'comes from a workspace that is not trusted. Trust the workspace to use it',
  unaccepted: 'comes from the workspace and has not been accepted. Review and accept it first',
  stopped: 'is stopped. Start it to use it',
  removed: 'was removed from the settings',
};

/**
 * A server as it follows its entry and serves its callers. It is one object for as long as that entry is in the settings,
 * however it is renamed or edited. Methods that need the connection open it on demand, and reject with a `Failure`.
 */
export class ConfiguredServer {
  /** Settles when the search for its first tool list is over. */
  listed: Promise<unknown> = Promise.resolve();
  /** The user's Stop. It is no state: it outlasts a block, and holds while a diagnosis runs the server. */
  isStopped = false;
  readonly store: ListingStore;
  readonly content: ServerContent;
  protected readonly context: ServerContext;
  protected readonly launcher: Launcher;
  protected readonly life: Lifecycle;
  protected readonly debugging: Debugging;
  private readonly freshness: Freshness;
  private readonly calls: ToolCalls;
  /** The `connectionKey` that `configure` last saw. */
  protected definition?: string;
  private recipient = '';
  /** Its definition is new, and its tools have not been looked for. */
  private isUnlisted = false;
  /** The signal of the last `connect`, which has looked at the code for the call that comes with the same one. */
  private connectedFor?: AbortSignal;
  protected stopSaved: Promise<void> = Promise.resolve();

  constructor(
    readonly id: string,
    readonly firstName: string,
    public spec: ServerSpec,
    shared: Shared,
    /** Settles when the processes of an earlier server with this id are gone. */
    gone: Promise<void> = Promise.resolve(),
  ) {
    this.context = {
      ...shared,
      log: new ServerLog(
        shared.ports.log,
        shared.secrets,
        () => this.spec.name,
        (text) => this.sandbox?.hear(text),
      ),
      spec: () => this.spec,
      redact: (content) => this.redact(content),
    };
    this.store = new ListingStore(this.context, firstName);
    this.launcher = new Launcher(this.context, this.store, {
      onCodeTouched: () => this.isUsableNow() && this.freshness.restartIfSaved({ withMissing: true }),
      onRestartedElsewhere: () => void (this.life.live && this.life.replace('quiet')),
    });
    this.life = new Lifecycle(this.context, this.launcher, gone);
    this.debugging = new Debugging(this.context, this.launcher, this.life);
    this.freshness = new Freshness(this.context, this.store, this.launcher, this.life, () => !this.refusal);
    this.calls = new ToolCalls(this.context, this.store, this.launcher, this.life);
    this.content = new ServerContent(this, this.use.bind(this), this.launcher.subscriptions, this.warn);
  }

  get state() {
    return this.life.shown;
  }

  /** Keeps its identity, as each tool in it does, until its content changes. It outlives a crash. */
  get listing() {
    return this.store.listing;
  }

  /** Stands for the program and code that gave `listing`. */
  get version() {
    return this.store.version;
  }

  get traffic() {
    return this.context.log.traffic;
  }

  /** What the last restart or refresh changed. */
  get changes() {
    return this.store.changes;
  }

  /** The sandbox that it last started in, which knows what it refused. */
  get sandbox() {
    return this.launcher.sandbox;
  }

  get isDebugging(): boolean {
    return this.debugging.isOn;
  }

  /** Why it cannot be used, if the user or the settings rule that out. */
  get refusal(): string | undefined {
    const reason = blockIn(this.life.state) ?? (this.isStopped ? 'stopped' : undefined);
    return reason ? `${this.spec.name} ${REFUSALS[reason]}.` : undefined;
  }

  configure(spec: ServerSpec, block: Block | undefined, first: StartMode | 'later'): void {
    const before = this.spec;
    const wasStopped = this.isStopped;
    this.spec = spec;
    this.isStopped = this.context.stops.get(this.id) === true;
    const isSame = block === blockIn(this.life.state) && connectionKey(spec) === this.definition;
    if (!isSame || this.isStopped !== wasStopped) this.redefine(block);
    else {
      if (spec.connectionTtl !== before.connectionTtl) this.life.scheduleIdleClose();
      if (!block && !isDeepStrictEqual(spec.watch, before.watch)) void this.freshness.rewatch();
      const mayWorkNow = spec.startTimeout !== before.startTimeout && this.state.kind === 'failed';
      if (mayWorkNow && !this.isStopped) this.listed = this.life.start('quiet');
    }
    if (!this.isUnlisted || first === 'later') return;
    this.isUnlisted = false;
    if (this.state.kind === 'idle')
      this.listed = this.store.version === undefined ? this.life.start(first) : this.freshness.checkCache();
  }

  rootsChanged(): void {
    if (this.launcher.roots === 'workspace') this.life.live?.connection.rootsChanged();
  }

  async dispose(why: string): Promise<void> {
    this.launcher.code.follow(undefined);
    await this.life.close(why, { kind: 'removed' });
    this.traffic.clear();
    await Promise.all([this.store.saved, this.stopSaved]);
  }

  /** Resolves once connected, with `listing` checked against the live server. */
  connect(signal?: AbortSignal): Promise<void> {
    this.connectedFor = signal;
    return this.use((live) => live.caughtUp(signal), signal);
  }

  /** Starts it or renews a stale list, since a call is likely. It leaves every question and failure to the call. */
  warm(): void {
    if (!this.isUsableNow()) return;
    if (this.state.kind === 'idle') void this.life.start('quiet');
    else void this.life.live?.caughtUp().catch(this.warn);
  }

  /** As `warm`, for a call that is only possible: it asks nothing, and leaves asleep a server that would have to. */
  async wake(): Promise<void> {
    const isAsleep = () => this.isUsableNow() && this.state.kind === 'idle';
    const canStart = isAsleep() && (await this.launcher.expand({ ask: false }).catch(() => undefined));
    if (canStart && isAsleep()) await this.life.start('quiet');
  }

  async callTool(name: string, args: JsonObject, options: CallOptions): Promise<ToolResult> {
    const isCodeChecked = this.connectedFor === options.signal;
    this.connectedFor = undefined;
    this.prepareForUse({ isCodeChecked });
    return this.calls.run(name, args, options);
  }

  /** For a task that this window is not following. Never rejects. */
  cancelTask(task: TaskHandle): Promise<void> {
    return this.calls.cancelTask(task);
  }

  /** Content from this server with a stand-in for each credential, or the same object if it holds none. */
  redact<T>(content: T): T {
    return this.context.secrets.hide(content, this.recipient);
  }

  /** Puts back the credentials whose stand-ins came from this server. */
  restore<T>(content: T) {
    return this.context.secrets.restore(content, this.recipient);
  }

  /** Keeps the connection from closing for idleness until the returned function is called. */
  hold(): () => void {
    return this.life.hold();
  }

  protected readonly warn = (error: unknown): void => this.context.log.relay('warn', messageOf(error));

  /** Also by what the user has decided in another window. */
  protected isUsableNow(): boolean {
    this.context.catchUp(this);
    return !this.refusal;
  }

  private prepareForUse({ isCodeChecked = false } = {}): void {
    if (!this.isUsableNow()) throw new Failure(this.refusal ?? '');
    // The watcher may not have told of a save yet.
    if (!isCodeChecked) this.freshness.restartIfSaved({ withMissing: !this.life.live });
  }

  protected async use<T>(work: (live: Live) => Promise<T>, signal?: AbortSignal): Promise<T> {
    this.prepareForUse();
    return this.life.use(work, signal);
  }

  /** Lets go of all that belonged to the earlier definition. */
  private redefine(block: Block | undefined): void {
    this.definition = connectionKey(this.spec);
    this.recipient = recipientKey(this.id, this.spec);
    this.isUnlisted = true;
    this.launcher.sandbox = undefined;
    this.launcher.code.follow(undefined);
    this.debugging.set(undefined);
    this.life.resetBackoff();
    if (block) this.store.clear();
    else this.store.load();
    const reason = block ?? (this.isStopped ? 'stopped' : undefined);
    void this.life.close(reason ? REFUSALS[reason] : 'was changed in the settings', { kind: reason ?? 'idle' });
  }
}
