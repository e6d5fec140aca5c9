// After OpenTelemetry's GenAI conventions. Names and counts only, never content.
import type { Model } from '../../models/types';
import type { Ports } from '../../ports';

export function traceModel({ tracer }: Ports, model: Model): Model {
  if (!tracer) return model;
  const attributes = {
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': model.provider,
    'gen_ai.request.model': model.name,
  };
  return {
    ...model,
    // A refusal can change either in the middle of a turn.
    get contextWindow() {
      return model.contextWindow;
    },
    get defersTools() {
      return model.defersTools;
    },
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

export function traceTurn<T>({ tracer }: Ports, chatId: string, turn: () => Promise<T>): Promise<T> {
  if (!tracer) return turn();
  const attributes = {
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.agent.name': 'MCP Agent',
    'gen_ai.conversation.id': chatId,
  };
  return tracer.span('invoke_agent MCP Agent', 'internal', attributes, turn);
}
