import { Failure } from '../../../shared/failure';
import { duration, messageOf } from '../../../shared/text';
import { unlessAborted } from '../../abort';
import type { FilledSpec } from '../../config/spec';
import { isLoopback } from '../../network/loopback';
import type { OAuth } from '../../mcp/auth/oauth';
import type { Connection } from '../../mcp/connection';
import { timerMs } from '../../mcp/limits';
import type { ClientContext } from '../../mcp/types';
import type { ListingStore } from '../listing';
import type { Subscriptions } from '../subscriptions';
import type { Diagnosis, ServerContext } from '../types';
import { Live } from './live';
import type { Plan } from './plan';

interface OpenOptions extends Pick<Parameters<Plan['connect']>[0], 'supervision'> {
  context: ServerContext;
  client: ClientContext;
  store: ListingStore;
  subscriptions: Subscriptions;
  diagnosis: Diagnosis;
  oauth(): Promise<OAuth | undefined>;
  isDebugged: boolean;
  onRestartedElsewhere(): void;
}

/** Connects and lists, all within the start timeout. On failure nothing is left running. */
export async function openLive(plan: Plan, stop: AbortSignal, options: OpenOptions): Promise<Live> {
  const { spec, connect, startTimeout, version } = plan;
  const { context, diagnosis, supervision } = options;
  const { log } = context;
  let readStderr = () => '';
  const onProcess = (read: () => string) => (readStderr = read);
  const deadline = new AbortController();
  const giveUp = () => deadline.abort(tooSlow(log.server, spec, startTimeout, readStderr()));
  const timer = setTimeout(giveUp, timerMs(options.isDebugged ? Infinity : startTimeout));
  const isLocalHttp = spec.target.kind === 'http' && isLoopback(spec.target.url);
  const onSessionLost = () => {
    // Its author wants to see the new tools at once. Any other server is listed anew at its next call.
    if (isLocalHttp && context.options.watch) options.onRestartedElsewhere();
  };
  const signal = AbortSignal.any([stop, deadline.signal]);
  const startedAt = performance.now();
  let connection: Connection | undefined;
  try {
    const oauth = await options.oauth();
    connection = await connect({
      context: options.client,
      signal,
      oauth,
      diagnosis,
      onProcess,
      supervision,
      onSessionLost,
    });
    const { kind, protocolVersion } = connection;
    diagnosis.handshakeMs = Math.round(performance.now() - startedAt);
    diagnosis.transport = kind;
    diagnosis.protocolVersion = protocolVersion;
    log.write('info', `Connected in ${duration(diagnosis.handshakeMs)}: ${kind}, protocol ${protocolVersion}.`);
    const live = new Live(connection, options.store, version, log, isLocalHttp, await iconLoader(spec, context));
    const preparations = [
      connection.subscribe(),
      live.survey(),
      live.relist(),
      options.subscriptions.resume(connection),
    ];
    await unlessAborted(Promise.all(preparations), signal);
    // Many servers add tools once they have seen the client's capabilities.
    await live.caughtUp(signal);
    return live;
  } catch (error) {
    const message = `${log.server} did not complete the MCP handshake (${messageOf(error)}). Check that it is an MCP server.`;
    const failure = error instanceof Failure ? error : new Failure(message);
    await connection?.close(failure);
    throw failure;
  } finally {
    clearTimeout(timer);
  }
}

async function iconLoader({ target }: FilledSpec, { options, ports, log }: ServerContext) {
  if (!options.icons) return undefined;
  const { IconLoader } = await import('../../icons/loader');
  return new IconLoader(ports, log, target.kind === 'http' ? target.url : undefined);
}

function tooSlow(server: string, { target, listensAt }: FilledSpec, seconds: number, stderr: string): Failure {
  const ofProcess = listensAt ? 'it listens at the address in "listensAt"' : 'it speaks MCP over stdio';
  const check = target.kind === 'http' ? 'the URL is its MCP endpoint' : ofProcess;
  const lastWords = stderr.trim().split('\n').at(-1);
  const message = `${server} did not answer within ${seconds} s. Check that ${check}, or raise its "startTimeout".`;
  return new Failure(lastWords ? `${message} Its last output: ${lastWords}` : message, [{ kind: 'openSetting' }]);
}
