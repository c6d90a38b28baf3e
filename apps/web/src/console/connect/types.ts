import type { ItemOf } from '../api/client.js';
import { useApi } from '../api/hooks.js';

export type ChannelType = ItemOf<'GET /channel-types'>;
export type Connection = ItemOf<'GET /workspaces/:workspace/connections'>;

export const useChannelTypes = () => useApi('GET /channel-types', {}, { staleTime: 'static' });
export const useConnections = () => useApi('GET /workspaces/:workspace/connections', {});
