import type { CallResult, ToolInfo } from '../../api';
import { requireTool } from '../../core/tools/lookup';
import { isVisibleTo } from '../../shared/apps';
import { describeCredentials, type ApprovalAnswer, type ApprovalRequest } from '../../shared/calls';
import { Failure } from '../../shared/failure';
import { visible } from '../../shared/hidden-characters';
import type { Host } from '../host';
import { review } from '../ui/review';

async function approve(request: ApprovalRequest): Promise<ApprovalAnswer> {
  const { server, tool, canRemember, changes, credentials } = request;
  const notes = [changes && `It has changed:\n${changes}`, credentials && describeCredentials(request)];
  const detail = [...notes.filter(Boolean), JSON.stringify(request.arguments, null, 2)].join('\n\n');
  const answer = await review(
    visible(`An extension wants to call ${tool} on ${server}.`),
    detail.split('\n').map(visible).join('\n'),
    canRemember ? ['Allow once', 'Always allow'] : ['Allow once'],
  );
  return answer ? { allow: answer === 'Allow once' ? 'once' : 'always' } : { allow: false };
}

export async function listTools({ registry, catalog }: Host): Promise<ToolInfo[]> {
  await registry.settled();
  const callable = catalog.all.filter(({ tool }) => isVisibleTo('model', tool));
  return callable.map(({ alias, server, tool: { name, description, inputSchema } }) => ({
    server: server.spec.name,
    name,
    alias,
    description,
    inputSchema: structuredClone(inputSchema),
  }));
}

export async function callTool(
  { registry, catalog, gate }: Host,
  alias: string,
  args: unknown = {},
  { signal = new AbortController().signal } = {},
): Promise<CallResult> {
  const tool = await requireTool(registry, catalog, alias);
  const outcome = await gate.call({ tool, arguments: args, caller: { kind: 'extension', approve }, signal });
  if ('message' in outcome) throw new Failure(outcome.message);
  return outcome.result;
}
