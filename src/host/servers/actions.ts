// The commands on one server, each with the servers that the palette offers for it.
import * as vscode from 'vscode';
import { diagnosisReport } from '../../core/servers/report';
import type { Server } from '../../core/servers/types';
import { debugServer } from '../debug';
import type { Host } from '../host';
import { plain, showIfFailed } from '../ui/notify';
import { openText } from '../ui/text-documents';
import { pickServer, type Target } from './pick';
import { inState, isBlocked, isRemote } from './states';

interface Action {
  fits?: (server: Server) => boolean;
  run(server: Server, host: Host): unknown;
}

const isUsable = inState('idle', 'running', 'failed');

/** These tell their outcome only by the server's state. */
function own(method: 'start' | 'stop' | 'restart' | 'refresh' | 'signIn' | 'signOut'): Action['run'] {
  return async (server) => {
    await server[method]();
    showIfFailed(server);
  };
}

async function diagnose(server: Server): Promise<void> {
  const { name } = server.spec;
  const options = { location: vscode.ProgressLocation.Notification, title: plain(`Diagnosing ${name}`) };
  const diagnosis = await vscode.window.withProgress(options, () => server.diagnose());
  await openText(`${name} diagnosis`, diagnosisReport(server, diagnosis));
  showIfFailed(server);
}

const ACTIONS = {
  start: { fits: inState('idle', 'stopped', 'failed'), run: own('start') },
  stop: { fits: inState('idle', 'starting', 'running', 'failed'), run: own('stop') },
  restart: { fits: isUsable, run: own('restart') },
  refresh: { fits: isUsable, run: own('refresh') },
  signIn: { fits: isRemote, run: own('signIn') },
  signOut: { fits: isRemote, run: own('signOut') },
  diagnose: { run: diagnose },
  debug: { fits: (server) => !isRemote(server) && !isBlocked(server), run: debugServer },
  check: {
    fits: ({ refusal }) => !refusal,
    run: async (server, host) => (await import('./check')).check(host, server),
  },
  showLog: { run: ({ spec }, { logs }) => logs.show(spec.name) },
} satisfies Record<string, Action>;

export type ActionName = keyof typeof ACTIONS;

export async function act(host: Host, name: ActionName, target: Target): Promise<void> {
  const action: Action = ACTIONS[name];
  const server = await pickServer(host, target, action.fits);
  if (server) await action.run(server, host);
}

export async function refreshAll({ settings, registry }: Host): Promise<void> {
  settings.reload();
  const refresh = () => Promise.all(registry.servers.filter(isUsable).map((server) => server.refresh()));
  await vscode.window.withProgress({ location: { viewId: 'mcpAgent.servers' } }, refresh);
}
