import { type Log, messageOf } from '@gatehouse/core';

/** Resolves at the first request to stop. It listens from now on, so that a stop during start-up is orderly too. */
export function whenToldToStop(log: Log): Promise<void> {
  // A promise that a bot's own code left unhandled must not end every other thread's turn.
  process.on('unhandledRejection', (error) =>
    log.error(
      { error: (error as Error | undefined)?.stack ?? messageOf(error) },
      'A promise was rejected and not handled',
    ),
  );
  return new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => resolve());
  });
}
