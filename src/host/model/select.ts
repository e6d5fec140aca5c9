import * as vscode from 'vscode';
import { EFFORTS } from '../../core/models/effort';
import { parseBaseUrl, setupFailure } from '../../core/models/endpoint/address';
import { signIns } from '../../core/models/endpoint/sign-in';
import { PROVIDERS } from '../../core/models/providers';
import { keyName } from '../../core/models/resolve';
import { chooseSource, readSources } from '../../core/models/sources';
import type { ModelSettings } from '../../core/models/types';
import { dotted } from '../../shared/looks';
import type { Host } from '../host';
import { plain } from '../ui/notify';
import { editorModelName, supports } from './editor-model';
import { problemWithUrl, setUpEndpoint, setUpTypedUrl, STEP } from './endpoint-steps';
import { readModelSettings, writeEffort, writeModelSettings } from './settings';

/** Each choice gives the settings to store, or undefined when the user leaves it. */
type Choice = vscode.QuickPickItem & { run?: () => Promise<ModelSettings | undefined> };

const separator = (label: string): Choice => ({ label, kind: vscode.QuickPickItemKind.Separator });

async function pickEffort({ reasoningEffort: current }: ModelSettings): Promise<undefined> {
  const items = [undefined, ...EFFORTS].map((effort) => ({
    label: effort ?? 'default',
    description: dotted(effort === current && 'current', !effort && 'as the model chooses'),
    effort,
  }));
  const placeHolder = 'Select how much the model reasons; more is slower and costs more';
  const picked = await vscode.window.showQuickPick(items, { ...STEP, placeHolder });
  if (picked) await writeEffort(picked.effort);
  return undefined;
}

async function pickEditorModel(): Promise<ModelSettings | undefined> {
  const models = (await vscode.lm.selectChatModels()).filter(
    (model) => supports(model, 'supportsToolCalling') !== false,
  );
  if (models.length === 0) {
    throw setupFailure(
      'VS Code offers no language model that calls tools; sign in to GitHub Copilot, or choose another provider.',
    );
  }
  const items = models.map((model) => ({ label: plain(model.name), description: plain(model.vendor), model }));
  const picked = await vscode.window.showQuickPick(items, { ...STEP, placeHolder: 'Select a model' });
  return picked && { api: 'vscode', name: editorModelName(picked.model) };
}

async function choicesForCurrent({ ports, settings }: Host, current: ModelSettings): Promise<Choice[]> {
  if (current.api === 'vscode') return [];
  const effort: Choice = {
    label: '$(lightbulb) Reasoning effort',
    description: current.reasoningEffort ?? 'default',
    run: () => pickEffort(current),
  };
  if (!current.baseUrl || problemWithUrl(current.baseUrl)) {
    const { name } = chooseSource(readSources(ports.env, settings.workspace), current.name, current.api);
    return name ? [separator(name), effort] : [];
  }
  const url = parseBaseUrl(current.baseUrl, 'mcpAgent.model.baseUrl');
  const isSignedIn = signIns(ports).get(url.origin) !== undefined;
  const credential = isSignedIn ? 'sign-in' : 'API key';
  const forget: Choice = {
    label: `$(trash) Forget the ${credential}`,
    async run() {
      await (isSignedIn ? signIns(ports).delete(url.origin) : ports.secrets.delete(keyName(url)));
      return undefined;
    },
  };
  return [
    separator(url.host),
    {
      label: '$(arrow-swap) Switch model',
      description: plain(current.name ?? ''),
      run: () => setUpEndpoint(ports, current, false),
    },
    effort,
    { label: `$(key) Change the ${credential}`, run: () => setUpEndpoint(ports, current, true) },
    ...(isSignedIn || (await ports.secrets.get(keyName(url))) ? [forget] : []),
  ];
}

export async function selectModel(host: Host): Promise<void> {
  const current = readModelSettings();
  const presets = (local?: true) =>
    PROVIDERS.filter((provider) => provider.local === local).map(({ label, baseUrl }): Choice => ({
      label,
      description: new URL(baseUrl).host,
      run: () => setUpEndpoint(host.ports, { baseUrl }, !local),
    }));
  const fromEnvironment: Choice = {
    label: 'Environment variables',
    description: 'OPENAI_*, AZURE_OPENAI_*, ANTHROPIC_* or .env; clears the model settings',
    run: async () => ({}),
  };
  const choices: Choice[] = [
    ...(await choicesForCurrent(host, current)),
    separator('Providers'),
    { label: 'VS Code language models', description: 'GitHub Copilot and others; needs no key', run: pickEditorModel },
    ...presets(),
    {
      label: 'Azure OpenAI',
      description: 'with a key or Microsoft Entra ID',
      run: () => setUpTypedUrl(host.ports, true),
    },
    separator('On this machine'),
    ...presets(true),
    separator(''),
    {
      label: 'Another endpoint',
      description: "vLLM, or any API like OpenAI's or Anthropic's",
      run: () => setUpTypedUrl(host.ports, false),
    },
    ...(current.name || current.baseUrl ? [fromEnvironment] : []),
  ];
  const choice = await vscode.window.showQuickPick(choices, {
    ...STEP,
    placeHolder: 'Select a provider',
    matchOnDescription: true,
  });
  const settings = await choice?.run?.();
  if (settings) await writeModelSettings(settings);
}
