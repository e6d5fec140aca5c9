// Gets an icon's bytes, with no request to anyone but its own server.
import { bodyUpTo } from '../network/body';
import { isSafePage } from '../mcp/http/network';
import type { Ports } from '../ports';
import { MAX_BYTES, TOO_LARGE } from './image';

const MAX_REDIRECTS = 3;

interface Source {
  bytes: Buffer;
  /** The media type that a data URI names. */
  type?: string;
}

export async function readDataUri(uri: string): Promise<Source> {
  // Percent-encoding takes three characters for a byte.
  if (uri.length > MAX_BYTES * 4) throw new Error(TOO_LARGE);
  // Authors write colours into an SVG unescaped, where `#` would begin a fragment.
  const response = await fetch(uri.replaceAll('#', '%23'));
  return { bytes: Buffer.from(await response.arrayBuffer()), type: response.headers.get('content-type') ?? undefined };
}

export function isOwnAddress(address: string, origin: string | undefined): boolean {
  if (!isSafePage(address)) return false;
  const url = new URL(address);
  return url.origin === origin && !url.username && !url.password;
}

/** On a fetcher of its own, which has none of the connection's headers, tokens or cookies. */
export async function download(first: string, ports: Ports, signal: AbortSignal): Promise<Source> {
  const { origin } = new URL(first);
  const network = await ports.openFetch();
  try {
    let address = first;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await network.fetch(address, { redirect: 'manual', credentials: 'omit', signal });
      if (response.ok) {
        const bytes = await bodyUpTo(MAX_BYTES, response);
        if (!bytes) throw new Error(TOO_LARGE);
        return { bytes };
      }
      await response.body?.cancel();
      const location = response.headers.get('location');
      if (!location) throw new Error(`the server answered with HTTP ${response.status}`);
      address = new URL(location, address).href;
      if (!isOwnAddress(address, origin)) throw new Error('it redirects to another origin');
    }
    throw new Error('it redirects too often');
  } finally {
    void network.close();
  }
}
