import { Box, Highlight, TextInput } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { IconSearch } from '@tabler/icons-react';
import { EmptyState } from '../../shared/states.js';
import type { ItemOf } from '../api/client.js';
import { usePages } from '../api/hooks.js';
import { Paged } from '../ui/layout.js';
import { useSearchParam } from '../ui/search-param.js';
import { ListItem } from './list-item.js';

const SEARCH = 'GET /workspaces/:workspace/search';

/** Keeps its words in the URL's `q`. */
export function SearchBox({ label }: { label: string }) {
  const [words, setWords] = useSearchParam('q');
  const search = useDebouncedCallback(setWords, 400);
  return (
    <TextInput
      type="search"
      aria-label={label}
      placeholder={label}
      leftSection={<IconSearch size={15} aria-hidden />}
      maxLength={200}
      defaultValue={words}
      onChange={({ target }) => search(target.value.trim())}
    />
  );
}

export function Hits({ words, linkOf }: { words: string; linkOf: (hit: ItemOf<typeof SEARCH>) => string }) {
  const hits = usePages(SEARCH, { query: { q: words } });
  const empty = (
    <EmptyState title="Nothing found" icon={<IconSearch size={22} />}>
      A message or its reply must have every word, whole.
    </EmptyState>
  );
  return (
    <Paged query={hits} empty={empty}>
      {(hit) => (
        <ListItem key={hit.id} to={linkOf(hit)} name={hit.author} connection={hit.connection} at={hit.receivedAt}>
          {[hit.text, hit.reply].map((text, at) => (
            <Box key={at} c={at ? 'dimmed' : undefined}>
              <Highlight highlight={words.split(/\s+/)} inherit lineClamp={2} className="plain">
                {text.replace(/\s+/g, ' ')}
              </Highlight>
            </Box>
          ))}
        </ListItem>
      )}
    </Paged>
  );
}
