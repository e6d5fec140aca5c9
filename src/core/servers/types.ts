import type { Fix } from '../../shared/failure';
import type { Secrets } from '../config/secrets/secrets';
import type { ServerSpec, Workspace } from '../config/spec';
import type { Machine } from '../launch/machine';
import type { Exit, Launch, Tried } from '../launch/types';
import type { ServerLog } from '../mcp/log';
import type { CallOptions, Listing, ReadStderr, Sampler, TransportKind } from '../mcp/types';
import type { Ports } from '../ports';
import type { Records } from '../records';
import type { ConfiguredServer } from './configured';
import type { createRegistry } from './registry';
import type { ManagedServer } from './server';

export type { SkillEntry } from '../mcp/skills';
export type { CallOptions, Listing, ReadStderr };

export type ServerState =
  /** `idle` has its tools and no connection, and starts on first use. `stopped` waits for the user. */
  | { kind: 'disabled' | 'untrusted' | 'unaccepted' | 'idle' | 'starting' | 'running' | 'stopped' | 'needsSignIn' }
  | { kind: 'failed'; message: string; fixes: Fix[] };

export interface ToolChanges {
  added: string[];
  removed: string[];
  changed: string[];
}

/** What the last start found out, with credentials masked. */
export interface Diagnosis {
  steps: Tried[];
  launch?: Omit<Launch, 'env'> & { variables: string[] };
  transport?: TransportKind;
  handshakeMs?: number;
  protocolVersion?: string;
  roots?: string;
  exit?: Exit;
  /** The first line on stdout that was no message. */
  strayOutput?: string;
  /** Why a stopped server, which stays so, could not start. */
  failure?: { message: string; fixes: Fix[] };
}

type RegistryOnly = 'configure' | 'rootsChanged' | 'store' | 'listed' | 'isStopped' | 'dispose';

export type Server = Readonly<Omit<ManagedServer, RegistryOnly>>;

export type Registry = Readonly<ReturnType<typeof createRegistry>>;

export interface RegistryOptions {
  /** Answers a sampling request; without it the capability is not advertised. */
  sample?: Sampler;
  /** Restart a server as soon as its code is saved. Without it, the next call does. */
  watch?: boolean;
  /** Load servers' titles and icons, since there is a view to show them. */
  icons?: boolean;
  /** Treat every definition as accepted, without storing that. */
  acceptAll?: boolean;
}

/** What the registry gives each server. */
export interface Shared {
  secrets: Secrets;
  learnSecrets(): Promise<void>;
  ports: Ports;
  options: RegistryOptions;
  /** By id, the servers that the user has stopped. */
  stops: Records<true>;
  workspace(): Workspace;
  /** Of every server. */
  specs(): ServerSpec[];
  /** One for all servers, since it remembers what is slow to find out. */
  machine(): Promise<Machine>;
  changed(): void;
  /** Takes in what the user has decided about this server in another window. */
  catchUp(server: ConfiguredServer): void;
  /** Throws, and blocks the server, unless it was accepted with what its `envFile` holds now. */
  requireAccepted(spec: ServerSpec, inFile: Record<string, string>): void;
}

/** What the parts of one server share. */
export interface ServerContext extends Shared {
  log: ServerLog;
  redact<T>(content: T): T;
  /** The name, policy and timeouts change under a live connection. */
  spec(): ServerSpec;
}
