import { NativeSelect } from '@mantine/core';
import { IconHistory } from '@tabler/icons-react';
import { EmptyState } from '../../shared/states.js';
import { useApi, usePages } from '../api/hooks.js';
import { words } from '../ui/format.js';
import { Hint, Page, Paged, Panel, Row } from '../ui/layout.js';
import { Initials, When } from '../ui/marks.js';
import { useSearchParam } from '../ui/search-param.js';

const ID = /^([\da-f]{8})(-[\da-f]{4}){3}-[\da-f]{12}$/;

/** A member is shown by name, and an id by its start. */
function summaryOf(subject: string, details: Record<string, unknown>, people: { value: string; label: string }[]) {
  const shown = (value: unknown) =>
    typeof value === 'string'
      ? (people.find((person) => person.value === value)?.label ?? value.replace(ID, '$1'))
      : JSON.stringify(value);
  const facts = Object.entries(details)
    .filter(([, value]) => value !== null && value !== '' && shown(value) !== shown(subject))
    .map(([key, value]) => `${words(key)}: ${shown(value)}`);
  return [shown(subject), ...facts].join(' · ');
}

export function AuditPage() {
  const [actor, setActor] = useSearchParam('actor');
  const entries = usePages('GET /workspaces/:workspace/audit', { query: { actor } });
  const members = useApi('GET /workspaces/:workspace/members', {}).data?.items ?? [];
  const people = members.map(({ id, name }) => ({ value: `user:${id}`, label: name }));
  const filter = (
    <NativeSelect
      aria-label="Who"
      data={[{ value: '', label: 'Anyone' }, ...people]}
      value={actor}
      onChange={({ target }) => setActor(target.value)}
    />
  );
  const empty = (
    <EmptyState title="Nothing recorded" icon={<IconHistory size={22} />}>
      Sign-ins, links, decisions and changes appear here.
    </EmptyState>
  );
  return (
    <Page title="Audit" about="Who did what, newest first." actions={filter}>
      <Panel>
        <Paged query={entries} empty={empty}>
          {({ id, actorName, action, subject, details, createdAt }) => (
            <Row
              key={id}
              icon={<Initials name={actorName} />}
              title={
                <>
                  {actorName} <code className="tag">{action}</code>
                </>
              }
              detail={summaryOf(subject, details, people)}
            >
              <Hint>
                <When time={createdAt} />
              </Hint>
            </Row>
          )}
        </Paged>
      </Panel>
    </Page>
  );
}
