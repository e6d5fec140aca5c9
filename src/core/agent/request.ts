// Builds each request so that it extends the last one, whose start the provider has cached.
import type { ModelRequest } from '../models/types';
import { compact } from './context/compact';
import { definitionOf } from './context/definitions';
import type { Toolset } from './context/toolset';
import { newId, type Opening, type Update } from './entries';
import { firstTools } from './prompt/first-tools';
import { openingFor, sizeOfOpening, stillServes } from './prompt/opening';
import { updateFor } from './prompt/update';
import { READ_RESULT } from './tools/read-result';
import type { Turn } from './types';

function brief(turn: Turn, content: Omit<Opening, 'id' | 'after'> | Omit<Update, 'id' | 'after'>): void {
  const { context } = turn.memory;
  turn.emit({ type: 'briefing', briefing: { ...content, id: newId(), after: context.lastId ?? turn.id } });
  context.update(turn.history);
}

/** Makes room first. `size` is in characters. */
export async function prepare(turn: Turn): Promise<{ request: ModelRequest; toolset: Toolset; size: number }> {
  const { model, history, memory, cacheKey, signal } = turn;
  const { context } = memory;
  const estimate = memory.windowOf(model);
  const window = Math.min(model.contextWindow ?? Infinity, estimate.tokens);
  const toolsUnder = (opening?: Opening) => memory.toolsetFor(turn.tools.list(), window, opening);

  context.update(history);
  if (!context.opening || !stillServes(context.opening, model, toolsUnder(context.opening))) {
    const toolset = toolsUnder(undefined);
    const listed = await firstTools(model, toolset, turn.message);
    brief(turn, openingFor(model, toolset, listed, turn.prompt()));
  }
  const { opening } = context;
  if (!opening) throw new Error('The history has not kept the opening that it was given.');
  const overhead = sizeOfOpening(opening);
  const reader = definitionOf(toolsUnder(opening).builtIn(READ_RESULT));
  await compact(turn, Math.max(2000, window * estimate.charsPerToken - overhead), reader);

  // Summarising takes time, in which tools can come and go, and it drops earlier updates.
  const toolset = toolsUnder(opening);
  const update = updateFor(opening, toolset, turn.prompt(), context.knowledge);
  if (update) brief(turn, update);
  const request = { system: opening.system, tools: context.tools, messages: context.request(), cacheKey, signal };
  return { request, toolset, size: overhead + context.size };
}
