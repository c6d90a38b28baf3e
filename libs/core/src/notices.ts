/** All that Gatehouse says in its own voice. `notices` in agent.json replaces any of them. */
export const DEFAULT_NOTICES = {
  busy: 'I am still working on an earlier message. Please send this one again when I have answered.',
  overQuota: 'You are sending messages faster than I may answer. Please wait a minute, then try again.',
  empty: 'I found no text in that message. Please write what you need.',
  failed: 'Sorry, I could not answer that. Please send it again.',
  interrupted: 'I stopped there, to take up your newer message.',
  truncated: 'The answer reached its length limit and stops here.',
  undeliverable: 'Sorry, I had an answer but could not send it here.',
};

export type NoticeName = keyof typeof DEFAULT_NOTICES;
