// Lets a page show apps. The protocol's library is loaded by the first of them.
import * as vscode from 'vscode';
import type { AppSession } from '../../core/apps/session';
import type { AppCall, AppPlace, DisplayMode } from '../../core/apps/types';
import type { Chat } from '../../core/chats/types';
import type { AppLink } from '../../shared/apps';
import type { AppRequest, AppUpdate } from '../../shared/pages/apps';
import type { CallOutcome } from '../../shared/calls';
import { parseObject, type JsonObject } from '../../shared/json';
import { clip } from '../../shared/text';
import type { Host } from '../host';
import { runCommand, showFailure } from '../ui/notify';
import { loadPage } from '../ui/webview';
import { frameServer } from './frame-server';

type View = vscode.WebviewView | vscode.WebviewPanel;

const tabs = new WeakMap<AppLink, vscode.WebviewPanel>();

export function appCallOf(tool: string, call?: { outcome: CallOutcome; arguments?: JsonObject }): AppCall | undefined {
  if (!call || !('result' in call.outcome) || !call.outcome.app) return undefined;
  return { link: call.outcome.app, tool, arguments: call.arguments ?? {}, result: call.outcome.result };
}

export function appCallIn(chat: Chat, id: string): AppCall | undefined {
  const item = chat.transcript.items.findLast((one) => one.id === id);
  if (item?.kind !== 'call' || item.state.phase !== 'done') return undefined;
  const call = appCallOf(item.tool, { outcome: item.state.outcome, arguments: parseObject(item.arguments) });
  return call && { ...call, chat, itemId: id };
}

function openTab(host: Host, call: AppCall, mode: DisplayMode): void {
  const open = tabs.get(call.link);
  if (open) return open.reveal();
  const options = { retainContextWhenHidden: true };
  const tab = vscode.window.createWebviewPanel('mcpAgent.app', clip(call.tool, 60), vscode.ViewColumn.Active, options);
  tab.iconPath = vscode.Uri.joinPath(host.context.extensionUri, 'media', 'icon.png');
  tabs.set(call.link, tab);
  tab.onDidDispose(() => tabs.delete(call.link));
  showApps(host, tab, () => call, { mode, closeTab: () => void tab.dispose() });
  loadPage(tab.webview, host.context.extensionUri, 'app');
}

/** `find` gives the call that the page means, so a page never supplies an app's data. */
export function showApps(
  host: Host,
  view: View,
  find: (source: string) => AppCall | undefined,
  display: Pick<AppPlace, 'mode' | 'closeTab'> = { mode: 'inline' },
): void {
  const { webview } = view;
  const sessions = new Map<string, Promise<AppSession>>();
  const post = (update: AppUpdate) => void webview.postMessage(update);
  const postVisibility = () => post({ type: 'app', isPageVisible: view.visible });

  function disposeAll(): void {
    for (const session of sessions.values()) void session.then((one) => one.dispose());
    sessions.clear();
  }

  async function open({ frame, look }: Extract<AppRequest, { action: 'open' }>, call: AppCall): Promise<AppSession> {
    const place: AppPlace = {
      ...display,
      show: (state) => post({ type: 'app', frame, state }),
      relay: (relay) => post({ type: 'app', frame, relay }),
      openTab: (mode) => openTab(host, call, mode),
      addToChat: (addition) => runCommand('addFromApp', addition),
    };
    const { AppSession } = await import('../../core/apps/session');
    const session = new AppSession(host, call, place, look);
    void session.open(frameServer());
    return session;
  }

  async function handle(request: AppRequest): Promise<void> {
    const { frame } = request;
    if (request.action === 'open') {
      const call = find(request.source);
      if (call) sessions.set(frame, open(request, call));
      else post({ type: 'app', frame, state: { phase: 'failed', message: 'Its call is no longer here.' } });
    }
    await (await sessions.get(frame))?.handle(request);
    if (request.action === 'close') sessions.delete(frame);
  }

  webview.onDidReceiveMessage((message: AppRequest | { type: 'ready' }) => {
    if (message.type === 'app') handle(message).catch(showFailure);
    if (message.type !== 'ready') return;
    disposeAll();
    if (!view.visible) postVisibility();
  });
  if ('reveal' in view) view.onDidChangeViewState(postVisibility);
  else view.onDidChangeVisibility(postVisibility);
  view.onDidDispose(disposeAll);
}
