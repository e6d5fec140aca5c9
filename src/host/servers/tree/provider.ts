import { awaitsReview } from '../../../core/servers/status';
import type { Server } from '../../../core/servers/types';
import type { Tool } from '../../../shared/mcp';
import { count, oneLine } from '../../../shared/text';
import type { Host } from '../../host';
import { createGroups } from './groups';
import { command, icon, leaf, treeItem, warningsOf, type Row } from './rows';

function rootRows({ registry, settings }: Host): Row[] {
  const waiting = registry.servers.filter(awaitsReview);
  const review = leaf(`Review ${count(waiting.length, 'workspace server')}…`, {
    iconPath: icon('workspace-trusted', 'textLink.foreground'),
    tooltip: 'Nothing that a workspace defines starts before you have seen and allowed it.',
    command: command('acceptServers'),
  });
  const errors = settings.problems.filter(({ severity }) => severity === 'error');
  return [
    ...(waiting.length > 0 ? [review] : []),
    ...registry.servers.map((server): Row => ({ kind: 'server', server })),
    ...errors.map((problem): Row => ({ kind: 'problem', problem })),
  ];
}

function serverRows(host: Host, server: Server): Row[] {
  const { state, spec } = server;
  return [
    ...(state.kind === 'failed' ? [leaf(state.message, { command: command('diagnoseServer', spec.name) })] : []),
    ...(server.sandbox?.denials ?? []).map(({ message, allowance }) =>
      leaf(message, {
        ...(allowance && { label: oneLine(`Allow ${allowance.value}…`, 300), description: 'refused by the sandbox' }),
        iconPath: icon('lock', 'list.warningForeground'),
        command: command(allowance ? 'allowInSandbox' : 'showLog', spec.name),
      }),
    ),
    ...warningsOf(host, server).map((warning) =>
      leaf(warning, {
        iconPath: icon('warning', 'list.warningForeground'),
        command: command('openSetting', spec.name),
      }),
    ),
    ...host.catalog.toolsOf(server).map((entry): Row => ({ kind: 'tool', server, entry })),
  ];
}

async function parameterRows(tool: Tool): Promise<Row[]> {
  const { describeParameter, parametersOf } = await import('../../workbench/parameters');
  return parametersOf(tool).map((property) => {
    const description = describeParameter(property);
    return leaf(property.name, { description, tooltip: description, iconPath: icon('symbol-field') });
  });
}

export function createProvider(host: Host, refresh: () => void) {
  const groups = createGroups(host, refresh);

  function getChildren(row?: Row): Row[] | Promise<Row[]> {
    if (!row) return rootRows(host);
    if (row.kind === 'server') return [...serverRows(host, row.server), ...groups.groupsOf(row.server)];
    if (row.kind === 'tool') return parameterRows(row.entry.tool);
    return row.kind === 'resources' || row.kind === 'prompts' ? groups.rowsOf(row.server, row.kind) : [];
  }

  return { getChildren, getTreeItem: (row: Row) => treeItem(row, host) };
}
