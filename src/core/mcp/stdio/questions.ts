import { readFileSync } from 'node:fs';
import { attempt } from 'es-toolkit';

const OLDER_QUESTION = /\.(elicit\w*|create_message|list_roots)\(/;
const MAKES_SERVER = /\b(MCPServer|FastMCP|Server)[([]/;

/**
 * Whether a Python server asks its client in the way that 2026-07-28 removed. Undefined unless its code is among these
 * files: that of a package is not, nor that which a script only launches.
 */
export function putsOlderQuestions(files: string[]): boolean | undefined {
  const code = files
    .filter((file) => file.endsWith('.py'))
    .map((file) => attempt(() => readFileSync(file, 'utf8'))[1] ?? '');
  if (code.some((text) => OLDER_QUESTION.test(text))) return true;
  return code.some((text) => MAKES_SERVER.test(text)) ? false : undefined;
}
