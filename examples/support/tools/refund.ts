export default {
  description: 'Refund an order',
  input: {
    type: 'object',
    properties: { order: { type: 'string' }, amount: { type: 'number', exclusiveMinimum: 0 } },
    required: ['order', 'amount'],
  },
  approval: ({ amount }: { amount: number }) => amount > 100,
  // Call your shop here. Check that the order is context.person's, and pass on context.idempotencyKey.
  run: ({ order, amount }: { order: string; amount: number }) => `Refunded ${amount} on order ${order}.`,
};
