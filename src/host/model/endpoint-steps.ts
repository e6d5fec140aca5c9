// The steps of Select model that lead from an endpoint to one of its models.
import * as vscode from 'vscode';
import { type Access, endpointOf, parseBaseUrl, setupFailure } from '../../core/models/endpoint/address';
import { signIns } from '../../core/models/endpoint/sign-in';
import { listModels } from '../../core/models/list';
import { AZURE, providerAt } from '../../core/models/providers';
import { accessTo, contextWindows, keyName } from '../../core/models/resolve';
import { readSources } from '../../core/models/sources';
import type { Endpoint, ListedModel, ModelSettings, SignIn } from '../../core/models/types';
import type { Ports } from '../../core/ports';
import { dotted } from '../../shared/looks';
import { count, messageOf } from '../../shared/text';
import { plain } from '../ui/notify';

type ModelList = Awaited<ReturnType<typeof listModels>>;

export const STEP = { title: 'Select model', ignoreFocusOut: true };

async function askText(options: vscode.InputBoxOptions): Promise<string | undefined> {
  return (await vscode.window.showInputBox({ ...STEP, ...options }))?.trim();
}

export function problemWithUrl(text: string): string | undefined {
  try {
    const url = parseBaseUrl(text, 'This');
    endpointOf({ url, keyAdvice: '' });
    return url.username || url.password ? 'Leave the key out of the URL; the next step asks for it.' : undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** An empty answer keeps the key that there is. Some endpoints refuse to list their models for a good one. */
async function askKey({ url, key }: Access, rejected: boolean): Promise<string | undefined> {
  const known = providerAt(url);
  const required = !key && (rejected || (known !== undefined && !known.local));
  const lead = rejected && key ? `${url.host} rejected the key. Enter another.` : `API key for ${url.host}.`;
  const keeping = rejected ? "Leave empty to keep it and enter a model's name" : 'Leave empty to keep the current key';
  const ifEmpty = key ? keeping : 'Leave empty if it needs none';
  return askText({
    prompt: `${lead} It is kept in secret storage and sent only there.`,
    placeHolder: required ? 'API key' : ifEmpty,
    password: true,
    validateInput: (text) => (required && !text.trim() ? 'This endpoint needs a key.' : undefined),
  });
}

async function askSignIn({ signIn }: Access): Promise<SignIn | 'key' | undefined> {
  const entra = { label: '$(account) Microsoft Entra ID', description: "Sign in with VS Code's Microsoft account" };
  const items = [{ label: '$(key) API key' }, entra];
  const picked = await vscode.window.showQuickPick(items, { ...STEP, placeHolder: 'Select how to sign in' });
  if (picked !== entra) return picked && 'key';
  const tenant = await askText({
    prompt: "The ID or domain of the resource's tenant.",
    placeHolder: "Leave empty for your account's own",
    value: signIn?.tenant,
    validateInput: (text) => (/^[\w.-]*$/.test(text.trim()) ? undefined : 'Enter an ID or a domain.'),
  });
  return tenant === undefined ? undefined : { tenant: tenant || undefined };
}

function askName(prompt: string, value?: string): Promise<string | undefined> {
  return askText({
    prompt: plain(prompt),
    value,
    validateInput: (text) => (text.trim() ? undefined : 'Enter a name.'),
  });
}

async function pickListed(models: ListedModel[], current?: string): Promise<Partial<ListedModel> | undefined> {
  const items = models.map((model) => ({
    label: plain(model.name),
    description: dotted(
      model.name === current && 'current',
      !!model.contextWindow && count(model.contextWindow, 'token'),
    ),
    model,
  }));
  const other = { label: '$(edit) Enter a name…', alwaysShow: true, model: undefined };
  const picked = await vscode.window.showQuickPick([...items, other], { ...STEP, placeHolder: 'Select a model' });
  return picked && (picked.model ?? { name: await askName("The model's name.") });
}

function list(access: Access, ports: Ports): Thenable<ModelList> {
  const title = `Listing the models of ${access.url.host}…`;
  const progress = { location: vscode.ProgressLocation.Notification, title };
  return vscode.window.withProgress(progress, () => listModels(endpointOf(access), ports));
}

/** Asks for a key, where one is wanted or the endpoint demands it, until it is taken or the user keeps it. */
async function listWithKey(found: Access, wantsKey: boolean, ports: Ports): Promise<ModelList | undefined> {
  const access = { ...found, signIn: undefined };
  let listed: ModelList | undefined;
  do {
    const typed = wantsKey || listed ? await askKey(access, listed !== undefined) : '';
    if (typed === undefined) return undefined;
    if (listed && !typed) break;
    access.key = typed || access.key;
    listed = await list(access, ports);
  } while ('failure' in listed && listed.failure.kind === 'auth');
  if (access.key && access.key !== found.key) await ports.secrets.set(keyName(access.url), access.key);
  if (found.signIn) await signIns(ports).delete(access.url.origin);
  return listed;
}

async function listSignedIn(access: Access, signIn: SignIn, ports: Ports): Promise<ModelList> {
  const listed = await list({ ...access, key: undefined, signIn }, ports);
  if ('models' in listed || listed.reached) await signIns(ports).set(access.url.origin, signIn);
  return listed;
}

async function chooseModel(
  endpoint: Endpoint,
  listed: ModelList,
  current?: string,
): Promise<Partial<ListedModel> | undefined> {
  const problem = 'failure' in listed ? listed.failure.message : `${endpoint.baseUrl} lists no models.`;
  // Azure lists the models that could be deployed, not the deployments.
  if (endpoint.provider === AZURE) return { name: await askName('The name of your deployment.', current) };
  if ('models' in listed && listed.models.length > 0) return pickListed(listed.models, current);
  return { name: await askName(`${problem} To use it anyway, enter the model's name.`, current) };
}

/** The key or the sign-in, and then the model. */
export async function setUpEndpoint(
  ports: Ports,
  settings: ModelSettings,
  wantsKey: boolean,
): Promise<ModelSettings | undefined> {
  const url = parseBaseUrl(settings.baseUrl ?? '', 'mcpAgent.model.baseUrl');
  const found = await accessTo(url, settings.api, readSources(ports.env, { folders: [], trusted: false }), ports);
  const access = { ...found, azureApiVersion: settings.azureApiVersion };
  const endpoint = endpointOf(access);

  const way = wantsKey && isAzure(access) ? await askSignIn(access) : (access.signIn ?? 'key');
  if (!way) return undefined;
  const listed = way === 'key' ? await listWithKey(access, wantsKey, ports) : await listSignedIn(access, way, ports);
  if (!listed) return undefined;
  if ('failure' in listed && !listed.reached) throw setupFailure(listed.failure.message);

  const model = await chooseModel(endpoint, listed, settings.name);
  if (!model?.name) return undefined;
  if (model.contextWindow) await contextWindows(ports).set(`${endpoint.baseUrl} ${model.name}`, model.contextWindow);
  return { ...settings, name: model.name };
}

/** Also a resource that serves Claude. */
const isAzure = (access: Access) => endpointOf({ ...access, anthropic: false }).provider === AZURE;

export async function setUpTypedUrl(ports: Ports, azure: boolean): Promise<ModelSettings | undefined> {
  const baseUrl = await askText({
    prompt: azure
      ? 'The endpoint of your Azure OpenAI resource.'
      : "The base URL of an OpenAI-compatible API. For one like Anthropic's, end it in /v1/messages.",
    placeHolder: azure ? 'https://NAME.openai.azure.com' : 'http://127.0.0.1:8000/v1',
    validateInput: problemWithUrl,
  });
  if (!baseUrl) return undefined;
  // A version is what marks a gateway on another domain as Azure.
  const azureApiVersion = azure && !baseUrl.includes('api-version=') ? 'v1' : undefined;
  return setUpEndpoint(ports, { baseUrl, azureApiVersion }, true);
}
