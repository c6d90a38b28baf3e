export function Logo({ size = 28 }: { size?: number }) {
  return (
    <svg width={size} height={size} viewBox="0 0 32 32" style={{ flex: 'none' }} aria-hidden>
      <rect width="32" height="32" rx="8" fill="var(--mantine-color-brand-6)" />
      <path d="M8 24V8h4v3h2V8h4v3h2V8h4v16h-5v-5a3 3 0 0 0-6 0v5z" fill="#fff" />
    </svg>
  );
}
