import { clip } from '../../shared/text';
import type { Server } from '../servers/types';
import type { Turn } from './session';

/** How long starting servers may hold up a message, when other tools are ready and when none is. */
const WAIT_MS = 5000;
const WAIT_WITHOUT_TOOLS_MS = 20_000;

export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

function names(servers: Server[]): string {
  return clip(servers.map(({ spec }) => spec.name).join(', '), 200);
}

/** Gives servers that have no tool list yet some time to bring one. Each can use that time up only once. */
export async function waitForServers({ id, services, store, signal, slowServers }: Turn): Promise<void> {
  const { registry, catalog } = services;
  const starting = () =>
    registry.servers.filter(({ state, listing }) => state.kind === 'starting' && !listing.tools.length);
  const awaited = () => starting().filter((server) => !slowServers.has(server));
  const cleanups: (() => void)[] = [];
  const waited = new Promise<void>((resolve) => {
    let patience = true;
    const check = () => {
      const servers = awaited();
      if (servers.length > 0) store.setActivity(`Waiting for ${names(servers)} to start…`);
      if (servers.length > 0 ? !patience && catalog.offered.length > 0 : starting().length > 0) resolve();
    };
    const changes = registry.onChange(check);
    const short = setTimeout(() => {
      patience = false;
      check();
    }, WAIT_MS);
    const long = setTimeout(resolve, WAIT_WITHOUT_TOOLS_MS);
    cleanups.push(
      () => changes.dispose(),
      () => clearTimeout(short),
      () => clearTimeout(long),
    );
    void registry.settled().then(resolve);
    check();
  });
  await unlessAborted(waited, signal).finally(() => {
    for (const cleanup of cleanups) cleanup();
    store.setActivity(undefined);
  });
  const late = awaited();
  if (late.length === 0) return;
  for (const server of late) slowServers.add(server);
  store.notify(id, { level: 'info', text: `Still starting: ${names(late)}. Their tools join the chat when ready.` });
}
