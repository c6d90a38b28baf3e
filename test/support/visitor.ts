import type { Service } from './deployment.js';

/** What a browser does on the wire: it keeps cookies, and says where a call comes from. */
export class Visitor {
  readonly cookies = new Map<string, string>();

  constructor(public service: Service) {}

  get headers() {
    return { cookie: [...this.cookies].map((pair) => pair.join('=')).join('; '), origin: this.service.url };
  }

  /** @param path under /console/api */
  async call(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    return this.keep(await this.service.call(method, `/console/api${path}`, body, { ...this.headers, ...headers }));
  }

  /** One request, with no redirect followed. */
  async open(url: string, form?: Record<string, string>) {
    const sent = form && { method: 'POST', body: new URLSearchParams(form) };
    return this.keep(await fetch(url, { headers: { cookie: this.headers.cookie }, redirect: 'manual', ...sent }));
  }

  /** Does what the sign-in page does with a link. */
  useLink(link: string) {
    const fragment = new URLSearchParams(new URL(link).hash.slice(1));
    return this.call('POST', '/sign-in/link', { secret: fragment.get('token'), next: fragment.get('next') });
  }

  /** With the link that `up` printed. */
  static async owner(service: Service): Promise<Visitor> {
    const visitor = new Visitor(service);
    await visitor.useLink((await service.prints(/Open the console: (\S+)/))[1] as string);
    return visitor;
  }

  async invite(role: string, more: object = {}): Promise<Visitor> {
    const { secret } = (await this.call('POST', '/workspaces/default/invitations', { role, ...more })).body;
    const invited = new Visitor(this.service);
    await invited.call('POST', '/sign-in/invitation', { secret, name: `A ${role}` });
    return invited;
  }

  private keep<Answer extends { headers: Headers }>(answer: Answer): Answer {
    for (const line of answer.headers.getSetCookie()) {
      const [, name = '', value] = /^([^=]+)=([^;]*)/.exec(line) ?? [];
      if (value) this.cookies.set(name, value);
      else this.cookies.delete(name);
    }
    return answer;
  }
}
