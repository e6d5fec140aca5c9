import type { Server, ServerState } from '../../core/servers/types';

/** A burst of changes within this time, such as many servers starting, costs one redraw. */
export const REDRAW_MS = 30;

export function inState(...kinds: ServerState['kind'][]): (server: Server) => boolean {
  return ({ state }) => kinds.includes(state.kind);
}

export const isBlocked = inState('disabled', 'untrusted', 'unaccepted');
export const isWorking = inState('idle', 'running');
export const isRemote = ({ spec }: Server) => spec.target.kind === 'http';
