import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../../shared/failure';
import type { JsonObject } from '../../shared/json';
import type { Tool, ToolResult } from '../../shared/mcp';
import { messageOf } from '../../shared/text';
import type { ServerSpec } from '../config/spec';
import { hashOf } from '../hash';
import type { Connection } from './connection';
import { unlessAborted } from './errors';
import { complete, fetchResource, getPrompt, listPrompts, listResources } from './features';
import { Followed } from './followed';
import { Lifecycle, type Manner } from './lifecycle';
import { ListingStore } from './listing';
import { fetchListing } from './lists';
import { ServerLog } from './log';
import { paced } from './paced';
import type { Plan } from './starter';
import type { CallOptions, Diagnosis, Server, ServerContext } from './types';
import { watchServer } from './watch';

export type Block = 'disabled' | 'untrusted' | 'unaccepted';

/** How long a call's result is held back for the list that it changed. */
const RELIST_WAIT_MS = 5_000;

const REFUSALS: Record<string, string | undefined> = {
  disabled: 'is disabled in the settings',
  untrusted: 'comes from a workspace that is not trusted. Trust the workspace to use it',
  unaccepted: 'comes from the workspace and has not been accepted. Review and accept it first',
  stopped: 'is stopped. Start it to use it',
};

/** One definition of a server: its tools, its permission to run, and what the user can do with it. */
export class ManagedServer implements Server {
  /** Settles when the search for its first tool list is over. */
  listed: Promise<unknown> = Promise.resolve();
  private readonly context: ServerContext;
  private readonly life: Lifecycle;
  private readonly store: ListingStore;
  private readonly followed = new Followed();
  /** Null until `configure` has run. */
  private block: Block | undefined | null = null;
  private isDisposed = false;
  private relist?: () => Promise<void>;
  /** The fetch that a list change set off, while it runs. */
  private relisting?: Promise<void>;
  private plan?: Plan;
  private unwatch?: () => void;

  constructor(
    public spec: ServerSpec,
    shared: Omit<ServerContext, 'log' | 'spec'>,
    predecessor: { gone?: Promise<void>; wasReset: boolean },
  ) {
    this.context = { ...shared, log: new ServerLog(shared.ports.log, spec.name), spec: () => this.spec };
    this.store = new ListingStore(this.context);
    const hooks = { planned: (plan: Plan) => this.watch(plan), opened: this.opened.bind(this) };
    this.life = new Lifecycle(this.context, hooks, predecessor.gone ?? Promise.resolve());
    this.life.wasReset = predecessor.wasReset;
  }

  get state() {
    return this.life.state;
  }

  get listing() {
    return this.store.listing;
  }

  get changes() {
    return this.store.changes;
  }

  /** Takes a spec with the same `connectionKey`. */
  configure(spec: ServerSpec, block: Block | undefined, first: Manner | 'later'): void {
    const before = this.spec;
    this.spec = spec;
    if (spec.connectionTtl !== before.connectionTtl) this.life.scheduleIdleClose();
    if (block === this.block) {
      if (!block && hashOf([spec.watch]) !== hashOf([before.watch])) void this.rewatch();
      if (spec.startTimeout !== before.startTimeout && this.state.kind === 'failed') this.listed = this.run('quiet');
      return;
    }
    this.block = block;
    if (block) {
      this.store.clear();
      this.watch(undefined);
      void this.life.close(REFUSALS[block] ?? block, { kind: block });
      return;
    }
    this.store.load();
    this.life.setState({ kind: 'idle' });
    if (first !== 'later') this.listed = this.store.version === undefined ? this.run(first) : this.checkCache();
  }

  rootsChanged(): void {
    this.life.connection?.rootsChanged();
  }

  async dispose(why: string): Promise<void> {
    this.isDisposed = true;
    this.watch(undefined);
    await this.life.close(why, { kind: 'stopped' });
    await this.store.saved;
  }

  connect(signal?: AbortSignal): Promise<void> {
    return this.use(async () => this.relisting && unlessAborted(this.relisting, signal), signal);
  }

  callTool(name: string, args: JsonObject, options: CallOptions): Promise<ToolResult> {
    let sent: Tool | undefined;
    return this.use(async (connection) => {
      const tool = this.store.find(name);
      if (!tool) throw new Failure(`${this.spec.name} has no tool named ${name}.`);
      if (tool.problem) throw new Failure(`${name} cannot be called. ${tool.problem}`);
      if (sent && sent !== tool) throw new Failure(`${name} changed when its server restarted, so it was not run.`);
      sent = tool;
      this.life.touch(tool.annotations?.readOnlyHint === true);
      const result = await connection.callTool(tool, args, options);
      this.life.forgive();
      // The result stands even if the caller stops waiting for the new list.
      if (this.relisting) await unlessAborted(this.relisting, options.signal).catch(() => {});
      return result;
    }, options.signal);
  }

  redact<T>(content: T): T {
    return this.context.log.redact(content);
  }

  takeReset(): boolean {
    const { wasReset } = this.life;
    this.life.wasReset = false;
    return wasReset;
  }

  start(): Promise<void> {
    return this.run('ask');
  }

  async stop(): Promise<void> {
    if (this.mayRun) await this.life.close('was stopped', { kind: 'stopped' });
  }

  restart(): Promise<void> {
    return this.rerun('ask');
  }

  async refresh(): Promise<void> {
    if (!this.mayRun || this.state.kind === 'stopped') return;
    this.store.changes = undefined;
    if (!this.life.connection) return this.start();
    await this.use(async () => this.relist?.()).catch(this.warn);
    this.store.touch();
    this.context.changed();
  }

  signIn(): Promise<void> {
    return this.rerun('signIn');
  }

  async signOut(): Promise<void> {
    if (!this.mayRun) return;
    const { starter } = this.life;
    try {
      const oauth = await starter.account(await starter.expand(false));
      if (!oauth) return;
      await this.life.close('was signed out', { kind: 'needsSignIn' });
      await oauth.signOut();
      this.store.forget();
      this.context.changed();
    } catch (error) {
      this.life.fail(error);
    }
  }

  async diagnose(): Promise<Diagnosis> {
    const wasStopped = this.state.kind === 'stopped';
    await this.start();
    if (wasStopped && this.state.kind === 'running') await this.stop();
    return this.context.log.maskAll(this.life.starter.diagnosis);
  }

  async listResources() {
    return (await this.use(listResources)).map((resource) => ({ ...this.redact(resource), uri: resource.uri }));
  }

  readResource(uri: string) {
    return this.use(async (connection) => this.redact(await fetchResource(connection, uri)));
  }

  async followResource(uri: string, onUpdate: () => void): Promise<() => void> {
    const notify = paced(onUpdate);
    const unfollow = await this.use((connection) =>
      this.followed.add(connection, uri, () => void notify().catch(this.warn)),
    );
    let release: (() => void) | undefined = this.life.hold();
    return () => {
      unfollow();
      release?.();
      release = undefined;
    };
  }

  async listPrompts() {
    return (await this.use(listPrompts)).map((prompt) => ({ ...this.redact(prompt), name: prompt.name }));
  }

  getPrompt(name: string, args: Record<string, string>) {
    return this.use(async (connection) => this.redact(await getPrompt(connection, name, args)));
  }

  complete(...question: Parameters<Server['complete']>) {
    return this.use((connection) => complete(connection, ...question));
  }

  private get mayRun(): boolean {
    return this.block === undefined && !this.isDisposed;
  }

  private readonly warn = (error: unknown): void => this.context.log.relay('warn', messageOf(error));

  private use<T>(work: (connection: Connection) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const refusal = this.isDisposed ? 'was changed or removed in the settings' : REFUSALS[this.state.kind];
    return refusal ? Promise.reject(new Failure(`${this.spec.name} ${refusal}.`)) : this.life.use(work, signal);
  }

  /** The state tells of a failure. */
  private async run(manner: Manner): Promise<void> {
    if (!this.mayRun) return;
    this.life.forgive();
    await this.life.connect(manner).catch(() => {});
  }

  private rerun(manner: Manner): Promise<void> {
    if (!this.mayRun) return Promise.resolve();
    this.store.changes = undefined;
    void this.life.close('was restarted', { kind: 'starting' });
    return this.run(manner);
  }

  /** The cached list is already shown; this starts the server only if it now resolves to something else. */
  private async checkCache(): Promise<void> {
    const { starter } = this.life;
    const isUntouched = () => this.mayRun && this.state.kind === 'idle';
    // Activation only reads the cache.
    await setImmediate();
    if (!isUntouched()) return;
    // A value that must be asked for waits for the first use.
    const spec = await starter.expand(false).catch(() => undefined);
    if (!spec || !isUntouched()) return;
    const plan = await starter.plan(spec).catch(() => undefined);
    if (!isUntouched()) return;
    if (plan && plan.version === this.store.version) this.watch(plan);
    else await this.run('quiet');
  }

  private async opened(connection: Connection, { version }: Plan): Promise<void> {
    const relist = (this.relist = paced(async () => {
      const listing = await fetchListing(connection, this.context.log);
      if (connection.isOpen && this.store.update(listing, version)) this.context.changed();
    }));
    const touch = paced(() => {
      this.store.touch();
      this.context.changed();
    });
    let pending: Promise<void> | undefined;
    connection.onResourceUpdate = (uri) => this.followed.updated(uri);
    connection.onListChange = (list) => {
      if (list === 'others') return void touch();
      const run = relist();
      if (run === pending) return;
      pending = run;
      const patience = sleep(RELIST_WAIT_MS, undefined, { ref: false });
      const settled: Promise<void> = Promise.race([run.catch(this.warn), patience]).finally(() => {
        if (this.relisting === settled) this.relisting = undefined;
      });
      this.relisting = settled;
    };
    await Promise.all([connection.subscribe(), relist(), this.followed.resume(connection)]);
    // Many servers add tools once they have seen the client's capabilities.
    await this.relisting;
  }

  private async rewatch(): Promise<void> {
    const spec = await this.life.starter.expand(false).catch(() => undefined);
    if (spec && this.plan) this.watch({ ...this.plan, spec });
  }

  private watch(plan: Plan | undefined): void {
    this.plan = plan;
    this.unwatch?.();
    this.unwatch = undefined;
    if (!plan || !this.context.options.watch || !this.mayRun) return;
    this.unwatch = watchServer(plan, this.context, (file) => {
      if (this.state.kind === 'stopped') return;
      this.context.log.write('info', `Restarting, because ${file} changed.`);
      this.life.whenQuiet(() => void this.rerun('quiet'));
    });
  }
}
