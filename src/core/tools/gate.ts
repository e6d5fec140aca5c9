import { describeProblems, type CallOutcome } from '../../shared/calls';
import { Failure } from '../../shared/failure';
import { isObject, type JsonObject } from '../../shared/json';
import type { ToolResult } from '../../shared/mcp';
import { count, messageOf } from '../../shared/text';
import type { Ports } from '../ports';
import type { Server } from '../servers/types';
import { traceCall } from '../tracing/spans';
import type { check } from './check';
import { Grants } from './grants';
import { approvalRule } from './policy';
import type { Caller, CallRequest, Catalog, CatalogTool, Gate } from './types';

type Refusal = Extract<CallOutcome, { message: string }>;
type Verdict = { args: JsonObject } | Refusal;

const MINUTE = 60_000;

/** The one way to call a tool: validation, policy, approval, rate limit, then the server. */
export function createGate({ ports, catalog }: { ports: Ports; catalog: Catalog }): Gate {
  const grants = new Grants(ports.storageDir);
  const recentCalls = new WeakMap<Server, number[]>();
  let checkValue: typeof check;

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

  function validate({ tool }: CatalogTool, args: unknown): Verdict {
    if (!isObject(args)) return { status: 'invalid', message: `The arguments of ${tool.name} must be a JSON object.` };
    const problems = checkValue(tool.inputSchema, args);
    if (!problems?.length) return { args };
    return {
      status: 'invalid',
      message: `Invalid arguments for ${tool.name}: ${describeProblems(problems)}.`,
      problems,
    };
  }

  async function approve(entry: CatalogTool, args: JsonObject, caller: Exclude<Caller, 'user'>, signal: AbortSignal) {
    warm(entry);
    const canRemember = approvalRule(entry) === 'ask';
    const { name: tool, description = '' } = entry.tool;
    const changes = canRemember ? await grants.changesSinceGrant(entry) : undefined;
    let request = { server: entry.server.spec.name, tool, description, arguments: args, canRemember, changes };
    for (let invalid: string | undefined; ;) {
      signal.throwIfAborted();
      const answer = await caller.approve({ ...request, invalid }, signal);
      signal.throwIfAborted();
      if (!answer.allow) {
        const message = `The user denied this call${answer.reason ? `: ${answer.reason}` : '.'}`;
        return { status: 'denied', message } satisfies Refusal;
      }
      request = { ...request, arguments: answer.arguments ?? request.arguments };
      const verdict = validate(entry, request.arguments);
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

  function countCall(server: Server): void {
    const { name, maxCallsPerMinute: limit } = server.spec;
    if (limit === undefined) return;
    const now = performance.now();
    const times = (recentCalls.get(server) ?? []).filter((time) => now - time < MINUTE);
    if (times.length >= limit) {
      const wait = Math.ceil(((times[0] ?? now) + MINUTE - now) / 1000);
      throw new Failure(
        `"${name}" allows ${count(limit, 'call')} a minute (maxCallsPerMinute). Try again in ${wait} s.`,
      );
    }
    recentCalls.set(server, [...times, now]);
  }

  function outputWarning({ tool: { outputSchema } }: CatalogTool, { isError, structuredContent }: ToolResult) {
    if (!outputSchema || isError) return [];
    if (structuredContent === undefined) return ['The tool declares an output schema but sent no structured content.'];
    const problems = checkValue(outputSchema, structuredContent);
    if (!problems) return ["The result could not be checked against the tool's output schema."];
    return problems.length
      ? [`The result does not match the tool's output schema: ${describeProblems(problems)}.`]
      : [];
  }

  async function run(request: CallRequest, meta?: JsonObject): Promise<CallOutcome> {
    const { caller, signal } = request;
    let args = request.arguments;
    let turn: Promise<void> | undefined;
    let sent = false;
    try {
      checkValue ??= (await import('./check')).check;
      // A cached list may be stale. What was checked and approved must be the tool that the live server lists.
      for (let entry = current(request); ;) {
        let verdict = validate(entry, args);
        if ('args' in verdict && caller !== 'user' && needsApproval(entry, caller.chatId))
          verdict = await approve(entry, verdict.args, caller, signal);
        if ('args' in verdict) {
          args = verdict.args;
          await (turn ??= Promise.resolve(request.beforeSend?.()));
        } else if (verdict.status === 'denied') return verdict;
        signal.throwIfAborted();
        const checked = entry;
        if (current(request).server === checked.server) await checked.server.connect(signal);
        entry = current(request);
        if (entry.tool !== checked.tool || entry.server !== checked.server) continue;
        if ('status' in verdict) return verdict;

        const { server, tool } = entry;
        signal.throwIfAborted();
        countCall(server);
        const start = performance.now();
        sent = true;
        const { onProgress, elicit } = request;
        const answer = await server.callTool(tool.name, verdict.args, { signal, onProgress, elicit, meta });
        const durationMs = performance.now() - start;
        const warnings: string[] = outputWarning(entry, answer);
        // What the agent reads is stored in the chat and sent to the model's provider.
        const result = caller !== 'user' && caller.chatId ? server.redact(answer) : answer;
        if (result !== answer) warnings.push('A credential in this result is shown as ***.');
        if (server.takeReset())
          warnings.push('The server was restarted before this call, so its earlier state is gone.');
        const edited = args === request.arguments ? undefined : { editedArguments: verdict.args };
        return { status: result.isError ? 'error' : 'ok', result, durationMs, warnings, ...edited };
      }
    } catch (error) {
      if (!signal.aborted)
        return { status: 'failed', message: messageOf(error), fixes: error instanceof Failure ? error.fixes : [] };
      return {
        status: 'cancelled',
        message: sent ? 'Stopped while running; it may have had effects.' : 'Stopped before it ran.',
      };
    }
  }

  return {
    call: (request) => traceCall(ports, request.tool, (meta) => run(request, meta)),
    needsApproval,
    warm,
    grants,
  };
}
