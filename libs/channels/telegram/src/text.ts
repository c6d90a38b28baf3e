import type { Message, MessageEntity, User } from '@grammyjs/types';

export type Bot = Pick<User, 'id' | 'username'>;

export interface Reading {
  /** Without the bot's name, and with the URL of each hidden link. */
  text: string;
  namesBot: boolean;
  commandsAnotherBot: boolean;
}

/** Reads a text or a caption by its entities. The same characters in code or in an address name nobody. */
export function readText(bot: Bot, message: Message): Reading {
  const source = message.text ?? message.caption ?? '';
  const reading = { text: '', namesBot: false, commandsAnotherBot: false };
  let position = 0;

  for (const entity of message.entities ?? message.caption_entities ?? []) {
    if (entity.offset < position) continue;
    const end = entity.offset + entity.length;
    const covered = source.slice(entity.offset, end);

    if (entity.type === 'text_link') {
      reading.text += source.slice(position, end) + (covered === entity.url ? '' : ` (${entity.url})`);
      position = end;
    } else if (mentions(bot, entity, covered)) {
      reading.namesBot = true;
      reading.text += source.slice(position, entity.offset);
      position = end + (/^[,:]? +/.exec(source.slice(end))?.[0].length ?? 0);
    } else if (entity.type === 'bot_command' && covered.includes('@')) {
      const nameStart = covered.indexOf('@');
      if (isUsernameOf(bot, covered.slice(nameStart))) {
        reading.namesBot = true;
        reading.text += source.slice(position, entity.offset + nameStart);
        position = end;
      } else if (entity.offset === 0) {
        reading.commandsAnotherBot = true;
      }
    }
  }
  reading.text = (reading.text + source.slice(position)).trim();
  return reading;
}

function mentions(bot: Bot, entity: MessageEntity, covered: string): boolean {
  if (entity.type === 'text_mention') return entity.user.id === bot.id;
  return entity.type === 'mention' && isUsernameOf(bot, covered);
}

function isUsernameOf(bot: Bot, atName: string): boolean {
  return atName.slice(1).toLowerCase() === bot.username?.toLowerCase();
}
