import type { CallOutcome } from '../../shared/calls';
import { Failure } from '../../shared/failure';
import type { JsonObject } from '../../shared/json';
import { messageOf } from '../../shared/text';
import type { Ports } from '../ports';
import { traceCall } from '../tracing/spans';
import type * as Checks from './check';
import { Grants } from './grants';
import { approvalRule } from './policy';
import { countCall } from './rate-limit';
import type { Caller, CallRequest, Catalog, CatalogTool, Gate, Verdict } from './types';

function unanswered(error: unknown, signal: AbortSignal, ifStopped: string): CallOutcome {
  if (signal.aborted) return { status: 'cancelled', message: ifStopped };
  return { status: 'failed', message: messageOf(error), fixes: error instanceof Failure ? error.fixes : [] };
}

/** The one way to call a tool: validation, policy, approval, rate limit, then the server. */
export function createGate({ ports, catalog }: { ports: Ports; catalog: Catalog }): Gate {
  const grants = new Grants(ports.storageDir);
  /** Loaded by the first call, to keep the validator out of activation. */
  let checks: typeof Checks;

  function needsApproval(entry: CatalogTool, chatId?: string): boolean {
    const rule = approvalRule(entry);
    return rule === 'always' || (rule === 'ask' && !grants.covers(entry, chatId));
  }

  function warm({ server }: CatalogTool): void {
    // A failure shows in the server's state, and again to the call.
    if (server.state.kind === 'idle') server.connect().catch(() => {});
  }

  /** The tool as it is now: settings and lists can change while a call waits. */
  function current({ tool: { server, tool }, caller }: CallRequest): CatalogTool {
    const { name } = server.spec;
    const entry = catalog.findOn(name, tool.name);
    if (!entry) throw new Failure(`The server "${name}" no longer offers ${tool.name}, or the settings block it.`);
    if (entry.tool.problem) throw new Failure(`${tool.name} cannot be called. ${entry.tool.problem}`);
    if (caller !== 'user' && !catalog.isOn(entry.server, entry.tool))
      throw new Failure(`${tool.name} is switched off. Tick it in the Servers view to let the agent use it.`);
    return entry;
  }

  /** Asks until the user denies the call, or allows it with valid arguments. */
  async function approve(
    entry: CatalogTool,
    args: JsonObject,
    caller: Exclude<Caller, 'user'>,
    signal: AbortSignal,
  ): Promise<Verdict> {
    warm(entry);
    const canRemember = approvalRule(entry) === 'ask';
    const { name: tool, description = '' } = entry.tool;
    const changes = canRemember ? await grants.changesSinceGrant(entry) : undefined;
    let request = { server: entry.server.spec.name, tool, description, arguments: args, canRemember, changes };
    for (let invalid: string | undefined; ;) {
      signal.throwIfAborted();
      const answer = await caller.approve({ ...request, invalid }, signal);
      signal.throwIfAborted();
      if (!answer.allow)
        return { status: 'denied', message: `The user denied this call${answer.reason ? `: ${answer.reason}` : '.'}` };
      request = { ...request, arguments: answer.arguments ?? request.arguments };
      const verdict = checks.checkArguments(entry.tool, request.arguments);
      if ('status' in verdict) {
        invalid = verdict.message;
        continue;
      }
      if (canRemember && answer.allow === 'chat' && caller.chatId) grants.allowInChat(entry, caller.chatId);
      if (canRemember && answer.allow === 'always')
        await grants.allowAlways(entry).catch((error) => {
          ports.log.write('warn', `"Always allow" could not be stored, so it counts once: ${messageOf(error)}`);
        });
      return verdict;
    }
  }

  /** Connecting replaces a cached list, which may have been stale, with the live one. */
  async function connect({ server }: CatalogTool, request: CallRequest): Promise<void> {
    request.signal.throwIfAborted();
    if (current(request).server === server) await server.connect(request.signal);
  }

  function hasChanged({ server, tool }: CatalogTool, request: CallRequest): boolean {
    const now = current(request);
    return now.server !== server || now.tool !== tool;
  }

  async function send({ server, tool }: CatalogTool, args: JsonObject, request: CallRequest, meta?: JsonObject) {
    const { caller, signal, onProgress, elicit } = request;
    const start = performance.now();
    const answer = await server.callTool(tool.name, args, { signal, onProgress, elicit, meta });
    const durationMs = performance.now() - start;
    const warnings = checks.resultWarnings(tool, answer);
    // What the agent reads is stored in the chat and sent to the model's provider.
    const result = caller !== 'user' && caller.chatId ? server.redact(answer) : answer;
    if (result !== answer) warnings.push('A credential in this result is shown as ***.');
    if (server.takeReset()) warnings.push('The server was restarted before this call, so its earlier state is gone.');
    const edited = args === request.arguments ? undefined : { editedArguments: args };
    return { status: result.isError ? 'error' : 'ok', result, durationMs, warnings, ...edited } satisfies CallOutcome;
  }

  /** Starts over, keeping the user's edits, whenever the tool turns out to differ from the one that was judged. */
  async function run(request: CallRequest, args: unknown, meta?: JsonObject): Promise<CallOutcome> {
    const { caller, signal } = request;
    const entry = current(request);
    let verdict = checks.checkArguments(entry.tool, args);
    if ('args' in verdict && caller !== 'user' && needsApproval(entry, caller.chatId))
      verdict = await approve(entry, verdict.args, caller, signal);
    if ('status' in verdict) {
      if (verdict.status === 'denied') return verdict;
      await connect(entry, request);
      return hasChanged(entry, request) ? run(request, args, meta) : verdict;
    }

    await request.beforeSend?.();
    await connect(entry, request);
    if (hasChanged(entry, request)) return run({ ...request, beforeSend: undefined }, verdict.args, meta);
    signal.throwIfAborted();
    countCall(entry.server);
    return send(entry, verdict.args, request, meta).catch((error: unknown) =>
      unanswered(error, signal, 'Stopped while running; it may have had effects.'),
    );
  }

  return {
    call: (request) =>
      traceCall(ports, request.tool, async (meta) => {
        try {
          checks ??= await import('./check');
          return await run(request, request.arguments, meta);
        } catch (error) {
          return unanswered(error, request.signal, 'Stopped before it ran.');
        }
      }),
    needsApproval,
    warm,
    grants,
  };
}
