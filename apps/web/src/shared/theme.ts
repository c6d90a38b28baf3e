import { createTheme, type CSSVariablesResolver } from '@mantine/core';

export const theme = createTheme({
  primaryColor: 'brand',
  primaryShade: 6,
  colors: {
    brand: [
      '#eef2ff',
      '#e0e7ff',
      '#c7d2fe',
      '#a5b4fc',
      '#8f99fa',
      '#6366f1',
      '#4f46e5',
      '#4338ca',
      '#3730a3',
      '#312e81',
    ],
    dark: [
      '#e6e7eb',
      '#c3c5cd',
      '#a1a4af',
      '#6c707c',
      '#33363f',
      '#282a32',
      '#1e2026',
      '#16171c',
      '#111216',
      '#0b0c0f',
    ],
  },
  fontFamily: 'Inter, ui-sans-serif, system-ui, -apple-system, "Segoe UI", Roboto, sans-serif',
  fontFamilyMonospace: 'ui-monospace, SFMono-Regular, Menlo, Consolas, "Liberation Mono", monospace',
  headings: { fontWeight: '600' },
  defaultRadius: 'md',
  cursorType: 'pointer',
  respectReducedMotion: true,
});

/** Mantine's own greys and reds are too faint to read as text. */
export const readableColours: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    '--mantine-color-text': '#1a1b23',
    '--mantine-color-dimmed': '#5f6370',
    '--mantine-color-placeholder': '#6d717e',
    '--mantine-color-error': '#c22727',
    '--mantine-color-red-text': '#c22727',
    '--mantine-color-red-filled': '#c92a2a',
    '--mantine-color-red-filled-hover': '#b02424',
    '--mantine-color-default-border': '#dfe1e7',
  },
  dark: {
    '--mantine-color-placeholder': '#8f939f',
    '--mantine-color-error': '#ff8f8f',
    '--mantine-color-red-filled': '#c92a2a',
    '--mantine-color-red-filled-hover': '#b02424',
  },
});
