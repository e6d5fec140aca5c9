import { AsyncLocalStorage } from 'node:async_hooks';
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace, type Context } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import type { Tracer } from './tracer';

/** Registers nothing globally, since other extensions share this process. */
export function otlpTracer(url: string, service: string): Tracer {
  const provider = new BasicTracerProvider({
    resource: resourceFromAttributes({ 'service.name': service }),
    spanProcessors: [
      new BatchSpanProcessor(new OTLPTraceExporter({ url, timeoutMillis: 3000 }), { scheduledDelayMillis: 1000 }),
    ],
  });
  const tracer = provider.getTracer('mcp-agent');
  // A call that starts while the model is still writing belongs to the turn, so only turns are parents.
  const turn = new AsyncLocalStorage<Context>();
  return {
    async span(name, kind, attributes, run) {
      const parent = kind === 'client' ? (turn.getStore() ?? ROOT_CONTEXT) : ROOT_CONTEXT;
      const span = tracer.startSpan(
        name,
        { kind: kind === 'client' ? SpanKind.CLIENT : SpanKind.INTERNAL, attributes },
        parent,
      );
      const { traceId, spanId, traceFlags } = span.spanContext();
      try {
        return await turn.run(kind === 'client' ? parent : trace.setSpan(parent, span), run, {
          traceparent: `00-${traceId}-${spanId}-0${traceFlags}`,
          set: (more) => void span.setAttributes(more),
          fail: (type) => void span.setAttribute('error.type', type).setStatus({ code: SpanStatusCode.ERROR }),
        });
      } finally {
        span.end();
      }
    },
    shutdown: () => provider.shutdown(),
  };
}
