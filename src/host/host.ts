import type * as vscode from 'vscode';
import type { ConfigProblem } from '../core/config/spec';
import type { Core } from '../core/create';
import type { Server } from '../core/servers/types';
import type { CatalogTool } from '../core/tools/types';
import type { Prompt, Resource } from '../shared/mcp';
import type { Settings } from './servers/settings';
import type { Logs } from './ui/logs';
import type { Workbench } from './workbench/workbench';

/** What each feature of the editor is given. */
export interface Host extends Core {
  context: vscode.ExtensionContext;
  settings: Settings;
  logs: Logs;
  /** Shows a server's resource as a read-only document. */
  openResource(server: string, uri: string): Promise<void>;
  /** The tool panels and saved calls, loaded on first use. */
  workbench(): Promise<Workbench>;
}

/** The argument of a command that is run on a row of the tree. */
export type TreeNode =
  | { kind: 'server' | 'resources' | 'prompts'; server: Server }
  | { kind: 'tool'; server: Server; entry: CatalogTool }
  | { kind: 'resource'; server: Server; resource: Resource }
  | { kind: 'prompt'; server: Server; prompt: Prompt }
  | { kind: 'problem'; problem: ConfigProblem };
