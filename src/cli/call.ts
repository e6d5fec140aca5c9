import { text } from 'node:stream/consumers';
import { requireTool } from '../core/tools/lookup';
import { resultText } from '../shared/results';
import { messageOf } from '../shared/text';
import { serversExitCode, type Session } from './session';
import { isInteractive, note, print, printJson, UsageError } from './terminal';

function parseArguments(json: string): unknown {
  try {
    return JSON.parse(json.trim() || '{}');
  } catch (error) {
    throw new UsageError(`The arguments are not valid JSON (${messageOf(error)}). Write them as '{"city": "Paris"}'.`);
  }
}

export async function call(session: Session, [alias = '', json = '']: string[]): Promise<number> {
  const { registry, catalog, gate, options, signal } = session;
  const args = parseArguments(json === '-' ? await text(process.stdin) : json);
  const tool = await requireTool(registry, catalog, alias).catch((error: unknown) => note(messageOf(error)));
  // With every server listed, an unknown name is bad usage.
  if (!tool) return serversExitCode(session) || 2;
  const outcome = await gate.call({
    tool,
    arguments: args,
    caller: 'user',
    signal,
    onProgress({ progress, total, message = '' }) {
      if (isInteractive) note(`${progress}${total ? `/${total}` : ''} ${message}`);
    },
  });
  if ('message' in outcome) {
    note(outcome.message);
    return outcome.status === 'invalid' ? 2 : 1;
  }
  for (const warning of outcome.warnings) note(`warning: ${warning}`);
  if (options.json) printJson(outcome.result);
  else print(resultText(outcome.result));
  return outcome.status === 'ok' ? 0 : 1;
}
