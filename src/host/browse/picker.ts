import { debounce, isEqual, uniqBy } from 'es-toolkit';
import * as vscode from 'vscode';
import { fetchPage, hasOtherWords, listUrl, MIN_SEARCH, searchTerm, type Page } from '../../core/directory/search';
import type { Publication } from '../../core/directory/server-json';
import { NetworkFailure } from '../../shared/failure';
import { count, messageOf } from '../../shared/text';
import type { Host } from '../host';
import { showUntilAnswered } from '../ui/quick-input';
import { originOf, shown, titleOf } from './labels';

const TYPING_PAUSE_MS = 250;
const NOTHING: Page = { publications: [], unreadable: 0 };
const OPEN_PAGE = { iconPath: new vscode.ThemeIcon('link-external'), tooltip: 'Open its web page' };

type Row = vscode.QuickPickItem & { publication?: Publication; run?: () => unknown };

/** A workspace must not choose whose servers are offered. */
const directoryUrl = () => listUrl(vscode.workspace.getConfiguration('mcpAgent').inspect('registryUrl')?.globalValue);
const openSetting = () => vscode.commands.executeCommand('workbench.action.openSettings', 'mcpAgent.registryUrl');

function rowOf(publication: Publication): Row {
  const { description, status, page } = publication;
  return {
    label: `${status === 'deprecated' ? '$(warning) ' : ''}${titleOf(publication)}`,
    description: originOf(publication),
    detail: shown(description),
    buttons: page ? [OPEN_PAGE] : [],
    publication,
  };
}

/** Searches the directory as the user types, a page at a time. */
export class PublicationPicker {
  private readonly picker = vscode.window.createQuickPick<Row>();
  /** The pages so far, as one. */
  private found = NOTHING;
  /** What earlier searches found, to show until this one is answered. */
  private earlier: Publication[] = [];
  private term = '';
  private failure?: unknown;
  private request = new AbortController();
  private readonly loadSoon = debounce(() => void this.load(), TYPING_PAUSE_MS);

  constructor(private readonly host: Host) {}

  pick(): Promise<Publication | undefined> {
    const { picker } = this;
    picker.title = 'Browse MCP servers';
    picker.placeholder = 'Search by name or publisher';
    picker.ignoreFocusOut = true;
    picker.keepScrollPosition = true;
    picker.onDidChangeValue(() => this.follow());
    picker.onDidTriggerItemButton(({ item }) => void this.host.ports.browser.open(item.publication?.page ?? ''));
    void this.load();
    return showUntilAnswered<Publication>(picker, (answer) =>
      picker.onDidAccept(() => {
        const [row] = picker.selectedItems;
        if (row?.publication) answer(row.publication);
        else if (row?.run === openSetting) answer(undefined);
        void row?.run?.();
      }),
    ).finally(() => {
      this.loadSoon.cancel();
      this.request.abort();
    });
  }

  private follow(): void {
    const term = searchTerm(this.picker.value);
    if (term !== this.term) {
      this.request.abort();
      this.term = term;
      this.earlier = this.listed().filter(({ name }) => name.toLowerCase().includes(term.toLowerCase()));
      this.found = NOTHING;
      this.failure = undefined;
      this.picker.busy = true;
      this.loadSoon();
    }
    this.draw();
  }

  private readonly load = async (): Promise<void> => {
    this.request.abort();
    this.request = new AbortController();
    const { signal } = this.request;
    const { picker, term, found } = this;
    picker.busy = true;
    try {
      const url = directoryUrl();
      picker.title = `Browse MCP servers at ${url.host}`;
      const page = await fetchPage(this.host.ports, url, { term, cursor: found.next }, signal);
      signal.throwIfAborted();
      const publications = uniqBy([...found.publications, ...page.publications], originOf);
      this.found = { publications, unreadable: found.unreadable + page.unreadable, next: page.next };
      this.failure = undefined;
    } catch (error) {
      if (signal.aborted) return;
      this.failure = error;
    }
    picker.busy = false;
    this.draw();
    if (found === NOTHING) return;
    // The keyboard goes on from the first new row.
    const known = new Set<Publication | undefined>(found.publications);
    picker.activeItems = picker.items.filter(({ publication }) => !known.has(publication)).slice(0, 1);
  };

  private listed(): Publication[] {
    return this.found === NOTHING ? this.earlier : this.found.publications;
  }

  private draw(): void {
    const { picker } = this;
    const rows = this.listed()
      .filter((one) => hasOtherWords(one, picker.value))
      .map(rowOf);
    const notes = picker.busy ? [] : this.notes(rows.length);
    // The picker's own filter would hide what matches by anything but its label.
    const items = [...rows, ...notes].map((row) => ({ ...row, alwaysShow: true }));
    // New items reset the active row, under a user who may be about to choose it.
    if (!isEqual(items, picker.items)) picker.items = items;
  }

  /** The rows below the servers. */
  private notes(listed: number): Row[] {
    const { found, failure, load } = this;
    if (failure) {
      const trouble =
        failure instanceof NetworkFailure ? 'could not be reached. Are you offline?' : 'could not be read';
      return [
        {
          label: `$(error) The registry ${trouble}`,
          description: 'Try again',
          detail: shown(messageOf(failure)),
          run: load,
        },
        { label: '$(gear) Use another registry', description: 'mcpAgent.registryUrl', run: openSetting },
      ];
    }
    const isShort = !this.term && this.picker.value.trim() !== '';
    const notes: (Row | false)[] = [
      isShort && { label: `$(info) Type ${MIN_SEARCH} characters to search the whole registry` },
      !isShort && listed === 0 && !found.next && { label: '$(info) No server has such a name' },
      found.unreadable > 0 && { label: `$(warning) ${count(found.unreadable, 'server')} could not be read` },
      found.next !== undefined && { label: '$(chevron-down) Load more', description: `${listed} so far`, run: load },
    ];
    return notes.filter((note) => note !== false);
  }
}
