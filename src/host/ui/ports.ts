import * as vscode from 'vscode';
import type { Ports } from '../../core/ports';
import { createTracer } from '../../core/tracing/setup';
import type { Host } from '../host';
import { editorFetch } from './fetch';
import { plain } from './notify';
import { EDITOR_MODEL_SETUP, editorValues } from './supplies';

export function createPorts(context: vscode.ExtensionContext, log: Ports['log'], host: () => Host): Ports {
  const { secrets } = context;
  const otlpEndpoint = vscode.workspace.getConfiguration('mcpAgent').get<string>('otlpEndpoint');
  return {
    storageDir: context.globalStorageUri.fsPath,
    env: process.env,
    log,
    tracer: createTracer(process.env, (text) => log.write('warn', text), otlpEndpoint),
    secrets: {
      get: async (key) => secrets.get(key),
      set: async (key, value) => secrets.store(key, value),
      delete: async (key) => secrets.delete(key),
    },
    browser: {
      open: async (url) => (await import('./browser')).openPage(url),
      reachable: async (url) => (await import('./browser')).reachable(url),
    },
    ask: {
      async text({ prompt, password, options, default: value }) {
        if (!options)
          return vscode.window.showInputBox({ prompt: plain(prompt), password, value, ignoreFocusOut: true });
        const items = options.map((option) => ({ label: plain(option), option }));
        return (await vscode.window.showQuickPick(items, { placeHolder: prompt, ignoreFocusOut: true }))?.option;
      },
      async confirm(question, detail, action) {
        const { review } = await import('./review');
        return (await review(question, detail, [action])) === action;
      },
      elicit: async (request, signal) => (await host().workbench()).elicit(request, signal),
    },
    values: editorValues(async (command, args) => vscode.commands.executeCommand(command, args)),
    modelSetup: {
      ...EDITOR_MODEL_SETUP,
      microsoftToken: async (resource, tenant) => (await import('../model/microsoft')).microsoftToken(resource, tenant),
    },
    openFetch: async () => editorFetch(),
    selectedPython: async (folder) => (await import('./python')).selectedPython(folder),
    showsApps: true,
  };
}
