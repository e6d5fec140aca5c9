import { Failure } from '../../../shared/failure';
import { explainExit } from '../../launch/explain';
import type { Launch, Supervision } from '../../launch/types';
import type { Attempt } from '../types';
import { CallOutput } from './call-output';
import { sourceFolders } from './positions';
import { StdioTransport } from './transport';

/** A server's process, yet to be started, whose output and end reach the log, the traffic and the diagnosis. */
export function prepareProcess(launch: Launch, attempt: Attempt, supervision?: Partial<Supervision>) {
  const { context, diagnosis, onProcess } = attempt;
  const { log, secrets } = context;
  log.write('info', `Starting ${[launch.command, ...launch.args].join(' ')} in ${launch.cwd}`);
  const onOutput = (line: string) => log.relay('info', line);
  const transport = new StdioTransport(launch, { ...attempt.supervision, ...supervision, onOutput });
  const folders = sourceFolders(launch);
  transport.output.lines.on(({ stream, line }) => log.traffic.print(stream, line, folders));
  onProcess(() => transport.stderr);
  const explainEnd = () => {
    if (!transport.exit) return new Failure(`${log.server} closed its connection.`);
    diagnosis.exit = secrets.mask(transport.exit);
    return explainExit(secrets.mask(launch), diagnosis.exit);
  };
  return { transport, output: new CallOutput(transport.output, folders, secrets), explainEnd };
}
