import type { ServerSpec, Workspace } from '../config/spec';
import type { Launch } from '../launch/types';
import type { Ports } from '../ports';

/** What a sandbox needs to know of the window around it. */
export interface Surroundings {
  ports: Pick<Ports, 'env' | 'storageDir' | 'ask'>;
  secrets: { mask(text: string): string };
  log: { server: string; write(level: 'warn', text: string): void };
  workspace: () => Workspace;
  /** Of every server. */
  specs(): ServerSpec[];
  changed(): void;
}

/** An entry's rules together with ours. Paths are absolute, and their links are resolved. */
export interface Policy {
  home: string;
  /** The server's own package caches. */
  cache: string;
  writable: string[];
  hidden: string[];
  /** Read-only although inside a writable folder. The helper adds what it finds there under a `GUARDED_NAME`. */
  guarded: string[];
  /** Guarded, and not to be created either. */
  reserved: string[];
  allowedDomains: string[];
  deniedDomains: string[];
}

/** What the helper process gets, as JSON in the variable `JOB`. */
export interface Job {
  launch: Launch;
  policy: Policy;
}

export const JOB = 'MCP_AGENT_SANDBOX';
/** Starts each line that the helper adds to the server's stderr. */
export const HELPER_SAYS = '[sandbox] ';

/** One more item for a list of the rules. */
export interface Allowance {
  list: 'allowWrite' | 'allowedDomains';
  value: string;
}

/** Something that the sandbox refused. */
export interface Denial {
  message: string;
  /** Absent where allowing it would be unsafe, or would not help. */
  allowance?: Allowance;
}
