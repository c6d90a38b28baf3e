/**
 * Whether a URL that came in a payload is the platform's own: HTTPS on one of these hosts, or the origin of its API.
 * "*.example.com" stands for every subdomain.
 */
export function isOnHosts(url: string, hosts: string[], apiUrl: string): boolean {
  const target = URL.parse(url);
  if (!target || !/^https?:$/.test(target.protocol)) return false;
  if (target.origin === URL.parse(apiUrl)?.origin) return true;
  const matches = (host: string) =>
    host.startsWith('*.') ? target.host.endsWith(host.slice(1)) : target.host === host;
  return target.protocol === 'https:' && hosts.some(matches);
}
