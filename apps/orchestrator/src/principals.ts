import { voterOf } from '@gatehouse/approvals';
import { derivedId, type Envelope, type User } from '@gatehouse/core';
import { type Account, Store } from '@gatehouse/store';
import { Workspaces } from '@gatehouse/workspaces';
import { Injectable } from '@nestjs/common';
import type { Incoming } from './incoming.js';

/** Nothing where the sender's id proves no one person. */
export function accountOf({
  envelope: { workspace, event, caller, mirrored },
  connection,
}: Incoming): Account | undefined {
  if (
    !connection ||
    caller ||
    mirrored ||
    event.sender.shared ||
    connection.config.channelType.descriptor.trustsSecretHolder
  )
    return undefined;
  return { workspace, realm: connection.config.realm, senderId: event.sender.id };
}

/** Finds out who each event is from, and what they are in its workspace at this moment. */
@Injectable()
export class Principals {
  constructor(
    private readonly workspaces: Workspaces,
    private readonly store: Store,
  ) {}

  /** Leaves out the events of a workspace that has been deleted, and sets aside those of an unknown connection. */
  async resolve(envelopes: Envelope[]): Promise<Incoming[]> {
    const { connections } = this.workspaces;
    // The replica that took it in may have heard of a new connection first.
    if (envelopes.some(({ connection, caller }) => !caller && !connections.get(connection)))
      await this.workspaces.refresh();
    const all: Incoming[] = [];
    for (const envelope of envelopes) {
      const workspace = await this.workspaces.get(envelope.workspace);
      const connection = connections.get(envelope.connection);
      if (workspace && (connection || envelope.caller)) all.push({ envelope, workspace, connection });
      else if (workspace)
        await this.store.messages.setAside(
          JSON.stringify(envelope),
          'Its connection is not known.',
          envelope.connection,
        );
    }

    const linkable = all.flatMap((incoming) => {
      const account = accountOf(incoming);
      return account ? { incoming, account } : [];
    });
    const users = await this.store.people.resolve(linkable.map(({ account }) => account));
    for (const [index, { incoming, account }] of linkable.entries()) {
      const { sender } = incoming.envelope.event;
      sender.user =
        users[index] ?? (sender.email ? await this.linkByEmail(incoming, account, sender.email) : undefined);
    }
    return all;
  }

  private async linkByEmail(
    { envelope, workspace }: Incoming,
    account: Account,
    email: string,
  ): Promise<User | undefined> {
    const { sender } = envelope.event;
    const { people, audit } = this.store;
    const user = await people.linkByEmail(account, email, sender.name);
    // An earlier event of the same batch may have made the link.
    if (!user) return (await people.resolve([account]))[0] ?? undefined;
    await audit.record({
      id: derivedId('link', envelope.id),
      workspace: workspace.id,
      actor: voterOf(workspace.bot, envelope.connection, { ...sender, user }),
      action: 'link.create',
      subject: `${account.realm}:${account.senderId}`,
      details: { method: 'email' },
    });
    return user;
  }
}
