import { pbkdf2, timingSafeEqual } from 'node:crypto';
import { promisify } from 'node:util';
import type { WebUser } from '@gatehouse/config';
import { sameSecret } from '@gatehouse/core';

// Worked through when there is no hash to check, so that the time taken does not tell who has an account.
const DECOY = `pbkdf2$210000$salt$${'0'.repeat(64)}`;

const isHex = (text: string) => /^([\da-f]{2})+$/i.test(text);

async function matchesHash(password: string, hash: string): Promise<boolean> {
  const [, iterations, salt = '', digest = ''] = hash.split('$');
  const encoding = isHex(digest) ? 'hex' : 'base64';
  const expected = Buffer.from(digest, encoding);
  const derived = await promisify(pbkdf2)(
    password,
    Buffer.from(salt, encoding),
    Number(iterations),
    expected.length,
    'sha256',
  );
  return timingSafeEqual(derived, expected);
}

export async function isPasswordOf(user: WebUser | undefined, password: string): Promise<boolean> {
  const matches = await matchesHash(password, user?.passwordHash ?? DECOY);
  if (user?.passwordHash) return matches;
  const expected = user?.password?.read();
  return expected !== undefined && sameSecret(password, expected);
}
