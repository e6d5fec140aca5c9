import { Emitter } from '../../../shared/emitter';
import type { Workspace } from '../../config/spec';
import type { Ports } from '../../ports';
import type { Registry } from '../../servers/types';
import { Grants } from '../approval/grants';
import { needsApproval } from '../approval/policy';
import type { Catalog, Gate } from '../types';
import { createCallRunner } from './call';
import { traceCall } from './trace';

/** The one way to call a tool. */
export function createGate(ports: Ports, registry: Registry, catalog: Catalog, workspace: () => Workspace): Gate {
  const grants = new Grants(ports.storageDir, () => workspace().folders);
  const reconsider = new Emitter();
  catalog.onChange(() => reconsider.fire());
  const run = createCallRunner({ ports, registry, catalog, grants, reconsider });

  return {
    call: (request) => traceCall(ports, request.tool, (meta) => run(request, meta)),
    needsApproval: (tool, chatId) => needsApproval(tool, grants, chatId),
    reconsider: () => reconsider.fire(),
    grants,
  };
}
