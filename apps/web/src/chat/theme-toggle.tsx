import { useComputedColorScheme, useMantineColorScheme } from '@mantine/core';
import { IconMoon, IconSun } from '@tabler/icons-react';
import { useMutation, useQuery } from '@tanstack/react-query';
import { useEffect, useEffectEvent } from 'react';
import { get, post } from './api.js';
import { IconButton } from './icon-button.js';

/** The browser keeps the choice for the first paint, and the server for the visitor's other devices. */
export function ThemeToggle() {
  const { setColorScheme } = useMantineColorScheme({ keepTransitions: true });
  const other = useComputedColorScheme() === 'dark' ? 'light' : 'dark';
  const { data: saved } = useQuery({
    queryKey: ['preferences'],
    queryFn: async () => (await get<{ preferences: { theme?: unknown } }>('preferences')).preferences,
    staleTime: Infinity,
  });
  const save = useMutation({ mutationFn: (value: string) => post('preferences/set', { key: 'theme', value }) });
  const adopt = useEffectEvent((theme: unknown) => {
    if (save.isIdle && (theme === 'light' || theme === 'dark')) setColorScheme(theme);
  });
  useEffect(() => adopt(saved?.theme), [saved]);

  function toggle() {
    setColorScheme(other);
    save.mutate(other);
  }

  return (
    <IconButton label={`Switch to the ${other} theme`} size="lg" onClick={toggle}>
      {other === 'dark' ? <IconMoon size={18} /> : <IconSun size={18} />}
    </IconButton>
  );
}
