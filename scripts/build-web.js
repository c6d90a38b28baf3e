// The pages take longer to build than the server, and change less often: they are built only when their sources differ.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const STAMP = 'dist/web/sources.sha256';

function hashOfSources() {
  const files = readdirSync('apps/web', { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  const hash = createHash('sha256');
  for (const file of [...files.sort(), 'package-lock.json']) hash.update(file).update(readFileSync(file));
  return hash.digest('hex');
}

export async function buildWeb() {
  const hash = hashOfSources();
  if (existsSync(STAMP) && readFileSync(STAMP, 'utf8') === hash) return;
  // Vite would otherwise follow the caller's, and ship React's development build.
  process.env.NODE_ENV = 'production';
  const { build } = await import('vite');
  await build({ configFile: 'apps/web/vite.config.js', configLoader: 'native' });
  writeFileSync(STAMP, hash);
}
