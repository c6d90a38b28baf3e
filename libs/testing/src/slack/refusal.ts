/** An error answer of the Web API, which has the status 200 unless said otherwise. */
export class Refusal extends Error {
  constructor(
    code: string,
    readonly more: object = {},
    readonly status = 200,
  ) {
    super(code);
  }
}

export type Params = Record<string, string | undefined>;

export const jsonIn = <Value>(param: string | undefined) => (param ? (JSON.parse(param) as Value) : undefined);
