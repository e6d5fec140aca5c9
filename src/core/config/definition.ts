import { visible } from '../../shared/hidden-characters';
import { describeTarget, withoutCredentials } from './describe-target';
import { describeSandbox } from './sandbox';
import type { Definition, Input } from './spec';

type Fact = [label: string, value: string | number | false | undefined];

function describeInput({ id, command, args, description }: Input): string {
  if (!command) return `asks you for "${description ?? id}"`;
  return `runs the editor command ${command} ${JSON.stringify(args) ?? ''}`.trim();
}

/** Everything that accepting this server agrees to, one fact a line. `resolved` says where its variables lead. */
export function describeDefinition(spec: Definition & { folder?: string }, resolved: string[] = []): string {
  const { target, env, headers, oauth, approvalMode, inputs = [], ...rest } = withoutCredentials(spec);
  const names = (tools?: string[]) => (tools?.length ? tools.join(', ') : undefined);
  const byTool = typeof approvalMode === 'object' ? approvalMode : undefined;
  const place = rest.cwd && rest.folder ? `${rest.cwd} (from ${rest.folder})` : (rest.cwd ?? rest.folder);
  const variables = Object.entries(env).map(([name, value]) => (value === null ? `${name} unset` : `${name}=${value}`));
  const facts: Fact[] = [
    [target.kind === 'http' ? 'Connects to' : 'Runs', describeTarget(spec)],
    ['Listens at', rest.listensAt],
    ['Builds first with', rest.build],
    ['In', target.kind !== 'http' && place],
    ['Interpreter', rest.interpreter ?? rest.pythonPath],
    ...variables.map((variable): Fact => ['Environment', variable]),
    ['Environment file', rest.envFile],
    ...Object.entries(headers).map(([name, value]): Fact => ['Header', `${name}: ${value}`]),
    ['OAuth', oauth === false ? 'off' : oauth && JSON.stringify(oauth)],
    ...inputs.map((input): Fact => [`Input ${input.id}`, describeInput(input)]),
    ['Runs without asking', approvalMode === 'never_require' ? 'every tool' : names(byTool?.never_require)],
    ['Always asks for', approvalMode === 'always_require' ? 'every tool' : names(byTool?.always_require)],
    ['Only these tools', rest.allowedTools && (names(rest.allowedTools) ?? 'none')],
    ['Blocked tools', names(rest.blockedTools)],
    ['Tool name prefix', rest.toolNamePrefix],
    ['Debugs with', rest.debugger?.debugpyPath],
    ['Restarts on changes to', rest.watch && names(rest.watch)],
    ['Folders offered', rest.roots !== undefined && (names(rest.roots || []) ?? 'none')],
    ...describeSandbox(spec),
    ['Calls per minute', rest.maxCallsPerMinute],
    ['Idle seconds before closing', rest.connectionTtl],
    ['Seconds for a call', rest.timeout],
    ['Seconds to start', rest.startTimeout],
  ];
  const [first = '', ...lines] = facts.flatMap(([label, value]) =>
    value || value === 0 ? visible(`${label}: ${value}`) : [],
  );
  return [first, ...resolved, ...lines].join('\n');
}
