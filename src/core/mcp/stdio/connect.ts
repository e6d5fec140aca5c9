import { Failure } from '../../../shared/failure';
import { oneLine } from '../../../shared/text';
import { unlessAborted } from '../../abort';
import { explainExit } from '../../launch/explain';
import type { Launch } from '../../launch/types';
import { Wire } from '../compat/wire';
import type { Connection } from '../connection';
import { KnownOpening, type Opening } from '../opening';
import type { Attempt } from '../types';
import { CallOutput } from './call-output';
import { sourceFolders } from './positions';
import { StdioTransport } from './transport';

export async function connect(launch: Launch, attempt: Attempt): Promise<Connection> {
  const known = new KnownOpening([launch.command, launch.args, launch.cwd], attempt.context);
  let opening = known.get();
  for (;;) {
    const connection = await start(launch, attempt, known, opening).catch(async (error: unknown) => {
      if (opening !== 'discover') throw error;
      // An older version may have taken its place.
      const older = await start(launch, attempt, known, 'initialize');
      await known.set(undefined);
      return older;
    });
    if (connection) return connection;
    attempt.context.log.write('info', 'Starting again, since its skills or tasks need protocol 2026-07-28.');
    opening = 'discover';
    await known.set(opening);
  }
}

async function start(launch: Launch, attempt: Attempt, known: KnownOpening, opening: Opening | undefined) {
  const { context, signal, diagnosis, onProcess } = attempt;
  signal.throwIfAborted();
  delete diagnosis.exit;
  const { log, secrets } = context;
  log.write('info', `Starting ${[launch.command, ...launch.args].join(' ')} in ${launch.cwd}`);
  const transport = new StdioTransport(launch, { ...attempt.supervision, onOutput: (line) => log.relay('info', line) });
  transport.onstray = (line) => (diagnosis.strayOutput ??= oneLine(secrets.mask(line), 200));
  const folders = sourceFolders(launch);
  transport.output.lines.on(({ stream, line }) => log.traffic.print(stream, line, folders));
  const output = new CallOutput(transport.output, folders, secrets);
  const wire = new Wire(transport, log);
  onProcess(() => transport.stderr);
  const explainEnd = () => {
    if (!transport.exit) return new Failure(`${log.server} closed its connection.`);
    diagnosis.exit = secrets.mask(transport.exit);
    return explainExit(secrets.mask(launch), diagnosis.exit);
  };
  try {
    // The process boots while the SDK loads.
    await wire.start();
    const { greet } = await import('./greet');
    const channel = { wire, kind: 'stdio' as const, known, output, explainEnd, close: wire.end };
    const connection = await unlessAborted(greet(channel, context, opening), signal);
    if (!connection) await wire.end();
    return connection;
  } catch (error) {
    const failure = wire.ended.aborted && transport.exit ? explainEnd() : error;
    await wire.end();
    diagnosis.exit ??= transport.exit;
    throw failure;
  }
}
