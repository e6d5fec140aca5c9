import { partition } from 'es-toolkit';
import * as vscode from 'vscode';
import { NeedsValue } from '../../shared/failure';
import { answerFor, wantedBy } from '../../core/config/secrets/answers';
import { STATE_LABELS } from '../../core/servers/status';
import type { Server } from '../../core/servers/types';
import { clip, count } from '../../shared/text';
import type { Host } from '../host';
import { fixButtons, inform, plain, runCommand, showError } from '../ui/notify';
import { inState, isBlocked, isWorking } from '../servers/states';

/** Starts servers that were just added or changed, then tells their tools, or why there are none. */
export async function connectAndReport(host: Host, servers: Server[]): Promise<void> {
  void runCommand('servers.focus');
  if (servers.some(inState('unaccepted'))) await runCommand('acceptServers');
  // Together, so that servers which want the same secret share its question.
  const mayStart = await Promise.all(servers.map(async (server) => !isBlocked(server) && hasSecrets(host, server)));
  const startable = servers.filter((_, index) => mayStart[index]);
  const subject = servers.length === 1 ? servers[0]?.spec.name : count(servers.length, 'server');
  const title = plain(`Connecting to ${subject}…`);
  await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title, cancellable: true },
    (_, token) => {
      token.onCancellationRequested(() => {
        for (const server of startable) if (server.state.kind === 'starting') void server.stop();
      });
      return Promise.all(startable.map((server) => server.start()));
    },
  );

  const [working, others] = partition(servers, isWorking);
  if (working.length > 0) reportTools(host, working);
  for (const server of others) reportTrouble(server);
}

/** Asks for what is missing before anything is said to be connecting. False if the user declines. */
async function hasSecrets({ ports }: Host, { spec }: Server): Promise<boolean> {
  try {
    for (const wanted of wantedBy(spec)) if (!wanted.input) await answerFor(wanted, ports, true);
    return true;
  } catch (error) {
    if (error instanceof NeedsValue) return false;
    throw error;
  }
}

function reportTools({ catalog }: Host, servers: Server[]): void {
  const tools = servers.flatMap((server) => catalog.toolsOf(server));
  const subject = `${clip(servers.map(({ spec }) => spec.name).join(', '), 120)} ${servers.length === 1 ? 'is' : 'are'}`;
  const names = tools.length > 0 ? `: ${clip(tools.map(({ tool }) => tool.name).join(', '), 160)}` : '';
  const message = `${subject} connected, with ${count(tools.length, 'tool')}${names}`;
  if (tools.length === 0) return inform(message);
  const callIt = { title: 'Call it', run: () => runCommand('callTool', { tool: tools[0]?.alias }) };
  const callOne = { title: 'Call a tool', run: () => runCommand('callTool') };
  inform(message, tools.length === 1 ? callIt : callOne, { title: 'Open chat', run: () => runCommand('focusChat') });
}

function reportTrouble({ state, spec: { name } }: Server): void {
  if (state.kind !== 'failed') {
    const buttons = state.kind === 'needsSignIn' ? fixButtons([{ kind: 'signIn' }], name) : [];
    return inform(`${name} is saved: ${STATE_LABELS[state.kind]}.`, ...buttons);
  }
  const message = clip(`${name} is saved, but did not connect. ${state.message}`, 1000);
  const diagnose = { title: 'Diagnose', run: () => runCommand('diagnoseServer', name) };
  showError(message, ...fixButtons(state.fixes, name), diagnose);
}
