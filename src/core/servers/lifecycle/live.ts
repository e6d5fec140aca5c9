import { omit } from 'es-toolkit';
import type { Tool, WithIcons } from '../../../shared/mcp';
import { messageOf } from '../../../shared/text';
import { unlessAborted } from '../../abort';
import type { IconLoader } from '../../icons/loader';
import type { Connection } from '../../mcp/connection';
import { SessionExpired } from '../../mcp/errors';
import { fetchListing } from '../../mcp/features';
import { within } from '../../mcp/limits';
import type { ServerLog } from '../../mcp/log';
import { fetchLibrary } from '../../mcp/skills';
import type { Library } from '../../mcp/types';
import type { ListingStore } from '../listing';
import { paced } from '../paced';

/** How long a call's result is held back for the list that it changed. */
const RELIST_WAIT_MS = 5_000;
/** How long tools are held back for the resources and skills, which otherwise follow. */
const SURVEY_WAIT_MS = 3_000;
/** A list that is called stale at once still serves a burst of calls. */
const SHORTEST_TTL_MS = 1_000;

/** A connection that is ready for calls. It keeps the server's listing in step. */
export class Live {
  /** A tool that is not marked read-only has run. */
  holdsState = false;
  readonly relist: () => Promise<void>;
  /** The fetch that the last list change set off, and the bounded wait for it, which never rejects. */
  private lastChange?: { fetch: Promise<void>; wait: Promise<void> };
  private staleAt = Infinity;
  /** Looks for resources and skills again. The wait is bounded, and never rejects. */
  readonly survey: () => Promise<void>;
  private surveyed = Promise.resolve();
  private expiry?: SessionExpired;

  constructor(
    readonly connection: Connection,
    store: ListingStore,
    version: string,
    private readonly log: ServerLog,
    /** Someone may be working on it and restart it, which a server without sessions does not show. */
    isLocalHttp: boolean,
    private readonly icons?: IconLoader,
  ) {
    let library: Library | undefined = connection.capabilities.resources && store.listing.library;
    let isListed = false;
    const survey = paced(async () => {
      library = await fetchLibrary(connection, log);
      if (isListed && connection.isOpen) store.update({ ...store.listing, library }, version);
    });
    this.survey = () => {
      if (connection.capabilities.resources) this.surveyed = within(SURVEY_WAIT_MS, survey());
      return this.surveyed;
    };
    let latest: Tool[] | undefined;
    const showLooks = async (tools: Tool[]) => {
      latest = tools;
      const looks = await icons?.looksOf(connection.serverInfo, tools);
      if (latest !== tools || !connection.isOpen || !(looks ?? store.listing.looks)) return;
      store.update({ ...omit(store.listing, ['looks']), ...(looks && { looks }) }, version);
    };
    this.relist = paced(async () => {
      const { ttlMs, ...listing } = await fetchListing(connection, log);
      const isBrief = ttlMs <= 0 || (isLocalHttp && ttlMs === Infinity);
      this.staleAt = performance.now() + (isBrief ? SHORTEST_TTL_MS : ttlMs);
      await this.surveyed;
      isListed = true;
      if (!connection.isOpen) return;
      const tools = listing.tools.map((tool) => omit(tool, ['icons']));
      const { looks } = store.listing;
      store.update({ ...listing, tools, ...(library && { library }), ...(looks && { looks }) }, version);
      // Tools never wait for their icons.
      void showLooks(listing.tools);
    });
    const touch = paced(() => store.touch());
    connection.listChanges.on((list) => {
      if (list === 'tools') this.toolsChanged();
      else void touch();
      // Of resources it matters only that there are some.
      if (list === 'others' && (!library?.listsResources || library.skills)) void this.survey();
    });
  }

  /** Waits for a new list, if the server has announced one or the last has outlived its `ttlMs`. */
  async caughtUp(signal?: AbortSignal): Promise<void> {
    // Another revision may describe the tools differently.
    if (this.connection.isSpent) throw new SessionExpired(this.connection.name);
    if (performance.now() >= this.staleAt) {
      this.staleAt = performance.now() + RELIST_WAIT_MS;
      this.toolsChanged();
    }
    await unlessAborted(Promise.all([this.lastChange?.wait, this.surveyed]), signal);
    // The server was restarted, so only a new session can tell its tools.
    if (this.expiry) throw this.expiry;
  }

  /** Puts checked files in place of the icons that resources or prompts declare. */
  async withIconFiles<T extends WithIcons>(items: T[]): Promise<T[]> {
    const files = (await this.icons?.iconsOf(items)) ?? [];
    return items.map((item, index) => {
      const bare = omit(item, ['icons', 'iconFiles']) as T;
      return files[index] ? { ...bare, iconFiles: files[index] } : bare;
    });
  }

  private toolsChanged(): void {
    const fetch = this.relist();
    if (fetch === this.lastChange?.fetch) return;
    const fetched = fetch.catch((error: unknown) => {
      if (error instanceof SessionExpired) this.expiry = error;
      else this.log.relay('warn', messageOf(error));
    });
    this.lastChange = { fetch, wait: within(RELIST_WAIT_MS, fetched) };
  }
}
