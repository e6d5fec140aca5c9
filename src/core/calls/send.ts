// Asks a server for a tool, a resource or a prompt, and gives each answer the shape of a tool's result.
import type { CallOutcome } from '../../shared/calls';
import { ErrorReply } from '../../shared/error-reply';
import { Failure } from '../../shared/failure';
import type { Content, ToolResult } from '../../shared/mcp';
import { messageOf } from '../../shared/text';
import { unlessAborted } from '../abort';
import type { Registry, Server } from '../servers/types';
import type { CallRequest, Catalog, Gate } from '../tools/types';
import { jsonIn } from './capture';
import { checkedText } from './expect';
import type { ListedCall } from './types';

const METHOD_NOT_FOUND = -32601;

export interface Services {
  registry: Registry;
  catalog: Catalog;
  gate: Pick<Gate, 'call'>;
}

interface Sending extends Services {
  server: Server;
  call: ListedCall;
  signal: AbortSignal;
  /** Hears of the server's own error. A timeout or a crash is none. */
  onError: (error: unknown) => void;
}

async function callTool({ catalog, gate, server, call, signal, onError }: Sending): Promise<CallOutcome> {
  const tool = catalog.toolOf(server, call.target);
  if (!tool) throw new Failure(`The server "${call.server}" has no tool "${call.target}", or the settings block it.`);
  const around: CallRequest['around'] = (_, send) =>
    send().catch((error: unknown) => {
      onError(error);
      throw error;
    });
  const caller = { kind: 'user', sendAnyway: call.sendAnyway || call.expect?.rejected } as const;
  const outcome = await gate.call({ tool, arguments: call.arguments, caller, signal, around });
  if (!('problems' in outcome)) return outcome;
  return { ...outcome, message: `${outcome.message} To let the server judge, add "sendAnyway": true to the call.` };
}

async function readResource(server: Server, uri: string): Promise<ToolResult> {
  const content = (await server.content.readResource(uri)).map((resource): Content =>
    resource.text === undefined ? { type: 'resource', resource } : { type: 'text', text: resource.text },
  );
  return { content, structuredContent: jsonIn(checkedText({ content })) };
}

async function getPrompt(server: Server, call: ListedCall): Promise<ToolResult> {
  const messages = await server.content.getPrompt(call.target, call.arguments as Record<string, string>);
  return { content: messages.map(({ content }) => content) };
}

async function read({ server, call, signal, onError }: Sending): Promise<CallOutcome> {
  const start = performance.now();
  try {
    const reading = call.resource === undefined ? getPrompt(server, call) : readResource(server, call.resource);
    const result = await unlessAborted(reading, signal);
    return { status: 'ok', result, durationMs: performance.now() - start, warnings: [] };
  } catch (error) {
    onError(error);
    return { status: 'failed', message: messageOf(error) };
  }
}

/** An error reply counts as a result where the call expects to be rejected. */
export async function send(sending: Omit<Sending, 'onError'>): Promise<CallOutcome> {
  const { kind, expect } = sending.call;
  const start = performance.now();
  let isRejected = false;
  const onError = (error: unknown) => {
    isRejected = error instanceof ErrorReply && error.code !== METHOD_NOT_FOUND;
  };
  const outcome = await (kind === 'tool' ? callTool : read)({ ...sending, onError });
  if ('result' in outcome || !isRejected || !expect?.rejected) return outcome;
  const result: ToolResult = {
    isError: true,
    content: [{ type: 'text', text: outcome.message }],
    structuredContent: outcome.data,
  };
  return { status: 'error', result, durationMs: performance.now() - start, warnings: [], stderr: outcome.stderr };
}
