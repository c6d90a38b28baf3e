import { promisify } from 'node:util';
import { brotliCompress, constants, gzip } from 'node:zlib';
import { writeFile } from 'node:fs/promises';
import react from '@vitejs/plugin-react';

const encoders = {
  gz: (bytes) => promisify(gzip)(bytes, { level: 9 }),
  // The top qualities take seconds more, for a few per cent.
  br: (bytes) => promisify(brotliCompress)(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 7 } }),
};

const precompress = {
  name: 'precompress',
  async writeBundle({ dir }, bundle) {
    const files = Object.values(bundle).filter(({ fileName }) => /\.(js|css|svg)$/.test(fileName));
    await Promise.all(
      files.flatMap(({ fileName, code, source }) =>
        Object.entries(encoders).map(async ([ending, encode]) =>
          writeFile(`${dir}/${fileName}.${ending}`, await encode(code ?? source)),
        ),
      ),
    );
  },
};

// There is no HTML entry: the api service writes each page from the manifest, under whatever path it is served at.
export default {
  root: import.meta.dirname,
  base: './',
  logLevel: 'warn',
  plugins: [react(), precompress],
  build: {
    outDir: '../../dist/web',
    emptyOutDir: true,
    manifest: 'manifest.json',
    // These have light-dark(). For older ones it would be rewritten, in a way that ignores a chosen theme.
    cssTarget: ['chrome123', 'firefox120', 'safari17.5'],
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
    rolldownOptions: {
      input: { chat: 'src/chat/main.tsx', console: 'src/console/main.tsx' },
      experimental: { lazyBarrel: true },
    },
  },
};
