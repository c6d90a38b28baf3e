export default {
  description: 'Hand the conversation to a person',
  input: { type: 'object', properties: { reason: { type: 'string' } }, required: ['reason'] },
  run({ reason }: { reason: string }, context: { handoff(reason: string): void }) {
    context.handoff(reason);
    return 'Staff have been called. Tell the customer that a person will answer here.';
  },
};
