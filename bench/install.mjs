// Import this before any peer: it installs them under bench/ when needed, and switches their telemetry off.
import { execSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

execSync('node ../scripts/install.mjs', { cwd: fileURLToPath(new URL('.', import.meta.url)), stdio: ['ignore', 2, 2] });

Object.assign(process.env, {
  OPENAI_AGENTS_DISABLE_TRACING: '1',
  LANGSMITH_TRACING: 'false',
  LANGSMITH_TRACING_V2: 'false',
  LANGCHAIN_TRACING: 'false',
  LANGCHAIN_TRACING_V2: 'false',
});
