// The servers that a command is about, and what their states mean for it.
import { STATE_LABELS } from '../core/servers/status';
import type { Server } from '../core/servers/types';
import type { Invocation } from './invocation';
import { note, UsageError } from './terminal';
import { waitForLists } from './wait';

export function summary({ spec, state }: Server) {
  const obstacle = state.kind === 'unaccepted' || state.kind === 'needsSignIn' ? STATE_LABELS[state.kind] : undefined;
  return { name: spec.name, state: state.kind, error: state.kind === 'failed' ? state.message : obstacle };
}

/** The server that the command line names, or else all. */
export function chosenServers({ registry, named }: Invocation): readonly Server[] {
  return named === undefined ? registry.servers : registry.servers.filter((server) => server === registry.get(named));
}

export function noteFailures(invocation: Invocation): void {
  for (const { name, error } of chosenServers(invocation).map(summary)) if (error) note(`${name}: ${error}`);
}

/** 2 when the configuration keeps a server from running, 1 when one failed, else 0. */
export function serversExitCode({ errors, registry }: Invocation, servers = registry.servers): number {
  const states = servers.map(({ state }) => state.kind);
  if (errors.length > 0 || states.includes('unaccepted')) return 2;
  return states.includes('failed') || states.includes('needsSignIn') ? 1 : 0;
}

export function exitCode(invocation: Invocation): number {
  if (invocation.registry.servers.length + invocation.errors.length > 0)
    return serversExitCode(invocation, chosenServers(invocation));
  throw new UsageError('No server is configured. Add mcpAgent.servers to .vscode/settings.json, or pass --server.');
}

export async function listServers(invocation: Invocation): Promise<void> {
  // Nothing on this machine tells that a remote server's cached list is stale, or that the server is gone.
  const remote = chosenServers(invocation).filter(({ spec }) => spec.target.kind === 'http');
  await Promise.all([waitForLists(invocation), ...remote.map((server) => server.start())]);
}
