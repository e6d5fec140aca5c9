import { isLoopback } from '../../network/loopback';
import type { ReplyBuilder } from '../reply';
import type { ModelEvent } from '../types';

/** How long a model may stay silent, in milliseconds. */
export interface SilenceLimits {
  /** Until the user is told that nothing is arriving. */
  notice: number;
  /** Before any output: a model may be loading, reading a long prompt or reasoning unseen. */
  first: number;
  next: number;
}

const LIMITS: SilenceLimits = { notice: 20_000, first: 300_000, next: 120_000 };

/** Ollama sends nothing until a call is whole, which on a slow machine takes many minutes. */
const LOCAL_LIMITS: SilenceLimits = { ...LIMITS, first: 1_800_000, next: 1_800_000 };

/** A server on this machine may be Ollama on any port. */
export function silenceLimitsOf(provider: string, baseUrl = ''): SilenceLimits {
  return provider === 'ollama' || isLoopback(baseUrl) ? LOCAL_LIMITS : LIMITS;
}

export type Silence = ReturnType<typeof watchSilence>;

/** Its signal aborts when the user stops the request, or when `reset` has not been called for too long. */
export function watchSilence(
  reply: ReplyBuilder,
  name: string,
  onEvent: (event: ModelEvent) => void,
  limits: SilenceLimits,
) {
  const controller = new AbortController();
  const abort = () => controller.abort();
  reply.request.signal.addEventListener('abort', abort);
  let silentMs = 0;
  const timer = setInterval(() => {
    if (silentMs === 0) onEvent({ type: 'waiting', text: `Still waiting for ${name}…` });
    silentMs += limits.notice;
    silence.stalled = silentMs >= (reply.isEmpty ? limits.first : limits.next);
    if (silence.stalled) abort();
  }, limits.notice);

  const silence = {
    signal: controller.signal,
    stalled: false,
    abort,
    reset() {
      silentMs = 0;
      timer.refresh();
    },
    dispose() {
      clearInterval(timer);
      reply.request.signal.removeEventListener('abort', abort);
    },
  };
  return silence;
}
