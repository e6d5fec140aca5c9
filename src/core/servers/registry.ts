import { isDeepStrictEqual } from 'node:util';
import { once } from 'es-toolkit';
import { Emitter } from '../../shared/emitter';
import { Failure } from '../../shared/failure';
import { canonicalJson } from '../../shared/json';
import type { OwnSandbox, ServerSpec, Workspace } from '../config/spec';
import type { Ports } from '../ports';
import { Records } from '../records';
import type { EnvFiles } from '../config/secrets/collect';
import { Secrets } from '../config/secrets/secrets';
import { SandboxChoices } from '../sandbox/choices';
import { Acceptances } from './acceptances';
import type { ConfiguredServer } from './configured';
import { type Identified, Roster } from './identity';
import type { Block, StartMode } from './lifecycle/state';
import { ManagedServer } from './server';
import { awaitsReview } from './status';
import type { RegistryOptions, Server, Shared } from './types';

export function createRegistry(ports: Ports, options: RegistryOptions = {}) {
  const changes = new Emitter();
  const acceptances = new Acceptances(ports);
  const roster = new Roster(ports);
  const sandboxes = new SandboxChoices(ports);
  const secrets = new Secrets(ports.storageDir);
  const stops = new Records<true>(ports.storageDir, 'stopped', { keepsRefused: true });
  /** By id, the processes of removed servers that have yet to end. */
  const leaving = new Map<string, Promise<void>>();
  /** By name, the id of the server that last had it in this window. */
  const lastHolders = new Map<string, string>();
  let configured: ServerSpec[] = [];
  let servers: ManagedServer[] = [];
  let byName = new Map<string, ManagedServer>();
  let envFiles: Promise<EnvFiles> | undefined;
  let workspace: Workspace = { folders: [], trusted: false };
  let later = new Set<string>();
  let isUpdating = false;
  let isDisposed = false;

  const shared: Shared = {
    ports,
    options,
    secrets,
    stops,
    learnSecrets,
    workspace: () => workspace,
    specs: () => servers.map(({ spec }) => spec),
    machine: once(async () => (await import('../launch/machine')).localMachine(ports.env)),
    changed() {
      if (!isUpdating && !isDisposed) changes.fire();
    },
    catchUp(server) {
      if (isBehind(server)) apply('quiet');
    },
    requireAccepted(spec, inFile) {
      if (blockOf(spec, inFile) !== 'unaccepted') return;
      apply('quiet');
      throw new Failure(`${spec.name} has changed through its variables. Review and accept it again.`);
    },
  };

  function blockOf(spec: ServerSpec, inFile?: Record<string, string>): Block | undefined {
    if (spec.disabled) return 'disabled';
    if (spec.requires === 'nothing') return undefined;
    if (!workspace.trusted) return 'untrusted';
    if (spec.requires === 'trust' || options.acceptAll) return undefined;
    return acceptances.covers(spec, inFile) ? undefined : 'unaccepted';
  }

  /** Whether another window has stopped, started or accepted it, or has changed its sandbox. */
  function isBehind({ id, spec, state, isStopped }: ConfiguredServer): boolean {
    const { ownSandbox, ...written } = spec;
    return (
      isStopped !== (stops.get(id) === true) ||
      canonicalJson(ownSandbox) !== canonicalJson(sandboxes.applyTo(written, id).ownSandbox) ||
      (state.kind === 'unaccepted' && !blockOf(spec))
    );
  }

  /**
   * Brings `secrets` up to date with the entries' credentials, and adds `others`. It runs before every call. Until
   * the settings change, it costs one look at each `envFile`.
   */
  async function learnSecrets(others: readonly (string | undefined)[] = []): Promise<void> {
    envFiles ??= readEntries();
    learn([...others, ...(await envFiles).newCredentials()]);
  }

  async function readEntries(): Promise<EnvFiles> {
    const { credentialsOf, EnvFiles } = await import('../config/secrets/collect');
    const specs = servers.map(({ spec }) => spec);
    const allowed = servers.filter((server) => !awaitsReview(server) && mayRead(server.spec)).map(({ spec }) => spec);
    learn(await credentialsOf(specs, allowed, ports));
    return new EnvFiles(allowed, ports.env);
  }

  function learn(values: readonly (string | undefined)[]): void {
    if (secrets.add(values)) for (const server of servers) server.store.mask();
  }

  /** A disabled entry of a workspace was never reviewed. */
  function mayRead(spec: ServerSpec): boolean {
    return !spec.disabled || !blockOf({ ...spec, disabled: false });
  }

  function remove(server: ManagedServer, why: string): void {
    const { id } = server;
    const gone: Promise<void> = Promise.all([leaving.get(id), server.dispose(why)]).then(() => {
      if (leaving.get(id) === gone) leaving.delete(id);
    });
    leaving.set(id, gone);
  }

  /**
   * What each server is now. While a workspace's entry waits for its review, the user's own of that name stays in use,
   * and the other is listed beside it under a name of its own. `writtenName` is the name that the settings alone give.
   */
  function assign() {
    const names = new Set(configured.map(({ name }) => name));
    const entries = configured.map((written) => {
      const block = blockOf(written);
      const isWaiting = block !== undefined && awaitsReview({ state: { kind: block } });
      return { written, block, inUse: isWaiting ? (written.overrides ?? written) : written };
    });
    const identified = roster.identify(
      entries.map(({ inUse }) => inUse),
      workspace,
    );
    return entries.flatMap(({ written, block, inUse }) => {
      const server = identified.get(inUse) as Identified;
      if (inUse === written) return { ...server, block, writtenName: written.name };
      let { name } = written;
      while (names.has(name)) name += '-workspace';
      names.add(name);
      const id = `${server.id}\nwaiting`;
      return [
        { ...server, block: blockOf(inUse), writtenName: inUse.name },
        { spec: { ...written, name }, id, firstName: name, block, writtenName: name },
      ];
    });
  }

  function apply(mode: StartMode): void {
    if (isDisposed) return;
    isUpdating = true;
    try {
      const assigned = assign();
      const ids = new Set(assigned.map(({ id }) => id));
      const known = new Map(servers.map((server) => [server.id, server]));
      for (const server of servers) if (!ids.has(server.id)) remove(server, 'was removed');
      byName = new Map();
      servers = assigned.map(({ spec: written, id, firstName, block, writtenName }) => {
        const spec = sandboxes.applyTo(written, id);
        const server = known.get(id) ?? new ManagedServer(id, firstName, spec, shared, leaving.get(id));
        server.configure(spec, block, later.has(writtenName) || later.has(spec.name) ? 'later' : mode);
        byName.set(writtenName, server).set(spec.name, server);
        lastHolders.set(spec.name, id);
        return server;
      });
      envFiles = undefined;
    } finally {
      isUpdating = false;
    }
    changes.fire();
  }

  /** An entry that takes a name over gets its id only once it is accepted, so it is found by its place. */
  function confine(specs: ServerSpec[]) {
    return assign()
      .filter(({ spec }) => specs.some(({ source }) => isDeepStrictEqual(source, spec.source)))
      .map(({ id, spec }) => sandboxes.set(id, spec, { isOn: true }));
  }

  async function accept(keys: string[], toConfine: ServerSpec[] = []): Promise<void> {
    for (const key of keys) acceptances.hold(key);
    const confined = toConfine.length > 0 ? confine(toConfine) : [];
    apply('ask');
    // No other window may find a server accepted and not yet confined.
    await Promise.all(confined);
    await Promise.all(keys.map((key) => acceptances.store(key)));
  }

  async function review(specs: ServerSpec[]) {
    const shown = await Promise.all(specs.map((spec) => acceptances.describe(spec)));
    const keys = shown.map(({ key }) => key);
    return {
      /** All that accepting agrees to. */
      text: shown.map(({ text }) => text).join('\n\n'),
      /** Those in `toConfine` get a sandbox before they first start. */
      accept: (toConfine?: ServerSpec[]) => accept(keys, toConfine),
    };
  }

  return {
    get servers(): readonly Server[] {
      return servers;
    },
    /** Also by the name that the settings alone would give it, where it keeps an earlier one. */
    get: (name: string): Server | undefined => byName.get(name),
    /** What a name that was noted earlier, as on a card, stands for now. Of names before a reload, it knows the first. */
    nameNow(name: string): string {
      const holder = lastHolders.get(name);
      const server =
        byName.get(name) ?? servers.find(({ id, firstName }) => (holder ? id === holder : firstName === name));
      return server?.spec.name ?? name;
    },
    /** Fires when a server is added or removed, or its state or lists change. */
    onChange: changes.on,
    secrets,
    learnSecrets,
    /**
     * Follows the settings: restarts only what changed, and lists new servers from the cache or by starting them. Those
     * named in `later` start only on use, or with an update that no longer names them.
     */
    update(specs: ServerSpec[], next: Workspace, how?: { later?: string[] }) {
      const hasNewRoots = !isDeepStrictEqual(workspace.folders, next.folders);
      configured = specs;
      workspace = next;
      later = new Set(how?.later);
      apply('quiet');
      if (hasNewRoots) for (const server of servers) server.rootsChanged();
    },
    /** Takes in what the user has decided in other windows. Each server also does that before it is used. */
    catchUp() {
      if (servers.some(isBehind)) apply('quiet');
    },
    review,
    /** Stores what the user chose for a server's sandbox outside its entry. The server restarts with it. */
    async setSandbox({ id, spec }: Server, own: OwnSandbox | undefined) {
      const saved = sandboxes.set(id, spec, own);
      apply('ask');
      await saved;
    },
    /** Accepts definitions that the user wrote, with no review. It may come before `update` brings them. */
    accept: (specs: ServerSpec[]) => accept(specs.map((spec) => acceptances.keyOf(spec))),
    /** Resolves when no server is still looking for its first tool list. */
    async settled() {
      for (let seen; seen !== servers;) {
        seen = servers;
        await Promise.all(seen.map((server) => server.listed));
      }
    },
    /** Resolves when no process is left. */
    async dispose() {
      if (!isDisposed) {
        isDisposed = true;
        for (const server of servers) remove(server, 'was shut down');
      }
      await Promise.all([...leaving.values(), roster.saved, acceptances.saved]);
    },
  };
}
