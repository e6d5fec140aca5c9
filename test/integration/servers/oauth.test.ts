import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { cliIn } from '../../fixtures/cli';
import { tempDir, testPorts, until } from '../../fixtures/ports';
import { call, useRegistries } from '../../fixtures/registry';
import { closeWebServers, listen, modernHandler, protectedServer, sendJson } from '../../fixtures/servers/web';

describe('OAuth', () => {
  const open = useRegistries();
  afterEach(closeWebServers);

  /** A protected server, and a user whose browser goes through every page that is opened. */
  async function setUp(entry = {}, path = '/mcp') {
    const site = await protectedServer();
    const user = { pages: [], questions: 0, agrees: true, browses: true };
    const ports = testPorts();
    ports.log.isDebug = () => true;
    ports.ask.confirm = async () => (user.questions++, user.agrees);
    ports.browser.open = async (url) => {
      user.pages.push(new URL(url));
      if (user.browses) await fetch(url);
      return true;
    };
    const servers = { web: { url: site.web.origin + path, ...entry } };
    return { ...site, user, servers, ...(await open(servers, { ports })) };
  }

  for (const path of ['/mcp', '/sse']) {
    it(`on ${path}, waits quietly for Sign in, keeps tokens in secret storage only, and signs out`, async () => {
      const { server, user, ports, folder, servers, issuer, issued } = await setUp(
        { headers: { 'X-Api-Key': 'for-the-server' } },
        path,
      );
      assert.deepEqual([server.state.kind, user.pages, user.questions, issuer.requests], ['needsSignIn', [], 0, []]);
      await server.signIn();
      assert.deepEqual([server.state, user.pages.length, user.questions], [{ kind: 'running' }, 1, 0]);
      assert.ok(issuer.requests.every(({ headers }) => !headers['x-api-key']));

      const { server: reopened } = await open(servers, { ports, folder });
      const [token] = /access-[\w-]+/.exec([...ports.stored.values()].join());
      await call(reopened, 'echo', { text: token });
      assert.deepEqual(issued, ['authorization_code']);
      assert.doesNotMatch(JSON.stringify(ports.logged), /access-|refresh-/);

      await server.signOut();
      assert.deepEqual([server.state.kind, ports.stored.size, server.listing.tools], ['needsSignIn', 0, []]);
    });
  }

  it("follows another window's sign-out of its own account, and of no other", async () => {
    const { server, servers, ports } = await setUp();
    await server.signIn();
    const [key] = ports.stored.keys();
    const { server: elsewhere } = await open(servers, { ports });
    await elsewhere.signOut('oauth:another');
    assert.deepEqual([elsewhere.state.kind, ports.stored.size], ['running', 1]);
    await server.signOut();
    await elsewhere.signOut(key);
    assert.deepEqual([elsewhere.state.kind, elsewhere.listing.tools], ['needsSignIn', []]);
  });

  it('signs in on request to a server that also serves anonymous users', async () => {
    const { web, issuer, servers, ports, issued } = await setUp();
    const resource = { resource: web.origin, authorization_servers: [issuer.origin] };
    web.intercept = ({ url }, response) =>
      url.includes('oauth-protected-resource') && sendJson(response, 200, resource);
    const { server } = await open(servers, { ports });
    assert.deepEqual([server.state.kind, issued], ['running', []]);
    await server.signIn();
    await call(server, 'echo', { text: '' });
    assert.match(web.requests.at(-1).headers.authorization, /^Bearer access-/);
  });

  it('shares one refresh between calls, and between windows', async () => {
    const { server, tokens, issued, servers, ports, folder, web, user } = await setUp();
    await server.connect();
    const { server: other } = await open(servers, { ports, folder });
    await other.connect();
    tokens.clear();
    await Promise.all(['a', 'b', 'c'].map((text) => call(server, 'echo', { text })));
    await call(other, 'echo', { text: 'd' });
    assert.deepEqual([issued, web.ran.length, user.questions], [['authorization_code', 'refresh_token'], 4, 1]);
  });

  it('asks once when the refresh token is revoked, and respects a no', async () => {
    const { server, tokens, grants, user, web } = await setUp();
    await server.signIn();
    tokens.clear();
    grants.clear();
    user.agrees = false;
    await assert.rejects(call(server, 'echo', { text: 'refused' }), { fixes: [{ kind: 'signIn' }] });
    assert.deepEqual([server.state.kind, user.pages.length], ['needsSignIn', 1]);
    user.agrees = true;
    await Promise.all(['a', 'b'].map((text) => call(server, 'echo', { text })));
    assert.deepEqual([server.state.kind, user.pages.length, web.ran.length], ['running', 2, 2]);
  });

  it('does not start a call over when a later round of it needs a sign-in', async () => {
    const { server, web, tokens, grants } = await setUp();
    const guard = web.intercept;
    let starts = 0;
    const handle = modernHandler({
      'tools/list': () => ({ result: { tools: [{ name: 'job' }] } }),
      'tools/call'({ requestState }) {
        if (requestState) return { result: { content: [] } };
        if (++starts === 1) for (const issued of [tokens, grants]) issued.clear();
        return { result: { resultType: 'input_required', requestState: 'half done' } };
      },
    });
    web.intercept = (request, response) => guard(request, response) || handle(request, response);
    await server.signIn();
    await assert.rejects(call(server, 'job'), /needs you to sign in/);
    assert.equal(starts, 1);
  });

  it('stays signed out when a refresh was under way', async () => {
    const { server, tokens, ports, web } = await setUp();
    await server.signIn();
    const guard = web.intercept;
    web.intercept = (request, response) => (request.method === 'DELETE' ? response.end() : guard(request, response));
    tokens.clear();
    const { secrets } = ports;
    const set = secrets.set.bind(secrets);
    const work = [];
    secrets.set = (key, value) => {
      work.push(
        server.signOut(),
        sleep(200).then(() => set(key, value)),
      );
      return work[1];
    };
    await call(server, 'echo', { text: '' }).catch(() => {});
    await Promise.all(work);
    assert.equal(ports.stored.size, 0);
  });

  it('steps up to a wider scope, on the same port or with a new registration', async () => {
    const { server, state, user, clients } = await setUp();
    await server.signIn();
    state.neededScope = 'write';
    await call(server, 'echo', { text: '' });
    const [first, second] = user.pages.map(({ searchParams }) => Object.fromEntries(searchParams));
    assert.deepEqual(
      [second.scope, second.redirect_uri, second.client_id],
      ['read write', first.redirect_uri, first.client_id],
    );

    const squatter = createServer().listen(Number(new URL(first.redirect_uri).port), '127.0.0.1');
    await once(squatter, 'listening');
    state.neededScope = 'admin';
    await call(server, 'echo', { text: '' }).finally(() => squatter.close());
    assert.equal(clients.size, 3);
  });

  it('comes back through a forwarded address, and ignores a redirect with another state', async () => {
    const { server, ports, user } = await setUp();
    let local;
    const forwarder = await listen(async ({ url }, response) => {
      assert.equal((await fetch(`${local}?code=stray&state=other`)).status, 404);
      response.end(await (await fetch(new URL(url, local))).text());
    });
    ports.browser.reachable = async (url) => ((local = url), `${forwarder.origin}/callback`);
    await server.signIn();
    assert.deepEqual(
      [server.state.kind, user.pages[0].searchParams.get('redirect_uri')],
      ['running', `${forwarder.origin}/callback`],
    );
  });

  it('explains a sign-in that cannot work, and can be stopped while it waits', async () => {
    const { server, state, user } = await setUp();
    const failureWith = async (change) => (Object.assign(state, change), await server.signIn(), server.state.message);
    assert.match(await failureWith({ metadata: { registration_endpoint: undefined } }), /"oauth.clientId"/);
    assert.match(await failureWith({ metadata: { authorization_endpoint: 'file:///bin/sh' } }), /neither https nor/);
    assert.deepEqual(user.pages, []);
    assert.match(await failureWith({ metadata: {}, refuses: true }), /refused \(access_denied\)/);

    user.browses = false;
    const waiting = server.signIn();
    await until(() => user.pages.length === 2);
    await Promise.all([server.stop(), waiting]);
    assert.equal(server.state.kind, 'stopped');
  });

  it('ends a sign-in whose page the user does not open', async () => {
    const { server, ports } = await setUp();
    ports.browser.open = async () => false;
    await server.signIn();
    assert.equal(server.state.kind, 'needsSignIn');
  });

  it('refuses an authorization server that does not mention PKCE, unless the entry vouches for it', async () => {
    const { server, state, user, clients, configure, registry, servers, tokens } = await setUp();
    state.metadata = { code_challenge_methods_supported: undefined };
    await server.signIn();
    assert.match(server.state.message, /PKCE.*"assumePkce": true/);
    assert.deepEqual([user.pages, clients.size], [[], 1]);

    await configure({ web: { ...servers.web, oauth: { assumePkce: true } } });
    await registry.get('web').signIn();
    assert.equal(user.pages[0].searchParams.get('code_challenge_method'), 'S256');

    await configure(servers);
    tokens.clear();
    assert.equal(await call(registry.get('web'), 'echo', { text: 'still signed in' }), 'still signed in');
  });

  it('names the resource, without its query, when the server publishes no metadata of its own', async () => {
    const { web, issuer, tokens, user, ports } = await setUp();
    const metadata = await (await fetch(issuer.origin)).json();
    web.intercept = ({ url, headers }, response) => {
      if (url === '/.well-known/oauth-authorization-server')
        return sendJson(response, 200, { ...metadata, issuer: web.origin });
      return url.startsWith('/mcp') && !tokens.has(headers.authorization?.slice(7)) && sendJson(response, 401, {});
    };
    const { server } = await open({ web: `${web.url}?tenant=one` }, { ports });
    await server.signIn();
    tokens.clear();
    await call(server, 'echo', { text: '' });
    const forms = issuer.requests.filter(({ url }) => url === '/token').map(({ text }) => new URLSearchParams(text));
    assert.deepEqual(
      [user.pages[0].searchParams, ...forms].map((sent) => sent.get('resource')),
      [web.url, web.url, web.url],
    );
  });

  describe('when two processes need a new token at once', () => {
    /** The first to get new tokens is slow to store them. Gives the number of refreshes that were asked for. */
    async function race(otherPorts) {
      const { server, tokens, servers, ports, folder, issuer, user } = await setUp();
      await server.signIn();
      const { server: other } = await open(servers, { ports: { ...ports, ...otherPorts }, folder });
      await other.connect();
      const { secrets } = ports;
      const set = secrets.set.bind(secrets);
      secrets.set = (key, value) => sleep(value.includes('access-') ? 300 : 600).then(() => set(key, value));
      tokens.clear();
      assert.deepEqual(await Promise.all([server, other].map((one) => call(one, 'echo', { text: 'hi' }))), [
        'hi',
        'hi',
      ]);
      assert.ok(tokens.has(/access-[\w-]+/.exec([...ports.stored.values()].join())?.[0]));
      assert.equal(user.pages.length, 1);
      return issuer.requests.filter(({ text }) => text.includes('grant_type=refresh_token')).length;
    }

    it('uses the refresh token once', async () => assert.equal(await race({}), 1));

    it("has the loser take the winner's, where they share only the secrets", async () => {
      assert.equal(await race({ storageDir: tempDir() }), 2);
    });
  });

  for (const [status, challenge] of [
    [401, 'Bearer error="invalid_token"'],
    [403, 'Bearer error="insufficient_scope", scope="write"'],
  ]) {
    it(`does not repeat a call that has its own error in a ${status}`, async () => {
      const { server, web, user } = await setUp();
      await server.signIn();
      const guard = web.intercept;
      let runs = 0;
      web.intercept = (request, response) => {
        if (request.body?.method !== 'tools/call') return guard(request, response);
        runs++;
        const reply = { jsonrpc: '2.0', id: request.body.id, error: { code: -32000, message: 'The bank said no' } };
        return sendJson(response, status, reply, {
          'www-authenticate': `${challenge}, resource_metadata="${web.origin}/resource"`,
        });
      };
      await assert.rejects(call(server, 'echo', { text: '' }), ({ message, fixes }) => {
        assert.deepEqual(fixes, status === 403 ? [{ kind: 'signIn' }] : []);
        return message.includes('The bank said no');
      });
      assert.deepEqual([runs, user.pages.length], [1, 1]);
      if (status === 401) return;
      await server.signIn();
      assert.equal(user.pages[1].searchParams.get('scope'), 'read write');
    });
  }

  it('renews and sends again when every request gets the same 401, though it quotes their ids', async () => {
    const { server, web, tokens } = await setUp();
    await server.signIn();
    const guard = web.intercept;
    web.intercept = (request, response) => {
      if (!request.body || tokens.has(request.headers.authorization.slice(7))) return guard(request, response);
      const reply = { jsonrpc: '2.0', id: request.body.id, error: { code: -32001, message: 'Unauthorized' } };
      return sendJson(response, 401, reply, {
        'www-authenticate': `Bearer resource_metadata="${web.origin}/resource"`,
      });
    };
    tokens.clear();
    assert.deepEqual([await call(server, 'echo', { text: 'hi' }), web.ran], ['hi', ['hi']]);
  });

  it('works in the built command line', async () => {
    const { web } = await protectedServer();
    const oauth = { clientId: 'known', clientSecret: 'known-client-secret', grant: 'client_credentials' };
    const outcome = await cliIn({ web: { url: web.url, oauth } }).run(['call', 'echo', '{"text":"hi"}', '--trust']);
    assert.deepEqual([outcome.stdout.trim(), outcome.code], ['hi', 0], outcome.stderr);
  });

  it('uses client credentials unattended, and only with the issuer that first got them', async () => {
    const oauth = { clientId: 'known', clientSecret: 'known-client-secret', grant: 'client_credentials' };
    const { server, user, tokens, issued, state } = await setUp({ oauth });
    tokens.clear();
    assert.equal(await call(server, 'echo', { text: 'hi' }), 'hi');
    assert.deepEqual([issued, user.questions], [['client_credentials', 'client_credentials'], 0]);

    const other = await listen((_, response) =>
      sendJson(response, 200, {
        issuer: other.origin,
        authorization_endpoint: other.origin,
        token_endpoint: other.origin,
        response_types_supported: ['code'],
      }),
    );
    state.issuer = other.origin;
    tokens.clear();
    await assert.rejects(call(server, 'echo', { text: '' }), /its client belongs to/);
    assert.ok(other.requests.every(({ method }) => method === 'GET'));
  });
});
