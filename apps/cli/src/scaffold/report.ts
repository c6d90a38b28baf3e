import type { BotFolder } from './bot-folder.js';

export const startStep = (folder: BotFolder): string => `Start the bot, or restart it: ${folder.command('up')}`;

/** The last words of `init` and `add`. They are not boxed or wrapped, so that commands can be copied. */
export function report(done: string[], steps: string[]): void {
  console.log(['', ...done, '', 'Next:', ...steps.map((step, index) => `  ${index + 1}. ${step}`)].join('\n'));
}
