import {
  type FetchLike,
  ProtocolError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import { once } from 'es-toolkit';
import { Failure } from '../../../shared/failure';
import type { JsonObject } from '../../../shared/json';
import { unlessAborted } from '../../abort';
import type { Target } from '../../config/spec';
import type { HttpSession } from '../../tasks';
import { handshake } from '../client';
import { replyIn, requestIn, withWellFormedReplies } from '../compat/http-replies';
import { keepListening } from '../compat/notification-stream';
import { needsDiscovery } from '../compat/offers';
import { skipUsedIds } from '../compat/rejoin';
import { onBrokenStream, withCause } from '../compat/sse';
import { Wire } from '../compat/wire';
import { Connection } from '../connection';
import { SignInNeeded } from '../errors';
import { within } from '../limits';
import { KnownOpening, type Opening } from '../opening';
import type { Attempt } from '../types';
import { withCookies } from './cookies';
import { explainHttp, isOtherContent, statusOf } from './explain';
import { openNetwork } from './network';
import { watchSession } from './session';

type HttpTarget = Extract<Target, { kind: 'http' }>;

const GOODBYE_MS = 1_000;
/** How long a server that is only guessed to speak SSE has to show it. */
const SSE_GUESS_MS = 5_000;
/** These say nothing about the transport. */
const OTHER_TROUBLE = [401, 403, 408, 429, 502, 503, 504];

class SpeaksSse extends Failure {}

/** Tries the newest protocol, then `initialize`, then the SSE transport. With `earlier`, it takes up that session. */
export async function connect(
  target: HttpTarget,
  headers: Record<string, string>,
  attempt: Attempt,
  earlier?: HttpSession,
): Promise<Connection> {
  const { context, signal, oauth, listener } = attempt;
  const { log } = context;
  const url = new URL(target.url);
  const explain = (error: unknown) => explainHttp(error, url, log.server);
  const ownHeaders = new Headers(headers);
  const known = new KnownOpening(target.url, context);
  let wire: Wire | undefined;
  const network = await openNetwork(context.ports, (id, failure) => wire?.fail(id, failure));
  const sticky = withCookies(network.fetch, url.origin);
  let fetchError: unknown;

  /** Only the transports get this fetch, and they follow no redirect out of the origin. */
  function fetchFor(kind: 'streamable' | 'sse'): FetchLike {
    const isSignedIn = () => !!oauth?.store.current.tokens;
    const watched = watchSession(sticky, { server: log.server, isInAddress: kind === 'sse', isSignedIn });
    const authorized = oauth?.authorize(watched) ?? watched;
    return async (address, init) => {
      const sent = new Headers(init?.headers);
      for (const [name, value] of ownHeaders) if (!sent.has(name)) sent.set(name, value);
      const response = await authorized(address, { ...init, headers: sent }).catch((error: unknown) => {
        fetchError = error;
        throw error;
      });
      const onEndpoint = () => {
        const id = requestIn(init)?.id as string | number | undefined;
        if (id !== undefined) wire?.fail(id, new SpeaksSse(`${log.server} answered as an SSE server does.`));
      };
      const onMessage = (message: JsonObject, text: string) => wire?.tap.readBody(message, text);
      const reply = await replyIn(response, init);
      if (!reply) return withWellFormedReplies(response, init, { onEndpoint, onMessage });
      wire?.receive(reply);
      return new Response(null, { status: 202 });
    };
  }

  /** `isGuess` bounds the wait for the transport to start. */
  async function open(kind: 'streamable' | 'sse', opening: Opening, isGuess = false): Promise<Connection> {
    signal.throwIfAborted();
    fetchError = undefined;
    const fetch = fetchFor(kind);
    const transport =
      kind === 'sse'
        ? new SSEClientTransport(url, { fetch })
        : new StreamableHTTPClientTransport(url, {
            fetch: keepListening(fetch, () => wire?.gaps.fire(), attempt.onSessionLost),
            sessionId: earlier?.id,
            protocolVersion: earlier?.protocolVersion,
          });
    const own = new Wire(transport, log);
    own.sessionId = earlier?.id;
    wire = own;
    onBrokenStream(transport, () => void own.end());
    const greet = async () => {
      if (isGuess) await unlessAborted(own.start(), AbortSignal.timeout(SSE_GUESS_MS));
      return handshake(own, context, opening);
    };
    const client = await unlessAborted(greet(), signal).catch(async (error: unknown) => {
      await own.end();
      throw withCause(error, fetchError);
    });
    if (earlier) skipUsedIds(client);
    const streaming = transport instanceof StreamableHTTPClientTransport ? transport : undefined;
    const httpSession = () =>
      streaming?.sessionId ? { id: streaming.sessionId, protocolVersion: streaming.protocolVersion } : undefined;
    const rejoin = (session: HttpSession) => connect(target, headers, { ...attempt, signal: own.ended }, session);
    listener?.exited.addEventListener('abort', () => void own.end());
    const close = once(async (options?: { keepsSession: boolean }) => {
      // An earlier session may hold further tasks.
      if (!own.ended.aborted && streaming && !earlier && !options?.keepsSession) {
        const goodbye = streaming.terminateSession().catch(() => {});
        await within(GOODBYE_MS, goodbye);
      }
      await own.end();
      await network.close();
      if (!earlier) await listener?.close();
    });
    const explainEnd = () =>
      (listener?.exited.reason as Failure | undefined) ?? new Failure(`The connection to ${log.server} was cut.`);
    const channel = { client, wire: own, kind, known, explain, explainEnd, httpSession, rejoin, close };
    return new Connection({ ...channel, output: listener?.output }, context);
  }

  /** Whatever refuses the probe, be it a gateway that wants a token for it, may still let `initialize` through. */
  async function streamable(): Promise<Connection> {
    let probeError: unknown;
    try {
      if (known.get() !== 'initialize') return await open('streamable', 'discover');
    } catch (error) {
      if (wire?.hasSentInitialize) throw error;
      probeError = explain(error);
    }
    try {
      const connection = await open('streamable', 'initialize');
      if (oauth && probeError instanceof SignInNeeded) oauth.challenge = undefined;
      return connection;
    } catch (error) {
      if (probeError instanceof SignInNeeded) throw probeError;
      // A server that was only slow to wake may speak nothing but the newest protocol.
      if (needsDiscovery(error)) return open('streamable', 'discover');
      throw error;
    }
  }

  async function negotiate(): Promise<Connection> {
    if (earlier) return open('streamable', 'initialize');
    if (target.transport === 'sse') return open('sse', 'initialize');
    try {
      return await streamable();
    } catch (error) {
      if (!maySpeakSse(error)) throw error;
      return open('sse', 'initialize', true).catch((second: unknown) => {
        const isSse = wire?.hasSentInitialize || second instanceof SignInNeeded;
        throw isSse ? second : error;
      });
    }
  }

  try {
    return await negotiate();
  } catch (error) {
    await network.close();
    throw explain(error) ?? error;
  }
}

function maySpeakSse(error: unknown): boolean {
  const status = statusOf(error) ?? 0;
  if (error instanceof ProtocolError) return error.data instanceof SpeaksSse;
  return isOtherContent(error) || (status >= 400 && !OTHER_TROUBLE.includes(status));
}
