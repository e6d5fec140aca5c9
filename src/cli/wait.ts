import { setTimeout as sleep } from 'node:timers/promises';
import type { Server } from '../core/servers/types';
import type { CatalogTool } from '../core/tools/types';
import type { Session } from './session';
import { note, questionsAnswered } from './terminal';

const QUIET_SECONDS = 2;

function isStarting({ state }: Server): boolean {
  return state.kind === 'starting';
}

/**
 * Waits until every server has listed its tools or failed, but only for `patience` seconds once a wanted tool is ready.
 * Resolves with the names of the servers that it gave up on.
 */
export async function waitForLists(
  { registry, catalog, signal }: Session,
  patience = Infinity,
  isWanted: (tool: CatalogTool) => boolean = () => true,
): Promise<string | undefined> {
  const settled = registry.settled().then(() => true);
  for (let seconds = 1; !(await Promise.race([settled, sleep(1000, false, { signal })])); seconds++) {
    await questionsAnswered();
    const names = registry.servers
      .filter(isStarting)
      .map(({ spec }) => spec.name)
      .join(', ');
    if (!names) continue;
    if (catalog.all.some((tool) => isWanted(tool) && !isStarting(tool.server)) && --patience <= 0) return names;
    if (seconds === QUIET_SECONDS) note(`Waiting for ${names} to start…`);
  }
  return undefined;
}
