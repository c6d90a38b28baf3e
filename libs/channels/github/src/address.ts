import { type Address, ChannelFailure } from '@gatehouse/core';
import { z } from 'zod';

/** `owner/name`. It goes into URLs, so it holds nothing that could leave its place there. */
export const repositoryName = z.string().regex(/^[\w-]+\/(?!\.\.?$)[\w.-]+$/);
export const id = z.int().positive();
export const issueNumber = z.int().nonnegative();

const thread = z.object({
  repository: repositoryName,
  /** Of the issue or the pull request. */
  number: issueNumber,
  /** The first comment of a review thread. */
  rootId: id.optional(),
  /** Of the App, on the repository's account. */
  installationId: id.optional(),
  isPublic: z.boolean().optional(),
});

export type ThreadAddress = z.output<typeof thread>;
export type Place = Pick<ThreadAddress, 'repository' | 'installationId'>;

export function threadOf(to: Address): ThreadAddress {
  const { data } = thread.safeParse(to);
  if (data) return data;
  throw new ChannelFailure('rejected', 'A GitHub address needs "repository" (owner/name) and "number".');
}

/** The API paths that create a comment in a thread, list its comments, and lead to one by its id. */
export function pathsOf({ repository, number, rootId }: ThreadAddress): { create: string; list: string; byId: string } {
  const base = `/repos/${repository}/${rootId ? 'pulls' : 'issues'}`;
  const list = `${base}/${number}/comments`;
  return { create: rootId ? `${list}/${rootId}/replies` : list, list, byId: `${base}/comments` };
}

/** Comments that come in are keyed by the repository's id, which a name does not tell, so this thread is only written to. */
export function addressOf(chat: string) {
  const [repository = '', number] = chat.split('#');
  // Nor does a name tell who can read along.
  const address: ThreadAddress = { repository, number: Number(number), isPublic: true };
  return { thread: { key: `repo:${repository}:issue:${number}`, isGroup: true }, address };
}
