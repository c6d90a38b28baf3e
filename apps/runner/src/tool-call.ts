import { untilAborted } from '@gatehouse/agents';
import { messageOf, type Tool, type ToolContext } from '@gatehouse/core';
import { redact } from '@gatehouse/telemetry';

export interface CallLimits {
  seconds: number;
  characters: number;
  /** The tool is asked to stop, and its result is still awaited. */
  stop: AbortSignal;
  /** The result is no longer awaited. */
  abandon: AbortSignal;
}

function capped(text: string, characters: number): string {
  if (text.length <= characters) return text;
  return `${text.slice(0, characters).toWellFormed()}\n[Cut: ${text.length - characters} more characters.]`;
}

/** Bounds a bot's own code, which may hang, throw anything, or quote a secret. Throws only when it is abandoned. */
export async function guarded<T>(
  limits: CallLimits,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<{ value: T; error?: undefined } | { error: string }> {
  const overtime = new AbortController();
  const tooLong = new Error(`It did not finish within ${limits.seconds} s. Whether it had any effect is unknown.`);
  const timer = setTimeout(() => overtime.abort(tooLong), limits.seconds * 1000);
  try {
    const signal = AbortSignal.any([overtime.signal, limits.stop, limits.abandon]);
    return { value: await untilAborted(AbortSignal.any([overtime.signal, limits.abandon]), work(signal)) };
  } catch (error) {
    limits.abandon.throwIfAborted();
    return { error: capped(redact(messageOf(error)), limits.characters) };
  } finally {
    clearTimeout(timer);
  }
}

export async function callTool(
  tool: Tool,
  input: unknown,
  context: Omit<ToolContext, 'signal'>,
  limits: CallLimits,
): Promise<{ text: string; isError?: true }> {
  const seconds = tool.timeoutSeconds ?? limits.seconds;
  const result = await guarded({ ...limits, seconds }, (signal) => tool.run(input, { ...context, signal }));
  if (result.error !== undefined) return { text: `The tool failed: ${result.error}`, isError: true };
  return { text: capped(redact(result.value), limits.characters) };
}
