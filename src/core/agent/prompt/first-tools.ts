// Which of the servers' tools a conversation begins with. The model loads the others when it needs them.
import type { Model } from '../../models/types';
import { tokensOf } from '../context/definitions';
import type { Toolset } from '../context/toolset';
import { BUILT_INS } from '../tools';
import { matchesFor } from '../tools/search-tools';
import type { ServerTool } from '../types';

/** Up to this many tokens of definitions, a set of tools is small enough to send whole. */
const SMALL_SET_TOKENS = 6000;
/** Of a large set, the message's best matches are sent, which often spares the first search. */
const LIKELY = { tools: 10, tokens: 1000 };
/** Of a small set, the servers of this many matches are sent, if that saves enough to risk a search. */
const NEEDED = { matches: 5, savedTokens: 1000 };

/** People write "cart.js", where tools say "file". An email or web address is none. */
const namesFile = (message: string) =>
  message.split(/\s+/).some((word) => /\w\.[a-z]\w{0,4}\b/.test(word) && !/\w@|:\/\//.test(word));

async function likelyTools({ serverTools, contextWindow }: Toolset, message: string): Promise<ServerTool[]> {
  let room = Math.min(LIKELY.tokens, contextWindow / 20);
  const matches = await matchesFor(serverTools, message, LIKELY.tools);
  return matches.filter((tool) => (room -= tokensOf([tool])) >= 0);
}

async function toolsOfNeededServers({ serverTools }: Toolset, message: string): Promise<readonly ServerTool[]> {
  const matches = await matchesFor(serverTools, message, NEEDED.matches);
  if (matches.length === 0) return serverTools;
  if (namesFile(message)) matches.push(...(await matchesFor(serverTools, 'file', 1)));
  const needed = new Set(matches.map(({ server }) => server));
  const tools = serverTools.filter(({ server }) => needed.has(server));
  return tokensOf(serverTools) - tokensOf(tools) >= NEEDED.savedTokens ? tools : serverTools;
}

/** In the order of the whole list, so that chats with the same tools share their cached start. */
export async function firstTools(model: Model, toolset: Toolset, message: string): Promise<readonly ServerTool[]> {
  const { serverTools, contextWindow } = toolset;
  const isSmall =
    serverTools.length <= model.maxTools - BUILT_INS.length &&
    tokensOf(serverTools) <= Math.min(SMALL_SET_TOKENS, contextWindow / 3);
  // Without deferred tools, one that is loaded later goes through the calling tool, which small models get wrong.
  if (isSmall && !model.defersTools) return serverTools;
  const chosen = new Set(await (isSmall ? toolsOfNeededServers : likelyTools)(toolset, message));
  return serverTools.filter((tool) => chosen.has(tool) || tool.readsAnyServer);
}
