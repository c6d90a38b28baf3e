import { Button, type ButtonProps, Group, Modal, Stack, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { Failure } from './marks.js';

interface DialogButtonProps extends Omit<ButtonProps, 'children'> {
  label: string;
  title: string;
  wide?: boolean;
  /** Mounted afresh at each opening, so no form or secret outlives the dialog. */
  children: (close: () => void) => ReactNode;
}

/** A button and the dialog that it opens. Closing gives the focus back to the button. */
export function DialogButton({ label, title, wide, children, ...button }: DialogButtonProps) {
  const [opened, { open, close }] = useDisclosure();
  return (
    <>
      <Button aria-haspopup="dialog" onClick={open} {...button}>
        {label}
      </Button>
      <Modal
        opened={opened}
        onClose={close}
        title={title}
        size={wide ? 'lg' : 'md'}
        radius="lg"
        padding="lg"
        closeButtonProps={{ 'aria-label': 'Close' }}
        styles={{ title: { fontWeight: 600, overflowWrap: 'anywhere' } }}
      >
        {children(close)}
      </Modal>
    </>
  );
}

interface FormProps {
  submit: string;
  change: { isPending: boolean; error: Error | null };
  onSubmit: (fields: Record<string, string | undefined>) => void;
  onCancel?: () => void;
  dangerous?: boolean;
  children?: ReactNode;
}

/** Gives the values of its named fields, with an empty one left out, and shows the server's refusal. */
export function Form({ submit, change, onSubmit, onCancel, dangerous, children }: FormProps) {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        // React passes an event from a dialog on to the form that it was opened in.
        event.stopPropagation();
        const fields = [...new FormData(event.currentTarget)] as [string, string][];
        if (!change.isPending) onSubmit(Object.fromEntries(fields.filter(([, value]) => value.trim())));
      }}
    >
      <Stack>
        {children}
        <Failure error={change.error} />
        <Group justify="flex-end" gap="xs">
          {onCancel && (
            <Button variant="default" onClick={onCancel}>
              Cancel
            </Button>
          )}
          <Button type="submit" color={dangerous ? 'red' : undefined} loading={change.isPending}>
            {submit}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

interface ConfirmProps {
  label: string;
  question: string;
  onConfirm: () => void;
  pending?: boolean;
  size?: ButtonProps['size'];
  /** What will follow. */
  children: ReactNode;
}

/** For what cannot be undone. */
export function Confirm({ label, question, onConfirm, pending, size = 'xs', children }: ConfirmProps) {
  return (
    <DialogButton label={label} title={question} variant="default" size={size} loading={pending}>
      {(close) => (
        <Form
          submit={label}
          dangerous
          change={{ isPending: false, error: null }}
          onCancel={close}
          onSubmit={() => {
            close();
            onConfirm();
          }}
        >
          <Text size="sm">{children}</Text>
        </Form>
      )}
    </DialogButton>
  );
}
