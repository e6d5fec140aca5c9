// What each span says, after OpenTelemetry's GenAI and MCP conventions. Names and counts only, never content.
import type { CallOutcome } from '../../shared/calls';
import type { JsonObject } from '../../shared/json';
import type { Model } from '../models/types';
import type { Ports } from '../ports';
import type { CatalogTool } from '../tools/types';

export function traceCall(
  { tracer }: Ports,
  { server: { spec }, tool }: CatalogTool,
  call: (meta?: JsonObject) => Promise<CallOutcome>,
): Promise<CallOutcome> {
  if (!tracer) return call();
  const attributes = {
    'mcp.method.name': 'tools/call',
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': tool.name,
    'network.transport': spec.target.kind === 'http' ? 'tcp' : 'pipe',
    'mcp_agent.server.name': spec.name,
  };
  return tracer.span(`tools/call ${tool.name}`, 'client', attributes, async (span) => {
    const outcome = await call({ traceparent: span.traceparent });
    if (outcome.status !== 'ok') span.fail(outcome.status === 'error' ? 'tool_error' : outcome.status);
    return outcome;
  });
}

export function traceModel({ tracer }: Ports, model: Model): Model {
  if (!tracer) return model;
  const attributes = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': model.provider,
    'gen_ai.request.model': model.name,
  };
  return {
    ...model,
    stream: (request, onEvent) =>
      tracer.span(`chat ${model.name}`, 'client', attributes, async (span) => {
        const reply = await model.stream(request, onEvent);
        span.set({
          'gen_ai.usage.input_tokens': reply.usage?.input,
          'gen_ai.usage.output_tokens': reply.usage?.output,
        });
        if (typeof reply.end === 'object') span.fail(reply.end.kind);
        return reply;
      }),
  };
}

export function traceTurn({ tracer }: Ports, chatId: string, turn: () => Promise<void>): Promise<void> {
  if (!tracer) return turn();
  const attributes = {
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.agent.name': 'MCP Agent',
    'gen_ai.conversation.id': chatId,
  };
  return tracer.span('invoke_agent MCP Agent', 'internal', attributes, turn);
}
