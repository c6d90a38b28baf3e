import { ActionIcon, type ActionIconProps } from '@mantine/core';
import type { ComponentProps } from 'react';

type Props = ActionIconProps & Omit<ComponentProps<'button'>, keyof ActionIconProps> & { label: string };

export function IconButton({ label, ...props }: Props) {
  return <ActionIcon variant="subtle" color="gray" c="dimmed" aria-label={label} title={label} {...props} />;
}
