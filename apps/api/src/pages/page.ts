import { randomBytes } from 'node:crypto';
import type { FastifyReply } from 'fastify';
import { assetsOf, type Entry } from './assets.js';

const MARK =
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#4f46e5"/>' +
  '<path d="M8 24V8h4v3h2V8h4v3h2V8h4v16h-5v-5a3 3 0 0 0-6 0v5z" fill="#fff"/></svg>';

export interface Page {
  entry: Entry;
  /** The path that it is served under. Its controller answers `<base>/assets/:file` with `sendAsset`. */
  base: string;
  title: string;
  /** Reaches the browser's code as `page.data`. Anyone can read it. */
  data?: object;
  /** The operator's own, applied last. It must not hold `</style`. */
  css?: string;
  /** Where images may come from, besides this server. */
  imageOrigins?: string[];
}

const escaped = (text: string) => text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);

function policyOf(nonce: string, imageOrigins: string[]): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    ["img-src 'self' data: blob:", ...imageOrigins].join(' '),
    "font-src 'self' data:",
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join('; ');
}

export function sendPage(reply: FastifyReply, { entry, base, title, data = {}, css, imageOrigins = [] }: Page): void {
  const nonce = randomBytes(16).toString('base64');
  const { scripts, styles } = assetsOf(entry);
  const html = [
    '<!doctype html><html lang="en"><head><meta charset="utf-8">',
    '<meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content">',
    '<meta name="color-scheme" content="light dark">',
    `<title>${escaped(title)}</title>`,
    `<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(MARK)}">`,
    ...styles.map((file) => `<link rel="stylesheet" href="${base}/${file}">`),
    ...scripts.slice(0, -1).map((file) => `<link rel="modulepreload" href="${base}/${file}">`),
    `<script type="module" nonce="${nonce}" src="${base}/${scripts.at(-1)}"></script>`,
    `</head><body><div id="root" data-base="${base}" data-page="${escaped(JSON.stringify(data))}"></div>`,
    css ? `<style nonce="${nonce}">${css}</style>` : '',
    '<noscript>This page needs JavaScript.</noscript></body></html>',
  ];
  void reply
    .headers({
      'content-type': 'text/html; charset=utf-8',
      'content-security-policy': policyOf(nonce, imageOrigins),
      'cache-control': 'no-store',
      'referrer-policy': 'same-origin',
      'x-content-type-options': 'nosniff',
    })
    .send(html.join('\n'));
}
