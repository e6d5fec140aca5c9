import { text } from 'node:stream/consumers';
import { maxBy } from 'es-toolkit';
import { unlessAborted } from '../../core/abort';
import { requireTool } from '../../core/tools/lookup';
import type { CatalogTool } from '../../core/tools/types';
import { Failure } from '../../shared/failure';
import { parseJson, positionOf } from '../../shared/form/json';
import { isReadOnly } from '../../shared/mcp';
import { failureDetails, resultText, withoutQuotedStderr } from '../../shared/results';
import { messageOf } from '../../shared/text';
import type { Invocation } from '../invocation';
import { serversExitCode } from '../servers';
import { confirm, isInteractive, note, print, printJson, UsageError } from '../terminal';
import { waitForLists } from '../wait';

/** Seconds that a tool which only reads waits for a server that may never answer. Any other waits for all. */
const PATIENCE = 20;

function parseArguments(json: string): unknown {
  // Most likely the program that should have written them failed.
  if (!json.trim()) throw new UsageError('The arguments are empty. Write {} or leave them out to pass none.');
  const parsed = parseJson(json);
  if ('value' in parsed) return parsed.value;
  const { line, column } = positionOf(json, parsed.problem.offset);
  throw new UsageError(
    `The arguments are not valid JSON for a call (line ${line}, column ${column}). ${parsed.problem.message}`,
  );
}

/** `SERVER/TOOL` cannot be ambiguous, so it waits for that server alone. */
async function findOnServer({ registry, catalog }: Invocation, name: string): Promise<CatalogTool | undefined> {
  // A server's own name may hold a slash.
  const fitting = registry.servers.filter(({ spec }) => name.startsWith(`${spec.name}/`));
  const server = maxBy(fitting, ({ spec }) => spec.name.length);
  if (!server) return undefined;
  const tool = name.slice(server.spec.name.length + 1);
  if (!catalog.toolOf(server, tool)) await server.connect();
  const found = catalog.toolOf(server, tool);
  if (!found) throw new Failure(`"${server.spec.name}" has no tool named "${tool}", or the settings block it.`);
  return found;
}

async function findTool(invocation: Invocation, alias: string): Promise<CatalogTool> {
  const { registry, catalog } = invocation;
  const named = await findOnServer(invocation, alias);
  if (named) return named;
  // Any server that has yet to list its tools may have one of this name too.
  const slow = await waitForLists(invocation, {
    seconds: PATIENCE,
    isEnough: (entry) => entry.alias === alias && isReadOnly(entry.tool),
    advice: ' To wait for one server only, name the tool as SERVER/TOOL.',
  });
  if (slow) note(`Going on without ${slow}, still starting.`);
  const known = catalog.find(alias);
  if (known) return known;
  // A server can gain a tool in ways that its cached list cannot know of, as a remote one does.
  if (!registry.servers.some(({ listing }) => listing.tools.some(({ name }) => name === alias)))
    await Promise.all(registry.servers.filter(({ state }) => state.kind === 'idle').map((server) => server.refresh()));
  return requireTool(registry, catalog, alias);
}

export async function call(invocation: Invocation, [alias = '', json]: string[]): Promise<number> {
  const { gate, options, signal } = invocation;
  const args = parseArguments(json === '-' ? await unlessAborted(text(process.stdin), signal) : json || '{}');
  const tool = await findTool(invocation, alias).catch((error: unknown) => {
    signal.throwIfAborted();
    note(messageOf(error));
  });
  // With every server listed, an unknown name is bad usage.
  if (!tool) return serversExitCode(invocation) || 2;
  const run = (sendAnyway?: boolean) =>
    gate.call({
      tool,
      arguments: args,
      caller: { kind: 'user', sendAnyway },
      signal,
      onProgress({ progress, total, message = '' }) {
        if (isInteractive) note(`${total ? `${progress}/${total}` : progress || ''} ${message}`.trim());
      },
    });
  let outcome = await run(options['send-anyway']);
  if ('problems' in outcome && (await confirm(`${outcome.message}\nSend anyway?`, signal))) outcome = await run(true);
  if ('message' in outcome) {
    note(
      outcome.problems
        ? `${outcome.message} To let the server judge, pass --send-anyway.`
        : withoutQuotedStderr(outcome),
    );
    for (const part of failureDetails(outcome)) note(part);
    return outcome.status === 'invalid' ? 2 : 1;
  }
  for (const warning of outcome.warnings) note(`warning: ${warning}`);
  if (options.json) printJson(outcome.result);
  else print(resultText(outcome.result));
  for (const part of failureDetails(outcome)) note(part);
  return outcome.status === 'ok' ? 0 : 1;
}
