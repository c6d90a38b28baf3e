import { BrokerUnavailable } from '@gatehouse/bus';
import { BadInput, ChannelFailure, type Log, messageOf } from '@gatehouse/core';
import { type ArgumentsHost, type ExceptionFilter, HttpException } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { MAX_BODY_BYTES } from './server.js';

/** An answer other than success, whose message the caller may read. */
export class Refused extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }
}

export function refusalOf(error: unknown, log: Log): Refused {
  if (error instanceof Refused) return error;
  if (error instanceof BadInput) return new Refused(400, error.message);
  if (error instanceof ChannelFailure) log.warn({ error: error.message }, 'A channel could not take a request');
  if (error instanceof BrokerUnavailable || error instanceof ChannelFailure)
    return new Refused(503, 'The message could not be stored. Send it again.');
  const status = error instanceof HttpException ? error.getStatus() : (error as { statusCode?: number }).statusCode;
  if (status === 404) return new Refused(404, 'There is no such route.');
  if (status === 413) return new Refused(413, `The body is larger than ${MAX_BODY_BYTES / 1024 ** 2} MiB.`);
  if (status && status < 500) return new Refused(status, messageOf(error));
  log.error({ error: messageOf(error) }, 'A request failed');
  return new Refused(500, 'The request failed. The log has the cause.');
}

/** Gives every failure of every route one shape. */
export class ErrorFilter implements ExceptionFilter {
  constructor(private readonly log: Log) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const { status, message, headers } = refusalOf(error, this.log);
    void host
      .switchToHttp()
      .getResponse<FastifyReply>()
      .code(status)
      .headers(headers)
      .send({ error: message, success: false });
  }
}
