import type { ChannelContext } from '@gatehouse/core';
import { Agent } from 'undici';
import { http } from './client.js';
import { fileFetcherOn } from './fetch-file.js';

export type Network = Pick<ChannelContext, 'http' | 'fetchFile' | 'dial'>;

/** Reaches any address. */
export const openNetwork: Network = {
  http,
  // Whoever reads a file limits its size.
  fetchFile: fileFetcherOn(new Agent({ allowH2: false })),
  dial: () => ({}),
};
