import { throttle } from 'es-toolkit';
import * as vscode from 'vscode';
import { tokensOf } from '../../core/agent/context/definitions';
import type { Chat } from '../../core/chats/types';
import { chooseSource, readSources } from '../../core/models/sources';
import { awaitsReview } from '../../core/servers/status';
import type { Setup, ToHost, ToPage } from '../../shared/pages/chat';
import type { Disposable } from '../../shared/emitter';
import type { Attachment } from '../../shared/chat/message';
import type { Exclusion } from '../../shared/chat/transcript';
import { appCallIn, showApps } from '../apps';
import type { Host } from '../host';
import { showLooks } from '../icons/pages';
import { modelLabel, SECTION } from '../model/settings';
import { watchFiles } from '../ui/watch';
import { loadPage } from '../ui/webview';
import type { MessageDraft } from './draft';
import { withoutText } from './feed';
import { ChatPage } from './page';

const BATCH_MS = 30;
/** What a page sends without the user doing anything in it. */
const UNPROMPTED = new Set<ToHost['type']>(['ready', 'earlier', 'findFiles', 'app', 'look', 'image']);

/** What a prompt or a command adds to the unsent message. */
export interface Addition {
  text?: string;
  attachments: Attachment[];
}

/** Loads and contacts nothing, not even for the model's name. */
function describeSetup(host: Host, chat: Chat): Setup {
  const { servers } = host.registry;
  const { offered } = host.catalog;
  const chosen = offered.filter((tool) => !chat.excludes(tool));
  const waiting = servers.filter(awaitsReview);
  return {
    model: modelLabel((api) => chooseSource(readSources(host.ports.env, host.settings.workspace), undefined, api).name),
    folders: host.settings.workspace.folders,
    servers: servers.length,
    waiting: waiting.map(({ spec }) => spec.name),
    tools: { chosen: chosen.length, total: offered.length, tokens: tokensOf(chosen) },
  };
}

/** Keeps the sidebar's view and any editor tab in step with the current chat and the draft. */
export class ChatViews {
  /** The one that was used last comes first. */
  private pages: ChatPage[] = [];
  private sidebar: vscode.WebviewView | undefined;
  private chatEvents: Disposable;
  private readonly flushSoon = throttle(() => this.flush(), BATCH_MS, { edges: ['trailing'] });
  private focusWhenReady = false;
  private setup: Setup | undefined;
  private excludedTools: Exclusion[] = [];

  constructor(
    private readonly host: Host,
    readonly draft: MessageDraft,
    public chat: Chat,
  ) {
    // A choice of tools is stored before the first message, and must be found again after a reload.
    if (draft.parts.chatId !== chat.id) draft.set('chatId', chat.id);
    this.chatEvents = chat.onEvent(this.flushSoon);
    const changed = () => {
      this.setup = undefined;
      this.flushSoon();
    };
    host.context.subscriptions.push(
      host.catalog.onChange(changed),
      watchFiles('**/.env', changed),
      vscode.workspace.onDidGrantWorkspaceTrust(changed),
      vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration(SECTION) && changed()),
      { dispose: () => this.chatEvents.dispose() },
      { dispose: this.flushSoon.cancel },
    );
  }

  get tab(): vscode.WebviewPanel | undefined {
    return this.pages.map(({ frame }) => frame).find((frame) => 'reveal' in frame);
  }

  /** Whether the user can see this chat now. */
  shows(chat: Chat): boolean {
    return chat === this.chat && this.pages.some(({ frame }) => frame.visible);
  }

  /** Loads the chat into the sidebar's view or a tab. */
  fill(frame: ChatPage['frame'], onMessage: (message: ToHost, page: ChatPage) => void): void {
    const page = new ChatPage(frame, this.chat);
    const others = () => this.pages.filter((other) => other !== page);
    this.pages.unshift(page);
    frame.webview.onDidReceiveMessage((message: ToHost) => {
      if (!UNPROMPTED.has(message.type)) this.pages = [page, ...others()];
      onMessage(message, page);
    });
    if ('reveal' in frame) frame.onDidChangeViewState(() => this.flush());
    else {
      this.sidebar = frame;
      frame.onDidChangeVisibility(() => this.flush());
    }
    frame.onDidDispose(() => {
      page.isReady = false;
      this.pages = others();
      if (this.sidebar === frame) this.sidebar = undefined;
    });
    showLooks(this.host, frame);
    showApps(this.host, frame, (id) => appCallIn(this.chat, id));
    loadPage(frame.webview, this.host.context.extensionUri, 'chat');
  }

  open(chat: Chat): void {
    this.chatEvents.dispose();
    this.chat = chat;
    this.chatEvents = chat.onEvent(this.flushSoon);
    this.draft.set('chatId', chat.id);
    for (const page of this.pages) page.show(chat);
    this.flush();
  }

  /** By default, goes to the page in view that was used last. */
  async focus(frame = (this.pages.find((page) => page.frame.visible) ?? this.pages[0])?.frame): Promise<void> {
    if (frame && 'reveal' in frame) frame.reveal();
    else await vscode.commands.executeCommand('mcpAgent.chat.focus');
    const page = this.pages.find((one) => one.frame === (frame ?? this.sidebar));
    this.focusWhenReady = !page?.isReady;
    page?.post({ type: 'focus' });
  }

  add({ text, attachments }: Addition): void {
    this.draft.attach(attachments);
    this.postAttachments();
    if (text) this.setText([this.draft.parts.text.trimEnd(), text].filter(Boolean).join('\n\n'));
  }

  /** The page in which it was typed already has it, and may be further on. */
  setText(text: string, typedIn?: ChatPage): void {
    this.draft.set('text', text);
    for (const page of this.pages) if (page !== typedIn) page.post({ type: 'draft', text });
  }

  setAttachments(attachments: Attachment[]): void {
    this.draft.set('attachments', attachments);
    this.postAttachments();
  }

  /** A badge of 0 is hidden. One that is set to undefined stays as it was. */
  showWaiting(value: number): void {
    if (this.sidebar) this.sidebar.badge = { value, tooltip: value > 0 ? 'Waiting for your answer' : '' };
  }

  post(message: ToPage): void {
    for (const page of this.pages) page.post(message);
  }

  /** Sends everything to a page that has just loaded. */
  replay(page: ChatPage): void {
    page.isReady = true;
    this.setup = undefined;
    page.show(this.chat);
    this.postAttachments();
    page.post({ type: 'draft', text: this.draft.parts.text });
    this.flush();
    if (this.focusWhenReady) page.post({ type: 'focus' });
    this.focusWhenReady = false;
  }

  private postAttachments(): void {
    this.post({ type: 'attachments', attachments: this.draft.parts.attachments.map(withoutText) });
  }

  /** A hidden page is sent nothing, and catches up when it shows again. */
  private flush(): void {
    this.flushSoon.cancel();
    const { excludedTools } = this.chat.transcript.status;
    if (excludedTools !== this.excludedTools) this.setup = undefined;
    this.excludedTools = excludedTools;
    for (const page of this.pages.filter(({ isInView }) => isInView)) {
      this.setup ??= describeSetup(this.host, this.chat);
      page.update(this.setup);
    }
  }
}
