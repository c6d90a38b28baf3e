import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Fault } from './faults.js';
import { readTextFile } from './json-file.js';
import type { WebUiEntry } from './schema/webui.js';
import { type Secret, secretOf } from './secret.js';

const USUAL_THEME_FILE = 'resources/webui/theme.css';

export interface WebUser {
  /** In lower case. */
  username: string;
  displayName: string;
  password?: Secret;
  passwordHash?: string;
}

export interface WebUiConfig extends Pick<WebUiEntry, 'showReasoning' | 'showToolCalls'> {
  /** What anyone who loads the page is told. */
  look: Pick<WebUiEntry, 'title' | 'subtitle' | 'icon' | 'welcome' | 'suggestions' | 'placeholder' | 'footer'>;
  /** The theme's tokens, and then its file. */
  css: string;
  users?: WebUser[];
}

function ruleOf(selector: string, tokens: object = {}): string {
  const lines = Object.entries(tokens).map(
    ([name, value]) => `--chat-${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}: ${value};`,
  );
  return lines.length > 0 ? `${selector} { ${lines.join(' ')} }\n` : '';
}

function readThemeFile(folder: string, named: string | undefined, faults: Fault[]): string {
  const file = named ?? USUAL_THEME_FILE;
  if (!named && !existsSync(join(folder, file))) return '';
  const css = readTextFile(folder, file, faults) ?? '';
  if (/<\/style/i.test(css)) faults.push({ file, problem: 'A theme must not hold "</style".', fix: 'Remove it.' });
  return css;
}

export function webUiOf(folder: string, entry: WebUiEntry, faults: Fault[]): WebUiConfig {
  const { title, subtitle, icon, welcome, suggestions, placeholder, footer, showReasoning, showToolCalls } = entry;
  const { dark, ...light } = entry.theme ?? {};
  return {
    look: { title, subtitle, icon, welcome, suggestions, placeholder, footer },
    showReasoning,
    showToolCalls,
    css:
      ruleOf(':root', light) +
      ruleOf(':root:where([data-mantine-color-scheme="dark"])', dark as object | undefined) +
      readThemeFile(folder, entry.themeFile, faults),
    users: entry.users?.map((user) => ({
      username: user.username.toLowerCase(),
      displayName: user.displayName ?? user.username,
      password: secretOf(folder, user, 'password'),
      passwordHash: user.passwordHash,
    })),
  };
}
