import { Failure, NeedsValue } from '../../../shared/failure';
import { unlessAborted } from '../../abort';
import type { Expansion, FilledSpec } from '../../config/spec';
import { hashOf } from '../../hash';
import type { Sources } from '../../launch/sources';
import type { Wrapper } from '../../launch/types';
import type { OAuth } from '../../mcp/auth/oauth';
import { maskedFailure, SignInNeeded } from '../../mcp/errors';
import { DEFAULTS } from '../../mcp/limits';
import type { ClientContext } from '../../mcp/types';
import type { Confinement } from '../../sandbox/confinement';
import type { ListingStore } from '../listing';
import { Subscriptions } from '../subscriptions';
import type { Diagnosis, ServerContext } from '../types';
import { Code } from './code';
import type { Live } from './live';
import type { Plan } from './plan';
import type { Roots } from './roots';
import type { StartMode } from './state';
import { confinementOf, inTurn, vetCode } from './wrappers';

/** How long a process whose code is out of date has to leave by itself, since someone waits for the next. */
const REPLACED_GRACE_MS = 30;

/** Takes an entry to a connection that is ready for calls: variables, build, plan, sign-in, handshake and first listing. */
export class Launcher {
  /** Those of the last start. */
  roots: Roots = 'none';
  diagnosis: Diagnosis = { steps: [] };
  readonly subscriptions = new Subscriptions();
  readonly code: Code;
  /** Puts each process under a debugger. Nothing times out while it is set, since a breakpoint may hold the server. */
  debugger?: Wrapper;
  /** The sandbox of the last start. */
  sandbox?: Confinement;
  private lastProcess: { graceMs?: number } = {};
  private account?: { key: string; oauth: OAuth };
  private signingIn?: Promise<void>;
  private readonly clientContext: ClientContext;

  constructor(
    private readonly context: ServerContext,
    private readonly store: ListingStore,
    private readonly events: Record<'onCodeTouched' | 'onRestartedElsewhere', () => void>,
  ) {
    this.code = new Code(context, events.onCodeTouched);
    const { sample } = context.options;
    this.clientContext = {
      ...context,
      sample: sample && ((request, signal) => sample(context.redact(request), signal)),
      timeout: () => (this.debugger ? Infinity : (context.spec().timeout ?? DEFAULTS.timeout)),
      roots: () => {
        if (this.roots === 'none') return undefined;
        return this.roots === 'workspace' ? context.workspace().folders : this.roots;
      },
    };
  }

  get isSignInDue(): boolean {
    return this.account?.oauth.challenge !== undefined;
  }

  async expand({ ask }: { ask: boolean }): Promise<Expansion> {
    const { context } = this;
    const written = context.spec();
    const { expandSpec } = await import('../../config/expand');
    const expanded = await expandSpec(written, context.ports, { ask });
    context.requireAccepted(written, expanded.inFile);
    context.secrets.add(expanded.secrets);
    await context.learnSecrets();
    return expanded;
  }

  async plan(expanded: Expansion, sources: Sources): Promise<Plan> {
    const diagnosis: Diagnosis = { steps: [] };
    this.diagnosis = diagnosis;
    const { makePlan } = await import('./plan');
    return makePlan(expanded, sources, this.context, diagnosis);
  }

  /** The running process is about to be replaced. */
  hurry(): void {
    this.lastProcess.graceMs = REPLACED_GRACE_MS;
  }

  /**
   * Neither a connection nor a failure that it gives is of older code than the disk holds. `start.mode` is read anew at
   * each step, since the user may join a quiet start.
   */
  async launch(start: { mode: StartMode }, signal: AbortSignal): Promise<Live> {
    const expanded = await this.expandFor(start, signal);
    const sandbox = await confinementOf(expanded.spec, this.context);
    signal.throwIfAborted();
    this.sandbox = sandbox;
    for (;;) {
      const changedInBuild: string[] = [];
      const attempt = this.explaining(this.attempt(expanded, start, signal, changedInBuild));
      const live = await attempt.catch(() => undefined);
      const saved = !signal.aborted && this.code.savedDuringStart(changedInBuild);
      if (!saved) return attempt;
      this.context.log.write('info', `Starting again, because ${saved} changed.`);
      this.hurry();
      await live?.connection.close(new Failure(`${this.context.log.server} was restarted.`));
    }
  }

  /** Adds what the sandbox refused meanwhile to a failure of `work`. */
  explaining<T>(work: Promise<T>): Promise<T> {
    return this.sandbox?.explaining(work) ?? work;
  }

  private expandFor(start: { mode: StartMode }, signal: AbortSignal): Promise<Expansion> {
    const expanding = this.expand({ ask: false }).catch((error: unknown) => {
      if (error instanceof NeedsValue && start.mode !== 'quiet' && !signal.aborted) return this.expand({ ask: true });
      throw error;
    });
    return unlessAborted(expanding, signal);
  }

  /** Before anything reads the code, so that no save is missed. */
  private async followCode(spec: FilledSpec, signal: AbortSignal): Promise<Sources> {
    const sources = await this.code.find(spec);
    signal.throwIfAborted();
    this.code.follow(sources);
    sources.dropStaleCaches();
    return sources;
  }

  private async attempt(
    expanded: Expansion,
    start: { mode: StartMode },
    signal: AbortSignal,
    changedInBuild: string[],
  ) {
    const { spec } = expanded;
    const confinement = this.sandbox ? [this.sandbox.wrap] : [];
    let sources = await this.followCode(spec, signal);
    if (!this.sandbox) await vetCode(spec, this.context, start, signal);
    if (spec.build) {
      const { runBuild } = await import('./build');
      const before = sources;
      this.diagnosis = { steps: [] };
      // What the build has written is no save, even if it then failed.
      await runBuild(spec, spec.build, this.context, inTurn(confinement), signal).finally(async () => {
        sources = await this.followCode(spec, signal);
        changedInBuild.push(...before.snapshot.changes({ withMissing: false }).filter(before.feedsBuild));
      });
    }
    const plan = await unlessAborted(this.plan(expanded, sources), signal);
    signal.throwIfAborted();
    this.roots = plan.roots;
    const wrap = inTurn([...(this.debugger ? [this.debugger] : []), ...confinement]);
    const oauth = start.mode === 'signIn' ? await this.oauthFor(plan.spec) : undefined;
    if (oauth && (await unlessAborted(oauth.canSignIn(), signal))) await oauth.signIn(signal);
    // The second sign-in is for a wider scope that listing may need.
    for (let signIns = 0; ; signIns++) {
      try {
        return await this.open(plan, wrap, signal);
      } catch (error) {
        if (!(error instanceof SignInNeeded) || start.mode === 'quiet' || signIns === 2) throw error;
        await this.signIn(error, start.mode, signal);
      }
    }
  }

  /** Undefined for a process, and where the entry brings its own credential or turns OAuth off. */
  async oauthFor({ target, oauth, headers }: FilledSpec): Promise<OAuth | undefined> {
    const hasCredential = Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');
    if (target.kind !== 'http' || oauth === false || hasCredential) return undefined;
    const { OAuth } = await import('../../mcp/auth/oauth');
    const key = hashOf([target.url, oauth]);
    if (this.account?.key !== key)
      this.account = { key, oauth: new OAuth(target.url, oauth ?? {}, this.clientContext) };
    await this.account.oauth.store.load();
    return this.account.oauth;
  }

  /** Calls that are refused together share one question and one browser tab. */
  signIn(refusal: SignInNeeded, mode: StartMode, signal: AbortSignal): Promise<void> {
    this.signingIn ??= this.askAndSignIn(refusal, mode, signal).finally(() => {
      this.signingIn = undefined;
    });
    return this.signingIn;
  }

  private async askAndSignIn(refusal: SignInNeeded, mode: StartMode, signal: AbortSignal): Promise<void> {
    const { ports, secrets } = this.context;
    const oauth = this.account?.oauth;
    if (!oauth?.challenge) return;
    const confirm = () => ports.ask.confirm(refusal.message, 'Its sign-in page opens in your browser.', 'Sign in');
    if (mode !== 'signIn' && !(await unlessAborted(confirm(), signal))) throw refusal;
    await oauth.signIn(signal).catch((error: unknown) => Promise.reject(maskedFailure(error, secrets)));
  }

  private async open(plan: Plan, wrap: Wrapper, stop: AbortSignal): Promise<Live> {
    const { context, store, subscriptions, diagnosis } = this;
    const own: typeof this.lastProcess = {};
    this.lastProcess = own;
    const { openLive } = await import('./open');
    return openLive(plan, stop, {
      context,
      store,
      subscriptions,
      diagnosis,
      client: this.clientContext,
      oauth: () => this.oauthFor(plan.spec),
      supervision: { wrap, graceMs: () => own.graceMs },
      isDebugged: this.debugger !== undefined,
      onRestartedElsewhere: () => {
        if (own === this.lastProcess) this.events.onRestartedElsewhere();
      },
    });
  }
}
