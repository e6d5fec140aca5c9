import type { Completion } from '../mcp/features';
import type { CallOptions } from '../mcp/types';
import type { Restored } from '../config/secrets/secrets';
import type { Live } from './lifecycle/live';
import { paced } from './paced';
import type { Subscriptions } from './subscriptions';

interface Owner {
  redact<T>(content: T): T;
  restore<T>(content: T): Restored<T>;
  hold(): () => void;
}

const features = () => import('../mcp/features');

/** A server's resources, skills and prompts. Each method opens the connection on demand. */
export class ServerContent {
  constructor(
    private readonly server: Owner,
    private readonly use: <T>(work: (live: Live) => Promise<T>, signal?: AbortSignal) => Promise<T>,
    private readonly subscriptions: Subscriptions,
    private readonly warn: (error: unknown) => void,
  ) {}

  /** Resources and templates. */
  async listResources() {
    const { listResources } = await features();
    const resources = await this.use(async (live) => live.withIconFiles(await listResources(live.connection)));
    return resources.map((resource) => ({ ...this.server.redact(resource), uri: resource.uri }));
  }

  async readResource(uri: string) {
    const { fetchResource } = await features();
    return this.use(async ({ connection }) =>
      this.server.redact(await fetchResource(connection, this.server.restore(uri).value)),
    );
  }

  /** For the gate, which masks what it hands on. */
  async readUnmasked(uri: string, options: CallOptions) {
    const { fetchResource } = await features();
    return this.use(({ connection }) => {
      options.onSend?.(connection.session);
      return fetchResource(connection, uri, options);
    }, options.signal);
  }

  /** Unmasked, since the skill's files are checked against it. */
  async getSkill(uri: string, signal: AbortSignal) {
    const { fetchSkill } = await import('../mcp/skills');
    return this.use(({ connection }) => fetchSkill(connection, this.server.restore(uri).value, signal), signal);
  }

  /** Keeps the connection open until the returned function is called. */
  async followResource(uri: string, onUpdate: () => void): Promise<() => void> {
    const notify = paced(onUpdate);
    const unsubscribe = await this.use(({ connection }) =>
      this.subscriptions.add(connection, uri, () => void notify().catch(this.warn)),
    );
    const release = this.server.hold();
    return () => {
      unsubscribe();
      release();
    };
  }

  async listPrompts() {
    const { listPrompts } = await features();
    const prompts = await this.use(async (live) => live.withIconFiles(await listPrompts(live.connection)));
    return prompts.map((prompt) => ({ ...this.server.redact(prompt), name: prompt.name }));
  }

  async getPrompt(name: string, args: Record<string, string>) {
    const { getPrompt } = await features();
    return this.use(async ({ connection }) => this.server.redact(await getPrompt(connection, name, args)));
  }

  async complete(of: Completion['of'], argument: Completion['argument'], others: Completion['others']) {
    const { complete } = await features();
    return this.use(({ connection }) => complete(connection, { of, argument, others }));
  }
}
