import { Stack } from '@mantine/core';
import { Loaded } from '../../shared/states.js';
import { useApi, useChange } from '../api/hooks.js';
import { Form } from '../ui/dialogs.js';
import { Note } from '../ui/marks.js';
import { type Entered, keysOf, type Schema, SchemaFields, type Values, valuesOf } from './schema-fields.js';
import { ManualSteps } from './steps.js';

export function Customise({ connection, schema, close }: { connection: string; schema: Schema; close: () => void }) {
  const params = { connection };
  // Each reading goes to the platform, so there is one for each opening of the dialog.
  const app = useApi(
    'GET /workspaces/:workspace/connections/:connection/app',
    { params },
    { staleTime: 'static', gcTime: 0 },
  );
  const save = useChange('PATCH /workspaces/:workspace/connections/:connection/app', {
    done: 'The bot is updated',
    showsError: true,
    onDone: ({ steps }) => steps.length === 0 && close(),
  });
  if (save.data?.steps.length) {
    return (
      <Stack>
        <Note tone="warn" role="status">
          The change takes effect once you have done this.
        </Note>
        <ManualSteps steps={save.data.steps} />
      </Stack>
    );
  }

  function send(entered: Entered, before: Values) {
    const values = valuesOf(schema, 'profile', entered, before);
    const changed = keysOf(schema).filter((key) => (values[key] ?? '') !== (before[key] ?? ''));
    save.mutate({ params, body: { profile: Object.fromEntries(changed.map((key) => [key, values[key] ?? ''])) } });
  }

  return (
    <Loaded query={app}>
      {({ profile }) => (
        <Form submit="Save" change={save} onCancel={close} onSubmit={(entered) => send(entered, profile)}>
          <SchemaFields schema={schema} prefix="profile" values={profile} error={save.error} />
        </Form>
      )}
    </Loaded>
  );
}
