import { Button, Group, Modal, Text, TextInput } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';

export interface Prompt {
  title: string;
  verb: string;
  /** A warning, for what cannot be undone. */
  warning?: string;
  field?: { label: string; value: string };
  act: (value: string) => Promise<unknown>;
}

export function Dialog({
  prompt: { title, verb, warning, field, act },
  onClose,
}: {
  prompt: Prompt;
  onClose: () => void;
}) {
  const action = useMutation({ mutationFn: act, onSuccess: onClose });
  return (
    <Modal
      opened
      onClose={onClose}
      title={title}
      centered
      radius="lg"
      padding="lg"
      withCloseButton={false}
      styles={{ title: { fontWeight: 600 } }}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          action.mutate(new FormData(event.currentTarget).get('value') as string);
        }}
      >
        {warning && <Text size="sm">{warning}</Text>}
        {field && (
          <TextInput
            name="value"
            aria-label={field.label}
            defaultValue={field.value}
            maxLength={200}
            required
            data-autofocus
          />
        )}
        {action.error && (
          <Text role="alert" size="sm" c="red" mt="xs">
            {action.error.message}
          </Text>
        )}
        <Group justify="end" gap="xs" mt="lg">
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button type="submit" color={warning ? 'red' : undefined} loading={action.isPending}>
            {verb}
          </Button>
        </Group>
      </form>
    </Modal>
  );
}
