import { Failure } from '../../shared/failure';
import { messageOf } from '../../shared/text';
import { isSandboxed } from '../config/sandbox';
import type { Debugger } from '../launch/debug/types';
import { ConfiguredServer } from './configured';
import { blockIn, type StartMode } from './lifecycle/state';
import type { Diagnosis } from './types';

/** Adds the user's own actions, which alone set or lift a Stop. Only `debug` rejects: `state` tells the outcome. */
export class ManagedServer extends ConfiguredServer {
  start(): Promise<void> {
    this.setStopped(false);
    return this.life.start('ask');
  }

  async stop(): Promise<void> {
    if (!this.mayRun) return;
    this.setStopped(true);
    this.debugging.set(undefined);
    await Promise.all([this.life.close('was stopped', { kind: 'stopped' }), this.stopSaved]);
  }

  restart(): Promise<void> {
    this.setStopped(false);
    return this.rerun('ask');
  }

  /** Runs it under the debugger, also after restarts, until that detaches. Rejects if it cannot be debugged at all. */
  async debug(editor: Debugger): Promise<void> {
    this.context.catchUp(this);
    if (isSandboxed(this.spec)) {
      const message = `${this.spec.name} runs in a sandbox, which no debugger can enter. Take it out to debug it.`;
      throw new Failure(message, [{ kind: 'changeSandbox' }]);
    }
    if (!this.mayRun) throw new Failure(this.refusal ?? '');
    const { definition } = this;
    const wrapper = await this.debugging.prepare(editor);
    if (!this.mayRun || this.definition !== definition) return;
    this.setStopped(false);
    await this.debugging.begin(wrapper);
  }

  endDebugging(): void {
    this.debugging.end();
  }

  async refresh(): Promise<void> {
    if (!this.isUsableNow()) return;
    this.store.changes = undefined;
    if (!this.life.live) return this.start();
    await this.use((live) => Promise.all([live.survey(), live.relist()])).catch(this.warn);
    this.store.touch();
  }

  signIn(): Promise<void> {
    this.setStopped(false);
    return this.rerun('signIn');
  }

  /** With `deletedKey`, only if that secret held its account, which another window has signed out of. */
  async signOut(deletedKey?: string): Promise<void> {
    if (!this.mayRun) return;
    try {
      const { spec } = await this.launcher.expand({ ask: false });
      const oauth = await this.launcher.oauthFor(spec);
      if (!oauth || !this.mayRun || (deletedKey && deletedKey !== oauth.store.key)) return;
      await this.life.close('was signed out', { kind: this.isStopped ? 'stopped' : 'needsSignIn' });
      await oauth.signOut();
      this.store.forget();
    } catch (error) {
      if (this.mayRun && !deletedKey) this.life.abandon('could not be signed out', error);
    }
  }

  async diagnose(): Promise<Diagnosis> {
    this.context.catchUp(this);
    await this.life.start('ask');
    const { state } = this;
    const failure = this.isStopped && state.kind === 'failed' ? { failure: state } : undefined;
    if (this.isStopped) await this.stop();
    return this.context.secrets.mask({ ...this.launcher.diagnosis, ...failure });
  }

  private get mayRun(): boolean {
    return !blockIn(this.life.state);
  }

  private setStopped(isStopped: boolean): void {
    this.context.catchUp(this);
    if (!this.mayRun || isStopped === this.isStopped) return;
    const { stops, log } = this.context;
    this.isStopped = isStopped;
    this.stopSaved = (isStopped ? stops.set(this.id, true) : stops.delete(this.id)).catch((error: unknown) =>
      log.write('warn', `${isStopped ? 'Stop' : 'Start'} holds only until the window closes: ${messageOf(error)}`),
    );
  }

  private rerun(mode: StartMode): Promise<void> {
    this.store.changes = undefined;
    return this.life.restart(mode);
  }
}
