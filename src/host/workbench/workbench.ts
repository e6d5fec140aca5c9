import * as vscode from 'vscode';
import { RecentCalls, type RecentCall } from '../../core/calls/recent';
import { requireTool } from '../../core/tools/lookup';
import type { Elicitation, ElicitationAnswer } from '../../shared/mcp';
import type { PanelMemory } from '../../shared/pages/panel';
import { messageOf } from '../../shared/text';
import type { Host, TreeNode } from '../host';
import { pickTool } from './pick-tool';
import { Page } from './page';
import { SavedCallTests } from './saved/tests';
import { ToolPanel, type Shown } from './tool-panel';

/** The open tool panels, one for each tool, and the calls that can be loaded into them. */
export class Workbench {
  readonly recent: RecentCalls;
  readonly tests: SavedCallTests;
  private readonly panels = new Set<ToolPanel>();

  constructor(private readonly host: Host) {
    this.recent = new RecentCalls(host.ports.storageDir, host.settings.workspace.folders, () => host.registry.servers);
    this.tests = new SavedCallTests(host);
  }

  open(server: string, tool: string, shown: Shown = {}): void {
    let panel = this.panelFor(server, tool);
    // A running call keeps its panel, so that neither result takes the other's place.
    if (!panel || (panel.isRunning && shown.outcome)) panel = this.adopt(Page.create(this.host, tool), server, tool);
    panel.show(shown);
    // As with preview tabs, clicking through the tree leaves no trail of panels.
    for (const other of this.panels) if (other !== panel) other.closeIfUntouched();
  }

  /** Takes over a panel from before the window was reloaded. Its server stays asleep. */
  restore(view: vscode.WebviewPanel, memory: PanelMemory | undefined): void {
    if (memory?.version !== 1 || this.panelFor(memory.server, memory.tool)) return void view.dispose();
    const page = new Page(this.host, view);
    page.update({ draft: memory.draft });
    const panel = this.adopt(page, memory.server, memory.tool);
    if (memory.isRunning) panel.showInterrupted();
  }

  async openTarget(target?: TreeNode | ({ tool: string } & Shown)): Promise<void> {
    const { registry, catalog } = this.host;
    if (target && 'tool' in target) {
      const { server, tool } = catalog.find(target.tool) ?? (await requireTool(registry, catalog, target.tool));
      return this.open(server.spec.name, tool.name, target);
    }
    const entry = target?.kind === 'tool' ? target.entry : await pickTool(this.host);
    if (entry) this.open(entry.server.spec.name, entry.tool.name);
  }

  /** Shows a server's question that belongs to no call on screen. */
  async elicit(request: Elicitation, signal: AbortSignal): Promise<ElicitationAnswer> {
    const page = Page.create(this.host, `Question from ${request.server}`);
    try {
      return await page.ask(request, signal);
    } finally {
      page.view.dispose();
    }
  }

  /** Adds a call made by hand to the recent calls. Never rejects. */
  async record(call: Omit<RecentCall, 'time'>): Promise<void> {
    await this.recent
      .add(call)
      .catch((error) => this.host.ports.log.write('warn', `The recent calls could not be stored: ${messageOf(error)}`));
  }

  private panelFor(server: string, tool: string): ToolPanel | undefined {
    return [...this.panels].findLast((panel) => panel.isFor(server, tool));
  }

  private adopt(page: Page, server: string, tool: string): ToolPanel {
    const panel = new ToolPanel(this.host, this, page, server, tool);
    this.panels.add(panel);
    page.view.onDidDispose(() => this.panels.delete(panel));
    return panel;
  }
}
