import { setTimeout as sleep } from 'node:timers/promises';

export const LIMITS = {
  tools: 10_000,
  /** Resources, templates or prompts. */
  listItems: 50_000,
  pages: 2_000,
  schemaDepth: 100,
  resultDepth: 500,
  messageBytes: 64 * 2 ** 20,
  notificationsPerSecond: 1_000,
  openQuestions: 32,
  cookies: 50,
  errorDataChars: 20_000,
  logLineChars: 8_000,
  logCharsPerMinute: 2_000_000,
  /** For all servers together. */
  trafficBytes: 32 * 2 ** 20,
  trafficMessageChars: 250_000,
  watchedFolders: 2_000,
  /** Of one server's code. */
  sourceFiles: 5_000,
  cachedListings: 500,
  /** Removed servers whose identity a folder remembers. */
  formerServers: 500,
};

/** Seconds, for entries that set none. */
export const DEFAULTS = { timeout: 120, startTimeout: 120, httpStartTimeout: 30, connectionTtl: 300 };

/** A longer delay overflows Node's timers, which then fire at once. */
export const FOREVER_MS = 2 ** 31 - 1;

export function timerMs(seconds: number): number {
  return Math.min(seconds * 1000, FOREVER_MS);
}

/** Waits for the event, but no longer than `ms`. */
export async function within(ms: number, event: Promise<unknown>): Promise<void> {
  const timer = new AbortController();
  await Promise.race([event, sleep(ms, undefined, { signal: timer.signal })]).finally(() => timer.abort());
}
