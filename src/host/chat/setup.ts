import { toolTokens } from '../../core/chat/offer';
import type { CatalogTool } from '../../core/tools/types';
import type { Setup } from '../../shared/chat-messages';
import type { Host } from '../host';
import { modelLabel } from '../model';
import { awaitsReview } from '../states';

export function totalTokens(tools: readonly CatalogTool[]): number {
  return tools.reduce((sum, tool) => sum + toolTokens(tool), 0);
}

export function describeSetup(host: Host, excludedTools: string[]): Setup {
  const { servers } = host.registry;
  const { offered } = host.catalog;
  const excluded = new Set(excludedTools);
  const chosen = offered.filter(({ alias }) => !excluded.has(alias));
  const waiting = servers.filter(awaitsReview);
  return {
    model: modelLabel(host),
    servers: servers.length,
    waiting: waiting.map(({ spec }) => spec.name),
    tools: { chosen: chosen.length, total: offered.length, tokens: totalTokens(chosen) },
  };
}
