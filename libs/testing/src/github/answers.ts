export interface GitHubAnswer {
  status: number;
  body?: unknown;
  /** In place of `body`, for JSON that JavaScript cannot write. */
  text?: string;
  headers?: Record<string, string>;
}

export const ok = (body: unknown): GitHubAnswer => ({ status: 200, body });
export const refusal = (status: number, message: string): GitHubAnswer => ({ status, body: { message } });
export const NOT_FOUND = refusal(404, 'Not Found');
