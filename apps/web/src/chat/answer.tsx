import { Loader } from '@mantine/core';
import { IconArrowsMinimize, IconBulb, IconChevronRight, IconRefresh, IconTool } from '@tabler/icons-react';
import { memo, type ReactNode } from 'react';
import { CopyButton } from '../shared/copy-button.js';
import { Markdown } from '../shared/markdown.js';
import { look } from './api.js';
import { Attachments } from './attachments.js';
import classes from './conversation.module.css';
import { IconButton } from './icon-button.js';
import type { Answer, ToolCall } from './types.js';
import type { LiveAnswer } from './use-live-answer.js';

const TOOL_STATES = { waiting: 'Waiting', running: 'Running', done: 'Done', failed: 'No result' };

interface Props {
  answer: Answer;
  /** Present while its turn is open. */
  live?: LiveAnswer;
  onRetry?: (id: string) => Promise<boolean>;
}

export function Status({ children }: { children: string }) {
  return (
    <p className={classes.status}>
      <Loader type="dots" size={20} color="currentColor" aria-hidden />
      {children}
    </p>
  );
}

function Fold({
  kind,
  icon,
  label,
  children,
}: {
  kind: string;
  icon: ReactNode;
  label: ReactNode;
  children: ReactNode;
}) {
  return (
    <details className={classes.fold} data-kind={kind}>
      <summary>
        {icon}
        {label}
        <IconChevronRight size={14} className={classes.chevron} aria-hidden />
      </summary>
      <div>{children}</div>
    </details>
  );
}

function indented(json: string): string {
  try {
    return JSON.stringify(JSON.parse(json), null, 2);
  } catch {
    return json;
  }
}

function ToolFold({ call }: { call: ToolCall }) {
  const label = (
    <>
      <code>{call.name}</code>
      <small data-state={call.state}>{TOOL_STATES[call.state]}</small>
    </>
  );
  return (
    <Fold kind="tool" icon={<IconTool size={15} aria-hidden />} label={label}>
      <small>Input</small>
      <pre tabIndex={0}>{indented(call.arguments)}</pre>
      {call.result !== undefined && (
        <>
          <small>Result</small>
          <pre tabIndex={0}>{indented(call.result)}</pre>
        </>
      )}
    </Fold>
  );
}

function Usage({ usage: { inputTokens, outputTokens } }: Pick<Answer, 'usage'>) {
  if (inputTokens + outputTokens === 0) return null;
  return (
    <small>
      {inputTokens.toLocaleString()} tokens in · {outputTokens.toLocaleString()} out
    </small>
  );
}

export const AnswerView = memo(({ answer, live, onRetry }: Props) => {
  const { id, state, content, notice, cause } = answer;
  const text = live && live.text.length > content.length ? live.text : content;
  const reasoning = [answer.reasoning, live?.reasoning].filter(Boolean).join('\n\n');

  if (answer.role === 'summary' && state === 'answered') {
    return (
      <Fold
        kind="summary"
        icon={<IconArrowsMinimize size={15} aria-hidden />}
        label="Older messages were compacted into a summary"
      >
        <Markdown>{text}</Markdown>
      </Fold>
    );
  }

  return (
    <article className={classes.answer} aria-label={look.title} aria-busy={live !== undefined}>
      {reasoning && (
        <Fold kind="reasoning" icon={<IconBulb size={15} aria-hidden />} label="Reasoning">
          <Markdown>{reasoning}</Markdown>
        </Fold>
      )}
      <div className={classes.tools}>
        {answer.toolCalls.map((call, index) => (
          <ToolFold key={index} call={call} />
        ))}
      </div>
      {text && (
        <div className={classes.said}>
          <Markdown>{text}</Markdown>
        </div>
      )}
      <Attachments files={answer.files} />
      {state === 'failed' && (
        <p className={classes.error}>
          {notice} {cause && `Cause: ${cause}.`}
        </p>
      )}
      {live && state !== 'waiting' && <Status>{live.isCutOff ? 'Reconnecting' : text ? '' : 'Thinking'}</Status>}
      {!live && (
        <div className={classes.actions}>
          {text && <CopyButton text={text} label="Copy answer" />}
          {onRetry && (
            <IconButton label="Retry" onClick={() => void onRetry(id)}>
              <IconRefresh size={16} />
            </IconButton>
          )}
          {state === 'cancelled' && <small>Stopped</small>}
          <Usage usage={answer.usage} />
        </div>
      )}
    </article>
  );
});
