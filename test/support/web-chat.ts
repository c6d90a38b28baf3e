import type { Service } from './deployment.js';

/** A program that keeps a web chat's cookies, as a browser would. */
export class ChatClient {
  private readonly cookies = new Map<string, string>();

  constructor(
    public service: Service,
    readonly path: string,
    private readonly own: Record<string, string> = {},
  ) {}

  get headers() {
    return { cookie: [...this.cookies].map((pair) => pair.join('=')).join('; '), ...this.own };
  }

  async call(method: string, route: string, body?: object, headers: Record<string, string> = {}) {
    const answer = await this.service.call(method, this.path + route, body, { ...this.headers, ...headers });
    const [, name, value = ''] = /^([^=]+)=([^;]*)/.exec(answer.headers.get('set-cookie') ?? '') ?? [];
    if (name) this.cookies.set(name, value);
    return answer;
  }

  get(route: string) {
    return this.call('GET', `/api/${route}`);
  }

  post(route: string, body: object = {}) {
    return this.call('POST', `/api/${route}`, body);
  }

  signIn(username: string, password: string) {
    return this.call('POST', '/session', { username, password });
  }

  /** One "role: content" for each message. */
  async said(conversationId: string): Promise<string[]> {
    const { body } = await this.get(`history?conversationId=${conversationId}`);
    return body.messages.map(({ role, content }: any) => `${role}: ${content}`);
  }
}

/** A model's text that stops after its first part until the test lets it go on. */
export function halting(first: string, rest: string) {
  const { promise, resolve: goOn } = Promise.withResolvers<void>();
  async function* text() {
    yield first;
    await promise;
    yield rest;
  }
  return { text: text(), goOn };
}
