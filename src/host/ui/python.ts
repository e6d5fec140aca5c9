import * as vscode from 'vscode';

interface PythonApi {
  environments: {
    getActiveEnvironmentPath(resource: vscode.Uri): { id: string; path: string };
    resolveEnvironment(path: { id: string; path: string }): Promise<{ executable: { uri?: vscode.Uri } } | undefined>;
  };
}

/** The interpreter that the Python extension has for the folder. */
export async function selectedPython(folder: string): Promise<string | undefined> {
  const extension = vscode.extensions.getExtension<PythonApi>('ms-python.python');
  if (!extension) return undefined;
  const { environments } = await extension.activate();
  const active = environments.getActiveEnvironmentPath(vscode.Uri.file(folder));
  return (await environments.resolveEnvironment(active))?.executable.uri?.fsPath;
}
