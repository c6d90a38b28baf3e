import { enableCompileCache } from 'node:module';

// Before the packages load, so that a second start need not compile them again.
enableCompileCache();
await import('./program.js');
