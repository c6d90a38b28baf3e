import type { Bot } from '@gatehouse/config';

/** Where a browser finds the bot, for a link that a command prints. */
export const siteOf = ({ agent }: Bot): string => agent.publicUrl ?? `http://127.0.0.1:${process.env.PORT ?? 3000}`;
