import { codeOf, messageOf } from '@gatehouse/core';
import { redact } from '@gatehouse/telemetry';
import { ProtocolError, SdkError, SdkErrorCode, SdkHttpError } from '@modelcontextprotocol/client';
import { STREAM_CUT } from './cut-requests.js';

const NEVER_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT'];
const UNREADABLE = [
  SdkErrorCode.InvalidResult,
  SdkErrorCode.UnsupportedResultType,
  SdkErrorCode.CapabilityNotSupported,
];
// The protocol asks for 404. Many servers answer 400.
const UNKNOWN_SESSION = [400, 404];
const LONGEST_CAUSE = 500;

function chainOf(error: unknown): unknown[] {
  const cause = (error as Error | undefined)?.cause;
  return cause ? [error, ...chainOf(cause)] : [error];
}

/** For the log. */
export function causeOf(error: unknown): string {
  const status = error instanceof SdkHttpError ? `HTTP ${error.status}: ` : '';
  return redact(status + messageOf(chainOf(error).at(-1))).slice(0, LONGEST_CAUSE);
}

/** What became of a request that failed. Only an `unsent` or `forgotten` one is safe to send again. */
export function outcomeOf(error: unknown, hasSessionId: boolean) {
  if (error instanceof ProtocolError) return error.code === STREAM_CUT ? 'unknown' : 'answered';
  if (error instanceof SdkHttpError && error.status < 500 && error.status !== 408) {
    return hasSessionId && UNKNOWN_SESSION.includes(error.status) ? 'forgotten' : 'refused';
  }
  if (error instanceof SdkError && UNREADABLE.includes(error.code)) return 'unreadable';
  return chainOf(error).some((each) => NEVER_CONNECTED.includes(codeOf(each) ?? '')) ? 'unsent' : 'unknown';
}
