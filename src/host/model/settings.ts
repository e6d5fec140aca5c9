import * as vscode from 'vscode';
import type { ModelSettings } from '../../core/models/types';

export const SECTION = 'mcpAgent.model';

/** A workspace may name the model, but must not decide where a conversation is sent. */
export function readModelSettings(): ModelSettings {
  const configuration = vscode.workspace.getConfiguration(SECTION);
  const read = (key: keyof ModelSettings) => {
    const value = key === 'name' ? configuration.get(key) : configuration.inspect(key)?.globalValue;
    return typeof value === 'string' ? value.trim() || undefined : undefined;
  };
  return {
    name: read('name'),
    baseUrl: read('baseUrl'),
    api: (['responses', 'chat', 'vscode'] as const).find((api) => api === read('api')),
    azureApiVersion: read('azureApiVersion'),
  };
}

/** Replaces all of the model settings, so that nothing of the last provider's is left to apply to the next. */
export async function writeModelSettings(settings: ModelSettings): Promise<void> {
  const configuration = vscode.workspace.getConfiguration(SECTION);
  for (const key of ['baseUrl', 'api', 'azureApiVersion', 'name'] as const) {
    if (settings[key] === configuration.inspect(key)?.globalValue) continue;
    await configuration.update(key, settings[key], vscode.ConfigurationTarget.Global);
  }
  // The workspace's name would hide the choice.
  if (readModelSettings().name !== settings.name)
    await configuration.update('name', settings.name, vscode.ConfigurationTarget.Workspace);
}
