import { posix } from 'node:path';
import { throttle } from 'es-toolkit';
import * as vscode from 'vscode';
import { fileNameOf } from '../../core/calls/file-names';
import type { Registry, Server } from '../../core/servers/types';
import { Failure } from '../../shared/failure';
import type { ResourceContents } from '../../shared/mcp';
import { unknownServer } from '../servers/pick';
import type { Settings } from '../servers/settings';
import { SCHEME } from '.';
import { Subscription } from './subscription';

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

/** The server and resource behind a document, as JSON. */
function keyOf({ path, query }: vscode.Uri): string {
  const folder = /^\/([\w-]+)\/[^/]+$/.exec(path)?.[1];
  return folder ? Buffer.from(folder, 'base64url').toString() : query;
}

/** The key is in the query, out of sight, except for binary data: the media viewers cannot load a URI that has one. */
function documentUri(key: string, name: string, isBinary: boolean): vscode.Uri {
  const place = isBinary
    ? { path: `/${Buffer.from(key).toString('base64url')}/${name}` }
    : { path: `/${name}`, query: key };
  return vscode.Uri.from({ scheme: SCHEME, ...place });
}

function resourceOf(key: string): { name: string; uri: string } {
  const [name, uri] = JSON.parse(key || '[]') as string[];
  if (name === undefined || uri === undefined) throw vscode.FileSystemError.FileNotFound();
  return { name, uri };
}

/** Resources as read-only documents. Each follows its server's updates while it is visible. */
export class ResourceDocuments {
  /** By the document's key. */
  private readonly reads = new Map<string, Promise<Snapshot>>();

  constructor(
    private readonly registry: Registry,
    private readonly settings: Settings,
    private readonly changed: vscode.EventEmitter<vscode.FileChangeEvent[]>,
  ) {}

  async stat(document: vscode.Uri): Promise<vscode.FileStat> {
    const { bytes, mtime } = await this.read(keyOf(document));
    return { type: vscode.FileType.File, ctime: 0, mtime, size: bytes.length };
  }

  async readFile(document: vscode.Uri): Promise<Buffer> {
    return (await this.read(keyOf(document))).bytes;
  }

  async open(server: string, uri: string): Promise<void> {
    const key = JSON.stringify([server, uri]);
    this.reads.delete(key);
    const { contents } = await this.read(key, { byUser: true });
    const shown = contents.length === 1 ? { ...contents[0], uri } : { uri, mimeType: 'application/json', text: '' };
    const document = documentUri(key, fileNameOf(shown), shown.text === undefined);
    // The editor does not read a document again that is already open.
    this.changed.fire([{ type: vscode.FileChangeType.Changed, uri: document }]);
    await vscode.commands.executeCommand('vscode.open', document);
  }

  private serverOf(name: string, { byUser = false } = {}): Server {
    const { registry, settings } = this;
    const server = registry.get(registry.nameNow(name));
    if (!server) throw new Failure(unknownServer(name));
    if (!byUser && server.state.kind === 'idle' && settings.beingTyped.has(server.spec.name))
      throw new Failure(`The entry of ${server.spec.name} is being edited.`);
    return server;
  }

  private read(key: string, how?: { byUser: boolean }): Promise<Snapshot> {
    const { name, uri } = resourceOf(key);
    const server = this.serverOf(name, how);
    const known = this.reads.get(key);
    if (known) return known;
    const reading = server.content
      .readResource(uri)
      .then((contents) => ({ contents, bytes: bytesOf(contents), mtime: Date.now() }));
    const forget = () => {
      if (this.reads.get(key) === reading) this.reads.delete(key);
    };
    void Promise.allSettled([reading]).then(() => setTimeout(forget, FRESH_MS));
    this.reads.set(key, reading);
    return reading;
  }

  watch(document: vscode.Uri): vscode.Disposable {
    const key = keyOf(document);
    // The editor also watches folders.
    if (!key) return vscode.Disposable.from();
    const { name, uri } = resourceOf(key);
    const reload = () => {
      this.reads.delete(key);
      this.changed.fire([{ type: vscode.FileChangeType.Changed, uri: document }]);
    };
    const reloadSoon = throttle(reload, FRESH_MS, { edges: ['trailing'] });
    const subscription = new Subscription(this.registry, {
      label: posix.basename(document.path),
      uri,
      server: () => this.serverOf(name),
      onUpdate: reloadSoon,
    });
    return vscode.Disposable.from(subscription, { dispose: reloadSoon.cancel });
  }
}
