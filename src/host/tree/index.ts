import * as vscode from 'vscode';
import type { Server } from '../../core/servers/types';
import type { Tool } from '../../shared/mcp';
import { count, messageOf } from '../../shared/text';
import type { Host } from '../host';
import { showFailure } from '../notify';
import { command, icon, leaf, treeItem, type Row } from './rows';

const REFRESH_DELAY_MS = 30;

function rootRows({ registry, settings }: Host): Row[] {
  const waiting = registry.servers.filter(({ state }) => state.kind === 'unaccepted' || state.kind === 'untrusted');
  const review = leaf(`Review ${count(waiting.length, 'workspace server')}…`, {
    iconPath: icon('workspace-trusted', 'textLink.foreground'),
    tooltip: 'Nothing that a workspace defines starts before you have seen and allowed it.',
    command: command('acceptServers'),
  });
  const errors = settings.config.problems.filter(({ severity }) => severity === 'error');
  return [
    ...(waiting.length > 0 ? [review] : []),
    ...registry.servers.map((server): Row => ({ kind: 'server', server })),
    ...errors.map((problem): Row => ({ kind: 'problem', problem })),
  ];
}

function serverRows({ catalog }: Host, server: Server): Row[] {
  const { state, listing, spec } = server;
  return [
    ...(state.kind === 'failed' ? [leaf(state.message, { command: command('diagnoseServer', spec.name) })] : []),
    ...catalog.toolsOf(server).map((entry): Row => ({ kind: 'tool', server, entry })),
    ...(listing.hasResources ? [{ kind: 'resources', server } as const] : []),
    ...(listing.hasPrompts ? [{ kind: 'prompts', server } as const] : []),
  ];
}

async function parameterRows(tool: Tool): Promise<Row[]> {
  const { describeParameter, parametersOf } = await import('../parameters');
  return parametersOf(tool).map((property) => {
    const description = describeParameter(property);
    return leaf(property.name, { description, tooltip: description, iconPath: icon('symbol-field') });
  });
}

async function childrenOf(host: Host, row?: Row): Promise<Row[]> {
  if (!row) return rootRows(host);
  if (row.kind === 'server') return serverRows(host, row.server);
  if (row.kind === 'tool') return parameterRows(row.entry.tool);
  if (row.kind !== 'resources' && row.kind !== 'prompts') return [];
  const { server } = row;
  try {
    const rows =
      row.kind === 'resources'
        ? (await server.listResources()).map((resource): Row => ({ kind: 'resource', server, resource }))
        : (await server.listPrompts()).map((prompt): Row => ({ kind: 'prompt', server, prompt }));
    return rows.length > 0 ? rows : [leaf('None')];
  } catch (error) {
    return [leaf(messageOf(error), { iconPath: icon('error', 'list.errorForeground') })];
  }
}

export function registerTree(host: Host): void {
  const { catalog } = host;
  const changed = new vscode.EventEmitter<void>();
  let timer: NodeJS.Timeout | undefined;
  const refresh = () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      changed.fire();
    }, REFRESH_DELAY_MS);
  };
  const view = vscode.window.createTreeView<Row>('mcpAgent.servers', {
    manageCheckboxStateManually: true,
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren: (row) => childrenOf(host, row),
      getTreeItem: (row) => treeItem(row, catalog),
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
    { dispose: () => clearTimeout(timer) },
  );
}
