import { type ChannelType, hasHubSignature, type InboundMessage, type Parsed } from '@gatehouse/core';
import { addressOf } from './address.js';
import { createAuth } from './auth.js';
import { createCatchUp } from './catch-up/index.js';
import { Collaborators } from './collaborators.js';
import { descriptor } from './descriptor.js';
import { diagnose } from './diagnose.js';
import { ownLogin } from './identity.js';
import { parseWebhook } from './parse.js';
import { format } from './render.js';
import { Repositories } from './repositories.js';
import { edit, findSent, PACE, send } from './send.js';

const received = (message?: InboundMessage): Parsed => ({ events: message ? [message] : [], answer: { status: 200 } });

const github: ChannelType<typeof descriptor.settings.shape> = {
  descriptor,
  create(context) {
    const auth = createAuth(context);
    const collaborators = new Collaborators(auth, context);
    const repositories = new Repositories(context);
    // Operators also write it as `@name` or `name[bot]`.
    const botName = () => context.credential('botName').replace(/^@|\[bot\]$/g, '');
    return {
      webhook: {
        patienceMs: 10_000,
        verify: (request) => hasHubSignature(request, context.credential('webhookSecret')),
        parse(request) {
          const { repository, at, message } = parseWebhook(request, botName().toLowerCase()) ?? {};
          if (repository && !auth.isApp()) repositories.note(repository, at);
          return message && collaborators.areWanted
            ? collaborators.vouchOrDoubt(message).then(received)
            : received(message);
        },
      },
      catchUp: createCatchUp({ context, auth, collaborators, repositories, botName: () => botName().toLowerCase() }),
      format,
      send: (message) => send(auth, message),
      edit: (sent, message) => edit(auth, sent, message),
      findSent: (message, since) => findSent(auth, message, since),
      async probe() {
        await ownLogin(auth);
      },
      diagnose: () => diagnose(auth, context, botName),
      pace: () => PACE,
      addressOf,
      isPublic: (to) => to.isPublic === true,
      keywordPrefix: () => `@${botName()} `,
    };
  },
};

export default github;
