import { oneLine } from '../../../shared/text';
import { unlessAborted } from '../../abort';
import type { Launch } from '../../launch/types';
import { Wire } from '../compat/wire';
import type { Connection } from '../connection';
import { KnownOpening, type Opening } from '../opening';
import type { Attempt } from '../types';
import { prepareProcess } from './process';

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
  const { context, signal, diagnosis } = attempt;
  signal.throwIfAborted();
  delete diagnosis.exit;
  const { log, secrets } = context;
  const { transport, output, explainEnd } = prepareProcess(launch, attempt);
  transport.onstray = (line) => (diagnosis.strayOutput ??= oneLine(secrets.mask(line), 200));
  const wire = new Wire(transport, log);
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
