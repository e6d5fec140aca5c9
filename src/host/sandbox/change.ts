import { withOptions } from '../../core/config/editing/entries';
import { describeSandbox, isSandboxed } from '../../core/config/sandbox';
import { obstacleTo, WHAT_IT_DOES } from '../../core/sandbox/support';
import type { Server } from '../../core/servers/types';
import { Failure } from '../../shared/failure';
import type { Host } from '../host';
import { pickServer, type Target } from '../servers/pick';
import { isRemote } from '../servers/states';
import { review } from '../ui/review';
import { mayEdit, subjectOf } from '../setup/entries';
import { editSandbox, isEditable } from './edit';

export const CONFINE = 'Run in a sandbox';
const RELEASE = 'Run without a sandbox';
const FORGET = 'Take back what I allowed';

export async function changeSandbox(host: Host, target: Target): Promise<void> {
  const server = await pickServer(host, target, (one) => !isRemote(one));
  if (server) await (isSandboxed(server.spec) ? offerToRelease(host, server) : offerToConfine(host, server));
}

async function offerToConfine(host: Host, server: Server): Promise<void> {
  const { spec } = server;
  const obstacle = isRemote(server) ? 'it is reached by its URL.' : obstacleTo(spec);
  if (obstacle) throw new Failure(`${spec.name} cannot run in a sandbox: ${obstacle}`);
  if (!(await review(`Run ${spec.name} in a sandbox?`, WHAT_IT_DOES, [CONFINE]))) return;
  if (isEditable(spec)) await switchInEntry(host, server, true);
  else await host.registry.setSandbox(server, { ...spec.ownSandbox, isOn: true });
}

async function offerToRelease(host: Host, server: Server): Promise<void> {
  const { spec } = server;
  const { isOn, ...allowed } = spec.ownSandbox ?? {};
  const actions = Object.keys(allowed).length > 0 ? [FORGET, RELEASE] : [RELEASE];
  const rules = describeSandbox(spec).map(([label, value]) => `${label}: ${value}`);
  const chosen = await review(`${spec.name} runs in a sandbox.`, rules.join('\n'), actions);
  if (chosen === FORGET) await host.registry.setSandbox(server, isOn && { isOn });
  if (chosen !== RELEASE) return;
  if (spec.sandboxEnabled) {
    if (!(await mayEdit(subjectOf(server), 'Set "sandboxEnabled" to false there.'))) return;
    if (!isEditable(spec))
      throw new Failure(`${spec.name} is in several files: set "sandboxEnabled" to false in each.`);
    await switchInEntry(host, server, false);
  }
  await host.registry.setSandbox(server, undefined);
}

function switchInEntry(host: Host, server: Server, isOn: boolean): Promise<void> {
  const edit = (text: string) => withOptions(text, server.spec.source.path, { sandboxEnabled: isOn });
  return editSandbox(host, server, { sandboxEnabled: isOn || undefined }, edit);
}
