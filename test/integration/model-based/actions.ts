// What a user can do between turns, each applied to the expectation and to the real core.
import fc from 'fast-check';
import { RULES, TOOLS } from './expected';

export const anyServer = fc.nat(2);
export const anyTool = fc.constantFrom(...TOOLS);

/** An arbitrary fast-check command, from the arbitraries of its arguments. */
export function action(name, fields, run) {
  return fc.record(fields).map((args) => ({
    check: () => true,
    run: (expected, window) => run(expected, window, { ...args, server: expected.servers[args.server] }),
    toString: () => `${name}(${fc.stringify(args)})`,
  }));
}

const edit = (name, fields, change) =>
  action(name, { server: anyServer, ...fields }, (expected, window, args) => {
    change(args, expected);
    return window.update(expected.settings);
  });

const rename = edit('rename', { name: fc.constantFrom('name0', 'name1', 'name2', 'new') }, ({ server, name }, all) => {
  const namesake = all.servers.find((other) => other.name === name);
  if (namesake) namesake.name = server.name;
  server.name = name;
});

const block = edit('block', { list: fc.constantFrom([], [], ['write'], ['d*'], ['*e*']) }, ({ server, list }) => {
  server.blocked = list;
});

const stop = action('stop', { server: anyServer }, async (_, { registry }, { server }) => {
  server.isStopped ||= server.isAllowed;
  if (server.isListed) await registry.get(server.name).stop();
});

const flip = action(
  'switch',
  { server: anyServer, tool: fc.option(anyTool), on: fc.boolean() },
  async (_, { registry, catalog }, { server, tool, on }) => {
    if (!server.isListed) return;
    for (const name of tool ? [tool] : TOOLS) server.switchedOff[on ? 'delete' : 'add'](name);
    await catalog.switch(registry.get(server.name), tool ? [{ name: tool }] : 'all', on);
  },
);

/** Ticks or unticks one tool, or a server's row, in the picker that lists what is offered. */
const choose = action(
  'choose',
  { server: anyServer, tool: fc.option(anyTool), on: fc.boolean() },
  (expected, { catalog, chat }, { server, tool, on }) => {
    const isMeant = (owner, name) => owner === server.name && (tool ?? name) === name;
    for (const one of expected.servers.filter((other) => TOOLS.some((name) => other.isOffered(name)))) {
      const isOut = (name) => (one.isOffered(name) && isMeant(one.name, name) ? !on : expected.isExcluded(one, name));
      const out = TOOLS.filter(isOut);
      const isWhole = TOOLS.every((name) => !one.isOffered(name) || out.includes(name));
      for (const name of TOOLS) expected.excluded[out.includes(name) ? 'add' : 'delete'](`${one.index} ${name}`);
      expected.excluded[isWhole ? 'add' : 'delete'](`${one.index}`);
    }
    const isTicked = (entry) => (isMeant(entry.server.spec.name, entry.tool.name) ? on : !chat.excludes(entry));
    chat.chooseTools(catalog.offered, catalog.offered.filter(isTicked));
  },
);

/** These can also happen while calls wait. */
export const interruptions = [rename, block, stop, flip, choose];

export const betweenTurns = [
  ...interruptions,
  edit('editEnv', { env: fc.nat(1) }, ({ server, env }) => (server.env = env)),
  edit('list', { isListed: fc.boolean() }, ({ server, isListed }) => (server.isListed = isListed)),
  edit('disable', { isDisabled: fc.boolean() }, ({ server, isDisabled }) => (server.isDisabled = isDisabled)),
  action('start', { server: anyServer }, async (_, { registry }, { server }) => {
    server.isStopped &&= !server.isAllowed;
    if (server.isListed) await registry.get(server.name).restart();
  }),
  action('accept', {}, ({ servers }, window) => {
    for (const server of servers) if (server.isListed && !server.isDisabled) server.accepted.add(server.definition);
    return window.acceptAll();
  }),
  action('revoke', { what: fc.constantFrom(...TOOLS, ...RULES) }, async (expected, window, { what }) => {
    const grants = await window.grants();
    for (const given of [expected.always, expected.forChat])
      for (const grant of given) if (grant.endsWith(what)) given.delete(grant);
    for (const grant of grants.list()) if ((grant.rule?.kind ?? grant.tool) === what) await grants.revoke(grant);
  }),
  action('newChat', {}, (expected, window) => {
    expected.forChat.clear();
    expected.excluded.clear();
    window.chat = window.chats.create();
  }),
  action('reload', {}, (expected, window) => {
    expected.forChat.clear();
    return window.reload();
  }),
];
