import type { CallOutcome } from '../../shared/calls';
import type { JsonObject } from '../../shared/json';
import type { Tool, ToolResult } from '../../shared/mcp';
import type { Model } from '../models/types';
import type { Memory } from './context/memory';
import type { Toolset } from './context/toolset';
import type { AgentCall, Briefing, CallResult, CompactEntry, Entry, NoticeEntry, ReplyEntry } from './entries';

/** As much of a server as the agent needs. Calls to one server run in order. */
export interface ToolServer {
  spec: { name: string };
  listing: { instructions?: string };
}

export type ToolAnswer = Omit<CallResult, 'type' | 'id'>;

export interface ToolContext {
  call: AgentCall;
  /** Settles when the earlier calls that this one must not overtake have ended. */
  earlier: Promise<unknown>;
  toolset: Toolset;
  turn: Turn;
  /** For a script's call: once it aborts, the call must not be sent. One that was sent runs on. */
  withdrawn?: AbortSignal;
}

/** A server's tool or a built-in one. */
export interface AgentTool {
  /** The name that the model knows it by. */
  alias: string;
  tool: Tool;
  server?: ToolServer;
  /** Whether a built-in tool is in the tool list. If not, its definition can still come in a message. */
  isOffered?(setting: { isIndexed: boolean; defersTools: boolean; contextWindow: number }): boolean;
  /** It calls other tools, of any server. */
  callsOthers?: boolean;
  /** A built-in tool that comes and goes as a server's do. Each call reads from a server that it finds by itself. */
  readsAnyServer?: boolean;
  /** The model has begun to write a call to it. */
  warm?(): void;
  /** Whether a call would start at once, with no question to the user. */
  runsUnasked?(): boolean;
  run(args: JsonObject, context: ToolContext): Promise<ToolAnswer>;
}

export type ServerTool = AgentTool & { server: ToolServer };

/** The agent only reads it. Whoever gets an entry, a briefing or a result from `emit` adds it here at once. */
export interface Conversation {
  /** Only ever appended to: any other change makes a new array, so readers can keep their place. */
  readonly entries: readonly Entry[];
  /** Only ever appended to. */
  readonly briefings: readonly Briefing[];
  resultOf(call: AgentCall): CallResult;
  /** All of a result's text, also what its outcome leaves out. Undefined if no result has that id. */
  wholeText(id: string): Promise<string | undefined>;
  /** The same for a script: only what the tool answered, with its structured content. */
  wholeResult(id: string): Promise<ToolResult | undefined>;
}

/** A part of the prompt, which is left out while it has no text. */
export interface Section {
  title: string;
  text: string;
}

export interface Prompt {
  base: string;
  /** They begin in the system prompt, and a change arrives as a message. */
  standing: Section[];
  /** They change too often for the system prompt, and arrive only as messages. */
  passing: Section[];
}

export interface AgentInput {
  model: Model;
  tools: {
    /** Asked before each request. The array keeps its identity until it changes. */
    list(): readonly ServerTool[];
    /** Why a tool that exists is not in the list. */
    whyMissing?(alias: string): string | undefined;
    /** Cuts an outcome down to what the model and the history can take, and keeps the rest. */
    shorten?(outcome: CallOutcome, context: ToolContext): Promise<ToolAnswer>;
  };
  /** Asked before each request. */
  prompt(): Prompt;
  /** The same for every turn of a conversation. */
  cacheKey?: string;
  /** Holds the user's message to work on. */
  history: Conversation;
  signal: AbortSignal;
  /** Pass the same one for each turn of a conversation, to spare work. */
  memory?: Memory;
  /** How many replies with calls the turn may take before it pauses. */
  maxRounds?: number;
  /** Asked before each request. True ends the turn there, so that the user's next message goes with that request. */
  hasNextMessage?: () => boolean;
}

export type AgentEvent =
  | { type: 'replyStart'; id: string; model: string }
  | { type: 'delta'; id: string; field: 'text' | 'reasoning'; text: string }
  /** A call starts while its reply is still being written, so its result may come before `replyEnd`. */
  | { type: 'earlyCall'; call: AgentCall }
  /** Without `entry` if nothing arrived. */
  | { type: 'replyEnd'; id: string; entry?: ReplyEntry }
  /** Until its result, the only other calls to start or end are the script's own. */
  | { type: 'scriptStart'; call: AgentCall }
  | { type: 'innerCall'; call: AgentCall & { parent: string } }
  | { type: 'briefing'; briefing: Briefing }
  | { type: 'result'; call: AgentCall; result: CallResult }
  | { type: 'notice'; entry: NoticeEntry | CompactEntry }
  /** What the agent is waiting for, when that is not visible. */
  | { type: 'activity'; text: string | undefined };

export type Emit = (event: AgentEvent) => void;

/** The work on one message of the user. */
export interface Turn extends AgentInput {
  memory: Memory;
  /** That message's id. */
  id: string;
  /** And its text. */
  message: string;
  emit: Emit;
}
