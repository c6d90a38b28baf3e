import { IconPhoto } from '@tabler/icons-react';
import { memo, type ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { CopyButton } from './copy-button.js';
import classes from './markdown.module.css';

const PLUGINS = [remarkGfm];

const safeUrl = (url: string) => (/^(https?:\/\/|mailto:)/i.test(url) ? url : undefined);

function Link({ href, children }: { href?: string; children?: ReactNode }) {
  if (!href) return children;
  return (
    <a href={href} target="_blank" rel="noopener noreferrer nofollow">
      {children}
    </a>
  );
}

export function CodeBlock({ code, language }: { code: string; language?: string }) {
  return (
    <div className={classes.code}>
      <div className={classes.codeBar}>
        {language ?? 'text'}
        <CopyButton text={code} label="Copy code" />
      </div>
      <pre tabIndex={0}>{code}</pre>
    </div>
  );
}

const COMPONENTS: Components = {
  a: Link,
  // Fetching an image would tell its host whatever a misled model wrote into the address.
  img: ({ src, alt }) => (
    <Link href={src}>
      <IconPhoto size="1em" className={classes.imageMark} aria-hidden />
      {alt || 'Image'}
      {src && ` (${URL.parse(src)?.host})`}
    </Link>
  ),
  pre: ({ node }) => {
    const [code] = node?.children ?? [];
    if (code?.type !== 'element') return null;
    const text = code.children.map((child) => (child.type === 'text' ? child.value : '')).join('');
    const language = /language-([^,]+)/.exec(String(code.properties.className))?.[1];
    return <CodeBlock code={text.replace(/\n$/, '')} language={language} />;
  },
  table: ({ children }) => (
    <div className={classes.table} tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
  input: ({ checked }) => <input type="checkbox" checked={checked} disabled aria-label={checked ? 'Done' : 'To do'} />,
};

/** For text that nobody vouches for: HTML stays text, links are http(s) or mailto, and an image is only a link. */
export const Markdown = memo(({ children }: { children: string }) => (
  <div className={classes.markdown}>
    <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS} urlTransform={safeUrl}>
      {children}
    </ReactMarkdown>
  </div>
));
