import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { AxeBuilder } from '@axe-core/playwright';
import { isRoot, unpacked } from '@gatehouse/servers';
import { expect } from '@jest/globals';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { atEnd, closedAtEnd } from './clean-up.js';

const onPath = () =>
  ['chromium', 'chromium-browser', 'google-chrome']
    .flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name)))
    .find((file) => existsSync(file));

async function findChromium() {
  if (!onPath() && isRoot()) {
    const apt = (...args: string[]) =>
      execFileSync('apt-get', ['-o', 'DPkg::Lock::Timeout=300', ...args], { stdio: 'pipe', maxBuffer: Infinity });
    apt('update');
    apt('install', '--yes', '--no-install-recommends', 'chromium');
  }
  if (onPath()) return { executablePath: onPath() };
  const { root, env } = await unpacked({ title: 'Chromium', debianPackages: async () => ['chromium'] });
  return { executablePath: join(root, 'usr/lib/chromium/chromium'), env: { ...process.env, ...env } };
}

/** Start one for a file, in `beforeAll`. The first start on a machine may have to fetch it. */
export async function startBrowser(): Promise<Browser> {
  return closedAtEnd(chromium.launch({ ...(await findChromium()), args: ['--disable-gpu', '--disable-quic'] }));
}

export interface PageOptions extends BrowserContextOptions {
  /** Console errors that the test brings about, such as the line that Chromium logs for a 401. */
  expectedErrors?: RegExp;
}

/** A page with cookies of its own. An uncaught error, a console error or a breach of the policy fails the test. */
export async function openPage(browser: Browser, { expectedErrors, ...options }: PageOptions = {}): Promise<Page> {
  const context = await browser.newContext({ reducedMotion: 'reduce', ...options });
  context.setDefaultTimeout(30_000);
  const errors: string[] = [];
  context.on('weberror', (error) => errors.push(String(error.error())));
  context.on('console', (line) => line.type() === 'error' && errors.push(line.text()));
  await context.addInitScript(
    `addEventListener('securitypolicyviolation', (e) => console.error('Policy breached:', e.violatedDirective, e.blockedURI))`,
  );
  atEnd(async () => {
    await context.close();
    expect(errors.filter((error) => !expectedErrors?.test(error))).toEqual([]);
  });
  return context.newPage();
}

/** What axe finds serious or critical on the page as it stands. */
export async function seriousViolations(page: Page): Promise<string[]> {
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html}\n${failureSummary}`));
}

const CONTROLS = 'a[href], button, input, select, textarea, summary, [role=button], [role=link]';

/** What looks as if it can be pressed, and is passed over by the Tab key. Arrow keys move among tabs and radios. */
export async function outOfTabOrder(page: Page): Promise<string[]> {
  const count = await page.evaluate((controls) => {
    addEventListener('focusin', ({ target }) => (target as Element).setAttribute('data-reached', ''));
    return document.querySelectorAll(`${controls}, [tabindex]`).length;
  }, CONTROLS);
  for (let step = 0; step < count + 5; step++) await page.keyboard.press('Tab');
  return page.evaluate((controls) => {
    const isReached = (element: Element) =>
      element.closest(`:is(${controls})[data-reached], [role=tablist], [role=radiogroup]`) ??
      element.querySelector('[data-reached], :scope > label[for]');
    return [...document.querySelectorAll('body *')]
      .filter((element) => element.matches(controls) || getComputedStyle(element).cursor === 'pointer')
      .filter((element) => element.checkVisibility() && !element.closest(':disabled, label') && !isReached(element))
      .map((element) => element.outerHTML.slice(0, 200));
  }, CONTROLS);
}
