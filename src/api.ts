// What `activate` returns. This file imports nothing, so another extension can copy it.

export interface McpAgentApi {
  /** Every tool that the settings allow, once each server is listed. */
  listTools(): Promise<ToolInfo[]>;
  /**
   * Calls a tool by its alias, asking the user first where the server's `approvalMode` says so.
   * Rejects when the call is invalid, denied, cancelled or fails; a tool's own error resolves with `isError`.
   */
  callTool(alias: string, args?: Record<string, unknown>, options?: { signal?: AbortSignal }): Promise<CallResult>;
  /**
   * Adds an entry, as in `mcpAgent.servers`, until the window closes, and resolves with its name.
   * It connects first, and a failure rejects and adds nothing. With `connect: false` it starts on first use.
   */
  addServer(entry: string | Record<string, unknown>, options?: { connect?: boolean }): Promise<string>;
  /** Connects, and so lists its tools. Rejects if that fails, or the user has stopped it. */
  startServer(name: string): Promise<void>;
  /** Removes a server that `addServer` added. */
  removeServer(name: string): void;
  /** Fires when what `listTools` gives changes. */
  onDidChangeTools(listener: () => void): { dispose(): void };
}

export interface ToolInfo {
  server: string;
  name: string;
  alias: string;
  description?: string;
  inputSchema: Record<string, unknown>;
}

export interface CallResult {
  content: { type: string; text?: string }[];
  structuredContent?: unknown;
  isError?: boolean;
}
