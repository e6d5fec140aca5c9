import { withOrigins } from '../../core/calls/links';
import { Replay } from '../../core/calls/replay';
import { checkServer } from '../../core/lint/check';
import { lintReport } from '../../core/lint/report';
import type { Server } from '../../core/servers/types';
import { messageOf } from '../../shared/text';
import type { Invocation } from '../invocation';
import { chosenServers, exitCode } from '../servers';
import { loadCalls } from './replay';
import { note, print, printJson } from '../terminal';

/** The gate notes each result that misses its schema. Whether a call passes is `replay`'s business. */
async function runCalls(invocation: Invocation, file: string, servers: Server[]): Promise<void> {
  const { registry, folder, signal } = invocation;
  const { calls } = await loadCalls(file);
  const names = new Set(servers.map(({ spec }) => spec.name));
  const wanted = withOrigins(
    calls,
    ({ kind, server }) => kind === 'tool' && names.has(registry.get(server)?.spec.name ?? ''),
  );
  if (wanted.length === 0) note(`${file} calls no tool of ${[...names].join(', ')}.`);
  const replay = new Replay(invocation, { file, folder });
  for (const call of wanted) {
    signal.throwIfAborted();
    const { verdict, mismatches } = await replay.run(call, signal);
    if (verdict === 'errored' || verdict === 'blocked') note(`${call.name} gave no result: ${mismatches[0]?.message}`);
  }
}

export async function lint(invocation: Invocation): Promise<number> {
  const { options, ports, signal, named } = invocation;
  const servers = chosenServers(invocation).filter(({ spec }) => named !== undefined || !spec.disabled);
  if (options.calls !== undefined) await runCalls(invocation, options.calls, servers);
  const checks = await Promise.all(
    servers.map((server) =>
      checkServer(server, ports, signal).catch((error: unknown) => ({
        name: server.spec.name,
        error: messageOf(error),
      })),
    ),
  );
  signal.throwIfAborted();
  const reports = checks.map((check) =>
    'error' in check ? `${check.name}: not checked. ${check.error}` : lintReport(check),
  );
  if (options.json) printJson({ servers: checks });
  else if (reports.length > 0) print(reports.join('\n\n'));
  const hasErrors = checks.some((check) => 'error' in check || check.findings.some(({ level }) => level === 'error'));
  return exitCode(invocation) || Number(hasErrors);
}
