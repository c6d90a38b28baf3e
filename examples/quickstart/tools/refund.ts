// A demo tool. It moves no money, and shows how a person stands between the agent and an effect.
export default {
  description: 'Refund an amount to the customer',
  input: { type: 'object', properties: { amount: { type: 'number', exclusiveMinimum: 0 } }, required: ['amount'] },
  approval: ({ amount }: { amount: number }) => amount > 100,
  run: ({ amount }: { amount: number }) => `Refunded ${amount} (in pretence).`,
};
