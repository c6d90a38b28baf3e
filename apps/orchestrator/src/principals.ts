import { isDeepStrictEqual } from 'node:util';
import { voterFor } from '@gatehouse/approvals';
import { derivedId, type Envelope, type Sender, type User } from '@gatehouse/core';
import { type Account, Store } from '@gatehouse/store';
import { Workspaces } from '@gatehouse/workspaces';
import { Injectable } from '@nestjs/common';
import type { Incoming } from './incoming.js';

interface Linkable {
  incoming: Incoming;
  account: Account;
  sender: Sender;
}

/** Nothing where the sender's id proves no one person. */
export function accountOf({
  envelope: { workspace, event, caller, mirrored, outreach },
  connection,
}: Incoming): Account | undefined {
  if (
    !connection ||
    caller ||
    mirrored ||
    outreach ||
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
      return account ? { incoming, account, sender: incoming.envelope.event.sender } : [];
    });
    await this.identify(linkable);
    await this.linkByEmail(
      linkable.filter(({ sender, incoming }) => !sender.user && incoming.connection?.config.linksByEmail),
    );
    return all;
  }

  /** Audits a link that has just been made. */
  recordLink({ envelope, workspace }: Incoming, account: Account, user: User, method: 'code' | 'email'): Promise<void> {
    return this.store.audit.record({
      id: derivedId('link', method, envelope.id),
      workspace: workspace.id,
      actor: voterFor(workspace.bot, user),
      action: 'link.create',
      subject: `${account.realm}:${account.senderId}`,
      details: { method },
    });
  }

  private async identify(linkable: Linkable[]): Promise<void> {
    const users = await this.store.people.resolve(linkable.map(({ account }) => account));
    for (const [index, { sender }] of linkable.entries()) sender.user = users[index] ?? undefined;
  }

  private async linkByEmail(unlinked: Linkable[]): Promise<void> {
    const offers = unlinked.flatMap(({ account, sender: { email, name } }) =>
      email ? { ...account, email, label: name } : [],
    );
    if (offers.length === 0) return;
    const made = await this.store.people.linkByEmail(offers);
    // Also where none was made, since another replica may just have made it.
    await this.identify(unlinked);
    for (const account of made) {
      const first = unlinked.find((each) => isDeepStrictEqual(each.account, account));
      if (first?.sender.user) await this.recordLink(first.incoming, account, first.sender.user, 'email');
    }
  }
}
