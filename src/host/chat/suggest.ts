import { posix } from 'node:path';
import type * as vscode from 'vscode';
import type { Chat } from '../../core/chats/types';
import type { Server } from '../../core/servers/types';
import type { Prompt, Resource } from '../../shared/mcp';
import type { Search, Suggestion, ToPage } from '../../shared/pages/chat';
import { isAppPage } from '../../shared/apps';
import { dotted, titleOf } from '../../shared/looks';
import { clip } from '../../shared/text';
import type { Host } from '../host';
import { promptLists, resourceLists } from '../resources/pick';
import {
  chooseFiles,
  editorInView,
  fileAttachment,
  openFiles,
  pathOf,
  problemsAttachment,
  selectionAttachment,
  workspaceFiles,
} from './editor-context';
import { promptAddition, resourceAddition } from './server-context';
import type { Addition } from './views';

const MAX_SUGGESTIONS = 50;

interface Candidate extends Omit<Suggestion, 'id'> {
  /** Lower comes first among equal matches. */
  order: number;
  add(): Promise<Addition | undefined> | Addition;
}

async function filesAddition(uris: vscode.Uri[]): Promise<Addition> {
  return { attachments: await Promise.all(uris.map(fileAttachment)) };
}

function fileCandidate(uri: vscode.Uri, order: number): Candidate {
  const { base, dir } = posix.parse(pathOf(uri));
  return { icon: 'file', label: base, detail: dir, order, add: () => filesAddition([uri]) };
}

function editorCandidates(open: vscode.Uri[]): Candidate[] {
  const hasSelection = editorInView()?.selection.isEmpty === false;
  const selection = { icon: 'selection', label: 'Selection', add: () => ({ attachments: [selectionAttachment()] }) };
  const problems = { icon: 'warning', label: 'Problems', add: () => ({ attachments: [problemsAttachment()] }) };
  const browse = { icon: 'folder-opened', label: 'Browse…', add: async () => filesAddition(await chooseFiles()) };
  const fixed = hasSelection ? [selection, problems, browse] : [problems, browse];
  return [...open.map((uri) => fileCandidate(uri, 0)), ...fixed.map((one) => ({ ...one, detail: '', order: 1 }))];
}

/** A pick writes the skill's label, which the chat acts on when it is sent. */
async function skillCandidates(chat: Chat): Promise<Candidate[]> {
  return (await chat.skills()).map(({ label, description }) => ({
    icon: 'book',
    label,
    detail: `Skill · ${description}`,
    order: 0,
    add: () => ({ text: `/${label} `, attachments: [] }),
  }));
}

/** How a server's prompt or resource is named in the list. */
function shownAs(server: Server, item: Prompt | Resource, about: string | undefined) {
  return { label: item.name, iconFiles: item.iconFiles, detail: dotted(server.spec.name, titleOf(item), about) };
}

/** Each source arrives by itself, so that a slow server holds up nothing else. */
function sourcesOf(host: Host, chat: Chat, trigger: Search['trigger']): Promise<Candidate[]>[] {
  if (trigger === '/') {
    const prompts = promptLists(host).map(async (list) =>
      (await list).map(({ server, prompt }) => ({
        icon: 'comment',
        ...shownAs(server, prompt, prompt.description),
        order: 0,
        add: () => promptAddition({ server, prompt }),
      })),
    );
    return [skillCandidates(chat), ...prompts];
  }
  const open = new Map(openFiles().map((uri) => [uri.toString(), uri]));
  const resources = resourceLists(host).map(async (list) =>
    (await list)
      .filter(({ resource }) => !isAppPage(resource))
      .map(({ server, resource }) => ({
        icon: 'mcp',
        ...shownAs(server, resource, resource.uri),
        order: 2,
        add: () => resourceAddition({ server, resource }),
      })),
  );
  const files = workspaceFiles().then((uris) =>
    uris.filter((uri) => !open.has(uri.toString())).map((uri) => fileCandidate(uri, 3)),
  );
  return [Promise.resolve(editorCandidates([...open.values()])), ...resources, files];
}

function bestMatches(candidates: Candidate[], query: string): Suggestion[] {
  const wanted = query.toLowerCase();
  return candidates
    .flatMap((candidate, id) => {
      const label = candidate.label.toLowerCase();
      const matches = [
        label.startsWith(wanted),
        label.includes(wanted),
        `${candidate.detail.toLowerCase()}/${label}`.includes(wanted),
      ];
      return matches.includes(true) ? { candidate, id, rank: matches.indexOf(true) } : [];
    })
    .toSorted((a, b) => a.rank - b.rank || a.candidate.order - b.candidate.order)
    .slice(0, MAX_SUGGESTIONS)
    .map(({ id, candidate: { icon, iconFiles, label, detail } }) => ({
      id,
      icon,
      iconFiles,
      label: clip(label, 200),
      detail: clip(detail, 300),
    }));
}

/** Answers what is typed after `@` or `/`. The sources are listed once each time that the list opens. */
export function createSuggester(host: Host, chat: () => Chat, post: (message: ToPage) => void) {
  let current: { search: Search; candidates: Candidate[]; pending: number } | undefined;

  function answer() {
    if (!current) return;
    const { search, candidates, pending } = current;
    post({ type: 'suggestions', search, suggestions: bestMatches(candidates, search.query), loading: pending > 0 });
  }

  async function begin(search: Search) {
    const sources = sourcesOf(host, chat(), search.trigger);
    const listing = { search, candidates: [] as Candidate[], pending: sources.length };
    current = listing;
    answer();
    await Promise.all(
      sources.map(async (source) => {
        try {
          const found = await source;
          listing.candidates = listing.candidates.concat(found);
        } finally {
          listing.pending--;
          if (current === listing) answer();
        }
      }),
    );
  }

  return {
    async search(search: Search, isNew: boolean): Promise<void> {
      if (isNew || !current) return begin(search);
      current.search = search;
      answer();
    },
    pick: async (id: number) => current?.candidates[id]?.add(),
  };
}
