import { isDeepStrictEqual } from 'node:util';
import { Emitter } from '../../shared/emitter';
import { messageOf } from '../../shared/text';
import { definitionHash } from '../config/definition';
import type { ServerSpec, Workspace } from '../config/spec';
import type { Ports } from '../ports';
import { Records } from '../records';
import type { Manner } from './lifecycle';
import { connectionKey } from './listing';
import { type Block, ManagedServer } from './server';
import type { Registry, RegistryOptions } from './types';

export function createRegistry(ports: Ports, options: RegistryOptions = {}): Registry {
  const changes = new Emitter();
  const acceptances = new Records<true>(ports.storageDir, 'accepted');
  /** Holds for this window even when the disk refuses the record. */
  const accepted = new Set<string>();
  const leaving = new Map<string, Promise<void>>();
  let servers: ManagedServer[] = [];
  let byName = new Map<string, ManagedServer>();
  let workspace: Workspace = { folders: [], trusted: false };
  let later = new Set<string>();
  let isUpdating = false;
  let isDisposed = false;

  const shared = {
    ports,
    options,
    workspace: () => workspace,
    changed() {
      if (!isUpdating && !isDisposed) changes.fire();
    },
  };

  function blockOf(spec: ServerSpec): Block | undefined {
    if (spec.disabled) return 'disabled';
    if (spec.requires === 'nothing') return undefined;
    if (!workspace.trusted) return 'untrusted';
    if (spec.requires === 'trust' || options.acceptAll) return undefined;
    const hash = definitionHash(spec);
    return accepted.has(hash) || acceptances.get(hash) ? undefined : 'unaccepted';
  }

  function remove(server: ManagedServer, why: string): void {
    const { name } = server.spec;
    const gone: Promise<void> = Promise.all([leaving.get(name), server.dispose(why)]).then(() => {
      if (leaving.get(name) === gone) leaving.delete(name);
    });
    leaving.set(name, gone);
  }

  function serverFor(spec: ServerSpec): ManagedServer {
    const known = byName.get(spec.name);
    if (known && connectionKey(known.spec) === connectionKey(spec)) return known;
    if (known) remove(known, 'was changed in the settings');
    return new ManagedServer(spec, shared, { gone: leaving.get(spec.name), wasReset: known?.takeReset() ?? false });
  }

  function apply(specs: ServerSpec[], manner: Manner): void {
    if (isDisposed) return;
    isUpdating = true;
    try {
      const names = new Set(specs.map(({ name }) => name));
      for (const server of servers) if (!names.has(server.spec.name)) remove(server, 'was removed');
      servers = specs.map((spec) => {
        const server = serverFor(spec);
        server.configure(spec, blockOf(spec), later.has(spec.name) ? 'later' : manner);
        return server;
      });
      byName = new Map(servers.map((server) => [server.spec.name, server]));
    } finally {
      isUpdating = false;
    }
    changes.fire();
  }

  return {
    get servers() {
      return servers;
    },
    get: (name) => byName.get(name),
    onChange: changes.on,
    update(specs, next, how) {
      const hasNewRoots = !isDeepStrictEqual(workspace.folders, next.folders);
      workspace = next;
      later = new Set(how?.later);
      apply(specs, 'quiet');
      if (hasNewRoots) for (const server of servers) server.rootsChanged();
    },
    async accept(specs) {
      const hashes = specs.map(definitionHash);
      for (const hash of hashes) accepted.add(hash);
      apply(
        servers.map(({ spec }) => spec),
        'ask',
      );
      await Promise.all(hashes.map((hash) => acceptances.set(hash, true))).catch((error: unknown) =>
        ports.log.write(
          'warn',
          `The acceptance holds only for this window, since it was not stored: ${messageOf(error)}`,
        ),
      );
    },
    async settled() {
      for (let seen; seen !== servers;) {
        seen = servers;
        await Promise.all(seen.map((server) => server.listed));
      }
    },
    async dispose() {
      if (!isDisposed) {
        isDisposed = true;
        for (const server of servers) remove(server, 'was shut down');
      }
      await Promise.all(leaving.values());
    },
  };
}
