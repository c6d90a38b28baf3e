import type { ChatAddress } from '@gatehouse/config';
import { BadInput, localNameOf, threadIdOf, type ThreadRef, type User, workspaceOf } from '@gatehouse/core';
import type { Destination, Store } from '@gatehouse/store';
import type { Connection } from './connection.js';
import type { Connections } from './connections.js';

export type ResolvedAddress = Destination & { thread: ThreadRef; owner?: User };

function chatOn({ name, channel, config }: Connection, chat: string): ResolvedAddress {
  const form = config.channelType.descriptor.chat;
  if (!form || !channel.addressOf) throw new BadInput(`Nothing can be sent unasked on ${localNameOf(name)}.`);
  if (!form.pattern.test(chat)) throw new BadInput(`That names no chat on ${localNameOf(name)}. Write ${form.hint}.`);
  const { thread, address } = channel.addressOf(chat);
  return { connection: name, threadId: threadIdOf(name, thread.key), thread, address };
}

/** Where an address leads now. The owner's is their direct chat on the first connection where they are linked. Throws `BadInput`. */
export async function resolveAddress(
  { connections, store }: { connections: Connections; store: Pick<Store, 'people'> },
  workspace: string,
  to: ChatAddress,
): Promise<ResolvedAddress> {
  const own = (connection?: Connection) => connection !== undefined && workspaceOf(connection.name) === workspace;
  if (to !== 'owner') {
    const connection = connections.get(to.connection);
    if (!connection || !own(connection)) throw new BadInput('There is no such connection.');
    return chatOn(connection, to.chat);
  }
  const owner = await store.people.ownerOf(workspace);
  for (const connection of connections.all().filter(own)) {
    const { realm, channelType } = connection.config;
    const senderId = owner?.accounts.find((account) => account.startsWith(`${realm}:`))?.slice(realm.length + 1);
    const chat = senderId && channelType.descriptor.chat?.directWith?.(senderId);
    if (chat) return { ...chatOn(connection, chat), owner };
  }
  throw new BadInput('The owner has linked no account that can be written to. Run "gatehouse pair".');
}
