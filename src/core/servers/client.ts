// The SDK's client, with our answers to what a server may ask of it.
import { basename } from 'node:path';
import { pathToFileURL } from 'node:url';
import {
  Client,
  type ElicitRequestParams,
  type ElicitResult,
  type jsonSchemaValidator,
} from '@modelcontextprotocol/client';
import { version } from '../../../package.json';
import type { Elicitation, ElicitationAnswer } from '../../shared/mcp';
import { unlessAborted } from './errors';
import { readMessages } from './lenient';
import { LIMITS } from './limits';
import { isSafePage } from './network';
import type { OpenRequest, Requests } from './requests';
import type { ServerContext } from './types';

const PROBE_MS = 5_000;

/** The gate checks schemas, and keeps a result that fails the check. */
const NO_VALIDATION: jsonSchemaValidator = {
  getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
};

export function createClient(context: ServerContext, requests: Requests, mode: 'legacy' | 'auto'): Client {
  const { log, options } = context;
  const client = new Client(
    { name: 'mcp-agent', title: 'MCP Agent', version },
    {
      capabilities: {
        roots: { listChanged: true },
        elicitation: { form: { applyDefaults: true }, url: {} },
        ...(options.sample && { sampling: {} }),
      },
      jsonSchemaValidator: NO_VALIDATION,
      versionNegotiation: { mode, probe: { timeoutMs: PROBE_MS } },
      logger: { warn: (text: unknown) => log.relay('warn', String(text)) },
    },
  );
  client.onerror = (error) => log.relay('debug', error.message);
  client.setRequestHandler('roots/list', () => ({
    roots: context.workspace().folders.map((folder) => ({ uri: pathToFileURL(folder).href, name: basename(folder) })),
  }));
  client.setRequestHandler('elicitation/create', ({ params }, { mcpReq }) =>
    elicit(context, requests, params, mcpReq.signal),
  );
  if (!options.sample) return client;

  const sample = options.sample.bind(options);
  client.setRequestHandler('sampling/createMessage', async ({ params }, { mcpReq }) => {
    if (params.tools?.length) throw new Error('MCP Agent does not offer tools in sampling.');
    const { systemPrompt, maxTokens } = params;
    const request = { server: log.server, systemPrompt, maxTokens, messages: readMessages(params.messages) };
    const reply = await ask(requests, mcpReq.signal, (signal) => sample(request, signal));
    if (!reply) throw new Error('The request was cancelled.');
    return { role: 'assistant', model: reply.model, content: { type: 'text', text: reply.text } };
  });
  return client;
}

export async function elicit(
  { log, ports }: ServerContext,
  requests: Requests,
  params: ElicitRequestParams,
  signal: AbortSignal,
): Promise<ElicitResult> {
  if (params.mode === 'url' && !isSafePage(params.url)) throw new Error('Only https and loopback pages are opened.');
  const question: Elicitation = {
    server: log.server,
    message: log.mask(params.message),
    ...(params.mode === 'url' ? { mode: 'url', url: params.url } : { mode: 'form', schema: params.requestedSchema }),
  };
  const answer: ElicitationAnswer | undefined = await ask(requests, signal, (until, call) =>
    call?.options.elicit ? call.options.elicit(question, until) : ports.ask.elicit(question, until),
  );
  if (answer?.action !== 'accept') return { action: answer?.action ?? 'cancel' };
  if (question.mode === 'url') {
    await ports.browser.open(new URL(question.url).href);
    return { action: 'accept' };
  }
  return { action: 'accept', content: (answer.content ?? {}) as ElicitResult['content'] };
}

/**
 * Shows a question with the newest call that has none. Older protocols do not say which call asks, so
 * if that one ends first the question moves to another, and is withdrawn (undefined) when none is left.
 */
function ask<T>(
  requests: Requests,
  signal: AbortSignal,
  show: (signal: AbortSignal, call: OpenRequest | undefined) => Promise<T>,
): Promise<T | undefined> {
  if (requests.questions >= LIMITS.openQuestions) throw new Error('Too many questions are open at once.');
  const candidates = [...requests.open.values()].filter((request) => request.options.signal);
  const nextCall = () => candidates.findLast((request) => requests.open.has(request.token) && !request.onEnd);
  return requests.paused(async () => {
    let call = nextCall();
    do {
      const callEnded = new AbortController();
      const until = AbortSignal.any([signal, callEnded.signal]);
      if (call) call.onEnd = () => callEnded.abort();
      try {
        const answer = await unlessAborted(show(until, call), until);
        if (!until.aborted) return answer;
      } catch (error) {
        if (!until.aborted) throw error;
      } finally {
        if (call) call.onEnd = undefined;
      }
    } while (!signal.aborted && (call = nextCall()));
    return undefined;
  });
}
