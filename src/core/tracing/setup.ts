import type { Tracer } from './tracer';

/** A tracer when the user has named a collector. The SDK loads with the first span. */
export function createTracer(
  env: NodeJS.ProcessEnv,
  warn: (text: string) => void,
  setting?: string,
): Tracer | undefined {
  const tracesUrl = (base?: string) => base?.trim() && `${base.trim().replace(/(\/v1\/traces)?\/*$/, '')}/v1/traces`;
  const url =
    tracesUrl(setting) || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || tracesUrl(env.OTEL_EXPORTER_OTLP_ENDPOINT);
  if (!url || env.OTEL_SDK_DISABLED?.toLowerCase() === 'true') return undefined;
  if (!URL.canParse(url) || !/^https?:/i.test(url)) {
    warn('Tracing is off: the OTLP endpoint must be an http(s) URL, such as http://localhost:4318.');
    return undefined;
  }
  let loaded: Promise<Tracer> | undefined;
  return {
    async span(...args) {
      loaded ??= import('./otlp').then(({ otlpTracer }) => otlpTracer(url, env.OTEL_SERVICE_NAME ?? 'mcp-agent'));
      return (await loaded).span(...args);
    },
    async shutdown() {
      await (await loaded)?.shutdown().catch(() => warn(`The collector at ${new URL(url).origin} took no traces.`));
    },
  };
}
