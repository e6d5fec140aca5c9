import { Failure } from '../../../shared/failure';
import { isReadOnly } from '../../../shared/mcp';
import { messageOf } from '../../../shared/text';
import { unlessAborted } from '../../abort';
import type { Memory } from '../../agent/context/memory';
import type { Notice } from '../../agent/entries';
import { runAgent, STOPPED } from '../../agent/loop';
import type { AgentInput, Section } from '../../agent/types';
import { readSources } from '../../models/sources';
import type { Server } from '../../servers/types';
import type { ChatChanges } from '../checkpoints/changes';
import { librarySections, prepareSkills } from '../library';
import { sizeNotice, storedBytes } from '../storage/stored-results';
import type { ChatStore } from '../store';
import type { ChatServices } from '../types';
import { instructionsNotice, readInstructionFiles } from './instruction-files';
import { promptOf, userPrompt } from './prompt';
import type { Recorder } from './recorder';
import type { ServerTools } from './server-tools';
import { traceModel } from './trace';
import { waitForServers } from './wait';

/** What an open chat keeps between turns. */
export interface ChatParts {
  services: ChatServices;
  store: ChatStore;
  recorder: Recorder;
  tools: ServerTools;
  memory: Memory;
  changes: ChatChanges;
  /** Servers that have held up a turn for as long as they may. Shared by all chats. */
  slowServers: WeakSet<Server>;
}

function readMaxRounds({ maxRounds }: ChatServices): number | undefined {
  const value = maxRounds?.();
  if (value === undefined || (typeof value === 'number' && Number.isInteger(value) && value >= 1)) return value;
  throw new Failure(`mcpAgent.maxRounds is ${JSON.stringify(value)}. Set it to a whole number from 1.`);
}

/** Also tells the user which instruction files it holds. */
async function standingPrompt({ services, store }: ChatParts, turn: string): Promise<Section[]> {
  const workspace = services.workspace();
  const files = await readInstructionFiles(workspace);
  const last = store.history.entries.filter((entry) => entry.type === 'notice').findLast((entry) => entry.files);
  const notice = instructionsNotice(files, last);
  if (notice) store.notify(turn, notice);
  return userPrompt(workspace, services.instructions(), files);
}

async function answer(
  parts: ChatParts,
  turn: string,
  { signal, hasNextMessage }: Pick<AgentInput, 'signal' | 'hasNextMessage'>,
): Promise<Notice | undefined> {
  const { services, store, recorder, tools, memory } = parts;
  const { ports, registry } = services;
  const model = await unlessAborted(services.model(), signal);
  const standing = await standingPrompt(parts, turn);
  const otherKeys = readSources(ports.env, services.workspace()).map(({ key }) => key);
  await registry.learnSecrets([...(model.secrets ?? []), ...otherKeys]);
  await waitForServers(parts, turn, signal);
  await prepareSkills(tools.library, turn);
  const mayWrite = tools.list().some(({ tool }) => !isReadOnly(tool));
  parts.changes.startTurn(turn, mayWrite);
  const prompt = () =>
    promptOf([...standing, ...librarySections(tools.library, model.contextWindow)], registry.servers);
  const input = { model: traceModel(ports, model), tools, prompt, history: store.history, signal, memory };
  const limits = { maxRounds: readMaxRounds(services), hasNextMessage };
  return runAgent({ ...input, ...limits, cacheKey: store.id }, (event) => recorder.handle(event));
}

/**
 * Runs the agent on the user's last message. Whatever but an answer ends the turn becomes a notice. Resolves with
 * whether another turn must follow, for a queued message.
 */
export async function runTurn(parts: ChatParts, signal: AbortSignal): Promise<boolean> {
  const { services, store, tools } = parts;
  const { turn } = store.history;
  if (turn === undefined) return false;
  for (const server of services.registry.servers) if (store.history.sessions.has(server.id)) tools.hold(server);
  const storedBefore = storedBytes(store.folder);
  // The model has more to say then, even if the message is withdrawn a moment later.
  let hasGivenWay = false;
  const hasNextMessage = () => (hasGivenWay = store.history.queued.size > 0);
  const notice = await answer(parts, turn, { signal, hasNextMessage }).catch((error: unknown): Notice => {
    const fixes = error instanceof Failure ? error.fixes : undefined;
    return signal.aborted ? STOPPED : { level: 'error', text: messageOf(error), action: 'retry', fixes };
  });
  tools.releaseAll();
  const tooLarge = sizeNotice(store.folder, await storedBefore, await storedBytes(store.folder));
  if (tooLarge) store.notify(turn, tooLarge);
  store.warnIfUnsaved();
  const ending = hasGivenWay && signal.aborted ? STOPPED : notice;
  // Nobody stopped a turn whose task runs on.
  if (ending && parts.recorder.leftOpen.size === 0) store.notify(turn, ending);
  return !signal.aborted && ending?.level !== 'error' && (hasGivenWay || store.history.queued.size > 0);
}
