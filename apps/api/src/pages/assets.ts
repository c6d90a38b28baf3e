import { readdirSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { Refused } from '@gatehouse/routes';
import type { FastifyReply, FastifyRequest } from 'fastify';

// This code runs from dist/bin.
const FOLDER = new URL('../web/', import.meta.url);
const TYPES: Record<string, string> = {
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
  '.woff2': 'font/woff2',
};
const ENCODINGS = [
  { name: 'br', ending: '.br' },
  { name: 'gzip', ending: '.gz' },
];

export type Entry = 'chat' | 'console';
export type AssetRequest = FastifyRequest<{ Params: { file: string } }>;
type Manifest = Record<string, { file: string; imports?: string[]; css?: string[] }>;

let manifest: Manifest | undefined;
let names: Set<string> | undefined;

/** The files that a page needs at once. Its own script and styles come last. */
export function assetsOf(entry: Entry): { scripts: string[]; styles: string[] } {
  const chunks = (manifest ??= JSON.parse(readFileSync(new URL('manifest.json', FOLDER), 'utf8')) as Manifest);
  const seen = new Set<string>();
  const withImports = (key: string): Manifest[string][] => {
    const chunk = chunks[key];
    if (!chunk || seen.has(key)) return [];
    seen.add(key);
    return [...(chunk.imports ?? []).flatMap(withImports), chunk];
  };
  const needed = withImports(`src/${entry}/main.tsx`);
  return { scripts: needed.map(({ file }) => file), styles: needed.flatMap(({ css = [] }) => css) };
}

/** Answers `<base>/assets/:file`. A name holds the hash of its content, so it may be kept for ever. */
export async function sendAsset({ params: { file }, headers }: AssetRequest, reply: FastifyReply): Promise<void> {
  const known = (names ??= new Set(readdirSync(new URL('assets', FOLDER))));
  const type = TYPES[extname(file)];
  if (!type || !known.has(file)) throw new Refused(404, 'There is no such file.');
  const accepted = String(headers['accept-encoding']).split(/\s*,\s*/);
  const encoding = ENCODINGS.find(({ name, ending }) => accepted.includes(name) && known.has(file + ending));
  const bytes = await readFile(new URL(`assets/${file}${encoding?.ending ?? ''}`, FOLDER));
  await reply
    .headers({
      'content-type': type,
      'cache-control': 'public, max-age=31536000, immutable',
      'x-content-type-options': 'nosniff',
      vary: 'accept-encoding',
      ...(encoding && { 'content-encoding': encoding.name }),
    })
    .send(bytes);
}
