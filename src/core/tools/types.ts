import type { ApprovalAnswer, ApprovalRequest, CallOutcome } from '../../shared/calls';
import type { Subscribe } from '../../shared/emitter';
import type { JsonObject } from '../../shared/json';
import type { Tool } from '../../shared/mcp';
import type { CallOptions, Server } from '../servers/types';
import type { Grants } from './grants';

/** Keeps its identity while its alias and definition stay the same. */
export interface CatalogTool {
  alias: string;
  server: Server;
  tool: Tool;
}

export interface Catalog {
  /** Every tool that the settings allow. The array keeps its identity until it changes. */
  readonly all: readonly CatalogTool[];
  /** Those that a model may be offered: switched on, and without a problem. Identity as for `all`. */
  readonly offered: readonly CatalogTool[];
  find(alias: string): CatalogTool | undefined;
  findOn(server: string, tool: string): CatalogTool | undefined;
  toolsOf(server: Server): CatalogTool[];
  /** Whether the user has left the tool switched on for the agent. A call by hand works either way. */
  isOn(server: Server, tool: Tool): boolean;
  switch(server: Server, tools: Tool[] | 'all', on: boolean): Promise<void>;
  readonly onChange: Subscribe;
}

/** Who wants the call. A call by hand is its own approval. */
export type Caller =
  | 'user'
  | { chatId?: string; approve(request: ApprovalRequest, signal: AbortSignal): Promise<ApprovalAnswer> };

export interface CallRequest extends Omit<CallOptions, 'meta'> {
  tool: CatalogTool;
  arguments: unknown;
  caller: Caller;
  /** Runs after approval, and the call is sent once it settles: the place to wait for earlier calls. */
  beforeSend?(): Promise<void> | void;
}

/** The arguments with which a call may go on, or why it may not. */
export type Verdict = { args: JsonObject } | Extract<CallOutcome, { message: string }>;

export interface Gate {
  /** Validates, applies policy, asks, connects and calls. Never rejects. */
  call(request: CallRequest): Promise<CallOutcome>;
  needsApproval(tool: CatalogTool, chatId?: string): boolean;
  /** Starts the tool's sleeping server, since a call is likely. */
  warm(tool: CatalogTool): void;
  readonly grants: Grants;
}
