import { Box, Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { Initials, When } from '../ui/marks.js';
import classes from './conversations.module.css';

interface Props {
  to: string;
  name: string;
  connection: string;
  at: string;
  isOpen?: boolean;
  children: ReactNode;
}

export function ListItem({ to, name, connection, at, isOpen, children }: Props) {
  return (
    <Link href={to} className={`row ${classes.item}`} aria-current={isOpen ? 'page' : undefined}>
      <Initials name={name} />
      <Box flex={1} miw={0} fz={13}>
        <Group gap={6} wrap="nowrap" align="baseline">
          <Text size="sm" fw={500} truncate>
            {name}
          </Text>
          <Text size="xs" c="dimmed" truncate>
            {connection}
          </Text>
          <Text size="xs" c="dimmed" ml="auto" flex="none">
            <When time={at} />
          </Text>
        </Group>
        {children}
      </Box>
    </Link>
  );
}
