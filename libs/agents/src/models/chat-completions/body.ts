import { type Headers, isObject, type ModelReply, parseJson } from '@gatehouse/core';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { endlessAnswer, httpFailure, incompleteAnswer, reportedFailure, unreadableAnswer } from '../failures.js';
import { MAX_OUTPUT_LENGTH } from '../output.js';
import type { Completion } from './completion.js';

const MAX_ERROR_LENGTH = 16 * 1024;
const STREAM_OPENING = /^(?:data|event|id|retry)?:/;
const OPENING_LENGTH = 'retry:'.length;

/** Reads the body of one response. Both methods throw the call's failure. */
export interface BodyReader {
  /** Returns the reply as soon as it is whole. */
  feed(text: string): ModelReply | undefined;
  end(): ModelReply;
}

export function bodyReader(status: number, headers: Headers, completion: Completion): BodyReader {
  return status >= 300 ? errorReader(status, headers) : answerReader(headers, completion);
}

/** Looks at how the body opens, since servers and proxies get the content type wrong in both directions. */
function answerReader(headers: Headers, completion: Completion): BodyReader {
  let opening = '';
  let reader: BodyReader | undefined;
  const choose = () => {
    const claimsStream = headers['content-type']?.includes('text/event-stream');
    const isStream = claimsStream ? !opening.startsWith('{') : STREAM_OPENING.test(opening);
    return isStream ? streamReader(completion) : wholeReader(completion);
  };
  return {
    feed(text) {
      if (reader) return reader.feed(text);
      opening = (opening + text).trimStart();
      if (opening.length < OPENING_LENGTH) return undefined;
      reader = choose();
      return reader.feed(opening);
    },
    end: () => (reader ?? choose()).end(),
  };
}

function errorReader(status: number, headers: Headers): BodyReader {
  let body = '';
  return {
    feed(text) {
      body += text;
      return body.length > MAX_ERROR_LENGTH ? this.end() : undefined;
    },
    end() {
      throw httpFailure(status, headers, body);
    },
  };
}

function wholeReader(completion: Completion): BodyReader {
  let body = '';
  return {
    feed(text) {
      body += text;
      if (body.length > MAX_OUTPUT_LENGTH) throw endlessAnswer();
      return undefined;
    },
    end() {
      const whole = parseJson(body);
      if (!isObject(whole)) throw unreadableAnswer(body);
      completion.add(whole);
      if (!Array.isArray(whole.choices) || whole.choices.length === 0) throw unreadableAnswer(body);
      return completion.reply();
    },
  };
}

function streamReader(completion: Completion): BodyReader {
  let reply: ModelReply | undefined;
  let ended = false;

  function onEvent({ event, data }: EventSourceMessage) {
    if (reply || !data) return;
    if (data.startsWith('[DONE]')) {
      reply = completion.reply();
      return;
    }
    const chunk = parseJson(data);
    if (event === 'error') throw reportedFailure(isObject(chunk) ? (chunk.error ?? chunk) : data);
    if (isObject(chunk)) completion.add(chunk);
    else if (!ended && event !== 'ping') throw unreadableAnswer(data);
  }

  const parser = createParser({
    onEvent,
    maxBufferSize: MAX_OUTPUT_LENGTH,
    onError(error) {
      if (error.type === 'max-buffer-size-exceeded') throw endlessAnswer();
    },
  });
  return {
    feed(text) {
      parser.feed(text);
      return reply;
    },
    end() {
      ended = true;
      // Some servers leave out the blank line after their last event.
      parser.feed('\n\n');
      if (!reply && !completion.finishReason) throw incompleteAnswer();
      return reply ?? completion.reply();
    },
  };
}
