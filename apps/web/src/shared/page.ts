const root = document.getElementById('root')!;

/** What the server wrote into this page: see `sendPage` in the api service. */
export const page = {
  root,
  /** The path that the page is served under, with no slash at its end. */
  base: root.dataset.base!,
  /** Lets a style element through the content security policy. */
  nonce: document.querySelector<HTMLScriptElement>('script[nonce]')?.nonce ?? '',
  data: JSON.parse(root.dataset.page ?? '{}') as unknown,
};
