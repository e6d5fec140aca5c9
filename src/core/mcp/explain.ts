// What an error that a request ended with means for the user.
import {
  MissingRequiredClientCapabilityError,
  ProtocolError,
  UrlElicitationRequiredError,
} from '@modelcontextprotocol/client';
import { ErrorReply } from '../../shared/error-reply';
import { Failure } from '../../shared/failure';
import { messageOf } from '../../shared/text';
import { elicit } from './client';
import { ASKER } from './compat/asker';
import { requestUnchecked } from './compat/results';
import { saysSessionIsLost } from './complaints';
import type { Channel } from './connection';
import { SessionExpired } from './errors';
import type { Request } from './requests';
import { declaresTasks } from './tasks/protocol';
import type { ClientContext } from './types';

/** The server refused a call that it runs only as a task of 2026-07-28. */
export class TaskRequired extends ErrorReply {}

export async function explainReply(
  error: ProtocolError,
  request: Request,
  channel: Channel,
  context: ClientContext,
): Promise<Failure> {
  const { server } = context.log;
  if (error.data instanceof Failure) return error.data;
  if (await isSessionRefused(error, request, channel)) return new SessionExpired(server);
  if (error instanceof UrlElicitationRequiredError) return visitPages(error, request, channel, context);
  if (!(error instanceof MissingRequiredClientCapabilityError))
    return new ErrorReply(`${server} answered with error ${error.code}: ${error.message}`, error.code, error.data);
  if (declaresTasks(error.requiredCapabilities))
    return new TaskRequired('This tool runs only as a task of protocol 2026-07-28.', error.code, error.data);
  const needed = Object.keys(error.requiredCapabilities).join(' and ');
  return new Failure(`${server} needs the client capability ${needed} for this, which is not available here.`);
}

/** Some servers report a lost session like any error. It is one if a harmless request gets the same. */
async function isSessionRefused(error: ProtocolError, request: Request, { kind, client }: Channel): Promise<boolean> {
  if (kind === 'stdio' || client.getProtocolEra() === 'modern' || !saysSessionIsLost(error.message)) return false;
  const probe = requestUnchecked(client, { method: 'tools/list', params: {} }, { signal: request.signal });
  const refusal = await probe.catch((second: unknown) => second);
  const isAlike = refusal instanceof ProtocolError && refusal.code === error.code && refusal.message === error.message;
  return isAlike && !request.hasBegun;
}

async function visitPages(
  { elicitations }: UrlElicitationRequiredError,
  { signal, token }: Request,
  { wire }: Channel,
  context: ClientContext,
): Promise<Failure> {
  const { log } = context;
  for (const page of elicitations) {
    const asking = elicit(context, wire.requests, page, { signal, _meta: { [ASKER]: token } });
    const answer = await asking.catch((error: unknown) => log.relay('debug', messageOf(error)));
    if (answer?.action !== 'accept') return new Failure(`${log.server} needs a step in the browser that was declined.`);
  }
  return new Failure(`${log.server} needs a step in the browser first. Finish it there, then call again.`);
}
