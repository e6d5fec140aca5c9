#!/usr/bin/env node
import { constants } from 'node:os';
import { version } from '../../package.json';
import { APIS } from '../core/models/apis/table';
import { effortOf, EFFORTS } from '../core/models/effort';
import { messageOf } from '../shared/text';
import { invoke, type Invocation } from './invocation';
import { parseCommandLine } from './options';
import { interrupt, note, print, UsageError } from './terminal';

const USAGE = `Usage: mcp-agent COMMAND [OPTIONS]

  tools                    list servers and their tools
  resources [SERVER]       list resources and their templates
  read URI [SERVER]        print a resource
  prompts [SERVER]         list prompts and their arguments
  call TOOL [JSON]         call a tool, also as SERVER/TOOL; JSON of - is read from standard input
      --send-anyway        also when the arguments break the tool's schema
  ask QUESTION             ask the agent; piped input is attached
      --model NAME  --base-url URL  --api chat|responses|anthropic
      --reasoning-effort LEVEL
      --yes                approve every tool call
      --continue           go on in this workspace's last chat
      --chat ID            go on in that chat
      --max-rounds N       pause after N rounds of tool calls (default 200)
  undo                     revert the last turn's changes to files
      --chat ID            in that chat, not this workspace's last
      --yes                without asking; a file that was edited since is kept
      --redo               take the undo back
  approvals                list what you have allowed for good
  revoke ID...             take such approvals back
  search QUERY...          show what the agent's tool search finds
      --limit N            results per query (default 10)
  doctor [SERVER]          show how each server resolves, and why one fails
  replay FILE              run saved calls and check their expectations
      --junit FILE         also write a JUnit report
      --update-snapshots   write the snapshots of tool lists
  lint [SERVER]            show what will break or cost a server in other clients
      --calls FILE         first run these saved calls, to check their results

  --workspace DIR          the folder whose configuration is read (default .)
  --server STRING          use this server in place of that configuration; repeatable
  --trust                  accept the workspace's servers without the prompt
  --json                   print JSON

Exit code: 0 success, 1 a tool, server or model failed, 2 bad usage or configuration.`;

interface Command {
  /** How many arguments it takes. */
  least: number;
  most: number;
  /** Which argument may name the one server to use. */
  serverAt?: number;
  /** No server is started or reviewed for it. */
  isServerless?: true;
  load: () => Promise<(invocation: Invocation, args: string[]) => Promise<number>>;
}

const inspect = () => import('./commands/inspect');
const resources = () => import('./commands/resources');
const approvals = () => import('./commands/approvals');

const COMMANDS = new Map<string, Command>([
  ['tools', { least: 0, most: 0, load: async () => (await inspect()).tools }],
  ['search', { least: 1, most: Infinity, load: async () => (await inspect()).search }],
  ['doctor', { least: 0, most: 1, serverAt: 0, load: async () => (await inspect()).doctor }],
  ['lint', { least: 0, most: 1, serverAt: 0, load: async () => (await import('./commands/lint')).lint }],
  ['resources', { least: 0, most: 1, serverAt: 0, load: async () => (await resources()).resources }],
  ['read', { least: 1, most: 2, serverAt: 1, load: async () => (await resources()).read }],
  ['prompts', { least: 0, most: 1, serverAt: 0, load: async () => (await resources()).prompts }],
  ['call', { least: 1, most: 2, load: async () => (await import('./commands/call')).call }],
  ['ask', { least: 0, most: Infinity, load: async () => (await import('./commands/ask')).ask }],
  ['undo', { least: 0, most: 0, isServerless: true, load: async () => (await import('./commands/undo')).undo }],
  ['approvals', { least: 0, most: 0, isServerless: true, load: async () => (await approvals()).approvals }],
  ['revoke', { least: 1, most: Infinity, isServerless: true, load: async () => (await approvals()).revoke }],
  ['replay', { least: 1, most: 1, load: async () => (await import('./commands/replay')).replay }],
]);

async function main(signal: AbortSignal): Promise<number> {
  const { values: options, positionals } = parseCommandLine();
  const [name = '', ...args] = positionals;
  if (options.help || options.version) {
    print(options.help ? USAGE : version);
    return 0;
  }
  const command = COMMANDS.get(name);
  if (!command) throw new UsageError(name ? `There is no command "${name}".\n\n${USAGE}` : USAGE);
  const { least, most, load } = command;
  if (args.length < least || args.length > most)
    throw new UsageError(`Too ${args.length < least ? 'few' : 'many'} arguments for "${name}".\n\n${USAGE}`);
  if (options.api !== undefined && !Object.hasOwn(APIS, options.api))
    throw new UsageError(`--api takes one of ${Object.keys(APIS).join(', ')}.`);
  if (options['reasoning-effort'] !== undefined && !effortOf(options['reasoning-effort']))
    throw new UsageError(`--reasoning-effort takes one of ${EFFORTS.join(', ')}.`);
  for (const option of ['limit', 'max-rounds'] as const)
    if (!/^[1-9]\d*$/.test(options[option] ?? '1')) throw new UsageError(`--${option} takes a whole number from 1.`);
  if (command.isServerless) options.server = [];
  const named = command.serverAt === undefined ? undefined : args[command.serverAt];
  return invoke({ options, signal, named }, async (invocation) => (await load())(invocation, args));
}

const exitCodeOf = (signal: NodeJS.Signals) => 128 + (constants.signals[signal] ?? 0);
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
  process.once(name, () => interrupt.abort(exitCodeOf(name)));
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // A reader such as `head` may close the pipe early.
  if (error.code === 'EPIPE') return interrupt.abort(exitCodeOf('SIGPIPE'));
  if (!interrupt.signal.aborted) note(`The output could not be written: ${error.message}`);
  interrupt.abort(1);
});

void main(interrupt.signal)
  .catch((error: unknown) => {
    if (!interrupt.signal.aborted) note(messageOf(error));
    return error instanceof UsageError ? 2 : 1;
  })
  .then(async (code) => {
    for (const stream of [process.stdout, process.stderr]) await new Promise((flushed) => stream.write('', flushed));
    process.exit(Number(interrupt.signal.reason ?? code));
  });
