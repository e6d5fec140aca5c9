import { Failure } from '../../shared/failure';
import type { JsonObject } from '../../shared/json';
import { isReadOnly, type Tool, type ToolResult } from '../../shared/mcp';
import type { TaskHandle } from '../tasks';
import type { Launcher } from './lifecycle/launcher';
import type { Lifecycle } from './lifecycle/lifecycle';
import type { Live } from './lifecycle/live';
import type { ListingStore } from './listing';
import type { CallOptions, ServerContext } from './types';

interface Call {
  name: string;
  args: JsonObject;
  options: CallOptions;
  /** The tool as it was when the call was first sent. */
  sent?: Tool;
  task?: TaskHandle;
}

/** Sends one server's tool calls. */
export class ToolCalls {
  constructor(
    private readonly context: ServerContext,
    private readonly store: ListingStore,
    private readonly launcher: Launcher,
    private readonly life: Lifecycle,
  ) {}

  run(name: string, args: JsonObject, options: CallOptions): Promise<ToolResult> {
    const call = { name, args, options, task: options.task };
    return this.life.use((live) => this.send(call, live), options.signal);
  }

  /** Cancels a task by following it and stopping at once. Never rejects. */
  async cancelTask(task: TaskHandle): Promise<void> {
    await this.life.live?.connection.resumeTask(task, { signal: AbortSignal.abort() }).catch(() => {});
  }

  /** It runs again after a new session or a sign-in. A call that has become a task is then followed, and not sent. */
  private async send(call: Call, live: Live): Promise<ToolResult> {
    const { name, args, options, sent, task } = call;
    const { connection } = live;
    if (task) return connection.resumeTask(task, options);
    const tool = this.store.byName.get(name);
    if (!tool) throw new Failure(`${this.context.spec().name} has no tool named ${name}.`);
    if (tool.problem) throw new Failure(`${name} cannot be called. ${tool.problem}`);
    if (sent && sent !== tool) throw new Failure(`${name} changed when its server restarted, so it was not run.`);
    call.sent = tool;
    options.onSend?.(connection.session);
    if (!isReadOnly(tool)) this.life.expectState(live);
    const onTask = (begun: TaskHandle) => {
      call.task = begun;
      options.onTask?.(begun);
    };
    const result = await this.launcher.explaining(connection.callTool(tool, args, { ...options, onTask }));
    this.life.resetBackoff();
    // The result stands even if the caller stops waiting for the new list.
    await live.caughtUp(options.signal).catch(() => {});
    return result;
  }
}
