import { setMaxListeners } from 'node:events';
import { Failure, NeedsValue, NetworkFailure } from '../../../shared/failure';
import { cancelled, unlessAborted } from '../../abort';
import { maskedFailure, SessionExpired, SignInNeeded } from '../../mcp/errors';
import { DEFAULTS, timerMs } from '../../mcp/limits';
import type { ServerContext, ServerState } from '../types';
import type { Launcher } from './launcher';
import type { Live } from './live';
import { Scope } from './scope';
import { blockIn, type StartMode, type State } from './state';

const FREE_FAILURES = 2;
const MAX_BACKOFF_MS = 30_000;
/** A server that lasted this long is not in a crash loop. */
const STABLE_MS = 30_000;

/** The only writer of a server's state. At most one connection is current, and a new one waits for the last to be gone. */
export class Lifecycle {
  /** Derived from `state`. It keeps its identity until it changes. */
  shown: ServerState = { kind: 'idle' };
  state: State = { kind: 'idle' };
  private scope: Scope;
  private activeCalls = 0;
  private readonly holds = new Set<symbol>();
  /** The calls that have a connection. */
  private readonly working = new Set<Promise<unknown>>();
  private idleTimer?: NodeJS.Timeout;
  private failures = 0;
  private retryAt = 0;

  constructor(
    private readonly context: ServerContext,
    private readonly launcher: Pick<Launcher, 'launch' | 'signIn' | 'isSignInDue'>,
    /** Settles when every earlier process of this server is gone. */
    gone: Promise<unknown>,
  ) {
    this.scope = new Scope(gone);
  }

  get live(): Live | undefined {
    return 'live' in this.state ? this.state.live : undefined;
  }

  /** Starts at once, or joins the start under way. It never rejects: the state tells of a failure. */
  async start(mode: StartMode): Promise<void> {
    if (blockIn(this.state)) return;
    this.resetBackoff();
    await this.connect(mode).catch(() => {});
  }

  /** It never rejects either. */
  async restart(mode: StartMode): Promise<void> {
    if (blockIn(this.state)) return;
    this.resetBackoff();
    void this.endScope('was restarted');
    await this.begin(mode).catch(() => {});
  }

  /** Restarts without cutting a call: those under way finish first, and later ones wait for the new connection. */
  async replace(mode: StartMode): Promise<void> {
    const { live, scope } = this;
    if (!live) return this.restart(mode);
    const close = () => {
      scope.connections.delete(live.connection);
      return live.connection.close(new Failure(`${this.context.log.server} was restarted.`));
    };
    scope.waitFor(Promise.allSettled(this.working).then(close));
    this.resetBackoff();
    await this.begin(mode).catch(() => {});
  }

  /** Ends the connection and any start at once; `why` completes "The server …". Resolves when no process is left. */
  close(why: string, state: State): Promise<void> {
    const gone = this.endScope(why);
    this.enter(state);
    return gone;
  }

  /** Runs `work` on the connection. It runs again only after a refusal that shows the server did not act on it. */
  async use<T>(work: (live: Live) => Promise<T>, signal?: AbortSignal): Promise<T> {
    if (signal?.aborted) throw cancelled();
    // Parallel calls often share one signal, and Node warns from the eleventh listener on.
    if (signal) setMaxListeners(0, signal);
    const { scope } = this;
    let mayRenew = true;
    let maySignIn = true;
    this.activeCalls++;
    try {
      for (;;) {
        const live = this.live ?? (await unlessAborted(this.connect('ask'), signal));
        // It is being replaced already.
        if (this.state.kind === 'starting') continue;
        try {
          const running = work(live);
          this.working.add(running);
          const result = await running.finally(() => this.working.delete(running));
          this.noteSuccess();
          return result;
        } catch (error) {
          if (scope.signal.aborted) throw error;
          // Where nothing listens any more, the session is gone too.
          const isRefused = error instanceof NetworkFailure && error.how === 'refused';
          if (error instanceof SessionExpired || isRefused) this.retire(live, error);
          if (error instanceof SessionExpired && mayRenew) mayRenew = false;
          else if (error instanceof SignInNeeded && maySignIn) {
            maySignIn = false;
            await unlessAborted(this.signIn(error), signal);
          } else throw error;
          scope.signal.throwIfAborted();
        }
      }
    } finally {
      this.activeCalls--;
      if (this.activeCalls === 0) this.idleTimer?.refresh();
    }
  }

  /** Ends the connection or start, if there is one, for a failure that arose elsewhere. */
  abandon(why: string, error: unknown): void {
    void this.endScope(why);
    this.fail(error);
  }

  resetBackoff(): void {
    this.failures = 0;
    this.retryAt = 0;
  }

  /** Notes that a tool which is not marked read-only is about to run. */
  expectState(live: Live): void {
    if (live.holdsState) return;
    live.holdsState = true;
    this.scheduleIdleClose();
  }

  /** Keeps the connection from closing for idleness until the returned function is called. */
  hold(): () => void {
    const hold = Symbol();
    this.holds.add(hold);
    return () => {
      this.holds.delete(hold);
      this.idleTimer?.refresh();
    };
  }

  scheduleIdleClose(): void {
    const { live } = this;
    clearTimeout(this.idleTimer);
    this.idleTimer = undefined;
    const ttl = this.context.spec().connectionTtl ?? (live?.holdsState ? -1 : DEFAULTS.connectionTtl);
    if (!live || ttl < 0) return;
    const closeIfIdle = () => {
      if (this.activeCalls > 0 || this.holds.size > 0) return;
      this.context.log.write('info', `Closed after ${ttl} s without use.`);
      void this.close('was idle', { kind: 'idle' });
    };
    this.idleTimer = setTimeout(closeIfIdle, timerMs(ttl)).unref();
  }

  private enter(state: State): void {
    const isNews = state.kind !== this.state.kind || state.kind === 'failed';
    this.state = state;
    this.scheduleIdleClose();
    if (!isNews) return;
    if (state.kind === 'failed') this.shown = state;
    else this.shown = { kind: state.kind === 'removed' ? 'stopped' : state.kind };
    this.context.changed();
  }

  private endScope(why: string): Promise<void> {
    const gone = this.scope.close(new Failure(`${this.context.log.server} ${why}.`));
    this.scope = new Scope(gone);
    return gone;
  }

  private async connect(mode: StartMode): Promise<Live> {
    const { state, live } = this;
    if (live) return live;
    if (state.kind === 'starting') {
      if (state.start.mode === 'quiet') state.start.mode = mode;
      return state.done;
    }
    if (blockIn(state)) throw new Error('A blocked server is never started.');
    const wait = Math.ceil((this.retryAt - Date.now()) / 1000);
    if (wait > 0 && state.kind === 'failed') {
      const advice = `It failed ${this.failures} times in a row, so the next try is in ${wait} s.`;
      throw new Failure(`${state.message}\n${advice}`, state.fixes);
    }
    return this.begin(mode);
  }

  private begin(mode: StartMode): Promise<Live> {
    const start = { mode };
    const done = this.launch(start, this.scope);
    this.scope.waitFor(done);
    this.enter({ kind: 'starting', start, done });
    return done;
  }

  private async launch(start: { mode: StartMode }, scope: Scope): Promise<Live> {
    const { signal } = scope;
    try {
      await scope.settled();
      signal.throwIfAborted();
      const live = await this.launcher.launch(start, signal);
      if (signal.aborted) await live.connection.close(cancelled());
      signal.throwIfAborted();
      scope.connections.add(live.connection);
      this.enter({ kind: 'running', live });
      const openedAt = Date.now();
      void live.connection.lost.then((failure) => this.lose(live, failure, Date.now() - openedAt));
      return live;
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof SignInNeeded || error instanceof NeedsValue)) this.countFailure();
      throw this.fail(error);
    }
  }

  private signIn(refusal: SignInNeeded): Promise<void> {
    const { scope } = this;
    if (this.state.kind !== 'starting') this.enter({ kind: 'needsSignIn', live: this.live });
    const signedIn = this.launcher.signIn(refusal, 'ask', scope.signal);
    scope.waitFor(signedIn);
    return signedIn;
  }

  private noteSuccess(): void {
    const { state } = this;
    if (state.kind !== 'needsSignIn' || !state.live || this.launcher.isSignInDue) return;
    this.enter({ kind: 'running', live: state.live });
  }

  private fail(error: unknown): Failure {
    const failure = maskedFailure(error, this.context.secrets);
    const { message, fixes } = failure;
    const needsSignIn = failure instanceof SignInNeeded;
    this.context.log.write(needsSignIn ? 'info' : 'error', message);
    this.enter(needsSignIn ? { kind: 'needsSignIn' } : { kind: 'failed', message, fixes });
    return failure;
  }

  private countFailure(): void {
    this.failures++;
    const excess = this.failures - FREE_FAILURES;
    if (excess > 0) this.retryAt = Date.now() + Math.min(500 * 2 ** excess, MAX_BACKOFF_MS);
  }

  private lose(live: Live, failure: Failure, lastedMs: number): void {
    if (live !== this.live) return;
    if (lastedMs > STABLE_MS) this.resetBackoff();
    this.scope.closeOne(live.connection, failure);
    // A process of ours that ends by itself has crashed.
    if (live.connection.kind === 'stdio' || this.context.spec().listensAt) {
      this.countFailure();
      this.fail(failure);
    } else {
      this.context.log.write('warn', failure.message);
      this.enter({ kind: 'idle' });
    }
  }

  /** Sends nothing more on the connection, and lets the requests in flight get their own answers. */
  private retire(live: Live, failure: Failure): void {
    if (live !== this.live) return;
    const { scope } = this;
    void live.connection.drained().then(() => scope.closeOne(live.connection, failure));
    if (failure instanceof NetworkFailure) this.fail(failure);
    else this.enter({ kind: 'idle' });
  }
}
