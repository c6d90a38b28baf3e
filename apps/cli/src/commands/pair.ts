import { type AdminOptions, idOfMember, operate } from '../hosting/operator.js';
import { howToPair } from '../terminal/pairing.js';

export async function pair(folder: string, options: AdminOptions & { member?: string }): Promise<void> {
  await using operator = await operate(folder, options);
  const member = options.member === undefined ? undefined : await idOfMember(operator, options.member);
  const offer = await operator.call('POST /workspaces/:workspace/link-codes', { body: { member } });
  operator.print(offer, howToPair(offer, member ? 'that member' : 'the owner'));
}
