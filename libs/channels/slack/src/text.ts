const TOKEN = /<([^<>]*)>/g;
const NAMED = /<@([UW][A-Z\d]+)>|<#([CG][A-Z\d]+)\|?>/g;
const ENTITIES: Record<string, string> = { '&lt;': '<', '&gt;': '>', '&amp;': '&' };

export const decode = (text: string) => text.replace(/&(?:lt|gt|amp);/g, (entity) => ENTITIES[entity] ?? entity);

/** The people and channels that the text names by id alone. */
export const idsIn = (text: string) => [...text.matchAll(NAMED)].map(([, user, channel]) => user ?? channel ?? '');

/** Slack's text as a person would write it, without the mention of the bot. */
export function readText(source: string, botUser: string, nameOf: (id: string) => string | undefined) {
  const rest = source.replace(new RegExp(`<@${botUser}(?:\\|[^<>]*)?>[:,]? ?`, 'g'), '');
  // Entities are decoded last, so that a mention that someone typed out is not read as one.
  const text = decode(rest.replace(TOKEN, (_, token: string) => readToken(token, nameOf))).trim();
  return { text, mentionsBot: rest !== source };
}

function readToken(token: string, nameOf: (id: string) => string | undefined): string {
  const [target = '', ...labels] = token.split('|');
  const label = labels.join('|');
  const [sign, id] = [target[0], target.slice(1)];
  if (sign === '@' || sign === '#') return sign + (label || nameOf(id) || id);
  if (sign === '!') return label || `@${id}`;
  // Slack makes a link of whatever looks like a host, an address or a number.
  const isOwnLabel = [label, `http://${label}`, `mailto:${label}`, `tel:${label}`].includes(target);
  return isOwnLabel ? label : label ? `[${label}](${target})` : target;
}
