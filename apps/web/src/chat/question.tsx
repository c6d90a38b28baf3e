import { Button, Group, Text, Textarea } from '@mantine/core';
import { IconPencil } from '@tabler/icons-react';
import { memo, useState } from 'react';
import { Attachments } from './attachments.js';
import { submitOnEnter } from './composer.js';
import classes from './conversation.module.css';
import { IconButton } from './icon-button.js';
import type { Question } from './types.js';

interface Props {
  question: Question;
  /** Absent while it cannot be edited. */
  onEdit?: (id: string, text: string) => Promise<boolean>;
}

export const QuestionView = memo(({ question: { id, content, files }, onEdit }: Props) => {
  const [edited, setEdited] = useState<string>();

  if (edited !== undefined) {
    return (
      <form
        className={classes.composer}
        onSubmit={(event) => {
          event.preventDefault();
          if (edited.trim()) void onEdit?.(id, edited);
        }}
        onKeyDown={({ key }) => key === 'Escape' && setEdited(undefined)}
      >
        <Textarea
          aria-label="Edited message"
          variant="unstyled"
          size="md"
          autosize
          autoFocus
          value={edited}
          onChange={(event) => setEdited(event.currentTarget.value)}
          onKeyDown={submitOnEnter}
        />
        <Group className={classes.composerBar} wrap="nowrap">
          <Text size="xs" c="dimmed" flex={1}>
            This replaces all that follows.
          </Text>
          <Button variant="default" size="compact-md" onClick={() => setEdited(undefined)}>
            Cancel
          </Button>
          <Button type="submit" size="compact-md" disabled={!onEdit || !edited.trim()}>
            Save and send
          </Button>
        </Group>
      </form>
    );
  }

  return (
    <article className={classes.question} aria-label="You">
      <Attachments files={files} />
      {content && (
        <div className={classes.questionLine}>
          {onEdit && (
            <IconButton label="Edit" className={classes.onHover} onClick={() => setEdited(content)}>
              <IconPencil size={16} />
            </IconButton>
          )}
          <p>{content}</p>
        </div>
      )}
    </article>
  );
});
