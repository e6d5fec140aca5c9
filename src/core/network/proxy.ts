/** The proxy that the usual variables name for this address. */
export function proxyFor(url: URL, env: NodeJS.ProcessEnv): string | undefined {
  const read = (name: string) => env[name] || env[name.toUpperCase()];
  const proxy = url.protocol === 'https:' ? read('https_proxy') || read('http_proxy') : read('http_proxy');
  const hosts = [url.hostname, url.hostname.replace(/^\[|\]$/g, '')];
  hosts.push(`${url.hostname}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`);
  const isExcluded = (read('no_proxy') ?? 'localhost,127.0.0.1,::1')
    .toLowerCase()
    .split(/[\s,]+/)
    .map((entry) => entry.replace(/^\*?\./, ''))
    .some((entry) => entry === '*' || hosts.some((host) => host === entry || host.endsWith(`.${entry}`)));
  if (!proxy || isExcluded) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}
