// tsc emits the decorator metadata that Nest needs; esbuild then joins our projects and leaves packages outside.
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';
import { buildWeb } from './build-web.js';

const run = (command, args, env) =>
  execFileSync(`node_modules/.bin/${command}`, args, {
    stdio: ['ignore', 'ignore', 'inherit'],
    env: { ...process.env, ...env },
  });
const { paths } = JSON.parse(readFileSync('tsconfig.base.json', 'utf8')).compilerOptions;
const compiled = (file) => `./dist/tsc/${file.replace(/\.ts$/, '.js')}`;

for (const output of ['built', 'tsc', 'bin', 'migrations']) rmSync(`dist/${output}`, { recursive: true, force: true });
// Generating needs no schema engine, and naming one stops Prisma from downloading it.
run('prisma', ['generate', '--schema', 'libs/store/schema.prisma'], {
  PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
  CHECKPOINT_DISABLE: '1',
});
run('tsc', ['--noCheck']);
await build({
  entryPoints: { gatehouse: compiled('apps/cli/src/main.ts') },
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
cpSync('libs/store/migrations', 'dist/migrations', { recursive: true });
await buildWeb();
writeFileSync('dist/built', '');
