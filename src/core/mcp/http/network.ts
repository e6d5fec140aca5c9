import { Failure } from '../../../shared/failure';
import { explainNetwork } from '../../network/failure';
import type { Fetcher, Ports } from '../../ports';
import { proxyFor } from '../../network/proxy';
import { requestIn } from '../compat/http-replies';
import { LIMITS } from '../limits';

/** A fetch that follows the proxy and CA settings, names the cause of a failure and bounds each message. */
export async function openNetwork(
  ports: Ports,
  onTooLarge?: (requestId: string | number, failure: Failure) => void,
): Promise<Fetcher> {
  const network = await ports.openFetch();
  return {
    close: () => network.close(),
    async fetch(url, init) {
      const response = await network.fetch(url, init).catch((error: unknown) => {
        const address = new URL(url);
        throw init?.signal?.aborted ? error : explainNetwork(error, address, proxyFor(address, ports.env));
      });
      const isEventStream = response.headers.get('content-type')?.includes('text/event-stream') ?? false;
      const limit = sizeLimit(isEventStream, (failure) => {
        const id = requestIn(init)?.id;
        if (typeof id === 'string' || typeof id === 'number') onTooLarge?.(id, failure);
      });
      const { status, statusText } = response;
      return new Response(response.body?.pipeThrough(limit), { status, statusText, headers: [...response.headers] });
    },
  };
}

/** Whether a server may have this opened in the user's browser. */
export function isSafePage(address: string): boolean {
  if (!URL.canParse(address)) return false;
  const { protocol, hostname } = new URL(address);
  return protocol === 'https:' || (protocol === 'http:' && /^((.+\.)?localhost|127\.0\.0\.1|\[::1\])$/.test(hostname));
}

function sizeLimit(isEventStream: boolean, onExceeded: (failure: Failure) => void) {
  let size = 0;
  return new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
      const endsEvent = isEventStream && (bytes.includes('\n\n') || bytes.includes('\n\r\n'));
      size = endsEvent ? 0 : size + chunk.length;
      if (size <= LIMITS.messageBytes) return controller.enqueue(chunk);
      const failure = new Failure(`The answer is larger than the limit of ${LIMITS.messageBytes / 2 ** 20} MB.`);
      onExceeded(failure);
      controller.error(failure);
    },
  });
}
