import type { Server } from '../../core/servers/types';
import { isRemote } from '../servers/states';
import { showFailure, showIfFailed } from '../ui/notify';
import { debuggerFor } from './sessions';

/** Restarts the server under a debugger, unless it is under one. Tells the user why if that fails, and gives false. */
export async function debugServer(server: Server): Promise<boolean> {
  try {
    await server.debug(debuggerFor(server));
    return !showIfFailed(server) && server.isDebugging;
  } catch (error) {
    showFailure(error, server.spec.name);
    return false;
  }
}

/** Runs `work` with these servers under a debugger, if all can be. Those that were not under one before leave it again. */
export async function whileDebugging(servers: Server[], stop: AbortSignal, work: () => Promise<void>): Promise<void> {
  const added = [...new Set(servers)].filter((server) => !isRemote(server) && !server.isDebugging && !server.refusal);
  const end = () => added.forEach((server) => server.endDebugging());
  stop.addEventListener('abort', end);
  try {
    for (const server of added) if (stop.aborted || !(await debugServer(server))) return;
    await work();
  } finally {
    end();
  }
}
