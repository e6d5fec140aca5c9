// What an app may ask of its own server.
import { randomUUID } from 'node:crypto';
import type { CallToolResult, ReadResourceResult } from '@modelcontextprotocol/client';
import type { AppBridge } from '@modelcontextprotocol/ext-apps/app-bridge';
import { isVisibleTo } from '../../shared/apps';
import { Failure } from '../../shared/failure';
import { clip } from '../../shared/text';
import type { Caller, CallRequest } from '../tools/types';
import type { AppContext } from './types';

const MAX_RUNNING = 50;

function callerOf({ call: { chat }, owner, consent }: AppContext): Caller {
  return {
    kind: 'app',
    server: owner.server,
    // Outside a chat, what is allowed for the time being ends with this frame.
    chat: chat
      ? { id: chat.id, title: chat.transcript.status.title }
      : { id: randomUUID(), title: `App of ${owner.tool.name}` },
    sessions: new Map(),
    // A chat's choice of tools does not list those for apps alone, so they follow the tool that has the app.
    excludes: (entry) => chat?.excludes(isVisibleTo('model', entry.tool) ? entry : owner) ?? false,
    isUntouched: () => true,
    async approve(request, withdrawn) {
      const allow = await consent.ask({ kind: 'call', request, isInChat: chat !== undefined }, withdrawn);
      return allow ? { allow } : { allow: false };
    },
  };
}

export function answerServerRequests(bridge: AppBridge, context: AppContext): void {
  const { core, call, owner, closed } = context;
  const { server } = owner;
  const caller = callerOf(context);
  let running = 0;

  async function limited<T>(work: () => Promise<T>): Promise<T> {
    if (running >= MAX_RUNNING) throw new Failure(`An app may have ${MAX_RUNNING} requests running at once.`);
    running++;
    return work().finally(() => running--);
  }

  function reading<T>(work: () => Promise<T>): Promise<T> {
    const isOff = !core.catalog.isOn(server, owner.tool) || call.chat?.excludes(owner);
    if (isOff) throw new Failure(`${owner.tool.name} is switched off, so its app cannot read resources.`);
    return limited(work);
  }

  function send(request: CallRequest) {
    return call.chat && call.itemId ? call.chat.callForApp(call.itemId, request) : core.gate.call(request);
  }

  bridge.oncalltool = async ({ name, arguments: args = {} }, { mcpReq }) => {
    const tool = core.catalog.toolOf(server, name);
    if (!tool) throw new Failure(`This app's server has no tool "${clip(name, 100)}", or the settings block it.`);
    const stop = new AbortController();
    let isSent = false;
    // Scrolling away closes the app, which must not cut short a call that the server is working on.
    mcpReq.signal.addEventListener('abort', () => {
      if (!isSent || !closed.aborted) stop.abort();
    });
    const onSend = () => void (isSent = true);
    const outcome = await limited(() => send({ tool, arguments: args, caller, signal: stop.signal, onSend }));
    const notes = 'message' in outcome ? [outcome.message] : outcome.warnings;
    context.log([`called ${name}: ${outcome.status}.`, ...notes].join(' '));
    if ('message' in outcome) throw new Failure(outcome.message);
    return outcome.result as CallToolResult;
  };
  bridge.onreadresource = async ({ uri }) => {
    const contents = await reading(() => server.content.readResource(uri));
    context.log(`read ${uri}`);
    return { contents } as ReadResourceResult;
  };
  const list = () => reading(() => server.content.listResources());
  bridge.onlistresources = async () => ({ resources: (await list()).filter(({ isTemplate }) => !isTemplate) });
  bridge.onlistresourcetemplates = async () => ({
    resourceTemplates: (await list()).flatMap(({ isTemplate, uri, ...rest }) =>
      isTemplate ? { ...rest, uriTemplate: uri } : [],
    ),
  });
}
