import { ActionIcon, Button, Title, VisuallyHidden } from '@mantine/core';
import { IconArrowDown } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { useCallback } from 'react';
import { Markdown } from '../shared/markdown.js';
import { Loaded } from '../shared/states.js';
import { AnswerView, Status } from './answer.js';
import { look, post } from './api.js';
import { ApprovalCard } from './approval-card.js';
import { inline } from './attachments.js';
import { BrandMark } from './brand-mark.js';
import { Composer, type Draft } from './composer.js';
import classes from './conversation.module.css';
import { QuestionView } from './question.js';
import type { History } from './types.js';
import { NO_HISTORY, openAnswerIn, reread, useHistory } from './use-conversation.js';
import { useFollowBottom } from './use-follow-bottom.js';
import { useLiveAnswer } from './use-live-answer.js';

interface Props {
  id: string;
  isBegun: boolean;
  onBegun: () => void;
  description?: string;
  compacting?: { isPending: boolean; error: Error | null; reset: () => void };
}

function Welcome({ description, onPick }: { description?: string; onPick: (text: string) => void }) {
  return (
    <div className={classes.welcome}>
      <BrandMark size={52} />
      <Title order={2}>How can I help?</Title>
      <Markdown>{look.welcome ?? description ?? ''}</Markdown>
      <div className={classes.suggestions}>
        {look.suggestions?.map((text) => (
          <button key={text} type="button" onClick={() => onPick(text)}>
            {text}
          </button>
        ))}
      </div>
    </div>
  );
}

/** For a screen reader, which would be swamped by an answer as it grows. */
function announcementOf(history: History): string {
  const last = history.messages.at(-1);
  if (history.pendingActions.length > 0) return 'Your approval is needed.';
  if (openAnswerIn(history)) return 'Answering.';
  return last?.role === 'assistant' ? `Answer ${last.state === 'answered' ? 'complete' : 'ended'}.` : '';
}

export function Conversation({ id, isBegun, onBegun, description, compacting }: Props) {
  const { query, showEarlier } = useHistory(id, isBegun);
  const history = query.data ?? NO_HISTORY;
  const { messages, pendingActions } = history;
  const open = openAnswerIn(history);
  const live = useLiveAnswer(id, open?.state === 'waiting' ? undefined : open?.id);
  const { viewport, content, onScroll, onClick, isAway, toBottom } = useFollowBottom();

  const send = useMutation({
    mutationFn: async ({ text, files }: Draft) =>
      post<{ messageId: string }>('send', { threadId: id, input: text, files: await Promise.all(files.map(inline)) }),
    onMutate: () => {
      compacting?.reset();
      toBottom();
    },
    onSuccess: () => reread(id),
    networkMode: 'always',
  });
  const act = useMutation({
    mutationFn: ({ route, ...body }: { route: string; messageId?: string; input?: string }) =>
      post(route, { threadId: id, ...body }),
    onSettled: () => reread(id),
    networkMode: 'always',
  });
  const { mutateAsync: run } = act;
  const replace = useCallback(
    (messageId: string, input?: string) =>
      run({ route: 'replace', messageId, input }).then(
        () => true,
        () => false,
      ),
    [run],
  );
  const submit = (draft: Draft) =>
    new Promise<boolean>((resolve) => {
      act.reset();
      send.mutate(draft, {
        onSuccess: () => !isBegun && onBegun(),
        onSettled: (_answer, error) => resolve(!error),
      });
    });

  // What was just sent shows at once, and until the server's copy of it does.
  const isOnItsWay = send.isPending || (send.isSuccess && query.isPlaceholderData);
  const sent = isOnItsWay ? send.variables : undefined;
  const hasArrived = messages.findLast(({ role }) => role === 'user')?.content === sent?.text && open !== undefined;
  const canChange = !open && !sent && !act.isPending;
  const turnIds = new Set(messages.flatMap((each) => (each.role === 'user' || each.compacted ? [] : each.id)));
  const last = messages.at(-1);
  const lastHasQuestion = messages.some((each) => each.role === 'user' && each.id === last?.id);

  return (
    <>
      <div
        ref={viewport}
        onScroll={onScroll}
        onClick={onClick}
        className={classes.viewport}
        tabIndex={0}
        role="region"
        aria-label="Messages"
      >
        <div ref={content} className={classes.column}>
          <Loaded query={query}>
            {() => (
              <>
                {history.hasEarlier && (
                  <Button variant="default" size="xs" mx="auto" onClick={showEarlier}>
                    Show earlier messages
                  </Button>
                )}
                {messages.length === 0 && !sent && (
                  <Welcome description={description} onPick={(text) => void submit({ text, files: [] })} />
                )}
                {messages.map((message) =>
                  message.role === 'user' ? (
                    <QuestionView
                      key={`q${message.id}`}
                      question={message}
                      onEdit={canChange && turnIds.has(message.id) ? replace : undefined}
                    />
                  ) : (
                    <AnswerView
                      key={message.id}
                      answer={message}
                      live={message === open ? live : undefined}
                      onRetry={canChange && message === last && lastHasQuestion ? replace : undefined}
                    />
                  ),
                )}
                {sent && !hasArrived && (
                  <QuestionView question={{ id: '', role: 'user', content: sent.text, files: sent.files }} />
                )}
                {pendingActions.map((action) => (
                  <ApprovalCard key={action.code} conversationId={id} action={action} />
                ))}
                {history.awaitsOutcome && (
                  <Status>Waiting for a person to decide. The outcome will appear here.</Status>
                )}
                {compacting?.isPending && !open && <Status>Compacting</Status>}
              </>
            )}
          </Loaded>
        </div>
      </div>
      <div className={classes.foot}>
        {isAway && (
          <ActionIcon
            variant="default"
            radius="xl"
            size="lg"
            className={classes.toBottom}
            aria-label="Go to the latest message"
            onClick={toBottom}
          >
            <IconArrowDown size={18} />
          </ActionIcon>
        )}
        <Composer
          mode={open?.state === 'waiting' ? 'waiting' : open ? 'steer' : 'send'}
          error={(act.error ?? send.error ?? compacting?.error)?.message}
          onSubmit={submit}
          onStop={() => act.mutate({ route: 'cancel' })}
        />
      </div>
      <VisuallyHidden role="status">{announcementOf(history)}</VisuallyHidden>
    </>
  );
}
