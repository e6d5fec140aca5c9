// The one composition root, for the editor, the command line and tests.
import { once } from 'es-toolkit';
import type { Chats } from './chats/types';
import type { Workspace } from './config/spec';
import type { Model, ModelSettings } from './models/types';
import type { Ports } from './ports';
import { createRegistry } from './servers/registry';
import type { Registry, RegistryOptions } from './servers/types';
import { createCatalog } from './tools/catalog';
import type { Grants } from './tools/approval/grants';
import type { Catalog, Gate } from './tools/types';

/** The functions are asked at each use, so a change applies mid-conversation. */
export interface CoreOptions extends Pick<RegistryOptions, 'watch' | 'icons' | 'acceptAll'> {
  ports: Ports;
  workspace: () => Workspace;
  /** `mcpAgent.instructions`. */
  instructions: () => string;
  /** `mcpAgent.maxRounds`, as it was written. */
  maxRounds?: () => unknown;
  /** The settings of an endpoint, or a model that needs none, such as one of the editor's own. */
  chosenModel(): ModelSettings | Promise<ModelSettings | Model>;
  /** Let servers ask for the model. The user approves each request, so there must be someone to ask. */
  sampling?: boolean;
}

export interface Core {
  ports: Ports;
  registry: Registry;
  catalog: Catalog;
  gate: Pick<Gate, 'call'>;
  grants(): Promise<Grants>;
  /** Rejects with a `Failure` that says how to set a model when there is none. */
  model(): Promise<Model>;
  /** Loaded on first use, as the gate and the model are, to keep them out of activation. */
  chats(): Promise<Chats>;
  /** Resolves when every turn has stored its results and no process is left. */
  dispose(): Promise<void>;
}

export function createCore(options: CoreOptions): Core {
  const { ports, workspace, instructions, maxRounds, watch, icons, acceptAll } = options;
  let latestModel: Model | undefined;
  let chats: Promise<Chats> | undefined;

  async function model(): Promise<Model> {
    const chosen = await options.chosenModel();
    if ('stream' in chosen) return chosen;
    const { resolveModel } = await import('./models/resolve');
    const ask = acceptAll ? { ...ports.ask, confirm: async () => true } : ports.ask;
    latestModel = await resolveModel(chosen, { ...ports, ask }, workspace(), latestModel);
    return latestModel;
  }

  const sample: RegistryOptions['sample'] = async (request, signal) => {
    const { createSampler } = await import('./sampling');
    return createSampler(ports, model)(request, signal);
  };
  const registry = createRegistry(ports, { watch, icons, acceptAll, sample: options.sampling ? sample : undefined });
  const catalog = createCatalog(registry, ports);
  const parts = { ports, registry, catalog, model };
  const loadGate = once(async () => (await import('./tools/gate')).createGate(ports, registry, catalog, workspace));

  return {
    ...parts,
    gate: { call: async (request) => (await loadGate()).call(request) },
    grants: async () => (await loadGate()).grants,
    chats() {
      chats ??= Promise.all([import('./chats/chats'), loadGate()]).then(([{ createChats }, gate]) =>
        createChats({ ...parts, gate, workspace, instructions, maxRounds }),
      );
      return chats;
    },
    async dispose() {
      // Turns stop first, so that their calls end as stopped and not as failed.
      const stopped = (await chats)?.dispose();
      await Promise.all([stopped, registry.dispose()]);
      await ports.tracer?.shutdown();
    },
  };
}
