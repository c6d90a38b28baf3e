import type { Credentials } from '@gatehouse/bus';
import { ENTRY_NAME, runTimeConnectionSchema } from '@gatehouse/config';
import { type ChannelDescriptor, fullNameOf, isObject, type JsonObject } from '@gatehouse/core';
import { Refused } from '@gatehouse/routes';
import { z } from 'zod';
import { type FieldFault, faultsIn, found, Invalid } from '../refusals.js';
import type { Call } from '../route.js';
import { changingEntry, ENTER_AGAIN, sealedUnder } from '../sealed.js';

// As the part before a colon, each of these names something other than a connection.
const RESERVED = ['user', 'role', 'group'];
const NAMES_A_PLACE = /(url|host|port)$|^tls$/i;

export const connectionName = z
  .string()
  .regex(ENTRY_NAME, 'A name has up to 64 letters, digits, dots, hyphens and underscores.');

export const newConnectionName = connectionName.refine((name) => !RESERVED.includes(name), 'This name is reserved.');

export const enteredCredentials = z
  .record(z.string(), z.string().trim().max(20_000).nullable())
  .default({})
  .describe('By field id. One that is empty or left out keeps its stored value, and null forgets it');

/** A connection made at run time, as it is stored or is about to be. */
export interface Draft {
  /** Its full name. */
  name: string;
  type: string;
  settings: JsonObject;
  identity: JsonObject;
  credentials: Credentials;
}

export type Asking = Omit<Call, 'params' | 'query' | 'body' | 'given'>;

/** Runs with the connection locked. `stored` is absent where the name is free. */
export function changing<T>(call: Asking, localName: string, work: (name: string, stored?: Draft) => Promise<T>) {
  const name = fullNameOf(call.workspace.id, localName);
  const { connections, exposures } = call.workspaces.folder.bot;
  if (connections.get(name)?.file ?? exposures.has(name))
    throw new Refused(409, `"${localName}" is in the bot's folder, and is changed there.`);
  return changingEntry(call, name, async () => {
    const [row] = await call.store.tenants.connections({ name });
    return work(name, row && { ...row, credentials: await sealedUnder(call, name) });
  });
}

export const changingStored = <T>(call: Asking, localName: string, work: (stored: Draft) => Promise<T>) =>
  changing(call, localName, (_, stored) => work(found(stored, 'connection')));

export const changingNew = <T>(call: Asking, localName: string, work: (name: string) => Promise<T>) =>
  changing(call, localName, (name, stored) => {
    if (stored) throw new Refused(409, 'A connection has that name already.');
    return work(name);
  });

function placesIn(values: object): unknown[] {
  return Object.entries(values)
    .toSorted(([one], [other]) => one.localeCompare(other))
    .flatMap(([key, value]) => (isObject(value) ? placesIn(value) : NAMES_A_PLACE.test(key) ? [[key, value]] : []));
}

/** Every URL, host and port that its credentials may be sent to. */
const destinationOf = ({ settings: schema }: ChannelDescriptor, { settings, credentials }: Draft): string =>
  JSON.stringify(placesIn({ ...(schema.safeParse(settings).data ?? settings), ...credentials }));

/**
 * Throws every fault of what was entered at once.
 * @param required the credentials that must be there, where not all the usual ones are
 */
export function edited(
  descriptor: ChannelDescriptor,
  before: Draft,
  entered: { settings?: Record<string, unknown>; credentials: z.output<typeof enteredCredentials> },
  required = descriptor.credentials.filter(({ optional }) => !optional).map(({ id }) => id),
): Draft {
  const credentials: Credentials = {};
  for (const { id } of descriptor.credentials) {
    const value = entered.credentials[id] === null ? undefined : entered.credentials[id] || before.credentials[id];
    if (value) credentials[id] = value;
  }
  const draft = { ...before, credentials, settings: (entered.settings ?? before.settings) as JsonObject };

  const schema = runTimeConnectionSchema(descriptor, (id) => id in credentials);
  const faults = faultsIn(schema, draft.settings).map(({ key = '', ...fault }): FieldFault => {
    // A descriptor's own check speaks of a credential as the folder names it.
    const field = descriptor.credentials.find(({ id }) => key === `${id}EnvVar` && !(key in draft.settings));
    return field
      ? { ...fault, key: `credentials.${field.id}`, fix: 'Enter it.' }
      : { ...fault, key: `settings.${key}` };
  });
  const hasMoved = faults.length === 0 && destinationOf(descriptor, before) !== destinationOf(descriptor, draft);
  for (const { id, label, hint, expectedPrefix = '', prefixError } of descriptor.credentials) {
    const [key, value] = [`credentials.${id}`, credentials[id]];
    if (!value && required.includes(id)) faults.push({ key, problem: `${label} is required.`, fix: hint });
    else if (value && !value.startsWith(expectedPrefix))
      faults.push({ key, problem: prefixError ?? `${label} must start with ${expectedPrefix}.`, fix: hint });
    else if (value && hasMoved && !entered.credentials[id]) faults.push({ key, ...ENTER_AGAIN });
  }
  if (faults.length > 0) throw new Invalid(faults);
  return draft;
}

export const blank = (name: string, type: string): Draft => ({
  name,
  type,
  settings: {},
  identity: {},
  credentials: {},
});

/** The old credentials are gone before any replica can read the new settings. */
export async function save({ store, workspaces }: Asking, { credentials, identity, ...row }: Draft): Promise<void> {
  await workspaces.vault.put(row.name, credentials);
  try {
    await store.registry.saveConnection(row, identity);
  } catch (error) {
    // Its workspace may have been deleted meanwhile.
    if ((await store.tenants.connections({ name: row.name })).length === 0) await workspaces.vault.delete(row.name);
    throw error;
  }
  await workspaces.announce();
}
