import * as vscode from 'vscode';
import { STATE_LABELS } from '../../core/servers/status';
import type { Registry, Server } from '../../core/servers/types';
import { clip, messageOf } from '../../shared/text';
import { plain } from '../ui/notify';

interface Subject {
  /** The document's name. */
  label: string;
  uri: string;
  /** Looks the server up, or throws why it cannot be read from. */
  server(): Server;
  onUpdate(): void;
}

/** Keeps one visible resource subscribed through edits and restarts, and says in the status bar when it is not. */
export class Subscription {
  private readonly status = vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Left);
  private readonly listener: vscode.Disposable;
  /** Resolves with the function that unsubscribes, unless it failed. */
  private attempt: Promise<(() => void) | void> | undefined;
  private isPending = false;
  private seen: { spec?: Server['spec']; kind?: Server['state']['kind'] } = {};

  constructor(
    registry: Registry,
    private readonly subject: Subject,
  ) {
    this.status.name = 'MCP resource';
    this.status.backgroundColor = new vscode.ThemeColor('statusBarItem.warningBackground');
    this.listener = registry.onChange(() => this.update());
    this.update();
  }

  dispose(): void {
    this.listener.dispose();
    this.unsubscribe();
    this.status.dispose();
  }

  private update(): void {
    let server: Server;
    try {
      server = this.subject.server();
    } catch (error) {
      this.seen = {};
      return this.giveUp(messageOf(error));
    }
    const { spec, state } = server;
    const before = this.seen;
    this.seen = { spec, kind: state.kind };
    if (state.kind === 'running') {
      if (!this.attempt || (before.kind !== 'running' && !this.isPending)) this.subscribe(server);
    } else if (state.kind === 'idle') {
      // An edit closes the connection, and is worth a new one. A server that keeps dropping it is not.
      if (spec !== before.spec) this.subscribe(server);
      else if (before.kind !== 'idle') this.giveUp(`${spec.name} is not connected.`);
    } else if (state.kind !== 'starting' || !this.isPending) this.giveUp(`${spec.name} (${STATE_LABELS[state.kind]})`);
    this.status.command = {
      title: 'Read again',
      command: 'mcpAgent.openResource',
      arguments: [{ server: spec.name, uri: this.subject.uri }],
    };
  }

  private subscribe(server: Server): void {
    this.unsubscribe();
    const { subject } = this;
    const isCurrent = () => this.attempt === attempt;
    // Connecting changes the registry, whose listeners are running now.
    const attempt: Subscription['attempt'] = Promise.resolve()
      .then(() => (isCurrent() ? server.content.followResource(subject.uri, () => subject.onUpdate()) : undefined))
      .then(
        (stop) => {
          if (isCurrent()) this.status.hide();
          return stop;
        },
        (error) => {
          if (isCurrent()) this.warn(messageOf(error));
        },
      )
      .finally(() => {
        if (!isCurrent()) return;
        this.isPending = false;
        // It may have changed while nobody listened.
        if (server.state.kind === 'running') subject.onUpdate();
      });
    this.attempt = attempt;
    this.isPending = true;
  }

  private unsubscribe(): void {
    void this.attempt?.then((stop) => stop?.());
    this.attempt = undefined;
    this.isPending = false;
  }

  private giveUp(reason: string): void {
    this.unsubscribe();
    this.warn(reason);
  }

  private warn(reason: string): void {
    const firstSentence = reason.replace(/\.\s.*/s, '.');
    const text = `${clip(this.subject.label, 30)} is not followed: ${clip(firstSentence, 60)}`;
    this.status.text = `$(sync-ignored) ${plain(text)}`;
    this.status.tooltip = `${clip(reason, 500)}\nWhat you see may be out of date. Click to read it again.`;
    this.status.show();
  }
}
