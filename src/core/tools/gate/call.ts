// One call on its way through the gate: validation, policy, approval, then the server between the steps.
import { isVisibleTo } from '../../../shared/apps';
import type { CallOutcome, Revision } from '../../../shared/calls';
import { ErrorReply } from '../../../shared/error-reply';
import { Failure } from '../../../shared/failure';
import { isObject, type JsonObject } from '../../../shared/json';
import { messageOf } from '../../../shared/text';
import { connectionKey } from '../../config/sameness';
import type { ReadStderr } from '../../servers/types';
import { whyBarred } from '../operations';
import type { CallRequest, CatalogTool, GateParts, Operation, Refusal, Sessions } from '../types';
import { approve, mustAsk, type Proposal } from './approval';
import { asListed, validate, type ValidArguments } from './arguments';
import { convert } from './convert';
import { createSteps, type AllowedCall, type Answer, type GateStep } from './steps';

const WAS_RESET = 'The server was restarted before this call, so its earlier state is gone.';

/** A tool and the definition of its server, as they were when the call was judged. */
type Judged = CatalogTool & { connection: string };

export function createCallRunner(gate: GateParts) {
  const steps = createSteps(gate.registry, gate.ports);
  const own: Record<'user' | 'extension', Sessions> = { user: new Map(), extension: new Map() };
  return (request: CallRequest, meta?: JsonObject): Promise<CallOutcome> => {
    const { caller } = request;
    const sessions = 'chat' in caller ? caller.sessions : own[caller.kind];
    return new Call(gate, { ...request, steps, sessions, meta }).run();
  };
}

class Call {
  /** What the user allowed in place of the caller's arguments. */
  private edited: JsonObject | undefined;
  /** The caller's arguments as they were converted, unless the user then edited them. */
  private conversion: ReturnType<typeof convert>;
  private isSent = false;
  private wasReset = false;
  private readStderr?: ReadStderr;

  constructor(
    private readonly gate: GateParts,
    private readonly request: CallRequest & { steps: GateStep[]; sessions: Sessions; meta?: JsonObject },
  ) {}

  /** Never rejects. */
  async run(): Promise<CallOutcome> {
    let outcome: CallOutcome | undefined;
    try {
      await this.gate.registry.learnSecrets();
      while (!outcome) outcome = await this.attempt();
    } catch (error) {
      outcome = this.unanswered(error);
    }
    if (this.wasReset && 'message' in outcome) outcome.message += ` ${WAS_RESET}`;
    if (this.wasReset && 'warnings' in outcome) outcome.warnings.push(WAS_RESET);
    const hasFailed = outcome.status === 'error' || outcome.status === 'failed';
    const stderr = hasFailed ? await this.readStderr?.() : undefined;
    return { ...outcome, ...this.revision, ...(stderr && { stderr }) };
  }

  private get revision(): Revision {
    if (this.edited) return { editedArguments: this.edited };
    return this.conversion ? { editedArguments: this.conversion.args.shown, converted: this.conversion.note } : {};
  }

  /** Only a model's arguments are converted. Those of a person or a program are meant as they are. */
  private check(judged: Judged): ValidArguments | Refusal {
    const { caller, arguments: given } = this.request;
    const verdict = validate(judged, this.edited ?? given, caller.kind === 'user' && caller.sendAnyway);
    const mayConvert = 'status' in verdict && 'chat' in caller && caller.kind !== 'app' && !this.edited;
    this.conversion = mayConvert ? convert(judged, given, verdict) : undefined;
    return this.conversion?.args ?? verdict;
  }

  /** Undefined when the tool or the policy turns out to differ from what was judged. The user's edits are kept. */
  private async attempt(): Promise<CallOutcome | undefined> {
    const { gate, request } = this;
    const { caller, signal } = request;
    signal.throwIfAborted();
    const judged = this.current();
    // The call that became this task was checked and allowed before it was sent.
    if (request.task) {
      const sent = isObject(request.arguments) ? request.arguments : {};
      return this.sendWrapped(judged, { shown: sent, sent, restored: [] });
    }
    let args = this.check(judged);
    // A cached list may be stale, so only the live tool can refuse a call.
    if ('status' in args) return (await this.confirm(judged)) ? args : undefined;

    const isCurrent = () => this.isAsJudged(judged);
    let unasked: Proposal | undefined =
      caller.kind === 'user'
        ? undefined
        : { entry: judged, args, converted: this.conversion?.note, caller, signal, isCurrent };
    if (unasked && mustAsk(gate, unasked)) {
      const answer = await approve(gate, unasked);
      if (!answer || 'status' in answer) return answer;
      if (answer.shown !== args.shown) this.edited = answer.shown;
      args = answer;
      unasked = undefined;
    }
    await request.onAllowed?.(this.revision.editedArguments, this.revision.converted);
    if (!(await this.confirm(judged))) return undefined;
    // A grant can be revoked while the call waits for its turn.
    if (unasked && mustAsk(gate, unasked)) return undefined;
    signal.throwIfAborted();
    return this.sendWrapped(judged, args);
  }

  /** Whether the live tool is the one that was judged. Connecting replaces a cached list with the live one. */
  private async confirm(judged: Judged): Promise<boolean> {
    const { caller, signal } = this.request;
    signal.throwIfAborted();
    if (this.isAsJudged(judged)) await judged.server.connect(signal);
    if (caller.kind !== 'user') this.gate.catalog.rereadSwitches(judged.server);
    return this.isAsJudged(judged);
  }

  /** The tool as it is now. Settings, lists and switches can change while a call waits. */
  private current(): Judged {
    const { catalog } = this.gate;
    const { caller, tool: asked } = this.request;
    const { server } = asked;
    const { name } = asked.tool;
    if (server.refusal) throw new Failure(server.refusal);
    const barred = asked.operation && whyBarred(catalog, asked);
    if (barred) throw new Failure(barred);
    const entry = asked.operation ? asked : catalog.toolOf(server, name);
    if (!entry)
      throw new Failure(`The server "${server.spec.name}" no longer offers ${name}, or the settings block it.`);
    if (entry.tool.problem) throw new Failure(`${name} cannot be called. ${entry.tool.problem}`);
    if (caller.kind === 'app' && (caller.server !== server || !isVisibleTo('app', entry.tool)))
      throw new Failure(`${name} is not among the tools that this app may call.`);
    if (caller.kind !== 'user' && caller.kind !== 'app' && !isVisibleTo('model', entry.tool))
      throw new Failure(`${name} is only for its server's apps.`);
    if (caller.kind !== 'user' && !catalog.isOn(server, entry.tool))
      throw new Failure(`${name} is switched off. Tick it in the Servers view to let the agent use it.`);
    if ('chat' in caller && caller.excludes(entry)) throw new Failure(`${name} is switched off for this chat.`);
    return { ...entry, connection: connectionKey(server.spec) };
  }

  private isAsJudged({ tool, connection }: Judged): boolean {
    const now = this.current();
    return now.tool === tool && now.connection === connection;
  }

  private sendWrapped(judged: Judged, args: ValidArguments): Promise<Answer> {
    const send = () => this.send(judged, args);
    return this.request.around?.(args.sent, send) ?? send();
  }

  private async send(judged: Judged, { sent, restored, overruled }: ValidArguments): Promise<Answer> {
    const { server, tool } = judged;
    const { caller, steps, sessions, signal, onProgress, elicit, onTask, task, meta } = this.request;
    const onSend = (session: string) => {
      // A step or a sign-in can come between the checks and the sending, and take minutes.
      if (!this.isAsJudged(judged)) throw new Failure(`${tool.name} changed meanwhile, so it was not run.`);
      this.wasReset ||= (sessions.get(server.id) ?? session) !== session;
      this.isSent = true;
      sessions.set(server.id, session);
      this.request.onSend?.(session);
    };
    const call: AllowedCall = { server, tool: asListed(judged), arguments: sent, restored, caller };
    // A task's call has been through these, and a refusal now would lose its result.
    for (const step of task ? [] : steps) if (step.before) await step.before(call);
    const onStderr = (read: ReadStderr) => (this.readStderr = read);
    const send: Operation['send'] = judged.operation?.send ?? ((...given) => server.callTool(tool.name, ...given));
    const start = performance.now();
    const result = await send(sent, { signal, onProgress, elicit, onTask, task, meta, onSend, onStderr });
    const answer: Answer = {
      status: result.isError ? 'error' : 'ok',
      result,
      durationMs: performance.now() - start,
      warnings: overruled ? [`Sent although the arguments break the tool's schema: ${overruled}.`] : [],
    };
    for (const step of steps) if (step.after) await step.after(call, answer);
    return answer;
  }

  private unanswered(error: unknown): CallOutcome {
    if (!this.request.signal.aborted) {
      const data = error instanceof ErrorReply && error.data !== undefined ? { data: error.data } : {};
      return {
        status: 'failed',
        message: messageOf(error),
        fixes: error instanceof Failure ? error.fixes : [],
        ...data,
      };
    }
    const message = this.isSent ? 'Stopped while running; it may have had effects.' : 'Stopped before it ran.';
    return { status: 'cancelled', message };
  }
}
