// The client that the official suite drives: our registry on the URL it gives, and a user who agrees to everything.
import { readConfig } from '../../src/core/config/read';
import { createRegistry } from '../../src/core/servers/registry';
import { formOf } from '../../src/shared/form';
import { startValue } from '../../src/shared/form-values';
import { tempDir, testPorts } from '../fixtures/ports';

const scenario = process.env.MCP_CONFORMANCE_SCENARIO ?? '';
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');

const oauth = {
  clientId: context.client_id,
  clientSecret: context.client_secret,
  privateKey: context.private_key_pem,
  algorithm: context.signing_algorithm,
  grant: scenario.includes('client-credentials') ? 'client_credentials' : undefined,
  clientMetadataUrl: scenario.includes('cimd') ? 'https://conformance-test.local/client-metadata.json' : undefined,
};

const ports = testPorts({
  log: { isDebug: () => true, write: (level, text) => console.error(level, text) },
  browser: { open: (url) => fetch(url), reachable: async (url) => url },
  ask: {
    confirm: async () => true,
    elicit: async ({ schema = {} }) => ({ action: 'accept', content: startValue(formOf(schema), true) }),
  },
});

function sampleArguments({ properties = {}, required = [] }) {
  const samples = { number: 2, integer: 2, boolean: true };
  return Object.fromEntries(required.map((name) => [name, samples[properties[name]?.type] ?? 'sample']));
}

async function exercise(server) {
  await server.connect();
  const usable = server.listing.tools.filter((tool) => !tool.problem);
  const calls =
    context.toolCalls ?? usable.map((tool) => ({ name: tool.name, arguments: sampleArguments(tool.inputSchema) }));
  for (const call of calls) {
    await server.callTool(call.name, call.arguments, { signal: new AbortController().signal }).catch((error) => {
      // Some scenarios list a tool without serving calls.
      if (!error.message.includes('-32601')) throw error;
    });
  }
  for (const { uri, isTemplate } of await server.listResources()) if (!isTemplate) await server.readResource(uri);
  for (const { name } of await server.listPrompts()) await server.getPrompt(name, {});
}

async function main() {
  const workspace = { folders: [tempDir()], trusted: true };
  const entry = JSON.parse(JSON.stringify({ url: process.argv.at(-1), oauth }));
  const config = readConfig([{ scope: 'runtime', servers: { suite: entry } }], workspace);
  if (config.servers.length === 0) throw new Error(JSON.stringify(config.problems));
  const registry = createRegistry(ports, { sample: async () => ({ model: 'scripted', text: 'Sampled.' }) });
  registry.update(config.servers, workspace, { later: ['suite'] });
  await exercise(registry.get('suite')).finally(() => registry.dispose());
}

main().catch((error) => {
  console.error(error);
  process.exitCode = 1;
});
