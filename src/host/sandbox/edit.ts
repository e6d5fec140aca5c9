import { isDeepStrictEqual } from 'node:util';
import { definitionHash } from '../../core/config/sameness';
import { isSettings } from '../../core/config/sources/read';
import type { ServerSpec } from '../../core/config/spec';
import type { Server } from '../../core/servers/types';
import type { Host } from '../host';
import { serverAfter } from '../setup/change';
import { editEntry } from '../setup/entries';

type Sandbox = Pick<ServerSpec, 'sandboxEnabled' | 'sandbox'>;

/** Whether its sandbox can be changed in its entry. One that stands in for others may have its rules from them. */
export const isEditable = ({ source, replaces }: ServerSpec) => isSettings(source) && !replaces?.length;

/** Edits the server's entry, which needs no new review if its sandbox becomes `expected` and nothing else changes. */
export async function editSandbox(host: Host, server: Server, expected: Sandbox, edit: (text: string) => string) {
  const { spec } = server;
  const wasAllowed = await editEntry(host, { server, spec }, edit);
  const { spec: now } = await serverAfter(host, spec.source, (one) => definitionHash(one) !== definitionHash(spec));
  const { sandboxEnabled, sandbox } = spec;
  const isAsExpected =
    definitionHash({ ...now, sandboxEnabled, sandbox }) === definitionHash({ ...spec, sandboxEnabled, sandbox }) &&
    isDeepStrictEqual([now.sandboxEnabled, now.sandbox], [expected.sandboxEnabled, expected.sandbox]);
  if (wasAllowed && isAsExpected && now.requires === 'acceptance') await host.registry.accept([now]);
}
