import { statSync } from 'node:fs';
import { Failure } from '../../shared/failure';
import { duration, messageOf } from '../../shared/text';
import type { ServerSpec } from '../config/spec';
import { hashOf } from '../hash';
import type { Launch } from '../launch/types';
import type { Connection } from './connection';
import { unlessAborted } from './errors';
import { DEFAULTS, timerMs } from './limits';
import type { OAuth } from './oauth';
import type { StdioTransport } from './stdio';
import type { Diagnosis, ServerContext } from './types';
import { Wire } from './wire';

/** What a start would run or contact, found without doing either. */
export interface Plan {
  spec: ServerSpec;
  launch?: Launch;
  /** Changes with the resolved executable, the script's content and the values of variables. */
  version: string;
}

/** Takes a definition to a live connection, and records what it finds on the way. */
export class Starter {
  diagnosis: Diagnosis = { steps: [] };
  oauth?: OAuth;
  private oauthKey?: string;
  private process?: StdioTransport;

  constructor(private readonly context: ServerContext) {}

  async expand(ask: boolean): Promise<ServerSpec> {
    const { expandSpec } = await import('../config/expand');
    const { spec, secrets } = await expandSpec(this.context.spec(), this.context.ports, { ask });
    this.context.log.hide(secrets);
    return spec;
  }

  async plan(spec: ServerSpec): Promise<Plan> {
    const { ports, log } = this.context;
    const diagnosis: Diagnosis = (this.diagnosis = { steps: [] });
    const versionOf = (...parts: unknown[]) => hashOf(log.maskAll([spec.target, spec.env, spec.headers, ...parts]));
    if (spec.target.kind === 'http') return { spec, version: versionOf() };
    const { resolveLaunch } = await import('../launch/resolve');
    const launch = await resolveLaunch(spec, ports, {
      ...this.context.workspace(),
      steps: diagnosis.steps,
    });
    const { env, ...shown } = launch;
    diagnosis.launch = { ...shown, variables: Object.keys(env).toSorted() };
    diagnosis.transport = 'stdio';
    return { spec, launch, version: versionOf(shown, fileVersion(launch.command), fileVersion(launch.script)) };
  }

  /** Undefined for a process, and where the entry brings its own credential or turns OAuth off. */
  async account({ target, oauth, headers }: ServerSpec): Promise<OAuth | undefined> {
    const hasCredential = Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');
    if (target.kind !== 'http' || oauth === false || hasCredential) return undefined;
    const { OAuth } = await import('./oauth');
    const key = hashOf([target.url, oauth]);
    if (key !== this.oauthKey) [this.oauth, this.oauthKey] = [new OAuth(target.url, oauth ?? {}, this.context), key];
    await this.oauth?.load();
    return this.oauth;
  }

  /** Connects and runs `ready`, all within the start timeout. On failure nothing is left running. */
  async open(plan: Plan, stop: AbortSignal, ready: (connection: Connection) => Promise<void>): Promise<Connection> {
    const { log } = this.context;
    const { diagnosis } = this;
    const seconds = plan.spec.startTimeout ?? (plan.launch ? DEFAULTS.startTimeout : DEFAULTS.httpStartTimeout);
    const patience = new AbortController();
    const timer = setTimeout(
      () => patience.abort(tooSlow(log.server, seconds, plan.launch && this.process)),
      timerMs(seconds),
    );
    const signal = AbortSignal.any([stop, patience.signal]);
    const startedAt = performance.now();
    let connection: Connection | undefined;
    try {
      connection = await this.handshake(plan, signal);
      diagnosis.handshakeMs = Math.round(performance.now() - startedAt);
      diagnosis.transport = connection.kind;
      diagnosis.protocolVersion = connection.protocolVersion;
      log.write(
        'info',
        `Connected in ${duration(diagnosis.handshakeMs)}: ${connection.kind}, protocol ${connection.protocolVersion}.`,
      );
      await unlessAborted(ready(connection), signal);
      return connection;
    } catch (error) {
      const failure =
        error instanceof Failure
          ? error
          : new Failure(
              `${log.server} did not complete the MCP handshake (${messageOf(error)}). Check that it is an MCP server.`,
            );
      await connection?.close(failure);
      throw failure;
    } finally {
      clearTimeout(timer);
    }
  }

  private async handshake({ spec, launch }: Plan, signal: AbortSignal): Promise<Connection> {
    if (launch) return this.spawn(launch, signal);
    if (spec.target.kind !== 'http') throw new Error('A process needs a launch.');
    const [{ connectHttp }, oauth] = await Promise.all([import('./connect-http'), this.account(spec)]);
    return connectHttp(spec.target, spec, oauth, this.context, signal);
  }

  private async spawn(launch: Launch, signal: AbortSignal): Promise<Connection> {
    const { context, diagnosis } = this;
    const { log } = context;
    const [{ StdioTransport }, { explainExit }] = await Promise.all([import('./stdio'), import('../launch/explain')]);
    signal.throwIfAborted();
    log.write('info', `Starting ${[launch.command, ...launch.args].join(' ')} in ${launch.cwd}`);
    const transport = new StdioTransport(launch, { onOutput: (line) => log.relay('info', line) });
    this.process = transport;
    const wire = new Wire(transport, log);
    const explainEnd = () => {
      diagnosis.exit = transport.exit && log.maskAll(transport.exit);
      return diagnosis.exit
        ? explainExit(log.maskAll(launch), diagnosis.exit)
        : new Failure(`${log.server} closed its connection.`);
    };
    try {
      // The process boots while the SDK loads.
      await wire.start();
      const { connectStdio } = await import('./connect-stdio');
      return await unlessAborted(connectStdio(wire, explainEnd, context), signal);
    } catch (error) {
      const failure = wire.ended && transport.exit ? explainEnd() : error;
      await wire.end();
      diagnosis.exit ??= transport.exit;
      throw failure;
    }
  }
}

export function fileVersion(path: string | undefined): string | undefined {
  try {
    const stats = path === undefined ? undefined : statSync(path);
    return stats && `${stats.size}:${stats.mtimeMs}`;
  } catch {
    return undefined;
  }
}

function tooSlow(server: string, seconds: number, child: StdioTransport | undefined): Failure {
  const lastWords = child?.stderr.trim().split('\n').at(-1);
  const check = child ? 'it speaks MCP over stdio' : 'the URL is its MCP endpoint';
  const message = `${server} did not answer within ${seconds} s. Check that ${check}, or raise its "startTimeout".`;
  return new Failure(lastWords ? `${message} Its last output: ${lastWords}` : message, [{ kind: 'openSetting' }]);
}
