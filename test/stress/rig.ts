import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { tempDir, until } from '../fixtures/ports';
import { isRunning } from '../fixtures/processes';

/** Makes server entries that share one journal, and reads it. */
export function createRig() {
  const journal = join(tempDir(), 'journal.jsonl');
  const entries = () =>
    existsSync(journal)
      ? readFileSync(journal, 'utf8')
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line))
      : [];
  const running = (server?) =>
    entries()
      .filter((entry) => entry.pid && (!server || entry.server === server))
      .map(({ pid }) => pid)
      // An old pid may belong to a stranger by now.
      .filter((pid) => isRunning(pid) && isOurs(pid));
  const isOurs = (pid) => !existsSync('/proc/self') || /stress\/server|^sleep.600.$/.test(commandOf(pid));
  return {
    server: (name, options = {}) => ({
      command: process.execPath,
      args: [resolve('test/stress/server.mjs'), JSON.stringify({ journal, name, ...options })],
    }),
    calls: () => entries().filter(({ tool }) => tool),
    starts: (server) => entries().filter((entry) => entry.pid && entry.server === server).length,
    running,
    /** The processes still there after `graceMs`, which are then ended. */
    async sweep(graceMs) {
      await until(() => running().length === 0, graceMs).catch(() => {});
      const left = running();
      left.forEach(kill);
      return left;
    },
  };
}

function commandOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return '';
  }
}

export function kill(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has just ended by itself.
  }
}

export function repeated(tokens) {
  const seen = new Set();
  return tokens.filter((token) => seen.size === seen.add(token).size);
}

/** Whole numbers below a limit, the same for the same seed. */
export function seeded(seed) {
  let state = (Math.abs(seed) % 2_147_483_646) + 1;
  return (limit) => (state = (state * 48_271) % 2_147_483_647) % limit;
}
