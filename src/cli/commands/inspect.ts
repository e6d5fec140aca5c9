// The commands that look at servers without calling a tool.
import { STATE_LABELS } from '../../core/servers/status';
import type { CatalogTool } from '../../core/tools/types';
import { count, oneLine } from '../../shared/text';
import type { Invocation } from '../invocation';
import { chosenServers, exitCode, listServers, noteFailures, summary } from '../servers';
import { print, printJson } from '../terminal';
import { waitForLists } from '../wait';

function unusable({ errors }: Invocation) {
  return errors.map(({ server, source, message }) => ({
    name: server ?? source.label,
    state: 'failed',
    error: message,
  }));
}

function toolLine({ alias, tool }: CatalogTool): string {
  return `  ${alias}  ${oneLine(tool.problem ?? tool.description ?? '', 100)}`.trimEnd();
}

export async function tools(invocation: Invocation): Promise<number> {
  const { registry, catalog, options } = invocation;
  await listServers(invocation);
  if (options.json) {
    printJson({
      servers: [...registry.servers.map(summary), ...unusable(invocation)],
      tools: catalog.all.map(({ server, tool, alias }) => ({
        server: server.spec.name,
        name: tool.name,
        alias,
        description: tool.description,
        inputSchema: tool.inputSchema,
        outputSchema: tool.outputSchema,
        annotations: tool.annotations,
        problem: tool.problem,
      })),
    });
    return exitCode(invocation);
  }
  for (const server of registry.servers) {
    const { spec, state } = server;
    const entries = catalog.toolsOf(server);
    const status =
      state.kind === 'failed'
        ? `failed: ${state.message}`
        : `${STATE_LABELS[state.kind]}, ${count(entries.length, 'tool')}`;
    print([`${spec.name}: ${status}`, ...entries.map(toolLine)].join('\n'));
  }
  return exitCode(invocation);
}

export async function search(invocation: Invocation, queries: string[]): Promise<number> {
  const { catalog, options } = invocation;
  const { searchTools } = await import('../../core/tools/search/search');
  await waitForLists(invocation);
  noteFailures(invocation);
  const found = queries.map((query) => searchTools(catalog.offered, query, Number(options.limit ?? 10)));
  if (options.json)
    printJson(
      found.map((entries) => entries.map(({ server, tool }) => ({ server: server.spec.name, name: tool.name }))),
    );
  else
    for (const [index, entries] of found.entries())
      print([queries[index], ...(entries.length > 0 ? entries.map(toolLine) : ['  (nothing)'])].join('\n'));
  return exitCode(invocation);
}

export async function doctor(invocation: Invocation): Promise<number> {
  const { diagnosisReport } = await import('../../core/servers/report');
  const diagnosing = chosenServers(invocation).map(async (server) => ({
    server,
    diagnosis: await server.diagnose(),
  }));
  const [results] = await Promise.all([Promise.all(diagnosing), waitForLists(invocation)]);
  const servers = results.map(({ server, diagnosis }) => ({ ...summary(server), ...diagnosis }));
  if (invocation.options.json) printJson({ servers: [...servers, ...unusable(invocation)] });
  else if (results.length > 0)
    print(results.map(({ server, diagnosis }) => diagnosisReport(server, diagnosis)).join('\n\n'));
  return exitCode(invocation);
}
