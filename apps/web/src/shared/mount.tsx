import '@mantine/core/styles.layer.css';
import { MantineProvider } from '@mantine/core';
import { QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { Component, type ReactNode, StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { isRefusal } from './http.js';
import { page } from './page.js';
import { ErrorState } from './states.js';
import { readableColours, theme } from './theme.js';

export const queryClient = new QueryClient({
  defaultOptions: { queries: { retry: (failures, error) => failures < 2 && !isRefusal(error) } },
});

class CrashBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};
  static getDerivedStateFromError = (error: Error) => ({ error });

  override render() {
    const { error } = this.state;
    return error ? <ErrorState error={error} onRetry={() => location.reload()} /> : this.props.children;
  }
}

export function mount(app: ReactNode): void {
  // The scroll lock of Mantine's dialogs looks for its nonce under this name.
  Object.assign(globalThis, { __webpack_nonce__: page.nonce });
  createRoot(page.root).render(
    <StrictMode>
      <MantineProvider
        theme={theme}
        cssVariablesResolver={readableColours}
        defaultColorScheme="auto"
        getStyleNonce={() => page.nonce}
      >
        <QueryClientProvider client={queryClient}>
          <CrashBoundary>{app}</CrashBoundary>
        </QueryClientProvider>
      </MantineProvider>
    </StrictMode>,
  );
}
