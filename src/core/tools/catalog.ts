import { Emitter } from '../../shared/emitter';
import type { Tool } from '../../shared/mcp';
import type { ServerSpec } from '../config/spec';
import type { Ports } from '../ports';
import type { Registry, Server } from '../servers/types';
import { assignAliases, isListed, prefixedName } from './names';
import { Switches } from './switches';
import type { Catalog, CatalogTool } from './types';

function isAllowed(spec: ServerSpec, { name }: Tool): boolean {
  return (!spec.allowedTools || isListed(spec.allowedTools, spec, name)) && !isListed(spec.blockedTools, spec, name);
}

function isAvailable({ state }: Server): boolean {
  return !['disabled', 'untrusted', 'unaccepted', 'stopped'].includes(state.kind);
}

function same<T>(before: readonly T[], after: readonly T[]): boolean {
  return before.length === after.length && before.every((item, index) => item === after[index]);
}

/** Derives the tools from the registry on first read after a change, so a burst of changes costs one pass. */
export function createCatalog(registry: Registry, ports: Ports): Catalog {
  const changed = new Emitter();
  const switches = new Switches(ports.storageDir);
  let inputs: unknown[] = [];
  let all: CatalogTool[] = [];
  let offered: CatalogTool[] = [];
  let byAlias = new Map<string, CatalogTool>();
  let byServer = new Map<string, Map<string, CatalogTool>>();

  function update(): void {
    const now = registry.servers.flatMap((server) => [server, server.spec, server.listing.tools, isAvailable(server)]);
    if (same(inputs, now)) return;
    inputs = now;
    const tools = registry.servers.flatMap((server) =>
      server.listing.tools.filter((tool) => isAllowed(server.spec, tool)).map((tool) => ({ server, tool })),
    );
    const aliases = assignAliases(
      tools.map(({ server: { spec }, tool }) => ({ server: spec.name, name: prefixedName(spec, tool.name) })),
    );
    const entries = tools.map(({ server, tool }, index) => {
      const alias = aliases[index] as string;
      const known = byAlias.get(alias);
      return known?.server === server && known.tool === tool ? known : { alias, server, tool };
    });
    if (!same(all, entries)) all = entries;
    byAlias = new Map(all.map((entry) => [entry.alias, entry]));
    byServer = new Map(registry.servers.map(({ spec }) => [spec.name, new Map<string, CatalogTool>()]));
    for (const entry of all) byServer.get(entry.server.spec.name)?.set(entry.tool.name, entry);
    const usable = all.filter(
      ({ server, tool }) => !tool.problem && isAvailable(server) && switches.isOn(server, tool),
    );
    if (!same(offered, usable)) offered = usable;
  }

  registry.onChange(() => changed.fire());
  return {
    get all() {
      update();
      return all;
    },
    get offered() {
      update();
      return offered;
    },
    find(alias) {
      update();
      return byAlias.get(alias);
    },
    findOn(server, tool) {
      update();
      return byServer.get(server)?.get(tool);
    },
    toolsOf({ spec }) {
      update();
      return [...(byServer.get(spec.name)?.values() ?? [])];
    },
    isOn: (server, tool) => switches.isOn(server, tool),
    async switch(server, tools, on) {
      const stored = switches.set(server, tools, on);
      inputs = [];
      changed.fire();
      await stored;
    },
    onChange: changed.on,
  };
}
