import { Failure } from '../../shared/failure';
import { count } from '../../shared/text';
import type { Server } from '../servers/types';

const MINUTE = 60_000;

const recentCalls = new WeakMap<Server, number[]>();

/** Counts a call against the server's `maxCallsPerMinute`, or refuses it. */
export function countCall(server: Server): void {
  const { name, maxCallsPerMinute: limit } = server.spec;
  if (limit === undefined) return;
  const now = performance.now();
  const times = (recentCalls.get(server) ?? []).filter((time) => now - time < MINUTE);
  if (times.length >= limit) {
    const wait = Math.ceil(((times[0] ?? now) + MINUTE - now) / 1000);
    throw new Failure(`"${name}" allows ${count(limit, 'call')} a minute (maxCallsPerMinute). Try again in ${wait} s.`);
  }
  recentCalls.set(server, [...times, now]);
}
