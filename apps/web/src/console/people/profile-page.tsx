import { type MantineColorScheme, NativeSelect, TextInput, useMantineColorScheme } from '@mantine/core';
import { useChange } from '../api/hooks.js';
import { ROLES, useIsAtLeast, useSession } from '../shell/session.js';
import { DialogButton, Form } from '../ui/dialogs.js';
import { words } from '../ui/format.js';
import { Hint, Page, Panel, Row } from '../ui/layout.js';
import { Initials } from '../ui/marks.js';
import { LinkAccount, LinkedAccounts } from './links.js';
import { Tokens } from './tokens.js';

const SCHEMES = [
  { value: 'auto', label: 'As the system' },
  { value: 'light', label: 'Light' },
  { value: 'dark', label: 'Dark' },
];

function DetailsForm({ close }: { close: () => void }) {
  const { user } = useSession();
  const change = useChange('PATCH /workspaces/:workspace/members/:member', { showsError: true, onDone: close });
  return (
    <Form
      submit="Save"
      change={change}
      onCancel={close}
      onSubmit={({ name, email = null }) => change.mutate({ params: { member: user.id }, body: { name, email } })}
    >
      <TextInput
        name="name"
        label="Name"
        description="Shown with what you write into a thread."
        defaultValue={user.name}
        required
        data-autofocus
      />
      <TextInput name="email" type="email" label="Email" defaultValue={user.email ?? ''} />
    </Form>
  );
}

export function ProfilePage() {
  const { user } = useSession();
  const isAtLeast = useIsAtLeast();
  const { colorScheme, setColorScheme } = useMantineColorScheme();
  return (
    <Page title="Profile" about="You, in this workspace and on each platform.">
      <Panel>
        <Row icon={<Initials name={user.name} size={40} />} title={user.name} detail={user.email}>
          {user.role && (
            <Hint>
              {words(user.role)}: {ROLES[user.role].toLowerCase()}
            </Hint>
          )}
          {isAtLeast('admin') && (
            <DialogButton label="Edit" title="Your details" variant="default" size="xs">
              {(close) => <DetailsForm close={close} />}
            </DialogButton>
          )}
        </Row>
        <Row title="Theme">
          <NativeSelect
            aria-label="Theme"
            size="xs"
            data={SCHEMES}
            value={colorScheme}
            onChange={({ target }) => setColorScheme(target.value as MantineColorScheme)}
          />
        </Row>
      </Panel>
      <Panel
        title="Chat accounts"
        about="On a linked account, the agent knows you and your role."
        actions={isAtLeast('member') && <LinkAccount size="xs" />}
      >
        <LinkedAccounts member={user} />
      </Panel>
      <Tokens />
    </Page>
  );
}
