import type { AppRequest } from './apps';
import type { CallOutcome } from '../calls';
import type { Fix } from '../failure';
import type { JsonObject } from '../json';
import type { LookRequest } from '../looks';
import type { Elicitation, ElicitationAnswer, Progress, Tool } from '../mcp';
import type { Whole } from '../result/preview';
import type { FilePosition } from '../traffic';

/** The arguments as the user left them, valid or not. */
export type ArgumentsDraft = { mode: 'form'; value: unknown } | { mode: 'json'; text: string };

type Run = { id: number } & (
  | { phase: 'running'; progress?: Progress }
  | { phase: 'done'; outcome: CallOutcome; whole?: Whole; arguments?: JsonObject; definitionChanged?: boolean }
);

/** Null, not undefined, stands for "none", since a change travels as JSON. */
export interface PanelState {
  /** Null in a panel that only shows a server's question. */
  subject: { server: string; name: string; tool: Tool | null; notice: string | null; canDebug?: boolean } | null;
  draft: ArgumentsDraft | null;
  run: Run | null;
  questions: { id: string; request: Elicitation }[];
}

/** What the editor keeps of a panel across a reload of the window. */
export interface PanelMemory {
  version: 1;
  server: string;
  tool: string;
  draft: ArgumentsDraft | null;
  isRunning?: boolean;
}

export type PanelMessage =
  | { type: 'ready' | 'cancel' | 'openFull' | 'sendToChat' | 'history' | 'showLog' | 'showTraffic' }
  | { type: 'openPosition'; position: FilePosition }
  | { type: 'draft'; draft: ArgumentsDraft }
  | { type: 'run' | 'save'; arguments: JsonObject; sendAnyway?: boolean; debug?: boolean }
  | { type: 'answer'; id: string; answer: ElicitationAnswer }
  | { type: 'openResource'; uri: string }
  | AppRequest
  | LookRequest
  | { type: 'fix'; fix: Fix };
