export type Target =
  | { kind: 'script'; path: string; args: string[] }
  | { kind: 'command'; command: string; args: string[] }
  | { kind: 'http'; url: string; transport: 'streamable' | 'sse' | 'auto' };

export type ApprovalMode =
  | 'auto'
  | 'always_require'
  | 'never_require'
  | { always_require: string[]; never_require: string[] };

export interface Source {
  /** `runtime` is the extension API or `--server`. */
  scope: 'user' | 'workspace' | 'folder' | 'runtime';
  /** For people: "User settings", ".vscode/mcp.json". */
  label: string;
  file?: string;
  /** Where the entry is in that file. */
  path: (string | number)[];
}

export interface OAuthOptions {
  clientId?: string;
  clientSecret?: string;
  clientMetadataUrl?: string;
  privateKey?: string;
  algorithm?: string;
  scope?: string;
  grant?: 'authorization_code' | 'client_credentials';
  callbackPort?: number;
}

/** One server as configured. Strings may hold variables and credentials until `expandSpec` has run. */
export interface ServerSpec {
  name: string;
  source: Source;
  /** The declaring folder: relative paths start here, and it is the default cwd. */
  folder: string;
  target: Target;
  /** Null unsets a variable. */
  env: Record<string, string | null>;
  envFile?: string;
  cwd?: string;
  interpreter?: string;
  /** `mcpAgent.pythonPath`, on the servers that it applies to. */
  pythonPath?: string;
  headers: Record<string, string>;
  oauth?: OAuthOptions | false;
  disabled: boolean;
  allowedTools?: string[];
  blockedTools: string[];
  toolNamePrefix?: string;
  approvalMode: ApprovalMode;
  connectionTtl?: number;
  timeout?: number;
  startTimeout?: number;
  maxCallsPerMinute?: number;
  /** Globs whose files restart the server; false also turns off watching its script. */
  watch?: string[] | false;
  /** What must hold before it starts: a trusted workspace, or that and the user's acceptance. */
  requires: 'nothing' | 'trust' | 'acceptance';
}

export interface ExpandedSpec {
  /** No variables, absolute paths, `envFile` merged into `env`, and URL credentials moved into `headers`. */
  spec: ServerSpec;
  /** Values to mask in everything shown or stored. */
  secrets: string[];
}

export interface ConfigProblem {
  severity: 'error' | 'warning';
  message: string;
  source: Source;
  /** The name of the entry that could not be used because of it. */
  server?: string;
}

export interface Config {
  servers: ServerSpec[];
  problems: ConfigProblem[];
}

/** The values of one scope's settings, as written. */
export interface SettingsLayer {
  scope: Source['scope'];
  /** The folder that these settings belong to; user settings have none. */
  folder?: string;
  file?: string;
  servers: unknown;
  pythonPath?: unknown;
}

export interface Workspace {
  folders: string[];
  trusted: boolean;
}
