import type { ResponseParameters } from '@grammyjs/types';

/** An error answer of the Bot API. */
export class Refusal extends Error {
  constructor(
    readonly code: number,
    description: string,
    readonly parameters?: ResponseParameters,
  ) {
    super(description);
  }

  get body() {
    return { ok: false, error_code: this.code, description: this.message, parameters: this.parameters };
  }
}

export function badRequest(cause: string, parameters?: ResponseParameters): Refusal {
  return new Refusal(400, `Bad Request: ${cause}`, parameters);
}
