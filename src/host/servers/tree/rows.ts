import * as vscode from 'vscode';
import { describeTarget } from '../../../core/config/describe-target';
import { describeSandbox, isSandboxed } from '../../../core/config/sandbox';
import { stateLabel } from '../../../core/servers/status';
import type { Server, ServerState } from '../../../core/servers/types';
import { operationsOf } from '../../../core/tools/operations';
import { isVisibleTo } from '../../../shared/apps';
import { dotted, titleOf } from '../../../shared/looks';
import { clip, count, oneLine } from '../../../shared/text';
import type { Host, TreeNode } from '../../host';
import { iconPath, ownIcon, serverTitle } from '../../icons';
import { isWorking } from '../states';

/** A row with nothing behind it: a parameter, a reason, a button. */
export type Row = TreeNode | { kind: 'leaf'; item: vscode.TreeItem };

const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
const MAX_UNFOLDED = { tools: 30, besideOthers: 10 };

const STATE_ICONS: Record<ServerState['kind'], [id: string, color?: string]> = {
  disabled: ['circle-slash', 'disabledForeground'],
  untrusted: ['shield', 'list.warningForeground'],
  unaccepted: ['shield', 'list.warningForeground'],
  needsSignIn: ['key', 'list.warningForeground'],
  idle: ['circle-large-outline', 'testing.iconPassed'],
  starting: ['loading~spin'],
  running: ['circle-large-filled', 'testing.iconPassed'],
  stopped: ['stop-circle', 'disabledForeground'],
  failed: ['error', 'list.errorForeground'],
};

export function icon(id: string, color?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(id, color ? new vscode.ThemeColor(color) : undefined);
}

export function command(name: string, ...args: unknown[]): vscode.Command {
  return { command: `mcpAgent.${name}`, title: '', arguments: args };
}

/** Tooltips are plain strings throughout, which the editor never reads as Markdown. */
function tooltip(...parts: (string | undefined | false)[]): string {
  return clip(parts.filter(Boolean).join('\n\n'), 2000);
}

export function leaf(label: string, item: vscode.TreeItem = {}): Row {
  return { kind: 'leaf', item: Object.assign({ label: oneLine(label, 300), tooltip: tooltip(label) }, item) };
}

function checkbox(on: boolean, name: string): vscode.TreeItem['checkboxState'] {
  const label = `Offer ${name} to the agent`;
  return { state: Number(on), tooltip: label, accessibilityInformation: { label } };
}

export function warningsOf({ settings, catalog }: Host, server: Server): string[] {
  return [...settings.warningsAt(server.spec.source), ...catalog.warningsOf(server)];
}

function serverItem(server: Server, host: Host): vscode.TreeItem {
  const { catalog } = host;
  const { spec, state, changes, listing } = server;
  const tools = catalog.toolsOf(server);
  const warnings = warningsOf(host, server);
  const rowCount = tools.length + warnings.length + (server.sandbox?.denials.length ?? 0);
  const hasChildren = rowCount > 0 || listing.hasPrompts || listing.hasResources || state.kind === 'failed';
  // A long list would push the other servers out of view.
  const isShort = tools.length <= MAX_UNFOLDED.besideOthers || tools.length === catalog.all.length;
  const expand = (isShort && catalog.all.length <= MAX_UNFOLDED.tools) || state.kind === 'failed';
  const changed = Object.entries({ ...changes }).filter(([, names]) => names.length > 0);
  const description = [
    stateLabel(server),
    isSandboxed(spec) && 'sandboxed',
    (tools.length > 0 || state.kind === 'running') && count(tools.length, 'tool'),
    warnings.length > 0 && count(warnings.length, 'warning'),
    changed.map(([how, names]) => `${names.length} ${how}`).join(', '),
    serverTitle(server),
    spec.source.label,
  ].filter(Boolean);
  const withChildren = expand ? Expanded : Collapsed;
  const collapsibleState = hasChildren ? withChildren : None;
  // Without tools, the switch is still needed for resources and skills.
  const switched = tools.length > 0 ? tools.map(({ tool }) => tool) : operationsOf(listing);
  const isOn = switched.some((tool) => catalog.isOn(server, tool));
  return {
    // The editor applies a collapsible state only to an id that it has not seen.
    id: JSON.stringify([spec.name, collapsibleState]),
    label: oneLine(spec.name, 100),
    description: description.join(' · '),
    tooltip: tooltip(
      serverTitle(server),
      `${describeTarget(spec)}\nFrom ${spec.source.label}`,
      spec.replaces?.map(({ label }) => `In place of the entry in ${label}`).join('\n'),
      describeSandbox(spec)
        .map((fact) => fact.join(': '))
        .join('\n'),
      state.kind === 'failed' && state.message,
      warnings.join('\n'),
      state.kind === 'idle' && 'Starts on first use.',
      changed.map(([how, names]) => `Tools ${how}: ${names.join(', ')}`).join('\n'),
    ),
    accessibilityInformation: { label: [spec.name, ...description].join(', ') },
    // Any other state needs the user's eye, and keeps its own icon.
    iconPath: iconPath(host, isWorking(server) ? listing.looks?.icon : undefined) ?? icon(...STATE_ICONS[state.kind]),
    contextValue: `server ${state.kind} ${spec.target.kind}`,
    checkboxState: switched.length > 0 ? checkbox(isOn, spec.name) : undefined,
    collapsibleState,
  };
}

function toolItem(row: Extract<TreeNode, { kind: 'tool' }>, host: Host): vscode.TreeItem {
  const { alias, server, tool } = row.entry;
  const mark = (['added', 'changed'] as const).find((how) => server.changes?.[how].includes(tool.name));
  const isForModel = isVisibleTo('model', tool);
  const audience = !isForModel && 'app only';
  const description = dotted(
    mark,
    audience,
    !tool.problem && titleOf(tool),
    oneLine(tool.problem ?? tool.description ?? '', 120),
  );
  return {
    id: JSON.stringify([server.spec.name, 'tool', tool.name]),
    label: oneLine(tool.name, 150),
    description,
    tooltip: tooltip(
      tool.problem,
      titleOf(tool),
      tool.description ?? tool.name,
      isForModel && alias !== tool.name && `The model calls it ${alias}.`,
    ),
    accessibilityInformation: { label: `${tool.name}, ${description}` },
    iconPath: tool.problem
      ? icon('warning', 'list.warningForeground')
      : (iconPath(host, ownIcon(server, tool.name)) ??
        icon('tools', mark && 'gitDecoration.modifiedResourceForeground')),
    contextValue: 'tool',
    command: command('openTool', row),
    checkboxState: checkbox(host.catalog.isOn(server, tool), tool.name),
    collapsibleState: Object.keys(tool.inputSchema.properties ?? {}).length > 0 ? Collapsed : None,
  };
}

export function treeItem(row: Row, host: Host): vscode.TreeItem {
  switch (row.kind) {
    case 'leaf':
      return row.item;
    case 'server':
      return serverItem(row.server, host);
    case 'tool':
      return toolItem(row, host);
    case 'resources':
    case 'prompts':
      return {
        id: JSON.stringify([row.server.spec.name, row.kind]),
        label: row.kind === 'resources' ? 'Resources' : 'Prompts',
        iconPath: icon(row.kind === 'resources' ? 'files' : 'comment-discussion'),
        collapsibleState: Collapsed,
      };
    case 'resource':
      return {
        label: oneLine(row.resource.name, 150),
        description: dotted(titleOf(row.resource), oneLine(row.resource.uri, 150)),
        tooltip: tooltip(row.resource.description, row.resource.uri),
        iconPath: iconPath(host, row.resource.iconFiles) ?? icon(row.resource.isTemplate ? 'symbol-snippet' : 'note'),
        contextValue: 'resource',
        command: command('openResource', row),
      };
    case 'prompt':
      return {
        label: oneLine(row.prompt.name, 150),
        description: dotted(titleOf(row.prompt), oneLine(row.prompt.description ?? '', 120)),
        tooltip: tooltip(row.prompt.description ?? row.prompt.name),
        iconPath: iconPath(host, row.prompt.iconFiles) ?? icon('comment'),
        contextValue: 'prompt',
        command: command('usePrompt', row),
      };
    case 'problem': {
      const { server, source, message } = row.problem;
      return {
        label: oneLine(server ?? source.label, 100),
        description: oneLine(message, 300),
        tooltip: tooltip(message, `In ${source.label}`),
        iconPath: icon('error', 'list.errorForeground'),
        contextValue: server === undefined ? 'problem' : 'problem entry',
        command: command('openSetting', row),
      };
    }
  }
}
