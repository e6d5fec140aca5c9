import { throttle } from 'es-toolkit';
import pLimit from 'p-limit';
import * as vscode from 'vscode';
import { fileNameOf } from '../../core/calls/file-names';
import { recordedCall } from '../../core/mcp/traffic/call';
import { TrafficReader } from '../../core/mcp/traffic/reader';
import { STATE_LABELS } from '../../core/servers/status';
import type { Server } from '../../core/servers/types';
import { clip, count } from '../../shared/text';
import { TRAFFIC_VIEW, type TrafficMessage, type TrafficQuery, type TrafficState } from '../../shared/traffic';
import type { Host } from '../host';
import { pickServer, type Target } from '../servers/pick';
import { inform, runCommand, showFailure, showStatus } from '../ui/notify';
import { openText } from '../ui/text-documents';
import { loadPage } from '../ui/webview';
import { openPosition, saveAs } from '../ui/files';

const REFRESH_MS = 200;

export async function showTraffic(host: Host, target: Target): Promise<void> {
  const server = await pickServer(host, target);
  if (server) TrafficView.show(host, server);
}

/** One server's traffic in a tab. It does no work while it is hidden. */
export class TrafficView {
  private static readonly panels = new Map<Server, vscode.WebviewPanel>();

  private readonly reader: TrafficReader;
  private readonly oneAtATime = pLimit(1);
  /** Undefined until the page has loaded. */
  private query?: TrafficQuery;
  /** The detail that the page has, so that a large one travels once. */
  private sentDetail?: string;
  private isClosed = false;

  /** `restored` is a tab from before the window was reloaded. */
  static show(host: Host, server: Server, restored?: vscode.WebviewPanel): void {
    const open = this.panels.get(server);
    if (open) return restored ? void restored.dispose() : open.reveal();
    const options = { retainContextWhenHidden: true, enableFindWidget: true };
    const panel = restored ?? vscode.window.createWebviewPanel(TRAFFIC_VIEW, '', vscode.ViewColumn.Active, options);
    this.panels.set(server, panel);
    panel.onDidDispose(() => this.panels.delete(server));
    new TrafficView(host, server, panel).load();
  }

  private constructor(
    private readonly host: Host,
    private readonly server: Server,
    private readonly panel: vscode.WebviewPanel,
  ) {
    this.reader = new TrafficReader(server.traffic);
  }

  private load(): void {
    const { host, server, panel } = this;
    const refreshSoon = throttle(() => void this.refresh(), REFRESH_MS, { edges: ['trailing'] });
    const listeners = vscode.Disposable.from(
      server.traffic.changes.on(() => panel.visible && refreshSoon()),
      host.registry.onChange(refreshSoon),
      panel.onDidChangeViewState(refreshSoon),
      { dispose: refreshSoon.cancel },
    );
    panel.onDidDispose(() => {
      this.isClosed = true;
      listeners.dispose();
    });
    panel.webview.onDidReceiveMessage((message: TrafficMessage) => this.handle(message).catch(showFailure));
    panel.title = this.title;
    loadPage(panel.webview, host.context.extensionUri, 'traffic');
  }

  private get title(): string {
    return `Traffic: ${clip(this.server.spec.name, 50)}`;
  }

  private entry(id: number | undefined) {
    return this.server.traffic.entries.find((entry) => entry.id === id);
  }

  private refresh(): Promise<void> {
    return this.oneAtATime(async () => {
      const { host, server, reader, panel, query } = this;
      if (this.isClosed) return;
      panel.title = this.title;
      if (!query || !panel.visible) return;
      await host.registry.learnSecrets();
      const matching = reader.matching(query);
      const state: TrafficState = {
        server: server.spec.name,
        serverState: host.registry.servers.includes(server) ? STATE_LABELS[server.state.kind] : 'Removed',
        rows: matching.slice(-query.limit).map((entry) => reader.row(entry)),
        matching: matching.length,
        total: server.traffic.entries.length,
        dropped: server.traffic.dropped,
      };
      const selected = this.entry(query.selected);
      const version = JSON.stringify([selected?.id, selected?.status, selected?.durationMs, selected?.text?.length]);
      if (version !== this.sentDetail) state.detail = selected ? await reader.detail(selected) : null;
      this.sentDetail = version;
      if (!this.isClosed) await panel.webview.postMessage(state);
    }).catch(showFailure);
  }

  private async handle(message: TrafficMessage): Promise<unknown> {
    const { host, server } = this;
    switch (message.type) {
      case 'query':
        // A page that was loaded anew has nothing selected.
        if (message.query.selected === undefined) this.sentDetail = undefined;
        this.query = message.query;
        return this.refresh();
      case 'clear':
        return server.traffic.clear();
      case 'copy':
        return this.copy(message.text, 'Copied.');
      case 'copyAll': {
        const lines = await this.exported();
        return this.copy(lines.join(''), `Copied ${count(lines.length, 'row')}.`);
      }
      case 'export':
        return this.export();
      case 'openText':
        return openText(`${server.spec.name} message`, message.text);
      case 'openCall': {
        const { tool, ...shown } = recordedCall(this.entry(message.id));
        await host.registry.learnSecrets();
        // The gate puts the credentials back in place of their stand-ins, when the call is run again.
        return (await host.workbench()).open(server.spec.name, tool, server.redact(shown));
      }
      case 'openPosition':
        return openPosition(message.position);
      case 'showLog':
        return runCommand('showLog', server.spec.name);
    }
  }

  private async copy(text: string, done: string): Promise<void> {
    await vscode.env.clipboard.writeText(text);
    showStatus(done);
  }

  /** All that passes the filter, also what is not on the page. */
  private async exported(): Promise<string[]> {
    const { host, reader, query } = this;
    await host.registry.learnSecrets();
    return query ? reader.matching(query).map((entry) => reader.exported(entry)) : [];
  }

  private async export(): Promise<void> {
    const lines = await this.exported();
    const name = fileNameOf({ uri: `${this.server.spec.name}-traffic`, text: '' }).replace(/txt$/, 'jsonl');
    const file = await saveAs(name, Buffer.from(lines.join('')));
    if (!file) return;
    const open = { title: 'Open', run: () => vscode.commands.executeCommand('vscode.open', file) };
    inform(`Exported ${count(lines.length, 'row')}. Known credentials are masked; read it before you share it.`, open);
  }
}
