import type { JsonObject } from '../../shared/json';
import type { Looks } from '../../shared/looks';
import type { Elicitation, ElicitationAnswer, Progress, SamplingRequest, Tool } from '../../shared/mcp';
import type { Printed } from '../../shared/traffic';
import type { Secrets } from '../config/secrets/secrets';
import type { Exit, Supervision } from '../launch/types';
import type { Ports } from '../ports';
import type { TaskHandle } from '../tasks';
import type { OAuth } from './auth/oauth';
import type { ServerLog } from './log';
import type { CallOutput } from './stdio/call-output';

export type Sampler = (
  request: SamplingRequest,
  signal: AbortSignal,
) => Promise<{ model: string; text: string; stopReason: 'endTurn' | 'maxTokens' }>;

/** All that the protocol needs from whoever opens a connection. */
export interface ClientContext {
  ports: Ports;
  log: ServerLog;
  secrets: Pick<Secrets, 'add' | 'mask'>;
  /** Without it the capability is not declared. */
  sample?: Sampler;
  /** The seconds that a request may go without an answer or progress. */
  timeout(): number;
  /** The folders that the server is offered, or undefined when it is offered none. */
  roots(): string[] | undefined;
}

/** One try at a connection. If it fails, the transport leaves nothing running. */
export interface Attempt {
  context: ClientContext;
  signal: AbortSignal;
  oauth?: OAuth;
  /** Gets `exit` if a process ends by itself, or during a failed handshake. */
  diagnosis: { exit?: Exit; strayOutput?: string };
  supervision?: Supervision;
  /** The process of ours behind an address. It and the connection end together. */
  listener?: { exited: AbortSignal; output: CallOutput; close(): Promise<void> };
  /** The notification stream came back to a server that no longer knows the session. */
  onSessionLost?: () => void;
  /** Hands over the way to read what a process has written to stderr so far. */
  onProcess: (readStderr: () => string) => void;
}

export type TransportKind = 'stdio' | 'streamable' | 'sse';

/** What a server has for a model to read. */
export interface Library {
  listsResources: boolean;
  /** Set if it has the skills extension. It may serve more than it lists. */
  skills?: { uri: string; name: string; description: string; isManual: boolean }[];
}

export interface Listing {
  tools: Tool[];
  instructions?: string;
  /** Why entries of the server's list are not among `tools`. */
  leftOut?: string[];
  hasResources: boolean;
  hasPrompts: boolean;
  library?: Library;
  looks?: Looks;
}

/** Gives what a server has written to stderr since a call was sent, once it has paused. */
export type ReadStderr = () => Promise<Printed | undefined>;

export interface CallOptions {
  signal: AbortSignal;
  onProgress?(progress: Progress): void;
  /** Shows a server's question where the call is shown; without it `Ports.ask.elicit` does. */
  elicit?(request: Elicitation, signal: AbortSignal): Promise<ElicitationAnswer>;
  meta?: JsonObject;
  /** Runs when the server answers the call with a task, which is then followed to its result. */
  onTask?(task: TaskHandle): void;
  /** The call was sent earlier and became this task, so only its result is fetched. */
  task?: TaskHandle;
  /** Runs when the call goes to a process. */
  onStderr?(read: ReadStderr): void;
  /**
   * Runs just before each sending, and stops it by throwing. `session` differs whenever the server may have lost the
   * state that earlier calls left.
   */
  onSend?(session: string): void;
}
