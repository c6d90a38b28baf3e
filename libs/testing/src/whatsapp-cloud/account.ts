export const ACCESS_TOKEN = 'EAAG-access-token-for-the-fake-only';
export const APP_SECRET = 'app-secret-for-the-fake-only';
export const VERIFY_TOKEN = 'verify-token-for-the-fake-only';

/** Chats are one to one, so a thread's number picks the person. */
export const phoneOf = (person: number) => String(447700900000 + person);
export const userIdOf = (person: number) => `GB.${person}00Abc`;

export const personWith = (id = ''): number | undefined =>
  Array.from({ length: 1000 }, (_, person) => person).find((person) =>
    [phoneOf(person), userIdOf(person)].includes(id),
  );
