import { union, uniq } from 'es-toolkit';
import * as vscode from 'vscode';
import { wantedBy, type Wanted } from '../../core/config/secrets/answers';
import { withSecrets, type NewServer } from '../../core/config/editing/new-entry';
import type { Definition, ServerSpec } from '../../core/config/spec';
import type { Server } from '../../core/servers/types';
import { Failure } from '../../shared/failure';
import type { Host } from '../host';
import { pickServer, type Target } from '../servers/pick';
import { plain, showFailure, showStatus } from '../ui/notify';
import { inState, isRemote } from '../servers/states';

/** Secret storage cannot be listed, so the names of secrets that no entry may mention are kept here. */
const NAMES = 'secretNames.v1';

type Known = Omit<Wanted, 'variable'> & { users: Server[] };

const secret = (name: string): Known => ({
  key: `secret:${name}`,
  name,
  question: { prompt: `The value of \${secret:${name}}. It is kept in secret storage.`, password: true },
  users: [],
});

function remembered({ context }: Host): string[] {
  return context.globalState.get<string[]>(NAMES, []);
}

async function remember(host: Host, names: string[]): Promise<void> {
  await host.context.globalState.update(NAMES, union(remembered(host), names));
}

/** Keeps a removed server's secrets within reach of "Clear secret". */
export function rememberSecrets(host: Host, spec: ServerSpec): Promise<void> {
  const names = wantedBy(spec).flatMap(({ input, name }) => (input ? [] : name));
  return remember(host, names);
}

function knownSecrets(host: Host): Known[] {
  const listed = remembered(host).map(secret);
  const known = new Map(listed.map((one) => [one.key, one]));
  for (const server of host.registry.servers) {
    for (const wanted of wantedBy(server.spec).filter(({ input }) => !input?.command)) {
      const one = known.get(wanted.key) ?? (wanted.input ? { ...wanted, users: [] } : secret(wanted.name));
      one.users.push(server);
      known.set(wanted.key, one);
    }
  }
  return [...known.values()];
}

/**
 * Stores a value under `base` or a numbered form of it, and returns that name. One that holds another credential is
 * never reused, nor one that a server or `reserved` is waiting for.
 */
export async function keepSecret(host: Host, base: string, value?: string, reserved: string[] = []): Promise<string> {
  const { secrets } = host.ports;
  const inUse = knownSecrets(host).flatMap(({ name, users }) => (users.length > 0 ? name : []));
  const isFree = async (name: string) => {
    const stored = await secrets.get(`secret:${name}`);
    return stored === undefined ? !inUse.includes(name) && !reserved.includes(name) : stored === value;
  };
  let name = base;
  for (let number = 2; !(await isFree(name)); number++) name = `${base}_${number}`;
  if (value !== undefined) await secrets.set(`secret:${name}`, value);
  await remember(host, [name]);
  return name;
}

/** Moves a new server's credentials to secret storage, and returns its definition with variables in their place. */
export async function storeCredentials(host: Host, newServer: NewServer): Promise<Definition> {
  // `withSecrets` cannot wait for the storage, so a first pass only lists what there is to keep.
  const keyOf = (base: string, value?: string) => JSON.stringify([base, value]);
  const wanted = new Map<string, { base: string; value?: string }>();
  const list = (base: string, value?: string) => {
    wanted.set(keyOf(base, value), { base, value });
    return base;
  };
  withSecrets(newServer, list, host.ports.env);
  const names = new Map<string, string>();
  for (const [key, { base, value }] of wanted) names.set(key, await keepSecret(host, base, value, [...names.values()]));
  return withSecrets(newServer, (base, value) => names.get(keyOf(base, value)) ?? base, host.ports.env);
}

async function itemsFor(host: Host, target: Target) {
  const server = target && (await pickServer(host, target));
  const known = knownSecrets(host).filter(({ users }) => !server || users.includes(server));
  return Promise.all(
    known.map(async (one) => {
      const isSet = (await host.ports.secrets.get(one.key)) !== undefined;
      const users = one.users.map(({ spec }) => spec.name).join(', ');
      const description = plain(`${isSet ? 'set' : 'not set'} · ${users ? `used by ${users}` : 'not used here'}`);
      return { label: plain(one.name), description, isSet, one };
    }),
  );
}

async function pickSecretToSet(host: Host, target: Target): Promise<Known | undefined> {
  const items = (await itemsFor(host, target)).toSorted((a, b) => Number(a.isSet) - Number(b.isSet));
  const server = items.length === 0 && target && (await pickServer(host, target));
  if (server) {
    const { name } = server.spec;
    const advice = 'Write ${secret:NAME} where its credential goes, and you are asked for it once.';
    showFailure(new Failure(`${name} uses no secret. ${advice}`, [{ kind: 'openSetting' }]), name);
    return undefined;
  }
  if (items.length === 0) return askForName();
  if (target && items.length === 1) return items[0]?.one;
  const another = { label: '$(add) New secret…', one: undefined };
  const picked = await vscode.window.showQuickPick([...items, another], { placeHolder: 'Which secret?' });
  return picked === another ? askForName() : picked?.one;
}

export async function setSecret(host: Host, target: Target): Promise<void> {
  const chosen = await pickSecretToSet(host, target);
  const value = chosen && (await host.ports.ask.text(chosen.question))?.trim();
  if (chosen && value) await store(host, chosen, value);
}

/** Gives a stored secret another value. */
export function replaceSecret(host: Host, name: string, value: string): Promise<void> {
  return store(host, secret(name), value);
}

/** The servers whose entries name one of these secrets. */
export function usersOf(host: Host, names: string[]): Server[] {
  return uniq(knownSecrets(host).flatMap(({ name, input, users }) => (!input && names.includes(name) ? users : [])));
}

/** Servers that have tried the old value start again. */
async function store(host: Host, chosen: Known, value: string): Promise<void> {
  await host.ports.secrets.set(chosen.key, value);
  if (chosen.question.password) await host.registry.learnSecrets([value]);
  if (!chosen.input) await remember(host, [chosen.name]);
  showStatus(`Saved the secret ${chosen.name}`);
  const users = knownSecrets(host).find(({ key }) => key === chosen.key)?.users ?? [];
  for (const server of users.filter(inState('running', 'starting', 'failed', 'needsSignIn'))) void server.restart();
}

async function askForName(): Promise<Known | undefined> {
  const name = await vscode.window.showInputBox({
    prompt: 'The name of the secret, as in ${secret:NAME}',
    validateInput: (text) => (/^[\w.-]+$/.test(text.trim()) ? undefined : 'Use letters, digits, _ . and -.'),
  });
  return name ? secret(name.trim()) : undefined;
}

export async function clearSecret(host: Host, target: Target): Promise<void> {
  const items = (await itemsFor(host, target)).filter(({ isSet }) => isSet);
  if (items.length === 0) throw new Failure('No server has a stored secret.');
  const chosen = (await vscode.window.showQuickPick(items, { placeHolder: 'Which secret should be forgotten?' }))?.one;
  if (!chosen) return;
  await host.ports.secrets.delete(chosen.key);
  const others = remembered(host).filter((name) => `secret:${name}` !== chosen.key);
  await host.context.globalState.update(NAMES, others);
  showStatus(`Cleared the secret ${chosen.name}`);
}

/** A running server still holds a secret or a sign-in that was deleted, whether in this window or in another. */
export async function followDeletion(host: Host, key: string): Promise<void> {
  if ((await host.ports.secrets.get(key)) !== undefined) return;
  const running = host.registry.servers.filter(inState('running'));
  const users = running.filter(({ spec }) => wantedBy(spec).some((wanted) => wanted.key === key));
  const signedIn = key.startsWith('oauth:') ? running.filter(isRemote) : [];
  await Promise.all([...users.map((server) => server.stop()), ...signedIn.map((server) => server.signOut(key))]);
}
