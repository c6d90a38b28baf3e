import type { OutputOf } from '../api/client.js';
import { useChange } from '../api/hooks.js';
import { Form } from '../ui/dialogs.js';
import { Advanced, CredentialInput, credentialsOf, NameInput } from './fields.js';
import { type Entered, faultAt, keysOf, type Schema, SchemaFields, valuesOf } from './schema-fields.js';
import type { ChannelType, Connection } from './types.js';

export type Verified = OutputOf<'POST /workspaces/:workspace/connections'>;

interface Props {
  type: ChannelType;
  /** The connection to change. Without it, one is made. */
  stored?: Connection;
  submit: string;
  onDone: (connection: Verified) => void;
}

/** Drawn from the type's description alone. */
export function ConnectionForm({ type, stored, submit, onDone }: Props) {
  const create = useChange('POST /workspaces/:workspace/connections', { showsError: true, onDone });
  const update = useChange('PATCH /workspaces/:workspace/connections/:connection', { showsError: true, onDone });
  const change = stored ? update : create;
  const { error } = change;

  const schema = type.settings as Schema;
  const upFront = ['allowFrom', ...type.asksFor, ...(schema.required ?? [])];
  const usual = keysOf(schema).filter((key) => upFront.includes(key));
  const rare = keysOf(schema).filter((key) => !upFront.includes(key));
  const hints = { allowFrom: `Linked members always may. Write "*" for everyone, or ${type.senderHint}.` };
  const settings = (keys: string[]) => (
    <SchemaFields schema={schema} prefix="settings" keys={keys} values={stored?.settings} hints={hints} error={error} />
  );
  const credentials = (areUsual: boolean) =>
    type.credentials
      .filter(({ id, required }) => (required || upFront.includes(id)) === areUsual)
      .map((field) => (
        <CredentialInput
          key={field.id}
          field={field}
          isStored={stored?.storedCredentials.includes(field.id)}
          error={error}
        />
      ));

  function send(entered: Entered) {
    const body = {
      settings: valuesOf(schema, 'settings', entered, stored?.settings),
      credentials: credentialsOf(type, entered),
    };
    if (stored) update.mutate({ params: { connection: stored.name }, body });
    else create.mutate({ body: { ...body, type: type.type, name: entered.name ?? '' } });
  }

  const rareNames = [...rare.map((key) => `settings.${key}`), ...type.credentials.map(({ id }) => `credentials.${id}`)];
  return (
    <Form submit={submit} change={change} onSubmit={send}>
      {!stored && <NameInput type={type.type} />}
      {credentials(true)}
      {settings(usual)}
      <Advanced hasFault={rareNames.some((name) => faultAt(error, name))}>
        {credentials(false)}
        {settings(rare)}
      </Advanced>
    </Form>
  );
}
