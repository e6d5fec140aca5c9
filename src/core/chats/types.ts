import type { ApprovalAnswer, CallOutcome } from '../../shared/calls';
import type { Subscribe } from '../../shared/emitter';
import type { ElicitationAnswer } from '../../shared/mcp';
import type { Attachment, Message } from '../../shared/chat/message';
import type { ChatEvent, Transcript } from '../../shared/chat/transcript';
import type { Workspace } from '../config/spec';
import type { Model } from '../models/types';
import type { Ports } from '../ports';
import type { Registry } from '../servers/types';
import type { Skill } from '../skills/types';
import type { CallRequest, Catalog, CatalogTool, Gate } from '../tools/types';
import type { ChatChanges } from './checkpoints/changes';

export interface ChatServices {
  ports: Ports;
  registry: Registry;
  catalog: Catalog;
  gate: Gate;
  /** Asked at each turn, so a switch applies mid-conversation. Rejects with a `Failure` when none is set. */
  model(): Promise<Model>;
  workspace(): Workspace;
  /** `mcpAgent.instructions`. */
  instructions(): string;
  /** `mcpAgent.maxRounds`, as it was written. */
  maxRounds?: () => unknown;
}

/** The methods that run a turn resolve when it ends, and never reject: failures become notices. */
export interface Chat {
  readonly id: string;
  readonly transcript: Transcript;
  readonly changes: ChatChanges;
  readonly onEvent: Subscribe<ChatEvent>;
  /** During a turn the message is queued, and goes with the next request. A stop or a failure leaves it queued. */
  send(text: string, attachments?: Attachment[]): Promise<void>;
  /** Sends the messages that a stop, a failure or a reload left queued. Any other turn also takes them along. */
  sendQueued(): Promise<void>;
  /** Undefined once the message has been sent or withdrawn. */
  queued(id: string): Message | undefined;
  withdraw(id: string): void;
  /** Sends new text in place of an earlier message and what followed it, without the attachments at `removed`. */
  edit(userItemId: string, text: string, removed?: number[]): Promise<void>;
  /** Goes on after a failure, a stop or the cap on rounds. No call runs twice. */
  resume(): Promise<void>;
  /** Asks for a new answer to the last message. */
  regenerate(): Promise<void>;
  /**
   * Waits for the tasks that an earlier window left running, and stores their results. The chat is busy meanwhile, so
   * a stop cancels them and a message waits for them.
   */
  collectTasks(): Promise<void>;
  /** Takes in what other windows have written, unless a turn is running here. */
  catchUp(): void;
  stop(): void;
  answerApproval(callItemId: string, answer: ApprovalAnswer): void;
  /** The user has begun to edit the call or to give a reason, so no grant answers for them any more. */
  touchApproval(callItemId: string): void;
  /** Gives one answer to those of the calls that the user has not begun to answer. */
  answerUntouched(callItemIds: string[], answer: ApprovalAnswer): void;
  answerElicitation(callItemId: string, answer: ElicitationAnswer): void;
  /** Sends a call that the app of that item makes through the gate, and keeps track of it. */
  callForApp(callItemId: string, request: CallRequest): Promise<CallOutcome>;
  /** The workspace's, and those of the servers that this chat may use. It starts no server. */
  skills(): Promise<Skill[]>;
  excludes(tool: CatalogTool): boolean;
  /** Of the tools `shown` to the user, leaves out all but the `chosen`. Others stay as they were. */
  chooseTools(shown: readonly CatalogTool[], chosen: readonly CatalogTool[]): void;
}

export interface ChatSummary {
  id: string;
  title: string;
  updated: number;
  /** What its large results take on disk. */
  storedBytes: number;
  /** While it has a turn in this window: whether that waits for the user. */
  turn?: 'running' | 'waiting';
}

export interface Chats {
  /** Nothing is stored until its first message or choice of tools. */
  create(): Chat;
  /** The same object for as long as the chat is busy. */
  open(id: string): Promise<Chat>;
  /** Newest first. A query searches titles and messages. */
  list(query?: string): Promise<ChatSummary[]>;
  /** The ids of the chats that last ran a turn in this workspace, newest first. It opens none of them. */
  recent(): string[];
  /** Those of the recent chats that have a task without a result. */
  withTasks(): Chat[];
  /** Starts the few servers that those chats used most, without asking anything. Never rejects. */
  wakeServers(): Promise<void>;
  rename(id: string, title: string): Promise<void>;
  delete(id: string): Promise<void>;
  /** Deletes the chat's large results, and keeps its messages with their excerpts. */
  deleteResults(id: string): Promise<void>;
  /** Keeps a call that is running now from being credited with these files. */
  noteUserEdit(paths: string[]): void;
  exportMarkdown(id: string): Promise<string>;
  /** Stops every turn but no remote task, and resolves when each has stored its results. */
  dispose(): Promise<void>;
}
