import { Text } from '@mantine/core';
import { Loaded } from '../../shared/states.js';
import { useApi, useChange } from '../api/hooks.js';
import { Form } from '../ui/dialogs.js';
import { Panel } from '../ui/layout.js';
import { ConnectionForm, type Verified } from './connection-form.js';
import { Advanced, CredentialInput, credentialsOf, NameInput } from './fields.js';
import { faultAt, type Schema, SchemaFields, valuesOf } from './schema-fields.js';
import { type App, ManualSteps } from './steps.js';
import type { ChannelType } from './types.js';

interface Props {
  type: ChannelType;
  onDone: (connection: Verified) => void;
}

function Finish({ type, onDone, name, app }: Props & { name: string; app: App }) {
  const connection = useApi('GET /workspaces/:workspace/connections/:connection', { params: { connection: name } });
  return (
    <div className="beside">
      <Panel title="The app is created" about={`${type.displayName} leaves these steps to you.`} padded>
        <ManualSteps steps={app.steps} />
      </Panel>
      <Panel title="Credentials" padded>
        <Loaded query={connection}>
          {(stored) => <ConnectionForm type={type} stored={stored} submit="Connect" onDone={onDone} />}
        </Loaded>
      </Panel>
    </div>
  );
}

/** For a type whose app can be created through the platform's API. */
export function GuidedSetup({ type, onDone }: Props) {
  const create = useChange('POST /workspaces/:workspace/connections/:connection/app', { showsError: true });
  if (create.data) return <Finish {...{ type, onDone }} name={create.variables.params.connection} app={create.data} />;

  const { error } = create;
  const profile = type.app?.profile as Schema;
  const settings = type.settings as Schema;
  const field = type.credentials.find(({ id }) => id === type.app?.credential);
  return (
    <div className="beside">
      <Panel title="How it goes" padded>
        <ol className="steps">
          <li>Give a token that may create apps, and say how the bot should appear.</li>
          <li>Gatehouse creates the app on {type.displayName}, with the permissions that it needs.</li>
          <li>You follow the links to the last steps, and paste the app's credentials.</li>
        </ol>
      </Panel>
      <Panel title="Your app" padded>
        <Form
          submit="Create the app"
          change={create}
          onSubmit={(entered) =>
            create.mutate({
              params: { connection: entered.name ?? '' },
              body: {
                type: type.type,
                credentials: credentialsOf(type, entered),
                profile: valuesOf(profile, 'profile', entered),
                settings: valuesOf(settings, 'settings', entered),
              },
            })
          }
        >
          <NameInput type={type.type} />
          {field && <CredentialInput field={{ ...field, required: true }} error={error} />}
          <Text size="sm" c="dimmed">
            The rest is optional, and can be changed later.
          </Text>
          <SchemaFields schema={profile} prefix="profile" error={error} />
          <Advanced hasFault={faultAt(error, 'settings') !== undefined}>
            <SchemaFields schema={settings} prefix="settings" error={error} />
          </Advanced>
        </Form>
      </Panel>
    </div>
  );
}
