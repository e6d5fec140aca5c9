// A server that we start as a process, and then reach over HTTP.
import { once } from 'node:events';
import { createConnection } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, NetworkFailure } from '../../../shared/failure';
import { unlessAborted } from '../../abort';
import { parseUrl } from '../../config/entry/url';
import type { Launch } from '../../launch/types';
import type { Connection } from '../connection';
import { prepareProcess } from '../stdio/process';
import type { Attempt } from '../types';
import { connect as connectOverHttp } from './connect';

const POLL_MS = 100;
/** How long the process that this one replaces may take to give up the port. */
const HANDOVER_MS = 2000;

export async function connect(launch: Launch, address: string, headers: Record<string, string>, attempt: Attempt) {
  const target = parseUrl(address);
  const url = new URL(target.url);
  await requireFree(url, attempt.signal);

  // It does not read stdin, so there is no point in waiting for it to leave.
  const { transport: child, output, explainEnd } = prepareProcess(launch, attempt, { graceMs: () => 0 });
  const exited = new AbortController();
  child.onclose = () => exited.abort(explainEnd());
  const close = () => {
    child.onclose = undefined;
    return child.close();
  };
  const signal = AbortSignal.any([attempt.signal, exited.signal]);
  const ownAttempt = {
    ...attempt,
    signal,
    onSessionLost: undefined,
    listener: { exited: exited.signal, output, close },
  };
  try {
    await child.start();
    const connection = await whenListening(url, signal, () => connectOverHttp(target, headers, ownAttempt));
    void connection.lost.then(close);
    return connection;
  } catch (error) {
    await close();
    throw signal.aborted ? signal.reason : error;
  }
}

/** Whatever holds the port already is not our process, and must get neither its headers nor its calls. */
async function requireFree(url: URL, signal: AbortSignal): Promise<void> {
  for (let waited = 0; await isListening(url); waited += POLL_MS) {
    if (waited >= HANDOVER_MS) {
      const message = `Another program already listens at ${url.host}, perhaps this server in another window. Stop it, or give this one another port.`;
      throw new Failure(message, [{ kind: 'openSetting' }]);
    }
    await unlessAborted(sleep(POLL_MS), signal);
  }
  signal.throwIfAborted();
}

async function whenListening(url: URL, signal: AbortSignal, open: () => Promise<Connection>): Promise<Connection> {
  for (;;) {
    try {
      if (await isListening(url)) return await open();
    } catch (error) {
      // Docker accepts and drops connections until the program inside listens.
      if (!(error instanceof NetworkFailure && error.how)) throw error;
    }
    await unlessAborted(sleep(POLL_MS), signal);
  }
}

async function isListening({ hostname, port, protocol }: URL): Promise<boolean> {
  const socket = createConnection(Number(port || (protocol === 'https:' ? 443 : 80)), hostname.replace(/[[\]]/g, ''));
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
