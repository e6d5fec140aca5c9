import { createContext, Script } from 'node:vm';
import { hasCode } from './error-code';

const runJob = new Script('job()');
let context: { job?: () => unknown } | undefined;

/** Throws once the time is up. A script's timeout is the one thing that interrupts a regular expression on this thread. */
export function withTimeLimit<T>(ms: number, job: () => T): T {
  context ??= createContext();
  context.job = job;
  try {
    return runJob.runInContext(context, { timeout: ms }) as T;
  } finally {
    context.job = undefined;
  }
}

export function isTimeout(error: unknown): boolean {
  return hasCode(error, 'ERR_SCRIPT_EXECUTION_TIMEOUT');
}
