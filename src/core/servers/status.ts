import type { ServerState } from './types';

export const STATE_LABELS: Record<ServerState['kind'], string> = {
  disabled: 'disabled',
  untrusted: 'needs a trusted workspace',
  unaccepted: 'waiting for your review',
  needsSignIn: 'needs sign-in',
  idle: 'ready',
  starting: 'starting…',
  running: 'running',
  stopped: 'stopped',
  failed: 'failed',
};
