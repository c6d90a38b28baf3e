import { Button, FileButton, Textarea } from '@mantine/core';
import { IconArrowUp, IconPaperclip, IconPlayerStopFilled } from '@tabler/icons-react';
import { type KeyboardEvent, useRef, useState } from 'react';
import { look } from './api.js';
import { Attachments, MAX_FILE_MEGABYTES } from './attachments.js';
import classes from './conversation.module.css';
import { IconButton } from './icon-button.js';

export interface Draft {
  text: string;
  files: File[];
}

interface Props {
  /** `waiting` is for a decision, and nothing can be sent until it is made. */
  mode: 'send' | 'steer' | 'waiting';
  error?: string;
  /** False when it was not sent. */
  onSubmit: (draft: Draft) => Promise<boolean>;
  onStop: () => void;
}

const PLACEHOLDERS = {
  send: look.placeholder ?? `Message ${look.title}`,
  steer: 'Add something while it answers',
  waiting: 'Decide the request above to go on',
};

/** Enter sends, unless it comes with Shift or ends the composing of a character. */
export function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

export function Composer({ mode, error, onSubmit, onStop }: Props) {
  const [text, setText] = useState('');
  const [files, setFiles] = useState<File[]>([]);
  const [fileError, setFileError] = useState<string>();
  const box = useRef<HTMLTextAreaElement>(null);
  const resetPicker = useRef<() => void>(null);
  const sending = useRef<Promise<unknown>>(null);
  const canSend = mode !== 'waiting' && (text.trim() !== '' || files.length > 0);

  function attach(added: File[]) {
    const all = [...files, ...added];
    const fits = all.reduce((sum, { size }) => sum + size, 0) <= MAX_FILE_MEGABYTES * 1024 ** 2;
    setFileError(fits ? undefined : `The files of one message may have ${MAX_FILE_MEGABYTES} MB in all.`);
    if (fits) setFiles(all);
    resetPicker.current?.();
  }

  async function submit() {
    if (!canSend) return;
    setText('');
    setFiles([]);
    setFileError(undefined);
    box.current?.focus();
    // One after another, so that quick messages keep their order.
    sending.current = Promise.resolve(sending.current).then(() => onSubmit({ text, files }));
    if (await sending.current) return;
    setText((typed) => (typed ? `${text}\n${typed}` : text));
    setFiles((picked) => [...files, ...picked]);
  }

  return (
    <>
      {(fileError ?? error) && (
        <p role="alert" className={classes.error}>
          {fileError ?? error}
        </p>
      )}
      <form
        className={classes.composer}
        onSubmit={(event) => {
          event.preventDefault();
          void submit();
        }}
        onDragOver={(event) => event.preventDefault()}
        onDrop={(event) => {
          if (event.dataTransfer.files.length === 0) return;
          event.preventDefault();
          attach([...event.dataTransfer.files]);
        }}
      >
        <Attachments files={files} onRemove={(index) => setFiles(files.toSpliced(index, 1))} />
        <Textarea
          ref={box}
          aria-label="Message"
          placeholder={PLACEHOLDERS[mode]}
          variant="unstyled"
          size="md"
          autosize
          maxRows={10}
          autoFocus={matchMedia('(hover: hover)').matches}
          value={text}
          onChange={(event) => setText(event.currentTarget.value)}
          onKeyDown={submitOnEnter}
          onPaste={({ clipboardData }) => !clipboardData.getData('text') && attach([...clipboardData.files])}
        />
        <div className={classes.composerBar}>
          <FileButton multiple onChange={attach} resetRef={resetPicker}>
            {(props) => (
              <IconButton label="Attach files" size="lg" ml={-6} mr="auto" {...props}>
                <IconPaperclip size={18} />
              </IconButton>
            )}
          </FileButton>
          {mode !== 'send' && (
            <Button
              variant="default"
              size="compact-md"
              leftSection={<IconPlayerStopFilled size={12} />}
              onClick={() => {
                onStop();
                box.current?.focus();
              }}
            >
              Stop
            </Button>
          )}
          <Button type="submit" size="compact-md" disabled={!canSend} rightSection={<IconArrowUp size={16} />}>
            {mode === 'steer' ? 'Steer' : 'Send'}
          </Button>
        </div>
      </form>
      {look.footer && <p className={classes.footer}>{look.footer}</p>}
    </>
  );
}
