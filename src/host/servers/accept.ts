// The review of a workspace's servers.
import * as vscode from 'vscode';
import { isSandboxed } from '../../core/config/sandbox';
import { canOfferSandbox, WHAT_IT_DOES } from '../../core/sandbox/support';
import { count } from '../../shared/text';
import type { Host } from '../host';
import { CONFINE } from '../sandbox/change';
import { inform } from '../ui/notify';
import { review } from '../ui/review';
import { pickServer, type Target } from './pick';
import { inState } from './states';

export async function acceptServers(host: Host, target: Target): Promise<void> {
  const { registry } = host;
  if (!vscode.workspace.isTrusted) return vscode.commands.executeCommand('workbench.trust.manage');
  const only = target && (await pickServer(host, target));
  const specs = (only ? [only] : registry.servers).filter(inState('unaccepted')).map(({ spec }) => spec);
  if (specs.length === 0) return inform('No server is waiting for your review.');

  const { text, accept } = await registry.review(specs);
  const free = specs.filter(canOfferSandbox);
  const rights = specs.every(isSandboxed) ? '' : ' A server runs with your permissions.';
  const question = `Allow ${count(specs.length, 'server')} from this workspace?${rights}`;
  const which = free.length < specs.length ? ` It applies to ${free.map(({ name }) => name).join(', ')}.` : '';
  const chosen =
    free.length === 0
      ? await review(question, text, ['Allow'])
      : await review(question, `${text}\n\n${WHAT_IT_DOES}${which}`, ['Allow', CONFINE]);
  if (chosen) await accept(chosen === CONFINE ? free : []);
}
