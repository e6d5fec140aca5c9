import { APP_MIME_TYPE, isAppPage, uiMetaOf } from '../../shared/apps';
import { Failure } from '../../shared/failure';
import { clip } from '../../shared/text';
import type { Server } from '../servers/types';

const MAX_HTML_MB = 20;

/** An app's page, and the domains as it declares them. */
export async function readApp(server: Server, uri: string): Promise<{ html: string; csp: unknown }> {
  const contents = await server.content.readResource(uri);
  const page = contents.find(isAppPage);
  if (!page) throw new Failure(`${clip(uri, 100)} is not of the type ${APP_MIME_TYPE}.`);
  // Text that came as base64 can be masked only now.
  const html = page.text ?? server.redact(Buffer.from(page.blob ?? '', 'base64').toString());
  if (!html.trim()) throw new Failure(`${clip(uri, 100)} is empty.`);
  if (html.length > MAX_HTML_MB * 2 ** 20) throw new Failure(`Its page is larger than ${MAX_HTML_MB} MB.`);
  if (uiMetaOf(page)) return { html, csp: uiMetaOf(page)?.csp };
  // A server may declare them in its list of resources instead, and need not have such a list.
  const listed = (await server.content.listResources().catch(() => [])).find((resource) => resource.uri === uri);
  return { html, csp: listed && uiMetaOf(listed)?.csp };
}
