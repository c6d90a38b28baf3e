/** An error of Discord's REST API. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly code: number,
    message: string,
    readonly more: object = {},
  ) {
    super(message);
  }
}

export const invalidForm = () => new Refusal(400, 50035, 'Invalid Form Body');
export const missingPermissions = () => new Refusal(403, 50013, 'Missing Permissions');
