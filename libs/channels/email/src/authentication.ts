import { domainOf } from './address.js';
import type { MailHeaders } from './headers.js';
import { oneLine } from './words.js';

/** The `authServId` of a server that opens the header with no name, as Microsoft 365 does. */
const NAMELESS = 'none';

interface Result {
  method: string;
  verdict: string;
  properties: Map<string, string>;
}

/** The topmost Authentication-Results (RFC 8601). Anyone may have written those below it. */
export function reportOf(headers: MailHeaders): { server: string; results: Result[] } | undefined {
  const clauses = clausesOf(headers.first('authentication-results') ?? '');
  const opening = clauses?.[0]?.[0];
  if (!clauses || !opening) return undefined;
  const results = clauses.map(([first = '', ...rest]) => {
    const [method, verdict] = pairOf(first);
    return { method, verdict, properties: new Map(rest.map(pairOf)) };
  });
  return { server: opening.includes('=') ? NAMELESS : oneLine(opening, 255), results };
}

function pairOf(word: string): [string, string] {
  const [name = '', value = ''] = word.split(/=(.*)/);
  return [name, value];
}

/**
 * The words between semicolons. Comments and quoted strings hold the sender's own text, so nothing in them divides
 * or counts. Undefined when one is left open, or closed too often.
 */
function clausesOf(header: string): string[][] | undefined {
  let plain = '';
  let depth = 0;
  let isQuoted = false;
  for (let at = 0; at < header.length && depth >= 0; at++) {
    const character = header.charAt(at);
    if (character === '\\') at++;
    else if (character === '"' && depth === 0) isQuoted = !isQuoted;
    else if (isQuoted) plain += character.replace(/[\s;=]/, '_');
    else if (character === '(') plain += ++depth === 1 ? ' ' : '';
    else if (character === ')') depth--;
    else if (depth === 0) plain += character;
  }
  if (depth !== 0 || isQuoted) return undefined;
  return plain.split(';').map((clause) => clause.trim().split(/\s+/));
}

export function isServer(authServId: string, server: string): boolean {
  const wanted = authServId.toLowerCase();
  return wanted.startsWith('*.') ? server.endsWith(wanted.slice(1)) : server === wanted;
}

/** Undefined when our own mail server says that the mail comes from the domain of its From. */
export function whyUnverified(headers: MailHeaders, from: string, authServId: string | undefined): string | undefined {
  const report = reportOf(headers);
  if (!report)
    return 'It has no Authentication-Results header that can be read. Your mail server must add one to every mail.';
  const { server, results } = report;
  if (!authServId || !isServer(authServId, server)) {
    const configured = authServId ? `authServId is "${authServId}"` : 'authServId is not set';
    return `${configured}. If your own mail server wrote its topmost Authentication-Results, "authServId": "${server}" would fit.`;
  }

  const domain = domainOf(from);
  const passes = ({ method, verdict, properties }: Result) => {
    if (verdict !== 'pass') return false;
    if (method === 'dmarc') return properties.get('header.from') === domain;
    const signer = properties.get('header.d') ?? domainOf(properties.get('header.i') ?? '');
    return method === 'dkim' && (signer === domain || (signer.includes('.') && domain.endsWith(`.${signer}`)));
  };
  const failsDmarc = results.some(({ method, verdict }) => method === 'dmarc' && verdict === 'fail');
  if (!failsDmarc && results.some(passes)) return undefined;
  const verdicts = results.filter(({ verdict }) => verdict).map(({ method, verdict }) => `${method}=${verdict}`);
  return `Your mail server reports no DMARC or DKIM pass for ${domain} (${oneLine(verdicts.join(', '), 200)}).`;
}
