// The places that every sandbox treats alike. docs/sandbox.md lists them for users.
import { join } from 'node:path';

/** In a writable folder these hold settings or hooks, which other programs run with all of the user's rights. */
export const GUARDED_NAME =
  /^\.(git|vscode|cursor|claude|mcp\.json|gemini|codex|roo|devin|idea|github|husky|githooks|devcontainer|envrc|npmrc|gitmodules|gitconfig)$|\.code-workspace$/i;

/** Of those, the ones that may not be created in a workspace folder either. */
export const RESERVED_NAMES = ['.git', '.vscode', '.cursor', '.claude', '.mcp.json'];

/** In a workspace these hold keys, unlike the templates beside them. */
export const ENV_FILE = /^\.env(\.(?!(.*\.)?(example|sample|template|dist|defaults)$).+)?$/i;

export const PACKAGE_HOSTS = ['registry.npmjs.org', 'pypi.org', 'files.pythonhosted.org'];

const words = (text: string) => text.trim().split(/\s+/);

const KEYS_IN_HOME = words(`
  .ssh .gnupg .aws .azure .kube .docker .oci .terraform.d .vault-token .password-store .pki .mozilla .thunderbird
  .netrc .git-credentials .npmrc .yarnrc.yml .pypirc .pgpass .my.cnf .s3cfg .boto .env .Xauthority .mcp-auth
  .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties
  .cache/huggingface/token .claude .claude.json .codex .gemini .copilot .codeium .cursor/mcp.json .vscode-server/data
  .bashrc .bash_profile .profile .zshrc .zshenv .zprofile .bash_history .zsh_history .python_history .node_repl_history
  Library/Keychains Library/Cookies Library/Safari
`);
const KEYS_IN_CONFIG = [
  ...words(`
    gh hub glab-cli gcloud doctl op rclone sops git/credentials github-copilot configstore containers fish
    Code VSCodium Cursor Windsurf Claude code-server google-chrome chromium Google Firefox BraveSoftware microsoft-edge
  `),
  'Code - Insiders',
];
const KEYS_IN_DATA = words('keyrings kwalletd fish uv/credentials code-server/User code-server/Machine mcp-agent');

/** Where the user's keys commonly are. A shell's start-up files count, since keys are exported there. */
export function keyPlaces(home: string, env: NodeJS.ProcessEnv): string[] {
  const onMac = join(home, 'Library/Application Support');
  const within = (folders: (string | undefined)[], names: string[]) =>
    folders.flatMap((folder) => (folder ? names.map((name) => join(folder, name)) : []));
  const moved = words(`
    MCP_AGENT_HOME GNUPGHOME KUBECONFIG DOCKER_CONFIG AWS_SHARED_CREDENTIALS_FILE GOOGLE_APPLICATION_CREDENTIALS
  `).flatMap((name) => env[name] || []);
  return [
    ...within([home], KEYS_IN_HOME),
    ...within([join(home, '.config'), env.XDG_CONFIG_HOME, onMac], KEYS_IN_CONFIG),
    ...within([join(home, '.local/share'), env.XDG_DATA_HOME, onMac], KEYS_IN_DATA),
    ...moved,
  ];
}

/** Folders in which each program has one of its own. A button allows that one, never the whole. */
export function commonFolders(home: string): string[] {
  const inHome = words('.config .cache .local .local/share .local/state Library Library/Caches');
  return [...inHome, 'Library/Application Support'].map((name) => join(home, name)).concat('/tmp', '/var/tmp');
}

/** Programs, shared package caches and what runs at login. No button makes them writable. */
export function codePlaces(home: string): string[] {
  const inHome = words(`
    bin go .npm .nvm .volta .bun .deno .yarn .cargo .rustup .pyenv .m2 .gradle .nuget .vscode .vscode-server .cursor
    .cache/uv .cache/pip .cache/yarn .cache/pnpm .cache/node .cache/go-build .local/bin .local/lib
    .local/share/uv .local/share/pnpm .local/share/pipx .local/share/mise .local/share/fnm .local/share/code-server
    .local/share/applications .local/share/systemd .config/autostart .config/systemd .config/environment.d
    .config/git .config/uv .config/pip .config/nvim .vim .oh-my-zsh Library/LaunchAgents
  `);
  return [...inHome.map((name) => join(home, name)), ...words('/bin /boot /etc /lib /opt /sbin /usr /var/spool')];
}
