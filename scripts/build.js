// tsc emits the decorator metadata that Nest needs; esbuild then joins our projects and leaves packages outside.
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { buildTypes } from './build-types.js';
import { buildWeb } from './build-web.js';

const run = (command, args, env) =>
  execFileSync(`node_modules/.bin/${command}`, args, {
    stdio: ['ignore', 'ignore', 'inherit'],
    env: { ...process.env, ...env },
  });
const { paths } = JSON.parse(readFileSync('tsconfig.base.json', 'utf8')).compilerOptions;
const PUBLIC = { index: 'apps/cli/src/public/index.ts', testing: 'apps/cli/src/public/testing.ts' };
const compiled = (file) => `./dist/tsc/${file.replace(/\.ts$/, '.js')}`;

for (const output of ['built', 'tsc', 'bin', 'types', 'migrations'])
  rmSync(`dist/${output}`, { recursive: true, force: true });
// Generating needs no schema engine, and naming one stops Prisma from downloading it.
run('prisma', ['generate', '--schema', 'libs/store/schema.prisma'], {
  PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
  CHECKPOINT_DISABLE: '1',
});
run('tsc', ['--noCheck']);
run('tsc', ['--noCheck', '-p', 'tsconfig.types.json']);
await build({
  entryPoints: {
    gatehouse: compiled('apps/cli/src/main.ts'),
    index: compiled(PUBLIC.index),
    testing: compiled(PUBLIC.testing),
  },
  alias: Object.fromEntries(Object.entries(paths).map(([name, [file]]) => [name, compiled(file)])),
  tsconfigRaw: {},
  outdir: 'dist/bin',
  bundle: true,
  splitting: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  sourcemap: true,
});
buildTypes(Object.values(PUBLIC), paths);
cpSync('libs/store/migrations', 'dist/migrations', { recursive: true });
await buildWeb();
writeFileSync('dist/built', '');
