import * as vscode from 'vscode';
import { fileNameOf } from '../../core/calls/file-names';
import { Failure } from '../../shared/failure';
import type { ResourceContents } from '../../shared/mcp';
import { messageOf } from '../../shared/text';
import type { Host } from '../host';

// The editor's own MCP client has taken `mcp-resource`.
const RESOURCE_SCHEME = 'mcp-agent-resource';
const RESULT_SCHEME = 'mcp-agent-result';
/** The editor asks several times for one opening, and a server may report changes without pause. */
const FRESH_MS = 500;

interface Snapshot {
  contents: ResourceContents[];
  bytes: Buffer;
  mtime: number;
}

function bytesOf(contents: ResourceContents[]): Buffer {
  const [only] = contents;
  if (only && contents.length === 1)
    return only.text === undefined ? Buffer.from(only.blob ?? '', 'base64') : Buffer.from(only.text);
  return Buffer.from(JSON.stringify(contents, null, 2));
}

function readOnly(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}

/** Resources and whole results as read-only documents. A resource follows its server's updates while it is visible. */
export class Documents {
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  /** By the query of the document's URI, which names the server and the resource. */
  private readonly reads = new Map<string, Promise<Snapshot>>();
  private readonly results = new Map<string, string>();
  private readonly registrations: vscode.Disposable;
  private opened = 0;

  constructor(private readonly host: Host) {
    const files: vscode.FileSystemProvider = {
      onDidChangeFile: this.changed.event,
      watch: (uri) => this.follow(uri),
      stat: async ({ query }) => {
        const { bytes, mtime } = await this.read(query);
        return { type: vscode.FileType.File, ctime: 0, mtime, size: bytes.length };
      },
      readFile: async ({ query }) => (await this.read(query)).bytes,
      readDirectory: () => [],
      createDirectory: readOnly,
      writeFile: readOnly,
      delete: readOnly,
      rename: readOnly,
    };
    this.registrations = vscode.Disposable.from(
      this.changed,
      vscode.workspace.registerFileSystemProvider(RESOURCE_SCHEME, files, { isCaseSensitive: true, isReadonly: true }),
      vscode.workspace.registerTextDocumentContentProvider(RESULT_SCHEME, {
        provideTextDocumentContent: ({ query }) => this.results.get(query) ?? 'This result is no longer kept.',
      }),
    );
  }

  async openResource(server: string, uri: string): Promise<void> {
    const query = JSON.stringify([server, uri]);
    const { contents } = await this.read(query);
    const name = fileNameOf(
      contents.length === 1 ? { ...contents[0], uri } : { uri, mimeType: 'application/json', text: '' },
    );
    await vscode.commands.executeCommand(
      'vscode.open',
      vscode.Uri.from({ scheme: RESOURCE_SCHEME, path: `/${name}`, query }),
    );
  }

  async openText(title: string, text: string): Promise<void> {
    const query = `${Date.now()}-${++this.opened}`;
    this.results.set(query, text);
    const uri = vscode.Uri.from({ scheme: RESULT_SCHEME, path: `/${fileNameOf({ uri: title, text })}`, query });
    try {
      await vscode.commands.executeCommand('vscode.open', uri, { preview: false });
    } finally {
      // The editor has its own copy by now.
      this.results.delete(query);
    }
  }

  dispose(): void {
    this.registrations.dispose();
  }

  private target(query: string) {
    const [name, uri] = JSON.parse(query || '[]') as string[];
    if (name === undefined || uri === undefined) throw vscode.FileSystemError.FileNotFound();
    const server = this.host.registry.get(name);
    if (!server) throw new Failure(`No server is named "${name}". Check mcpAgent.servers in your settings.`);
    return { server, uri };
  }

  private read(query: string): Promise<Snapshot> {
    const { server, uri } = this.target(query);
    const known = this.reads.get(query);
    if (known) return known;
    const reading = server
      .readResource(uri)
      .then((contents) => ({ contents, bytes: bytesOf(contents), mtime: Date.now() }));
    const forget = () => void setTimeout(() => this.reads.get(query) === reading && this.reads.delete(query), FRESH_MS);
    reading.then(forget, forget);
    this.reads.set(query, reading);
    return reading;
  }

  private follow(document: vscode.Uri): vscode.Disposable {
    let timer: NodeJS.Timeout | undefined;
    const reload = () => {
      timer = undefined;
      this.reads.delete(document.query);
      this.changed.fire([{ type: vscode.FileChangeType.Changed, uri: document }]);
    };
    const subscribe = async () => {
      const { server, uri } = this.target(document.query);
      return server.followResource(uri, () => void (timer ??= setTimeout(reload, FRESH_MS)));
    };
    const following = subscribe().catch((error) =>
      this.host.ports.log.write('debug', `A resource is not followed: ${messageOf(error)}`),
    );
    return new vscode.Disposable(() => {
      clearTimeout(timer);
      void following.then((stop) => stop?.());
    });
  }
}
