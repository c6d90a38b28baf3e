import { type ButtonProps, Textarea, TextInput } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import { useLocation } from 'wouter';
import type { ItemOf } from '../api/client.js';
import { useChange } from '../api/hooks.js';
import { DialogButton, Form } from '../ui/dialogs.js';
import { words } from '../ui/format.js';
import { Status, type Tone } from '../ui/marks.js';

export type Ticket = ItemOf<'GET /workspaces/:workspace/tickets'>;

const TONES: Record<Ticket['status'], Tone> = { open: 'warn', in_progress: 'busy', done: 'good', cancelled: 'idle' };

export const STATUS_CHOICES = (Object.keys(TONES) as Ticket['status'][]).map((value) => ({
  value,
  label: words(value),
}));

export function TicketStatus({ status }: Pick<Ticket, 'status'>) {
  return <Status tone={TONES[status]}>{words(status)}</Status>;
}

export function TicketFields({ ticket }: { ticket?: Ticket }) {
  return (
    <>
      <TextInput name="title" label="Title" defaultValue={ticket?.title} maxLength={200} required data-autofocus />
      <Textarea name="description" label="Description" defaultValue={ticket?.description} rows={6} resize="vertical" />
    </>
  );
}

function NewTicketForm({ conversation, close }: { conversation?: string; close: () => void }) {
  const [, navigate] = useLocation();
  const file = useChange('POST /workspaces/:workspace/tickets', {
    showsError: true,
    onDone: ({ id }) => navigate(`/tickets/${id}`),
  });
  return (
    <Form
      submit="File ticket"
      change={file}
      onCancel={close}
      onSubmit={({ title = '', description }) => file.mutate({ body: { title, description, conversation } })}
    >
      <TicketFields />
    </Form>
  );
}

export function NewTicket({ conversation, ...button }: { conversation?: string } & ButtonProps) {
  return (
    <DialogButton label="New ticket" title="New ticket" leftSection={<IconPlus size={16} />} {...button}>
      {(close) => <NewTicketForm conversation={conversation} close={close} />}
    </DialogButton>
  );
}
