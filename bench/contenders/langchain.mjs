import { MCPAdapter } from '@langchain/mcp-adapters';
import { ChatOpenAI } from '@langchain/openai';
import { createAgent, llmToolSelectorMiddleware } from 'langchain';

export async function open({ servers, modelUrl, search }) {
  // One adapter for each server, so that all connect side by side. Legacy mode skips the version probe.
  const adapters = servers.map(
    ({ name, command, args }) =>
      new MCPAdapter({
        servers: { [name]: { command, args, mode: 'legacy', stderr: 'ignore' } },
        prefixToolNameWithServerName: false,
      }),
  );
  const tools = (await Promise.all(adapters.map((adapter) => adapter.listTools()))).flat();
  const client = await adapters[0].getClient(servers[0].name);
  const agent =
    modelUrl &&
    createAgent({
      model: new ChatOpenAI({
        model: 'bench',
        apiKey: 'none',
        useResponsesApi: false,
        configuration: { baseURL: modelUrl },
      }),
      tools,
      middleware: search ? [llmToolSelectorMiddleware({})] : [],
    });
  return {
    toolCount: tools.length,
    call: async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text,
    async ask(content) {
      const stream = await agent.stream(
        { messages: [{ role: 'user', content }] },
        { streamMode: 'messages', recursionLimit: 200 },
      );
      let answer = '';
      for await (const [message] of stream) if (message.type === 'ai') answer += message.text;
      return answer;
    },
    close: () => Promise.all(adapters.map((adapter) => adapter.close())),
  };
}
