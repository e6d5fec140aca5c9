import type { Host } from '../host';

export function registerWorkbench(_host: Host): void {}
