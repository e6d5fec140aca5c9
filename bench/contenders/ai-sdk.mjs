import { createMCPClient } from '@ai-sdk/mcp';
import { StdioMCPTransport } from '@ai-sdk/mcp/mcp-stdio';
import { createOpenAI } from '@ai-sdk/openai';
import { isStepCount, streamText, toolSearch } from 'ai';

export async function open({ servers, modelUrl, search }) {
  const connections = await Promise.all(
    servers.map(async ({ command, args }) => {
      const transport = new StdioMCPTransport({ command, args, stderr: 'ignore' });
      const client = await createMCPClient({ transport, protocolVersionDiscovery: false });
      return { client, tools: Object.entries(await client.tools()) };
    }),
  );
  const listed = connections.flatMap(({ tools }) => tools);
  const tools = Object.fromEntries(
    search
      ? [['search_tools', toolSearch()], ...listed.map(([name, tool]) => [name, { ...tool, deferLoading: true }])]
      : listed,
  );
  const model = createOpenAI({ baseURL: modelUrl, apiKey: 'none' }).chat('bench');
  return {
    toolCount: listed.length,
    call: async (name, args) => (await tools[name].execute(args, {})).content[0].text,
    async ask(prompt) {
      const { textStream } = streamText({
        model,
        tools,
        prompt,
        stopWhen: isStepCount(50),
        telemetry: { isEnabled: false },
      });
      let answer = '';
      for await (const text of textStream) answer += text;
      return answer;
    },
    close: () => Promise.all(connections.map(({ client }) => client.close())),
  };
}
