import type { Subscribe } from '../../shared/emitter';
import type { Fix } from '../../shared/failure';
import type { JsonObject } from '../../shared/json';
import type {
  Elicitation,
  ElicitationAnswer,
  Progress,
  Prompt,
  PromptMessage,
  Resource,
  ResourceContents,
  SamplingRequest,
  Tool,
  ToolResult,
} from '../../shared/mcp';
import type { ServerSpec, Workspace } from '../config/spec';
import type { Exit, Launch, Step } from '../launch/types';
import type { Ports } from '../ports';
import type { ServerLog } from './log';

export type ServerState =
  /** `idle` has its tools and no connection, and starts on first use. `stopped` waits for the user. */
  | { kind: 'disabled' | 'untrusted' | 'unaccepted' | 'idle' | 'starting' | 'running' | 'stopped' | 'needsSignIn' }
  | { kind: 'failed'; message: string; fixes: Fix[] };

export interface Listing {
  tools: Tool[];
  instructions?: string;
  hasResources: boolean;
  hasPrompts: boolean;
}

export interface ToolChanges {
  added: string[];
  removed: string[];
  changed: string[];
}

export interface CallOptions {
  signal: AbortSignal;
  onProgress?(progress: Progress): void;
  /** Shows a server's question where the call is shown; without it `Ports.ask.elicit` does. */
  elicit?(request: Elicitation, signal: AbortSignal): Promise<ElicitationAnswer>;
  meta?: JsonObject;
}

/** What the last start found out, with credentials masked. */
export interface Diagnosis {
  steps: Step[];
  launch?: Omit<Launch, 'env'> & { variables: string[] };
  transport?: 'stdio' | 'streamable' | 'sse';
  handshakeMs?: number;
  protocolVersion?: string;
  exit?: Exit;
}

/** Methods that need the connection open it on demand, and reject with a `Failure`. */
export interface Server {
  readonly spec: ServerSpec;
  readonly state: ServerState;
  /** Keeps its identity, as each tool in it does, until its content changes. It outlives a crash. */
  readonly listing: Listing;
  /** What the last restart or refresh changed. */
  readonly changes: ToolChanges | undefined;
  /** Resolves once connected, with `listing` checked against the live server. */
  connect(signal?: AbortSignal): Promise<void>;
  callTool(name: string, args: JsonObject, options: CallOptions): Promise<ToolResult>;
  /** The result with this server's credentials masked, or the same object if it holds none. */
  redact(result: ToolResult): ToolResult;
  /** True once after a crash, drop or restart lost whatever state the server held. */
  takeReset(): boolean;
  /** These are the user's own actions. They never reject: `state` tells the outcome. */
  start(): Promise<void>;
  stop(): Promise<void>;
  restart(): Promise<void>;
  refresh(): Promise<void>;
  signIn(): Promise<void>;
  signOut(): Promise<void>;
  diagnose(): Promise<Diagnosis>;
  /** Resources and templates. */
  listResources(): Promise<Resource[]>;
  readResource(uri: string): Promise<ResourceContents[]>;
  /** Keeps the connection open until the returned function is called. */
  followResource(uri: string, onUpdate: () => void): Promise<() => void>;
  listPrompts(): Promise<Prompt[]>;
  getPrompt(name: string, args: Record<string, string>): Promise<PromptMessage[]>;
  complete(
    of: { prompt: string } | { template: string },
    argument: { name: string; value: string },
    others: Record<string, string>,
  ): Promise<string[]>;
}

export interface RegistryOptions {
  /** Answers a sampling request; without it the capability is not advertised. */
  sample?(
    request: SamplingRequest,
    signal: AbortSignal,
  ): Promise<{ model: string; text: string; stopReason: 'endTurn' | 'maxTokens' }>;
  /** Restart servers when their files change. */
  watch?: boolean;
  /** Treat every definition as accepted, without storing that. */
  acceptAll?: boolean;
}

export interface Registry {
  readonly servers: readonly Server[];
  get(name: string): Server | undefined;
  /** Fires when a server is added or removed, or its state or lists change. */
  readonly onChange: Subscribe;
  /** Follows the settings: restarts only what changed, and lists new servers from the cache or by starting them. */
  update(specs: ServerSpec[], workspace: Workspace, options?: { later?: string[] }): void;
  /** Stores the user's acceptance of exactly these definitions. It may come before `update` brings them. */
  accept(specs: ServerSpec[]): Promise<void>;
  /** Resolves when no server is still looking for its first tool list. */
  settled(): Promise<void>;
  /** Resolves when no process is left. */
  dispose(): Promise<void>;
}

/** What the parts of one server share. */
export interface ServerContext {
  ports: Ports;
  options: RegistryOptions;
  log: ServerLog;
  /** Policy and timeouts change under a live connection. */
  spec(): ServerSpec;
  workspace(): Workspace;
  changed(): void;
}
