export interface SignalUser {
  uuid: string;
  number: string | null;
  name: string;
}

export const BOT = { uuid: 'b0700000-0000-4000-8000-000000000000', number: '+15550100', name: 'Bot' };

export const person = (from: number): SignalUser => ({
  uuid: `00000000-0000-4000-8000-${String(from).padStart(12, '0')}`,
  number: `+1555020${from}`,
  name: `Person ${from}`,
});

export const groupIdOf = (thread: number): string => Buffer.from(`group ${thread}`.padEnd(32, '?')).toString('base64');
