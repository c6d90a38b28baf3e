import type { ChannelContext } from '@gatehouse/core';
import { Agent } from 'undici';
import { AGENT_OPTIONS, http, httpClientOn } from './client.js';
import { fileFetcherOn } from './fetch-file.js';
import { connectPublic, dialPublic } from './public-only.js';

export type Network = Pick<ChannelContext, 'http' | 'fetchFile' | 'dial'>;

// Whoever reads a file limits its size.
const FOR_FILES = { allowH2: false };

/** Reaches any address. */
export const openNetwork: Network = { http, fetchFile: fileFetcherOn(new Agent(FOR_FILES)), dial: () => ({}) };

export const publicDispatcher = new Agent({ ...AGENT_OPTIONS, connect: connectPublic() });

/** For workspaces that were made through the API: nothing that they name may lead into the deployment's own network. */
export const publicNetwork: Network = {
  http: httpClientOn(publicDispatcher),
  fetchFile: fileFetcherOn(new Agent({ ...FOR_FILES, connect: connectPublic() })),
  dial: dialPublic,
};
