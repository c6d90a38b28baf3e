import type { OutputOf } from '../api/client.js';
import { Hint } from '../ui/layout.js';
import { Outside } from '../ui/marks.js';

export type App = OutputOf<'GET /workspaces/:workspace/connections/:connection/app'>;

const ADDRESS = /(https:\/\/[^\s<>]*[^\s<>.,;:)])/;

/** A descriptor's text, in which an address is a link. */
export function Linked({ text }: { text: string }) {
  return text.split(ADDRESS).map((part, at) =>
    at % 2 === 0 ? (
      part
    ) : (
      <Outside key={at} href={part}>
        {URL.parse(part)?.host ?? part}
      </Outside>
    ),
  );
}

export function SetupSteps({ steps }: { steps: string[] }) {
  return (
    <ol className="steps">
      {steps.map((step) => (
        <li key={step} className="plain">
          <Linked text={step} />
        </li>
      ))}
    </ol>
  );
}

export function ManualSteps({ steps }: Pick<App, 'steps'>) {
  return (
    <ol className="steps">
      {steps.map(({ id, title, url, hint }) => (
        <li key={id}>
          <Outside href={url}>{title}</Outside>
          {hint && <Hint>{hint}</Hint>}
        </li>
      ))}
    </ol>
  );
}
