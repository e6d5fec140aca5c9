import * as vscode from 'vscode';
import { checkServer } from '../../core/lint/check';
import { lintReport } from '../../core/lint/report';
import type { Server } from '../../core/servers/types';
import { count } from '../../shared/text';
import type { Host } from '../host';
import { openText } from '../ui/text-documents';
import { inform, plain, showFailure } from '../ui/notify';

/** False when the server could not be checked, or the user cancelled. */
async function showReport(host: Host, server: Server): Promise<boolean> {
  const { name } = server.spec;
  const stop = new AbortController();
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: plain(`Checking ${name}`),
    cancellable: true,
  };
  try {
    const check = await vscode.window.withProgress(options, (_, token) => {
      token.onCancellationRequested(() => stop.abort());
      return checkServer(server, host.ports, stop.signal);
    });
    await openText(`${name} check`, lintReport(check));
    return true;
  } catch (error) {
    if (!stop.signal.aborted) showFailure(error, name);
    return false;
  }
}

export async function check(host: Host, server: Server): Promise<void> {
  if (!(await showReport(host, server))) return;
  const { tests } = await host.workbench();
  await tests.refresh();
  const { name } = server.spec;
  const saved = tests.toolCallsOf(name);
  if (saved.length === 0) return;
  const run = async () => {
    await tests.runItems(saved);
    await showReport(host, server);
  };
  const offer = `No tool was called. To check results too, run the ${count(saved.length, 'saved call')} of ${name}.`;
  inform(offer, { title: 'Run and check again', run });
}
