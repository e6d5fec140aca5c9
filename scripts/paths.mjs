import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));
export const VSIX = join(ROOT, 'mcp-agent.vsix');
/** Large downloads, shared by every checkout. */
export const CACHE = join(homedir(), '.cache', 'mcp-agent-dev');
