export * from './admin.js';
export * from './sign-in-link.js';
export type * from './client-types.js';
export { offerLink } from './linking.js';
export * from './openapi.js';
export * from './principal.js';
export * from './refusals.js';
export { type Access, lines, type Services } from './route.js';
export { API_PATH, type ListedRoute, ROUTE_LIST } from './table.js';
