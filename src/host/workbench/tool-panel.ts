import { throttle } from 'es-toolkit';
import { STATE_LABELS } from '../../core/servers/status';
import type { Server } from '../../core/servers/types';
import { check } from '../../core/tools/check';
import type { CallOutcome } from '../../shared/calls';
import { Failure } from '../../shared/failure';
import { parseJson } from '../../shared/form/json';
import { canonicalJson, isObject, type JsonObject } from '../../shared/json';
import type { Progress } from '../../shared/mcp';
import type { ArgumentsDraft, PanelMessage } from '../../shared/pages/panel';
import { previewOf } from '../../shared/result/preview';
import { failureDetails, resultText } from '../../shared/results';
import { clip } from '../../shared/text';
import type { Attachment } from '../../shared/chat/message';
import { debugServer } from '../debug';
import { appCallOf, showApps } from '../apps';
import type { Host } from '../host';
import { showLooks } from '../icons/pages';
import { unknownServer } from '../servers/pick';
import { applyFix, plain, runCommand, showFailure } from '../ui/notify';
import { openPosition } from '../ui/files';
import { openResult } from './open-result';
import type { Page } from './page';
import { pickCall } from './saved/pick-call';
import { saveCall } from './saved/save-call';
import type { Workbench } from './workbench';

const PROGRESS_INTERVAL_MS = 100;

export interface Shown {
  /** A string is JSON as someone typed it, valid or not. */
  arguments?: JsonObject | string;
  outcome?: CallOutcome;
}

interface Finished {
  outcome: CallOutcome;
  arguments?: JsonObject;
}

function draftOf(args: JsonObject | string): ArgumentsDraft {
  if (typeof args !== 'string') return { mode: 'form', value: args };
  const parsed = parseJson(args.trim() || '{}');
  return 'value' in parsed && isObject(parsed.value)
    ? { mode: 'form', value: parsed.value }
    : { mode: 'json', text: args };
}

/** One tool's panel. It knows the tool by name, and follows its server through restarts, edits and renames. */
export class ToolPanel {
  private running: AbortController | undefined;
  /** The whole of what the page shows a preview of. */
  private last: Finished | undefined;
  private runs = 0;
  /** The server that last had the name, which may have been removed since. */
  private lastServer: Server | undefined;

  constructor(
    private readonly host: Host,
    private readonly workbench: Workbench,
    private readonly page: Page,
    private server: string,
    private readonly tool: string,
  ) {
    const listener = host.catalog.onChange(() => this.showTool());
    showLooks(host, page.view);
    showApps(host, page.view, () => appCallOf(tool, this.last));
    page.view.onDidDispose(() => {
      this.running?.abort();
      listener.dispose();
    });
    page.view.webview.onDidReceiveMessage((message: PanelMessage) =>
      this.handle(message).catch((error) => showFailure(error, this.server)),
    );
    this.showTool();
  }

  get isRunning(): boolean {
    return this.running !== undefined;
  }

  isFor(server: string, tool: string): boolean {
    return server === this.server && tool === this.tool;
  }

  closeIfUntouched(): void {
    const { draft, run } = this.page.state;
    if (!draft && !run) this.page.view.dispose();
  }

  show({ arguments: args, outcome }: Shown): void {
    const draft = args === undefined ? undefined : draftOf(args);
    if (draft) this.page.update({ draft });
    if (outcome) this.finish(outcome, draft?.mode === 'form' ? (draft.value as JsonObject) : undefined);
    this.page.view.reveal();
    this.entry()?.server.warm();
  }

  /** For a panel whose call was running when the window closed. */
  showInterrupted(): void {
    const message =
      'The window closed before this call ended, so there is no result. It may have had effects, and a task on a remote server runs on.';
    this.finish({ status: 'cancelled', message });
  }

  private entry() {
    return this.host.catalog.findOn(this.server, this.tool);
  }

  private notice(): string | null {
    const state = this.host.registry.get(this.server)?.state;
    if (!state) return unknownServer(this.server);
    if (state.kind === 'failed') return state.message;
    const entry = this.entry();
    if (entry && state.kind === 'starting') return null;
    if (state.kind !== 'idle' && state.kind !== 'running')
      return `Server "${this.server}": ${STATE_LABELS[state.kind]}`;
    return entry
      ? (entry.tool.problem ?? null)
      : `"${this.server}" no longer offers this tool, or the settings block it.`;
  }

  private showTool(): void {
    const { registry } = this.host;
    if (this.lastServer && registry.servers.includes(this.lastServer)) this.server = this.lastServer.spec.name;
    this.lastServer = registry.get(this.server) ?? this.lastServer;
    const { subject, run } = this.page.state;
    // The last definition stays on screen while the server is down, and with it what the user typed.
    const tool = this.entry()?.tool ?? subject?.tool ?? null;
    const notice = this.notice();
    if (subject?.tool === tool && subject.notice === notice && subject.server === this.server) return;
    const canDebug = this.lastServer?.spec.target.kind !== 'http';
    this.page.update({ subject: { server: this.server, name: this.tool, tool, notice, canDebug } });
    if (subject?.tool && subject.tool !== tool && run?.phase === 'done')
      this.page.update({ run: { ...run, definitionChanged: true } });
  }

  private async handle(message: PanelMessage): Promise<unknown> {
    const { host, server, tool, workbench, last } = this;
    const result = last && 'result' in last.outcome ? last.outcome.result : undefined;
    // The panel shows a result as it came, but neither a chat nor a file to commit may get a credential from it.
    const withoutCredentials = <T>(shown: T) => this.lastServer?.redact(shown) ?? host.registry.secrets.mask(shown);
    switch (message.type) {
      case 'run': {
        const debugged = message.debug && host.registry.get(server);
        if (debugged && !(await debugServer(debugged))) return undefined;
        return this.run(message.arguments, message.sendAnyway);
      }
      case 'cancel':
        return this.running?.abort();
      case 'history':
        return pickCall(workbench, { server, tool });
      case 'save': {
        const isCurrent = canonicalJson(last?.arguments) === canonicalJson(message.arguments);
        const isClean = result && withoutCredentials(result) === result;
        const schema = this.entry()?.tool.inputSchema;
        const sendAnyway = schema && check(schema, message.arguments)?.length ? true : undefined;
        await saveCall(
          host,
          { server, tool, arguments: message.arguments, sendAnyway },
          isCurrent && isClean ? result : undefined,
        );
        return workbench.tests.refresh();
      }
      case 'openFull':
        return result && openResult(host, tool, result);
      case 'sendToChat':
        return last && this.sendToChat(withoutCredentials(last));
      case 'openResource':
        return host.openResource(server, message.uri);
      case 'openPosition':
        return openPosition(message.position);
      case 'showLog':
      case 'showTraffic':
        return runCommand(message.type, server);
      case 'fix':
        return applyFix(message.fix, server);
      default:
        return undefined;
    }
  }

  private async run(args: JsonObject, sendAnyway?: boolean): Promise<void> {
    if (this.running) return;
    const entry = this.entry();
    if (!entry) throw new Failure(this.notice() ?? 'This tool is not available.');
    this.running = new AbortController();
    const { signal } = this.running;
    const id = ++this.runs;
    const showProgress = (progress?: Progress) => this.page.update({ run: { id, phase: 'running', progress } });
    const showProgressSoon = throttle(showProgress, PROGRESS_INTERVAL_MS, { edges: ['trailing'] });
    showProgress();
    void this.workbench.record({ server: this.server, tool: this.tool, arguments: args });
    const outcome = await this.host.gate.call({
      tool: entry,
      arguments: args,
      caller: { kind: 'user', sendAnyway },
      signal,
      elicit: (request, withdrawn) => this.page.ask(request, AbortSignal.any([signal, withdrawn])),
      onProgress: (latest) => showProgressSoon({ ...latest, message: latest.message && clip(latest.message, 300) }),
    });
    showProgressSoon.cancel();
    this.running = undefined;
    this.finish(outcome, args);
  }

  private finish(outcome: CallOutcome, args?: JsonObject): void {
    this.last = { outcome, arguments: args };
    this.page.update({ run: { id: ++this.runs, phase: 'done', ...previewOf(outcome), arguments: args } });
  }

  private async sendToChat({ outcome, arguments: args }: Finished): Promise<void> {
    const result = 'result' in outcome ? outcome.result : undefined;
    const label = clip(plain(`${this.tool} result`), 80);
    const sent = args ? `, called with ${JSON.stringify(args)}` : '';
    const heading = `${outcome.status === 'ok' ? 'Result of' : 'Error from'} the tool ${this.tool} on the server "${this.server}"`;
    const attach = (attachment: Attachment) => runCommand('attachToChat', attachment);
    const said = 'result' in outcome ? resultText(outcome.result) : outcome.message;
    await attach({ kind: 'text', label, text: [`${heading}${sent}:`, said, ...failureDetails(outcome)].join('\n') });
    for (const block of result?.content ?? []) {
      if (block.type === 'image')
        await attach({ kind: 'image', label: `${label} (image)`, mimeType: block.mimeType, data: block.data });
    }
  }
}
