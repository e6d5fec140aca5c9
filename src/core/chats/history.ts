import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Revision } from '../../shared/calls';
import type { ToolResult } from '../../shared/mcp';
import type { Exclusion } from '../../shared/chat/transcript';
import { outcomeText } from '../agent/context/outcome';
import {
  addUsage,
  NO_USAGE,
  type AgentCall,
  type Briefing,
  type CallResult,
  type ReplyEntry,
  type Entry,
  type UserEntry,
} from '../agent/entries';
import { reportCalls } from '../agent/script/report';
import type { Conversation } from '../agent/types';
import type { Line } from './storage/format';
import { ResultReader } from './storage/stored-results';
import type { TaskLine } from './tasks/line';

type Addition = Entry | Briefing | Extract<Line, { type: 'call' }>;
type AppCall = Extract<Line, { type: 'appCall' }>;

function addToParent<T>(lists: Map<string, T[]>, call: T & { parent: string }): void {
  const siblings = lists.get(call.parent);
  if (siblings) siblings.push(call);
  else lists.set(call.parent, [call]);
}

function turnOf(entry: Entry): string {
  return entry.type === 'user' ? entry.id : entry.turn;
}

/** The conversation that a chat's lines add up to. */
export class History implements Conversation {
  entries: Entry[] = [];
  readonly briefings: Briefing[] = [];
  title = '';
  excluded: Exclusion[] = [];
  /** By id, the messages that were sent during a turn and have not reached the model. */
  readonly queued = new Map<string, UserEntry>();
  /** By server id, the session that got this chat's last call. */
  readonly sessions = new Map<string, string>();
  /** By call, the tasks that have no result yet. */
  readonly openTasks = new Map<string, TaskLine>();
  /** By the id of a call, those that its app made. */
  readonly appCalls = new Map<string, AppCall[]>();
  /** Everything paid for, also replies that were later replaced. */
  usage = NO_USAGE;
  private readonly results = new Map<string, CallResult>();
  /** By the id of a script's call, the calls that it made. */
  private readonly innerCalls = new Map<string, AgentCall[]>();
  private readonly edits = new Map<string, Revision>();
  private readonly seen = new Set<string>();
  private readonly files = new ResultReader();

  /** `folder` holds the results that were too large for their lines. */
  constructor(
    private readonly folder: string,
    lines: Line[] = [],
  ) {
    for (const line of lines) {
      this.apply(line);
      // A running chat notes sessions as it sends, since results can come in another order.
      if (line.type === 'result' && line.session) this.sessions.set(line.session.server, line.session.id);
    }
  }

  apply(line: Line): void {
    if (line.type === 'title') this.title = line.title;
    else if (line.type === 'exclude') this.excluded = line.tools;
    else if (line.type === 'cut') this.cut(line.from);
    else if (line.type === 'result') this.addResult(line);
    else if (line.type === 'task') this.addTask(line);
    else if (line.type === 'appCall') addToParent(this.appCalls, line);
    else if (line.type === 'edit')
      this.edits.set(line.id, { editedArguments: line.arguments, converted: line.converted });
    else if (line.type === 'queue') this.queued.set(line.message.id, line.message);
    else if (line.type === 'withdraw') this.queued.delete(line.id);
    else if (this.isNew(line)) this.add(line);
  }

  /** The id of the user's last message. */
  get turn(): string | undefined {
    return this.entries.findLast(({ type }) => type === 'user')?.id;
  }

  /** The reply's calls, each followed by those that it made as a script. */
  callsOf({ calls }: ReplyEntry): AgentCall[] {
    return calls.flatMap((call) => [call, ...(this.innerCalls.get(call.id) ?? [])]);
  }

  /** The stand-in for a missing result is never stored, since another window may yet store the real one. */
  resultOf({ id }: AgentCall): CallResult {
    const stored = this.results.get(id);
    if (stored) return stored;
    const made = this.innerCalls.get(id)?.map((call) => ({ call, result: this.resultOf(call) }));
    const message = this.openTasks.has(id)
      ? 'It runs as a task on its server, and its result has not been fetched yet.'
      : 'No result was recorded: the editor closed during this call, or it is still running in another window. ' +
        (made ? reportCalls(made) : 'It may have run.');
    return { type: 'result', id, outcome: { status: 'cancelled', message, ...this.edits.get(id) } };
  }

  async wholeText(id: string): Promise<string | undefined> {
    const result = this.results.get(id);
    if (!result) return undefined;
    return result.file?.endsWith('.txt')
      ? this.files.read(join(this.folder, result.file))
      : outcomeText(result.outcome);
  }

  async wholeResult(id: string): Promise<ToolResult | undefined> {
    const { outcome, file } = this.results.get(id) ?? {};
    if (!outcome || !('result' in outcome)) return undefined;
    const structured = join(this.folder, `${id}.json`);
    if (file === `${id}.json` || existsSync(structured))
      return { content: [], structuredContent: JSON.parse(await this.files.read(structured)) };
    if (!file?.endsWith('.txt')) return outcome.result;
    return { content: [{ type: 'text', text: await this.files.read(join(this.folder, file)) }] };
  }

  private addTask(task: TaskLine): void {
    if (!this.results.has(task.id)) this.openTasks.set(task.id, task);
  }

  private addResult(result: CallResult): void {
    this.results.set(result.id, result);
    this.openTasks.delete(result.id);
  }

  /** A write that failed at its last byte is repeated, so a line can be there twice. */
  private isNew(entry: Addition): boolean {
    const ids = [entry, ...(entry.type === 'reply' ? entry.calls : [])].map(({ id }) => id);
    const known = this.seen.size;
    for (const id of ids) this.seen.add(id);
    return this.seen.size === known + ids.length;
  }

  private add(line: Addition): void {
    if (line.type === 'opening' || line.type === 'update') this.briefings.push(line);
    else if (line.type === 'call') addToParent(this.innerCalls, line);
    else this.addEntry(line);
  }

  private addEntry(entry: Entry): void {
    if (entry.type === 'reply' || entry.type === 'compact') this.usage = addUsage(this.usage, entry.usage);
    if (entry.type === 'user') {
      this.queued.delete(entry.id);
      if (entry.replaces) this.cut(entry.replaces);
      this.entries.push(entry);
      return;
    }
    const last = this.entries.findLastIndex((other) => turnOf(other) === entry.turn);
    // Its message was replaced from another window.
    if (last < 0 && this.seen.has(entry.turn)) return;
    if (last < 0 || last === this.entries.length - 1) this.entries.push(entry);
    else this.entries = this.entries.toSpliced(last + 1, 0, entry);
  }

  private cut(from: string): void {
    const index = this.entries.findLastIndex(({ id }) => id === from);
    if (index >= 0) this.entries = this.entries.slice(0, index);
  }
}
