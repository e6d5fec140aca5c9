import { setTimeout as sleep } from 'node:timers/promises';
import type { FetchLike } from '@modelcontextprotocol/client';
import { Failure, NetworkFailure } from '../../../shared/failure';
import { withWellFormedBody } from '../compat/auth-replies';

const REQUEST_MS = 30_000;
const RETRY_MS = [250, 500, 1_000];
const BUSY = [429, 503, 504];

/** The authorization server gave no verdict, so the sign-in stands and a new one would not help. */
export class Outage extends Failure {}

/** Requests of one flow for the authorization server, which are tried again while it is down. */
export class AuthFetch {
  /** The SDK swallows errors and carries on with guessed addresses, so this ends every later request too. */
  outage?: Outage;

  constructor(
    private readonly inner: FetchLike,
    private readonly signal?: AbortSignal,
  ) {}

  readonly fetch: FetchLike = async (url, init) => {
    const timeout = AbortSignal.timeout(REQUEST_MS);
    const signal = this.signal ? AbortSignal.any([this.signal, timeout]) : timeout;
    // Elsewhere, 500 and 502 are also how servers say that they have no such thing.
    const isForTokens = init?.body instanceof URLSearchParams;
    const isDown = (status: number) => BUSY.includes(status) || (isForTokens && status >= 500);
    const { host } = new URL(url);
    for (let tries = 0; !this.outage; tries++) {
      const answer = await this.inner(url, { ...init, signal }).catch((error: unknown) => {
        if (error instanceof NetworkFailure) return error;
        if (timeout.aborted) return new NetworkFailure(`No answer came from ${host}.`);
        throw error;
      });
      const isAnswered = !(answer instanceof NetworkFailure);
      if (isAnswered && !isDown(answer.status)) return withWellFormedBody(answer);
      if (isAnswered) await answer.body?.cancel();
      const delay = isAnswered || answer.how ? RETRY_MS[tries] : undefined;
      if (delay) await sleep(delay);
      else {
        const cause = isAnswered ? `${host} answered with HTTP ${answer.status}. Try again later.` : answer.message;
        this.outage = new Outage(`The authorization server is not available. ${cause}`);
      }
    }
    throw this.outage;
  };
}
