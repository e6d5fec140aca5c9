import type { AppLink } from '../../shared/apps';
import type { AppAddition, AppState } from '../../shared/pages/apps';
import type { JsonObject } from '../../shared/json';
import type { ToolResult } from '../../shared/mcp';
import type { Chat } from '../chats/types';
import type { Core } from '../create';
import type { CatalogTool } from '../tools/types';
import type { Consent } from './consent';

/** A finished call that has an app. */
export interface AppCall {
  link: AppLink;
  tool: string;
  arguments: JsonObject;
  result: ToolResult;
  /** Both are absent in the tool panel. */
  chat?: Chat;
  itemId?: string;
}

export type DisplayMode = 'inline' | 'fullscreen';

/** The place where an app is shown. */
export interface AppPlace {
  mode: DisplayMode;
  show(state: AppState): void;
  /** Hands a JSON-RPC message to the frame. */
  relay(message: unknown): void;
  openTab(mode: DisplayMode): void;
  /** Present in a tab. */
  closeTab?(): void;
  addToChat(addition: AppAddition): PromiseLike<unknown>;
}

/** What the parts of one running app share. */
export interface AppContext {
  core: Pick<Core, 'ports' | 'registry' | 'catalog' | 'gate'>;
  call: AppCall;
  /** The tool whose app it is. */
  owner: CatalogTool;
  place: AppPlace;
  consent: Consent;
  closed: AbortSignal;
  /** Writes to the server's log. */
  log(text: string): void;
}
