import { Failure } from '../../../shared/failure';
import type { ToolResult } from '../../../shared/mcp';
import { clip, messageOf } from '../../../shared/text';
import type { ToolAnswer, ToolContext } from '../../agent/types';
import { hashOf } from '../../hash';
import { MAIN_FILE } from '../../skills/content';
import { skillsNamedIn } from '../../skills/labels';
import { ServedSkill } from '../../skills/server';
import type { ServerSkill, Skill, WorkspaceSkill } from '../../skills/types';
import { readWorkspaceSkill } from '../../skills/workspace';
import { LOAD_SKILL } from '../../tools/operations';
import type { Operation } from '../../tools/types';
import { invalid, NOT_RUN, textArguments, type ChatLibrary, type Reader } from './library';
import { skillLines } from './prompt';

const MAX_MATCHES = 20;
const GENERATED = 'The server generates this skill, so its content cannot be checked, and may differ each time.';
const CHANGED = 'This skill has changed since it was loaded earlier in this chat.';

type Served = Pick<ServerSkill, 'server' | 'uri'> & { label: string };

export async function readOwnSkill(library: ChatLibrary, skill: WorkspaceSkill & Skill, file?: string) {
  const read: ToolResult = { content: [await readWorkspaceSkill(skill, file)] };
  const result = library.services.registry.secrets.mask(read);
  return { result, warnings: result === read ? [] : ['Each *** in this skill stands for a credential.'] };
}

async function loadOwn(library: ChatLibrary, skill: WorkspaceSkill & Skill, file: string | undefined) {
  const start = performance.now();
  const read = await readOwnSkill(library, skill, file);
  return { outcome: { status: 'ok', ...read, durationMs: performance.now() - start } } as const;
}

async function loadServed(
  library: ChatLibrary,
  { server, uri, label }: Served,
  file: string | undefined,
  context: ToolContext,
): Promise<ToolAnswer> {
  const whyNot = library.whyNot(server, LOAD_SKILL);
  if (whyNot) throw new Failure(whyNot);
  // Asked each time, so that the user consents to what the server has now.
  const served = new ServedSkill(server, label, await server.content.getSkill(uri, context.turn.signal));
  const { terms } = served;
  const version = hashOf(terms);
  const held = library.loaded.findLast((skill) => skill.server === server.id && skill.uri === uri);
  const isHeld = held?.version === version;
  const hasChanged = held !== undefined && !isHeld;
  const isUnchecked = !served.files && !(isHeld && file && file !== MAIN_FILE);
  const operation: Operation = {
    subject: uri,
    isApproved: isHeld,
    caution: [hasChanged && CHANGED, isUnchecked && GENERATED].filter(Boolean).join(' '),
    async send({ file: allowed }, options) {
      return { content: [await served.read(typeof allowed === 'string' ? allowed : undefined, options)] };
    },
  };
  const answer = await library.call({ server, tool: terms, operation }, { skill: uri, ...(file && { file }) }, context);
  if (answer.outcome.status !== 'ok') return answer;
  if (hasChanged) answer.outcome.warnings.push(CHANGED);
  return { ...answer, skill: { server: server.id, uri, version } };
}

/** Those that the model may load: a manual one only once the user has asked for it. */
function loadable(library: ChatLibrary, skills: Skill[]): Skill[] {
  const messages = library.store.history.entries.flatMap((entry) => (entry.type === 'user' ? entry.text : []));
  const asked = new Set(skillsNamedIn(messages.join('\n'), skills));
  return skills.filter((skill) => !skill.isManual || asked.has(skill));
}

/** By its label, else by its own name or its URI. A server can also have skills that it does not list. */
function find(library: ChatLibrary, name: string, serverName: string | undefined): (Skill | Served)[] {
  const { skills } = library;
  const isThere = (skill: Skill) => !serverName || ('server' in skill && skill.server.spec.name === serverName);
  const exact = skills.filter((skill) => skill.label === name && isThere(skill));
  const named = skills.filter((skill) => isThere(skill) && [skill.name, 'uri' in skill && skill.uri].includes(name));
  if (exact.length + named.length > 0) return loadable(library, exact.length > 0 ? exact : named);
  if (!name.endsWith(`/${MAIN_FILE}`)) return [];
  const servers = library.skillServers.filter(({ spec }) => !serverName || spec.name === serverName);
  return servers.map((server) => ({ server, uri: name, label: name }));
}

/** The prompt may have had no room for every skill, so this is also the way to search them. */
function whyUnknown(library: ChatLibrary, name: string): string {
  const words =
    name
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.slice(0, 20) ?? [];
  const ranked = loadable(library, library.usableSkills)
    .map((skill) => ({ skill, text: `${skill.label} ${skill.description}`.toLowerCase() }))
    .map(({ skill, text }) => ({ skill, hits: words.filter((word) => text.includes(word)).length }))
    .toSorted((a, b) => b.hits - a.hits);
  const nearest = skillLines(ranked.slice(0, MAX_MATCHES).map(({ skill }) => skill));
  return [`No skill that you can load is named ${JSON.stringify(clip(name, 100))}.`, ...nearest].join('\n');
}

export const SKILL_READER: Reader = {
  tool: {
    name: LOAD_SKILL.name,
    description: "Loads a skill's instructions, or one of its files. For a URI as name, also give server.",
    inputSchema: {
      type: 'object',
      properties: { name: { type: 'string' }, file: { type: 'string' }, server: { type: 'string' } },
      required: ['name'],
    },
    annotations: { readOnlyHint: true },
  },
  isOffered: (library) => library.skillServers.length > 0 || library.usableSkills.length > 0,
  async run(library, args, context) {
    const { name, file, server } = textArguments(args, ['name', 'file', 'server']) ?? {};
    if (!name) return invalid('Give "name", and at most "file" and "server", as text.');
    // Models also put a word such as "workspace" there.
    const found = find(library, name, library.services.registry.get(server ?? '')?.spec.name);
    const [skill] = found;
    if (!skill) return invalid(whyUnknown(library, name));
    if (found.length > 1) {
      const choices = found.map((one) => ('server' in one ? `${one.label} (on ${one.server.spec.name})` : one.label));
      return invalid(`Several skills have that name. Say which: ${choices.join(', ')}.`);
    }
    try {
      return await ('root' in skill ? loadOwn(library, skill, file) : loadServed(library, skill, file, context));
    } catch (error) {
      const reached = 'server' in skill ? skill.server.spec.name : undefined;
      if (context.turn.signal.aborted) return NOT_RUN;
      const fixes = error instanceof Failure ? error.fixes : undefined;
      return { outcome: { status: 'failed', message: messageOf(error), fixes }, reached };
    }
  },
};
