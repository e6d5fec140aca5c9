import * as vscode from 'vscode';
import type { Grant } from '../../core/tools/approval/grants';
import { describeRule } from '../../shared/approval/rules';
import { clip, count } from '../../shared/text';
import type { Host } from '../host';
import { inform, plain, showStatus } from '../ui/notify';

function rowOf(grant: Grant, server: string) {
  const { tool, rule, chat, granted, target } = grant;
  const scope = chat
    ? `in the chat "${clip(chat.title, 40)}"`
    : `always, since ${new Date(granted).toLocaleDateString()}`;
  // A folder is written out, since the rule may come from another workspace.
  const label = rule ? describeRule(rule, { server, tool }, []) : tool;
  return { label: plain(label), description: plain(`${server} · ${scope}`), detail: plain(target), grant };
}

export async function manageGrants(host: Host): Promise<void> {
  const { registry } = host;
  const grants = await host.grants();
  const names = new Map<string | undefined, string>(registry.servers.map(({ id, spec }) => [id, spec.name]));
  const rows = grants.list().map((grant) => rowOf(grant, names.get(grant.serverId) ?? grant.server));
  if (rows.length === 0) return inform('No tool is allowed for a chat or for good.');
  const chosen = await vscode.window.showQuickPick(rows, {
    title: 'Tools that run without asking',
    placeHolder: 'Select the approvals to revoke',
    canPickMany: true,
    matchOnDescription: true,
  });
  if (!chosen?.length) return;
  await Promise.all(chosen.map(({ grant }) => grants.revoke(grant)));
  showStatus(`Revoked ${count(chosen.length, 'approval')}`);
}
