// What the user has allowed for good in a terminal, in any workspace.
import { hashOf } from '../../core/hash';
import type { Grant } from '../../core/tools/approval/grants';
import { describeRule } from '../../shared/approval/rules';
import { visible } from '../../shared/hidden-characters';
import type { Invocation } from '../invocation';
import { note, print, printJson, UsageError } from '../terminal';

const ID_LENGTH = 8;

const idOf = ({ key }: Grant) => hashOf(key).slice(0, ID_LENGTH);

function labelOf(grant: Grant): string {
  const { rule, tool, server } = grant;
  // A folder is written out, since the rule may come from another workspace.
  const covered = rule ? describeRule(rule, grant, []) : visible(tool);
  return rule?.kind === 'readOnly' ? covered : `${covered} on ${visible(server)}`;
}

function jsonOf(grant: Grant) {
  const { server, target, tool, rule, granted } = grant;
  return { id: idOf(grant), server, target, tool, rule, granted: new Date(granted).toISOString() };
}

export async function approvals(invocation: Invocation): Promise<number> {
  const grants = (await invocation.grants()).list();
  if (invocation.options.json) printJson({ approvals: grants.map(jsonOf) });
  else if (grants.length === 0) note('Nothing is allowed for good.');
  else {
    for (const grant of grants) {
      print(`${idOf(grant)}  ${labelOf(grant)}, since ${new Date(grant.granted).toLocaleDateString()}`);
      print(`${' '.repeat(ID_LENGTH)}  ${grant.target}`);
    }
    note('"mcp-agent revoke ID" takes one back.');
  }
  return 0;
}

export async function revoke(invocation: Invocation, ids: string[]): Promise<number> {
  const grants = await invocation.grants();
  const chosen = grants.list().filter((grant) => ids.includes(idOf(grant)));
  const unknown = ids.find((id) => !chosen.some((grant) => idOf(grant) === id));
  if (unknown !== undefined)
    throw new UsageError(`No approval has the id "${unknown}", so none was revoked. See mcp-agent approvals.`);
  await Promise.all(chosen.map((grant) => grants.revoke(grant)));
  if (invocation.options.json) printJson({ approvals: chosen.map(jsonOf) });
  else for (const grant of chosen) print(`Revoked ${labelOf(grant)}.`);
  return 0;
}
