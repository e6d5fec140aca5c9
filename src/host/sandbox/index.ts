import type { Host } from '../host';
import type { Allowance } from '../../core/sandbox/types';
import type { Target } from '../servers/pick';
import { registerCommands } from '../ui/commands';

export function registerSandbox(host: Host): void {
  registerCommands(host, {
    changeSandbox: async (target: Target) => (await import('./change')).changeSandbox(host, target),
    allowInSandbox: async (target: Target, only?: Allowance) => (await import('./allow')).allow(host, target, only),
  });
  const announce = async () => (await import('./allow')).announceDenials(host);
  const hasDenials = () => host.registry.servers.some(({ sandbox }) => sandbox?.denials.length);
  host.context.subscriptions.push(host.registry.onChange(() => void (hasDenials() && announce())));
}
