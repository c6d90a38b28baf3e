import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

/** Copies the declarations that the entries reach to dist/types, with relative paths in place of our aliases. */
export function buildTypes(entries, paths) {
  const modules = new Set(entries.map((file) => file.replace(/\.ts$/, '')));
  for (const module of modules) {
    const declared = readFileSync(`dist/tsc/${module}.d.ts`, 'utf8');
    const text = declared.replace(/(?<=(?:from |import\()['"])(?:\.|@gatehouse\/)[^'"]+/g, (name) => {
      const target = join(paths[name]?.[0] ?? join(dirname(module), name)).replace(/\.[jt]s$/, '');
      modules.add(target);
      return `./${relative(dirname(module), target)}.js`;
    });
    mkdirSync(dirname(`dist/types/${module}`), { recursive: true });
    writeFileSync(`dist/types/${module}.d.ts`, text);
  }
}
