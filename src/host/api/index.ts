import type { McpAgentApi } from '../../api';
import { readConfig } from '../../core/config/sources/read';
import { Failure } from '../../shared/failure';
import { messageOf } from '../../shared/text';
import type { Host } from '../host';

export function createApi(host: Host): McpAgentApi {
  const { registry, catalog, settings } = host;

  async function startServer(name: string): Promise<void> {
    const server = registry.get(name);
    if (!server) throw new Failure(`No server is named "${name}".`);
    await server.connect();
  }

  function removeServer(name: string): void {
    if (!settings.runtime.delete(name)) throw new Failure(`No server named "${name}" was added through the API.`);
    settings.reload();
  }

  /** The listener runs inside a server's change of state, which its failure must not break. */
  async function notify(listener: () => unknown): Promise<void> {
    try {
      await listener();
    } catch (error) {
      host.ports.log.write('warn', `Another extension's onDidChangeTools listener failed: ${messageOf(error)}`);
    }
  }

  return {
    listTools: async () => (await import('./tools')).listTools(host),
    callTool: async (alias, args, options) => (await import('./tools')).callTool(host, alias, args, options),
    async addServer(entry, { connect = true } = {}) {
      const { servers, problems } = readConfig([{ scope: 'runtime', servers: [entry] }], settings.workspace);
      const name = servers.find(({ source }) => source.scope === 'runtime')?.name;
      const problem = problems.find(({ source, severity }) => source.scope === 'runtime' && severity === 'error');
      if (name === undefined) throw new Failure(problem?.message ?? 'The entry names no server.');
      if (registry.get(name)) throw new Failure(`A server is already named "${name}". Give the entry another name.`);
      settings.runtime.set(name, { entry, later: !connect });
      settings.reload();
      try {
        // An extension adds its server in every window, which must not undo the user's Stop.
        if (connect && registry.get(name)?.state.kind !== 'stopped') await startServer(name);
      } catch (error) {
        removeServer(name);
        throw error;
      }
      return name;
    },
    startServer,
    removeServer,
    onDidChangeTools(listener) {
      let tools = catalog.all;
      return catalog.onChange(() => {
        if (tools === catalog.all) return;
        tools = catalog.all;
        void notify(listener);
      });
    },
  };
}
