// A server on Python's mcp 2 speaks two revisions, and its first request settles which. Neither suits every tool:
// ctx.elicit works only under the older, and subscriptions, skills and tasks only under the newest. No list tells which
// tools ask, so where the code does not show it either, only skills or tasks are worth the risk.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Client,
  PROTOCOL_VERSION_META_KEY,
  ProtocolError,
  type ServerCapabilities,
} from '@modelcontextprotocol/client';
import { handshake } from '../client';
import { capabilitiesIn } from '../compat/greeting';
import { needsDiscovery } from '../compat/offers';
import { requestUnchecked } from '../compat/results';
import { type Channel, Connection } from '../connection';
import { FOREVER_MS } from '../limits';
import type { Opening } from '../opening';
import { declaresSkills } from '../skills';
import { declaresTasks } from '../tasks/protocol';
import type { ClientContext } from '../types';

const NEWEST = '2026-07-28';
const LAST_WITH_INITIALIZE = '2025-11-25';
/** A server that is this slow to answer a ping may never do so. */
const PING_MS = 50;

export interface Clues {
  /** What has suited this server before. */
  opening?: Opening;
  /** Whether its code puts questions in the older way, if that can be seen. */
  asks?: boolean;
}

/**
 * By default `initialize` comes first, because older servers hang or exit on anything else. Undefined if the server
 * must start again for the newest revision.
 */
export async function greet(
  channel: Omit<Channel, 'client'>,
  context: ClientContext,
  { opening, asks }: Clues,
): Promise<Connection | undefined> {
  // A process may take any time to boot, and the start timeout bounds that.
  const open = (first: Opening) => handshake(channel.wire, context, first, FOREVER_MS);
  const client = await open(opening ?? 'initialize').catch((error: unknown) => {
    if (opening === 'discover' || !needsDiscovery(error)) throw error;
    return open('discover');
  });
  const capabilities: ServerCapabilities = capabilitiesIn(channel.wire.greeting);
  const hasExtension = declaresSkills(capabilities) || declaresTasks(capabilities);
  const isSilent = !capabilities.tools?.listChanged;
  const gainsFromNewest = (hasExtension || isSilent) && (await alsoSpeaksNewest(client));
  const mayMove = asks === undefined ? hasExtension : !asks;
  if (gainsFromNewest && mayMove && !opening) return undefined;
  return new Connection({ ...channel, client, needsPolling: gainsFromNewest && isSilent }, context);
}

/** An older server ignores a `_meta` that it does not know. One that knows it objects to it after `initialize`. */
async function alsoSpeaksNewest(client: Client): Promise<boolean> {
  if (client.getNegotiatedProtocolVersion() !== LAST_WITH_INITIALIZE) return false;
  const ask = (method: string, params = {}) => requestUnchecked(client, { method, params }, { timeout: FOREVER_MS });
  const settled = new AbortController();
  const _meta = { [PROTOCOL_VERSION_META_KEY]: NEWEST, 'io.modelcontextprotocol/clientCapabilities': {} };
  const objects = ask('ping', { _meta }).then(
    () => false,
    (error: unknown) => error instanceof ProtocolError && error.message.includes(NEWEST),
  );
  const overtaken = sleep(PING_MS, undefined, { signal: settled.signal })
    .then(() => ask('tools/list'))
    .then(
      () => false,
      () => false,
    );
  return Promise.race([objects, overtaken]).finally(() => settled.abort());
}
