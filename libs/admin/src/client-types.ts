import type { z } from 'zod';
import type { FieldFault } from './refusals.js';
import type { Nothing } from './route.js';
import type { RouteKey, ROUTES } from './table.js';

// A browser imports these with `import type`. A key holds the method and the path, so it needs no code from here.

export type { RouteKey };
export type * from './browser.js';

type Declared<Key extends RouteKey, Part extends 'params' | 'query' | 'body' | 'answer'> = NonNullable<
  (typeof ROUTES)[Key][Part]
>;

type Sent<Key extends RouteKey, Part extends 'params' | 'query' | 'body'> =
  z.input<Declared<Key, Part>> extends infer Value
    ? [Nothing] extends [Declared<Key, Part>]
      ? unknown
      : object extends Value
        ? { [Name in Part]?: Value }
        : { [Name in Part]: Value }
    : never;

/** `workspace` and `params` fill the path. */
export type InputOf<Key extends RouteKey> = (Key extends `${string}/:workspace${string}`
  ? { workspace: string }
  : { workspace?: string }) &
  Sent<Key, 'params'> &
  Sent<Key, 'query'> &
  Sent<Key, 'body'>;

export type OutputOf<Key extends RouteKey> = z.output<Declared<Key, 'answer'>>;

/** The body of every answer but 200. */
export interface Failure {
  success: false;
  error: string;
  faults?: FieldFault[];
}
