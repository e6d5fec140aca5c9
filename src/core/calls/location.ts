/** Relative to a workspace folder. */
export const SAVED_CALLS_FILE = '.vscode/mcp-calls.json';
