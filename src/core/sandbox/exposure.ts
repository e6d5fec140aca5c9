// When sandboxes could write where. Every window and the command line share it, and no sandbox can reach it.
import { hashOf } from '../hash';
import { Records } from '../records';
import { isInAny } from './policy';
import type { Policy } from './types';

/** It is renewed while the sandbox runs, and so also ends if the window is killed. */
const LEASE_MS = 20_000;

/** From the first start of a sandbox with these rules to the end of the last. */
export interface Exposure {
  server: string;
  writable: string[];
  readOnly: string[];
  from: number;
  to: number;
}

export const exposuresIn = (storageDir: string) => new Records<Exposure>(storageDir, 'exposures');

/** Notes that a sandbox runs, until `ending` aborts. */
export async function noteExposure(server: string, policy: Policy, storageDir: string, ending: AbortSignal) {
  const { writable, guarded, reserved } = policy;
  if (writable.length === 0 || ending.aborted) return;
  const records = exposuresIn(storageDir);
  const rules = { writable, readOnly: [...guarded, ...reserved] };
  const key = hashOf(rules);
  const from = records.get(key)?.from ?? Date.now();
  const renew = () => records.set(key, { ...rules, server, from, to: Date.now() + LEASE_MS });
  const timer = setInterval(() => void renew().catch(() => {}), LEASE_MS / 2).unref();
  ending.addEventListener('abort', () => clearInterval(timer));
  await renew();
}

export function couldWrite({ writable, readOnly, from, to }: Exposure, path: string, time: number): boolean {
  return time >= from && time <= to && isInAny(path, writable) && !isInAny(path, readOnly);
}
