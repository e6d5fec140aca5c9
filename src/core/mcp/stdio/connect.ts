import { union } from 'es-toolkit';
import { oneLine } from '../../../shared/text';
import { unlessAborted } from '../../abort';
import type { Launch } from '../../launch/types';
import { Wire } from '../compat/wire';
import type { Connection } from '../connection';
import { KnownOpening, type Opening } from '../opening';
import type { Attempt } from '../types';
import type { Clues } from './greet';
import { prepareProcess } from './process';
import { putsOlderQuestions } from './questions';

/** `code` are the server's own source files. */
export async function connect(launch: Launch, code: string[], attempt: Attempt): Promise<Connection> {
  const asks = putsOlderQuestions(union(code, launch.script ? [launch.script] : []));
  // Code that gains its first question starts afresh.
  const known = new KnownOpening([launch.command, launch.args, launch.cwd, asks], attempt.context);
  const startWith = (first?: Opening) => start(launch, attempt, known, { opening: first, asks });
  let opening = known.get();
  for (;;) {
    const connection = await startWith(opening).catch(async (error: unknown) => {
      if (opening !== 'discover') throw error;
      // An older version may have taken its place.
      const older = await startWith('initialize');
      await known.set(undefined);
      return older;
    });
    if (connection) return connection;
    attempt.context.log.write('info', 'Starting again, since it offers more under protocol 2026-07-28.');
    opening = 'discover';
    await known.set(opening);
  }
}

async function start(launch: Launch, attempt: Attempt, known: KnownOpening, clues: Clues) {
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
    const connection = await unlessAborted(greet(channel, context, clues), signal);
    if (!connection) await wire.end();
    return connection;
  } catch (error) {
    const failure = wire.ended.aborted && transport.exit ? explainEnd() : error;
    await wire.end();
    diagnosis.exit ??= transport.exit;
    throw failure;
  }
}
