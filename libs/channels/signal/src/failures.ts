import { ChannelFailure, NeedsOperator } from '@gatehouse/core';

export interface RpcError {
  code?: number;
  message?: string;
  data?: { response?: { results?: SendResult[] } } | null;
}

interface SendResult {
  type?: string;
  retryAfterSeconds?: number;
  token?: string;
}

const USER_ERROR = -1;
const UNTRUSTED_KEY = -4;
const RATE_LIMIT = -5;
const INVALID_REQUEST = -32_600;
const INVALID_PARAMS = -32_602;

const WRONG_ACCOUNT = 'Check that the daemon runs this account: "signal-cli listAccounts" names those that it has.';
const WRONG_SERVER = 'Check that httpUrl is that of "signal-cli daemon --http", and not of signal-cli-rest-api.';
const STATUS_ADVICE: Record<number, string> = {
  400: WRONG_ACCOUNT,
  421: 'The daemon takes only the host and port that it is bound to. Use those in httpUrl.',
};

export const wrongSetUp = (status: number): NeedsOperator =>
  new NeedsOperator(`signal-cli answered ${status}`, STATUS_ADVICE[status] ?? WRONG_SERVER);

export const notTheDaemon = (): ChannelFailure =>
  new ChannelFailure('retry', `The answer is not signal-cli's. ${WRONG_SERVER}`);

/** The daemon reports its errors with status 200, so any other is a matter of set-up, or comes from a proxy. */
export function failureOfStatus(status: number): ChannelFailure {
  if (status >= 500 || status < 300) return new ChannelFailure('uncertain', `signal-cli gave no result (${status})`);
  return status === 429 ? new ChannelFailure('retry', 'signal-cli answered 429') : wrongSetUp(status);
}

export function failureOfError(method: string, { code, message = '', data }: RpcError): ChannelFailure {
  const results = data?.response?.results ?? [];
  const types = [...new Set(results.map(({ type }) => type))];
  const cause = `signal-cli answered ${method} with ${code} (${[message, ...types].join(', ')})`;

  const limited = results.filter(({ type }) => type === 'RATE_LIMIT_FAILURE');
  if (code === RATE_LIMIT || limited.length > 0) return rateLimit(cause, limited);
  if (types.includes('NETWORK_FAILURE')) return new ChannelFailure('retry', cause);
  if (code === UNTRUSTED_KEY || types.includes('IDENTITY_FAILURE')) {
    return new ChannelFailure('rejected', `${cause}. Their safety number has changed: accept it with "trust".`);
  }
  if (code === INVALID_PARAMS) return new NeedsOperator(cause, WRONG_ACCOUNT);
  if (/Authorization ?failed/i.test(message)) {
    return new NeedsOperator(cause, 'Register or link the account again.');
  }
  const isRefusal = code === USER_ERROR || code === INVALID_REQUEST || message.includes('AttachmentInvalidException');
  return new ChannelFailure(isRefusal ? 'rejected' : 'uncertain', cause);
}

function rateLimit(cause: string, results: SendResult[]): ChannelFailure {
  const seconds = Math.max(0, ...results.map(({ retryAfterSeconds }) => retryAfterSeconds ?? 0));
  const challenge = results.find(({ token }) => token)?.token;
  const advice = challenge ? `. To end the wait, solve a captcha for "submitRateLimitChallenge" (${challenge}).` : '';
  return new ChannelFailure('retry', cause + advice, { retryAfterMs: seconds * 1000 || undefined });
}
