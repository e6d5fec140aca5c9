// What the words of a server's error say about the connection, beyond the request that failed.

/** A complaint is short, and what follows may be of any length. */
const READ_CHARS = 1_000;

const matcher =
  (...patterns: RegExp[]) =>
  (text: string) =>
    patterns.some((pattern) => pattern.test(text.slice(0, READ_CHARS)));

export const saysSessionIsLost = matcher(
  /(valid|unknown|missing|expired|stale|no such|no active|not find) (mcp.)?session|found for session/i,
  /(["':] ?|^|mcp.)session.{0,50}(not found|expired|invalid|terminated|closed|unknown|not exist|no longer|timed out)/i,
  /(server|session) (is )?not initialized|before initialization/i,
);

export const saysToolIsUnknown = matcher(
  /(unknown|no such|unrecognized) tool/i,
  /\btool\b.{0,150}(not found|not exist|disabled)/i,
);

/** The Python libraries' words for a tool that puts its question in the way that 2026-07-28 removed. */
export const saysOlderIsNeeded = matcher(
  /no back-channel for server-initiated requests/,
  /server-initiated requests is unavailable/,
);

/** And for one that puts it in the way that 2026-07-28 brought. Plain mcp 2 says no more than that it is invalid. */
export const saysNewestIsNeeded = matcher(/only exists at MCP 2026-07-28/, /: Handler returned an invalid result$/);
