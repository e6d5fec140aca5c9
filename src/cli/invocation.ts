import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readConfig, readSettingsFile } from '../core/config/sources/read';
import type { Config, ConfigProblem } from '../core/config/spec';
import { createCore, type Core } from '../core/create';
import { effortOf } from '../core/models/effort';
import type { ModelSettings } from '../core/models/types';
import type { Registry } from '../core/servers/types';
import type { JsonObject } from '../shared/json';
import { count } from '../shared/text';
import type { Options } from './options';
import { createPorts } from './ports';
import { isInteractive, note, UsageError, question } from './terminal';

/** What each command is given. A command resolves with its exit code. */
export interface Invocation extends Core {
  options: Options;
  /** The workspace. */
  folder: string;
  /** The one server that the command is about. The others start only if they are used. */
  named?: string;
  /** Entries that could not be used. */
  errors: ConfigProblem[];
  /** Aborts on Ctrl+C. */
  signal: AbortSignal;
}

function readWorkspace(folder: string, servers?: string[]): Config & { values: JsonObject } {
  // Naming a server is the user's own choice; the workspace's definitions still wait for acceptance.
  if (servers)
    return { ...readConfig([{ scope: 'runtime', folder, servers }], { folders: [], trusted: true }), values: {} };
  const file = join(folder, '.vscode', 'settings.json');
  const { values, problems } = readSettingsFile(file);
  const settings = { servers: values['mcpAgent.servers'], pythonPath: values['mcpAgent.pythonPath'] };
  const config = readConfig([{ scope: 'workspace', folder, file, ...settings }], { folders: [folder], trusted: true });
  return { servers: config.servers, problems: [...problems, ...config.problems], values };
}

async function reviewServers(registry: Registry, later: string[]): Promise<void> {
  const specs = registry.servers
    .filter(({ state, spec }) => state.kind === 'unaccepted' && !later.includes(spec.name))
    .map(({ spec }) => spec);
  if (specs.length === 0) return;
  if (!isInteractive) {
    const names = specs.map(({ name }) => name).join(', ');
    return note(
      `Not started, since you have not accepted them: ${names}. Run in a terminal to review them, or pass --trust.`,
    );
  }
  const review = await registry.review(specs);
  note(`${review.text}\n`);
  const { canOfferSandbox } = await import('../core/sandbox/support');
  const free = specs.filter(canOfferSandbox);
  const other = free.length > 0 ? ', or s to run in a sandbox:' : '';
  const answer = (await question(`Allow ${count(specs.length, 'server')} from this workspace? [y/N]${other}`))?.trim();
  if (/^y(es)?$/i.test(answer ?? '')) await review.accept();
  else if (other && /^s(andbox)?$/i.test(answer ?? '')) await review.accept(free);
}

export async function invoke(
  { options, signal, named }: Pick<Invocation, 'options' | 'signal' | 'named'>,
  run: (invocation: Invocation) => Promise<number>,
) {
  // Approvals and chats hang on the folder, and a Windows terminal keeps the drive letter as it was typed.
  const folder = resolve(options.workspace).replace(/^[a-z]:/, (drive) => drive.toUpperCase());
  if (!existsSync(folder) || !statSync(folder).isDirectory())
    throw new UsageError(`${folder} is not a folder. Pass an existing one to --workspace.`);
  const { servers, problems, values } = readWorkspace(folder, options.server);
  for (const { severity, source, server, message } of problems)
    note(`${severity} in ${source.label}${server ? ` (${server})` : ''}: ${message}`);

  // Trusted once the user has passed `--trust` or accepted its servers.
  const workspace = { folders: [folder], trusted: Boolean(options.trust) };
  const setting = (key: string) => {
    const value = values[`mcpAgent.${key}`];
    return workspace.trusted && typeof value === 'string' && value ? value : undefined;
  };
  const core = createCore({
    ports: createPorts(),
    workspace: () => workspace,
    instructions: () => setting('instructions') ?? '',
    maxRounds() {
      if (options['max-rounds']) return Number(options['max-rounds']);
      return workspace.trusted ? values['mcpAgent.maxRounds'] : undefined;
    },
    chosenModel: () => ({
      name: options.model ?? setting('model.name'),
      baseUrl: options['base-url'],
      api: options.api as ModelSettings['api'],
      reasoningEffort: effortOf(options['reasoning-effort'] ?? setting('model.reasoningEffort')),
    }),
    acceptAll: options.trust,
    sampling: isInteractive,
  });
  const { registry, catalog } = core;
  const isOther = (name?: string) => named !== undefined && name !== named;
  const errors = problems.filter(({ severity, server }) => severity === 'error' && !isOther(server));
  const later = servers.map(({ name }) => name).filter(isOther);
  signal.addEventListener('abort', () => void registry.dispose());
  try {
    registry.update(servers, { folders: [folder], trusted: true }, { later });
    if (named !== undefined && !registry.get(named) && errors.length === 0)
      throw new UsageError(`No server is named "${named}". The servers are: ${later.join(', ') || 'none'}.`);
    // Starts in the background ask nothing. Here the user is waiting, so they may ask for a secret or a sign-in.
    for (const server of registry.servers) if (isInteractive && server.state.kind === 'starting') void server.start();
    await reviewServers(registry, later);
    signal.throwIfAborted();
    const own = registry.servers.filter(({ spec }) => spec.requires === 'acceptance' && !spec.disabled);
    workspace.trusted ||= own.length > 0 && own.every(({ state }) => state.kind !== 'unaccepted');
    return await run({ ...core, options, folder, named, errors, signal });
  } finally {
    for (const server of registry.servers)
      for (const warning of catalog.warningsOf(server))
        note(`warning in ${server.spec.source.label} (${server.spec.name}): ${warning}`);
    await core.dispose();
  }
}
