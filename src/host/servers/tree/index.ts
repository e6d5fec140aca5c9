import { once, throttle } from 'es-toolkit';
import * as vscode from 'vscode';
import type { Host } from '../../host';
import { showFailure } from '../../ui/notify';
import { REDRAW_MS } from '../states';
import type { Row } from './rows';

export function registerTree(host: Host): void {
  const { catalog } = host;
  const changed = new vscode.EventEmitter<void>();
  const refresh = throttle(() => changed.fire(), REDRAW_MS, { edges: ['trailing'] });
  // Most windows never show the view.
  const provider = once(async () => (await import('./provider')).createProvider(host, refresh));

  const view = vscode.window.createTreeView<Row>('mcpAgent.servers', {
    manageCheckboxStateManually: true,
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren: async (row) => (await provider()).getChildren(row),
      getTreeItem: async (row) => (await provider()).getTreeItem(row),
    },
  });
  host.context.subscriptions.push(
    view,
    changed,
    catalog.onChange(refresh),
    host.settings.onChange(refresh),
    view.onDidChangeCheckboxState(({ items }) => {
      for (const [row, state] of items) {
        if (row.kind !== 'server' && row.kind !== 'tool') continue;
        const on = state === vscode.TreeItemCheckboxState.Checked;
        catalog.switch(row.server, row.kind === 'tool' ? [row.entry.tool] : 'all', on).catch(showFailure);
      }
    }),
    { dispose: refresh.cancel },
  );
}
