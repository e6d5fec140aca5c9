import { asksForSandbox } from '../../config/sandbox';
import type { FilledSpec } from '../../config/spec';
import type { Wrapper } from '../../launch/types';
import { LIMITS } from '../../mcp/limits';
import type { ServerContext } from '../types';
import type { StartMode } from './state';

const runsProcess = ({ target, build }: FilledSpec) => target.kind !== 'http' || Boolean(build);

/** What keeps the entry's processes in bounds, its build among them. It throws where that cannot be done. */
export async function confinementOf(spec: FilledSpec, context: ServerContext) {
  if (!asksForSandbox(spec) || !runsProcess(spec)) return undefined;
  const { Confinement } = await import('../../sandbox/confinement');
  return new Confinement(spec, context, LIMITS);
}

/** For an entry without a sandbox. It throws if a sandboxed server may have changed its code, unless the user agrees. */
export async function vetCode(
  spec: FilledSpec,
  context: ServerContext,
  start: { mode: StartMode },
  signal: AbortSignal,
) {
  if (!runsProcess(spec) || context.options.acceptAll) return;
  const { requireUntampered } = await import('../../sandbox/tampering');
  await requireUntampered(spec, context, LIMITS, { mayAsk: () => start.mode !== 'quiet', signal });
}

/** The first is the innermost. */
export function inTurn(wrappers: Wrapper[]): Wrapper {
  return async (launch, ending) => {
    for (const wrap of wrappers) launch = await wrap(launch, ending);
    return launch;
  };
}
