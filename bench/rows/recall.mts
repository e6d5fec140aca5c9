import { mean } from 'es-toolkit';
import { firstTools } from '../../src/core/agent/prompt/first-tools';
import { searchTools } from '../../src/core/tools/search/search';
import { OURS } from '../contenders/workers.mjs';
import { atLeast, notRun, row } from '../table.mjs';
import { readData } from '../tasks/catalog.mjs';

/** The share of a LiveMCPBench task's needed tools that any of its searches names, averaged over the tasks. */
export async function* recall({ data }) {
  const work = 'Recall of the tool search, top 20';
  if (!data) return yield notRun(work, 'needs --data');
  const tools = Object.entries(readData(data, 'catalog.json')).flatMap(([name, listed]) => {
    const server = { spec: { name } };
    return listed.tools.map((tool) => ({ alias: `${name}_${tool.name}`, server, tool }));
  });
  const tasks = readData(data, 'tasks.json');
  const shareOf = (needed, found) => mean(needed.map((name) => found.some(({ tool }) => tool.name === name)));
  const searched = tasks.map(({ needed, searches }) =>
    shareOf(
      needed,
      searches.flatMap(({ query }) => searchTools(tools, query, 20)),
    ),
  );
  yield row(work, '', { [OURS]: mean(searched) }, atLeast({ goal: 0.85, floor: 0.73 }));

  const toolset = { serverTools: tools, contextWindow: Infinity };
  const first = await Promise.all(
    tasks.map(async ({ needed, question }) => shareOf(needed, await firstTools({ maxTools: 128 }, toolset, question))),
  );
  const canBegin = { [OURS]: mean(first.map((share) => share > 0)) };
  yield row('Share of those tasks whose first request has a needed tool', '', canBegin, atLeast({ floor: 0.65 }));
}
