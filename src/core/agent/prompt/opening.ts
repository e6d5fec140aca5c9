// The system prompt and the tool list, which a provider caches and a conversation therefore keeps.
import { difference } from 'es-toolkit';
import type { Model } from '../../models/types';
import { definitionOf, modelTool } from '../context/definitions';
import type { Toolset } from '../context/toolset';
import type { Opening } from '../entries';
import { BUILT_INS } from '../tools';
import { RUN_SCRIPT } from '../tools/run-script';
import { SEARCH_TOOLS } from '../tools/search-tools';
import type { Prompt, Section, ServerTool } from '../types';
import { versioned, written } from './sections';
import { serversNotes, toolIndex } from './servers';
import { resultTypes } from './signature';

const nameOf = ({ provider, name }: Model) => `${provider} ${name}`;

function indexSection(toolset: Toolset, unlisted: ServerTool[]): Section {
  const advice = `Load one of these with ${toolset.builtIn(SEARCH_TOOLS).alias} before you call it.`;
  return { title: 'Tool index', text: `${advice}\n${toolIndex(unlisted, toolset.contextWindow)}` };
}

export function openingFor(
  model: Model,
  toolset: Toolset,
  listed: readonly ServerTool[],
  prompt: Prompt,
): Omit<Opening, 'id' | 'after'> {
  const { serverTools, contextWindow } = toolset;
  const defersTools = model.defersTools === true;
  const unlisted = difference(serverTools, listed);
  const isIndexed = unlisted.length > 0;
  // With nothing to call, the request suits a model that takes no tools.
  const builtIns = BUILT_INS.filter(
    (tool) => serverTools.length > 0 && tool.isOffered?.({ isIndexed, defersTools, contextWindow }),
  );
  const tools = [...listed, ...builtIns.map((tool) => toolset.builtIn(tool))].map(definitionOf);
  const sections = [...prompt.standing, serversNotes(toolset)].filter(({ text }) => text);
  const types = builtIns.includes(RUN_SCRIPT) ? resultTypes(tools) : [];
  const aboutTools = [
    ...(isIndexed ? [indexSection(toolset, unlisted)] : []),
    ...(types.length > 0 ? [{ title: 'Result types in scripts', text: types.join('\n') }] : []),
  ];
  return {
    type: 'opening',
    model: nameOf(model),
    contextWindow: Number.isFinite(contextWindow) ? contextWindow : undefined,
    defersTools,
    isIndexed,
    system: [prompt.base, ...[...sections, ...aboutTools].map(written)].join('\n\n'),
    tools,
    builtIns: builtIns.map((tool) => [tool.alias, toolset.builtIn(tool).alias]),
    sections: sections.map(versioned),
    available: serverTools.map(({ alias }) => alias),
  };
}

const sizes = new WeakMap<Opening, number>();

/** In characters. */
export function sizeOfOpening(opening: Opening): number {
  const size = sizes.get(opening) ?? opening.system.length + JSON.stringify(opening.tools.map(modelTool)).length;
  sizes.set(opening, size);
  return size;
}

/** Whether the conversation can keep its opening. Where it cannot, there is little or no cache to lose. */
export function stillServes(opening: Opening, model: Model, { serverTools, contextWindow }: Toolset): boolean {
  if (opening.model !== nameOf(model) || opening.tools.length > model.maxTools) return false;
  if (opening.defersTools && !model.defersTools) return false;
  if (opening.tools.length === 0 && serverTools.length > 0) return false;
  if (contextWindow >= (opening.contextWindow ?? Infinity)) return true;
  // An endpoint may tell its window only after the first request.
  const offers = (window = Infinity) => RUN_SCRIPT.isOffered?.({ ...opening, contextWindow: window });
  return offers(contextWindow) === offers(opening.contextWindow) && sizeOfOpening(opening) / 4 <= contextWindow / 3;
}
