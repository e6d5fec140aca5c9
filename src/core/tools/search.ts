import MiniSearch from 'minisearch';
import { stemmer } from 'stemmer';
import type { CatalogTool } from './types';

const indexes = new WeakMap<readonly CatalogTool[], MiniSearch>();

export function searchTools(tools: readonly CatalogTool[], query: string, limit: number): CatalogTool[] {
  let index = indexes.get(tools);
  if (!index) {
    index = new MiniSearch({
      fields: ['name', 'description'],
      tokenize: (text) => text.replaceAll(/([a-z])([A-Z])/g, '$1 $2').split(/[^\p{L}\p{N}]+/u),
      processTerm: stemmer,
    });
    index.addAll(tools.map(({ alias, tool }, id) => ({ id, name: alias, description: tool.description })));
    indexes.set(tools, index);
  }
  return index
    .search(query)
    .slice(0, limit)
    .flatMap(({ id }) => tools[id as number] ?? []);
}
