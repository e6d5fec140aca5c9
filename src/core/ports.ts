import type { Elicitation, ElicitationAnswer } from '../shared/mcp';
import type { Tracer } from './tracing/tracer';

export type LogLevel = 'debug' | 'info' | 'warn' | 'error';

export interface Question {
  prompt: string;
  password?: boolean;
  options?: string[];
  default?: string;
}

/** Everything that core needs from the editor or the terminal around it. */
export interface Ports {
  /** Holds caches, chats, grants and acceptances. Several processes may use it at once. */
  storageDir: string;
  env: NodeJS.ProcessEnv;
  /** Keys: `secret:NAME` for `${secret:NAME}`, and `input:`, `oauth:` and `model:` prefixes for the rest. */
  secrets: {
    get(key: string): Promise<string | undefined>;
    set(key: string, value: string): Promise<void>;
    delete(key: string): Promise<void>;
  };
  log: {
    isDebug(): boolean;
    /** Writes to the named server's log, or else to the product's own. Callers mask credentials. */
    write(level: LogLevel, text: string, server?: string): void;
  };
  browser: {
    /** False if the user called it off. */
    open(url: string): Promise<boolean>;
    /** The address at which the user's browser reaches a loopback URL of this machine. */
    reachable(url: string): Promise<string>;
  };
  /** Each gives up (undefined, false, decline) when nobody can answer. */
  ask: {
    text(question: Question): Promise<string | undefined>;
    confirm(message: string, detail: string, action: string): Promise<boolean>;
    elicit(request: Elicitation, signal: AbortSignal): Promise<ElicitationAnswer>;
  };
  /** For model requests, when they must go through a proxy. Rejects with a `Failure`. */
  fetch?(url: string | URL, init?: RequestInit): Promise<Response>;
  /** Absent unless the user has switched tracing on. */
  tracer?: Tracer;
  /** What only an editor can tell. */
  editor?: {
    selectedPython(folder: string): Promise<string | undefined>;
    /** Runs the command behind an `inputs` entry of type `command`. */
    runCommand(command: string, args: unknown): Promise<unknown>;
  };
}
