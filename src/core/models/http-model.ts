import { setTimeout as sleep } from 'node:timers/promises';
import { duration } from '../../shared/text';
import { hashOf } from '../hash';
import type { Ports } from '../ports';
import { chatWire } from './chat-request';
import { createClient } from './client';
import { contextWindowIn } from './context-window';
import { BrokenAnswer, exchange } from './exchange';
import { explain, type Fault, faultOf, isPassing, waitingText } from './failures';
import { ollamaContextWindow } from './ollama';
import { AZURE } from './providers';
import { ReplyBuilder } from './reply';
import { responsesWire } from './responses';
import { type Patience, watchSilence } from './silence';
import type { Endpoint, Model, ModelEvent, ModelFailure, ModelReply, ModelRequest } from './types';
import type { Feature } from './wire';

interface ModelOptions {
  endpoint: Endpoint;
  name: string;
  api: 'auto' | 'chat' | 'responses';
  ports: Pick<Ports, 'log' | 'fetch'>;
  patience?: Patience;
}

const RETRY_WAITS_MS = [1000, 2000, 4000];
const LONGEST_WAIT_MS = 60_000;

/** The words by which an endpoint refuses each optional part of a request. */
const REFUSALS: [Feature, RegExp][] = [
  ['usage', /stream_options|include_usage/],
  ['maxTokens', /'max_tokens' is not supported/],
  ['encryptedReasoning', /encrypted content is not supported|'include'/i],
  ['reasoningSummary', /'reasoning(\.\w+)?' is not supported|reasoning\.summary|reasoning summar/i],
];

function brokenAnswer(how: BrokenAnswer['how'], { baseUrl }: Endpoint, name: string): ModelFailure {
  const message = {
    stalled: `${name} stopped responding; retry, or check the server at ${baseUrl}.`,
    cut: `The connection to ${baseUrl} closed before the reply was complete; retry.`,
    garbled: `${baseUrl} sent a broken piece of the reply; retry.`,
    endless: `${baseUrl} sent far more than any reply holds; check the server, and retry.`,
    foreign: `${baseUrl} did not answer like a model API; check the base URL, which usually ends in /v1.`,
  }[how];
  return { kind: how === 'stalled' ? 'stalled' : 'other', message };
}

/** A model behind an OpenAI-style HTTP API. It learns what its endpoint refuses, and asks again without it. */
export function createModel({ endpoint, name, api, ports: { log, fetch }, patience }: ModelOptions): Model {
  const client = createClient(endpoint, fetch);
  const refused = new Set<Feature>();
  const withheld = new WeakSet<object>();
  const prefersResponses =
    endpoint.provider === 'openai' || (endpoint.provider === AZURE && !endpoint.query['api-version']);
  let responses = api === 'auto' ? prefersResponses : api === 'responses';
  const connect = () => {
    const origin = hashOf([endpoint.baseUrl, name, responses]);
    return { origin, wire: (responses ? responsesWire : chatWire)({ endpoint, name, origin, refused, withheld }) };
  };
  let current = connect();

  function withhold(parts: object[]): boolean {
    const fresh = parts.filter((part) => !withheld.has(part));
    for (const part of fresh) withheld.add(part);
    return fresh.length > 0;
  }

  /** Gives up whatever the endpoint objected to. Each thing is given up once, so asking again always ends. */
  function giveWay({ status, words, network }: Fault, { messages }: ModelRequest): boolean {
    if (network || status === 401 || status === 429) return false;
    const feature = REFUSALS.find(([one, pattern]) => !refused.has(one) && pattern.test(words))?.[0];
    if (feature) return Boolean(refused.add(feature));
    if (/image|vision|multi-?modal/i.test(words)) {
      return withhold(messages.flatMap((message) => (message.role === 'assistant' ? [] : (message.images ?? []))));
    }
    if (/encrypted.content|reasoning_(content|details)|signature/i.test(words)) {
      return withhold(messages.flatMap((message) => (message.role === 'assistant' && message.replay) || []));
    }
    const lacksResponses = /operation.*(unsupported|not work)|model (is )?not supported|responses api/i.test(words);
    if (api !== 'auto' || !responses || !(lacksResponses || (status === 404 && !/model|deployment/i.test(words))))
      return false;
    responses = false;
    return true;
  }

  async function attempt(request: ModelRequest, onEvent: (event: ModelEvent) => void): Promise<[ModelReply, Fault?]> {
    const { wire, origin } = current;
    const reply = new ReplyBuilder(request, onEvent);
    const reader = wire.read(reply);
    let end: ModelReply['end'];
    let fault: Fault | undefined;
    try {
      await exchange(client, wire, reader, reply, watchSilence(reply, name, onEvent, patience));
      end = reply.end ?? 'done';
    } catch (error) {
      if (request.signal.aborted) end = 'aborted';
      else if (error instanceof BrokenAnswer) end = brokenAnswer(error.how, endpoint, name);
      else end = explain((fault = faultOf(error, endpoint)), endpoint, name);
    }
    const data = reader.finish();
    // Once the listener has heard part of a reply, asking again would repeat it.
    return [
      { ...reply.finish(end), ...(data !== undefined && { replay: { origin, data } }) },
      reply.isEmpty ? fault : undefined,
    ];
  }

  async function stream(request: ModelRequest, onEvent: (event: ModelEvent) => void): Promise<ModelReply> {
    const waits = [...RETRY_WAITS_MS];
    for (;;) {
      const started = performance.now();
      const [reply, fault] = await attempt(request, onEvent);
      const outcome = typeof reply.end === 'string' ? reply.end : reply.end.message;
      if (log.isDebug()) log.write('debug', `Model ${name}, ${duration(performance.now() - started)}: ${outcome}`);
      if (reply.end === 'done' && endpoint.provider === 'ollama')
        model.contextWindow = (await ollamaContextWindow(client, name)) ?? model.contextWindow;
      if (!fault) return reply;

      if (typeof reply.end !== 'string' && reply.end.kind === 'contextFull') {
        model.contextWindow = contextWindowIn(fault.words) ?? model.contextWindow;
        return reply;
      }
      if (giveWay(fault, request)) {
        log.write('info', `Asking ${name} again without what it refused: ${fault.detail}`);
        current = connect();
        continue;
      }
      const backoff = waits.shift();
      const wait = fault.retryAfterMs ?? backoff ?? 0;
      if (!isPassing(fault) || backoff === undefined || wait > LONGEST_WAIT_MS) return reply;
      onEvent({ type: 'waiting', text: waitingText(fault, Math.ceil(wait / 1000)) });
      // A stop ends the wait, and the next attempt reports it.
      await sleep(wait, undefined, { signal: request.signal }).catch(() => undefined);
    }
  }

  const model: Model = { name, provider: endpoint.provider, maxTools: 128, stream };
  return model;
}
