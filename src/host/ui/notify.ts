import * as vscode from 'vscode';
import type { Server } from '../../core/servers/types';
import { Failure, FIX_LABELS, type Fix } from '../../shared/failure';
import { clip, messageOf } from '../../shared/text';

type Button = { title: string; run(): unknown };

/** Notifications and prompts turn `[label](target)` into links, and labels turn `$(name)` into icons. */
export function plain(text: string): string {
  return text.replaceAll('](', ']\u200b(').replaceAll('$(', '$\u200b(');
}

export function runCommand(name: string, ...args: unknown[]): Thenable<unknown> {
  return vscode.commands.executeCommand(`mcpAgent.${name}`, ...args);
}

/** Shows a message, and does not wait for it to be dismissed. */
export function inform(message: string, ...buttons: Button[]): void {
  void vscode.window.showInformationMessage(plain(message), ...buttons).then((chosen) => chosen?.run());
}

/** Tells in passing that something was done. */
export function showStatus(message: string): void {
  vscode.window.setStatusBarMessage(plain(message), 5000);
}

export function showError(message: string, ...buttons: Button[]): void {
  void vscode.window.showErrorMessage(plain(message), ...buttons).then((chosen) => chosen?.run());
}

export async function applyFix(fix: Fix, server?: string): Promise<void> {
  if (fix.kind === 'copyCommand') await vscode.env.clipboard.writeText(fix.command);
  else await runCommand(fix.kind, server);
}

export function fixButtons(fixes: readonly Fix[], server?: string): Button[] {
  return fixes.map((fix) => ({ title: FIX_LABELS[fix.kind], run: () => applyFix(fix, server) }));
}

export function showFailure(error: unknown, server?: string): void {
  showError(clip(messageOf(error), 1000), ...fixButtons(error instanceof Failure ? error.fixes : [], server));
}

/** Returns whether it has failed. */
export function showIfFailed({ spec: { name }, state }: Server): boolean {
  if (state.kind === 'failed') showFailure(new Failure(`${name}: ${state.message}`, state.fixes), name);
  return state.kind === 'failed';
}
