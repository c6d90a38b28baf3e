import { randomUUID } from 'node:crypto';
import { ballotBody } from '@gatehouse/approvals';
import { chosenId, inlineFiles, type JsonObject, parseBody } from '@gatehouse/core';
import { bodyOf, Refused } from '@gatehouse/routes';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';

const MAX_BATCH = 100;

const common = {
  params: z.record(z.string(), z.unknown()).nullish(),
  threadId: chosenId.nullish(),
  conversationId: chosenId.nullish(),
  userId: z
    .union([z.string().min(1).max(256), z.int().transform(String)], { error: 'must be text of 1 to 256 characters' })
    .nullish(),
};

export type CommonBody = z.output<z.ZodObject<typeof common>>;

export const inputSchema = z.string({ error: 'must be text' }).regex(/\S/, 'must not be empty');
export const singleSchema = z
  .object({ ...common, input: z.unknown().optional(), files: inlineFiles })
  .transform(({ input, ...body }, context) => {
    // With files, words are optional.
    const { data, error } = (body.files ? z.string({ error: 'must be text' }).default('') : inputSchema).safeParse(
      input,
    );
    if (error) context.addIssue({ code: 'custom', path: ['input'], message: error.issues[0]?.message });
    return { ...body, input: data ?? '' };
  });
export const resumeSchema = z.object({ ...common, ...ballotBody.shape, threadId: chosenId });
export const batchSchema = z.object({
  ...common,
  inputs: z.array(z.unknown(), { error: 'must be a list' }).max(MAX_BATCH, `must have at most ${MAX_BATCH} items`),
});

export function readBody<Body>(request: FastifyRequest, schema: z.ZodType<Body>): Body {
  // A page on another site can post any other type from a visitor's browser, and so reach a bot on loopback.
  if (request.headers.origin !== undefined && !/^application\/json\b/i.test(request.headers['content-type'] ?? '')) {
    throw new Refused(415, 'Send the body as "Content-Type: application/json".');
  }
  return parseBody(bodyOf(request), schema);
}

export function readRequest<Body extends CommonBody>(request: FastifyRequest, schema: z.ZodType<Body>) {
  const body = readBody(request, schema);
  const asking = {
    thread: body.threadId ?? body.conversationId ?? randomUUID(),
    userId: body.userId ?? undefined,
    params: (body.params ?? undefined) as JsonObject | undefined,
  };
  return { body, asking };
}
