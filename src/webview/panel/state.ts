import { signal } from '@preact/signals';
import type { ArgumentsDraft, PanelMemory, PanelMessage, PanelState } from '../../shared/pages/panel';
import { listenToHost } from '../host-messages';

const editor = acquireVsCodeApi<PanelMemory>();

/** A copy of the host's state. Undefined until it arrives. */
export const state = signal<PanelState>();

export function send(message: PanelMessage): void {
  editor.postMessage(message);
}

function apply(change: Partial<PanelState>): void {
  const wasRunning = state.value?.run?.phase === 'running';
  state.value = { subject: null, draft: null, run: null, questions: [], ...state.value, ...change };
  const { subject, draft, run } = state.value;
  const isRunning = run?.phase === 'running';
  if (subject && (change.subject || change.draft || isRunning !== wasRunning))
    editor.setState({ version: 1, server: subject.server, tool: subject.name, draft, isRunning });
}

export function edit(draft: ArgumentsDraft): void {
  apply({ draft });
  send({ type: 'draft', draft });
}

export function connect(): void {
  listenToHost(apply);
  send({ type: 'ready' });
}
