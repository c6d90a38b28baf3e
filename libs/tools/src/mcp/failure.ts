/** A request that a server did not answer. The message is in our own words, and says whether it may have run. */
export class McpFailure extends Error {}
