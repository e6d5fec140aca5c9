import { NetworkFailure } from '../../shared/failure';
import { isObject } from '../../shared/json';
import { messageOf } from '../../shared/text';

/** Finds the cause under the layers that fetch and the libraries wrap it in. */
export function explainNetwork(error: unknown, url: URL, proxy?: string): NetworkFailure {
  let cause = error;
  while (cause instanceof Error && (cause.cause || cause instanceof AggregateError)) {
    cause = cause instanceof AggregateError ? cause.errors[0] : cause.cause;
  }
  if (cause instanceof NetworkFailure) return cause;
  if (proxy && !URL.canParse(proxy)) {
    return new NetworkFailure('HTTPS_PROXY or HTTP_PROXY is not a valid URL. Correct it.');
  }
  const code = isObject(cause) && typeof cause.code === 'string' ? cause.code : '';
  const peer = proxy ? `the proxy ${new URL(proxy).host}` : url.host;
  const fail = (what: string, advice = 'Check the URL and your network.', how?: 'refused') =>
    proxy
      ? new NetworkFailure(`${what}. Check the proxy variables, or add ${url.hostname} to NO_PROXY.`, [], how)
      : new NetworkFailure(`${what}. ${advice}`, [{ kind: 'openSetting' }], how);

  if (code === 'ECONNREFUSED') {
    return fail(`Nothing is listening at ${peer}`, 'Start the server, or correct the URL.', 'refused');
  }
  if (/ECONNRESET|EPIPE|UND_ERR_SOCKET/.test(code)) {
    return new NetworkFailure(`The connection to ${peer} was cut before it answered.`, [], 'cut');
  }
  if (/ENOTFOUND|EAI_AGAIN/.test(code)) return fail(`The name of ${peer} was not found`);
  if (/TIMEOUT|TIMEDOUT|UNREACH/.test(code)) return fail(`No answer came from ${peer}`);
  if (/SELF_SIGNED|UNABLE_TO_(GET|VERIFY)/.test(code)) {
    return new NetworkFailure(
      `The certificate of ${url.host} comes from an authority that is not trusted (${code}). Set NODE_EXTRA_CA_CERTS to that authority's PEM file.`,
    );
  }
  if (/CERT/.test(code)) return new NetworkFailure(`The certificate of ${url.host} is not valid: ${messageOf(cause)}.`);
  if (/EPROTO|WRONG_VERSION_NUMBER|PACKET_LENGTH/.test(code)) {
    return fail(`${url.host} does not speak HTTPS`, 'Try http://.');
  }
  if (messageOf(cause) === 'bad port') return fail(`Port ${url.port} is reserved for another protocol`, 'Use another.');
  return fail(`The request to ${peer} failed: ${messageOf(cause)}`);
}
