import { z } from 'zod';
import { jsonSchemaOf } from './json-schema.js';
import { lines } from './route.js';
import { workspaceId } from './shapes.js';
import { API_PATH, type ListedRoute, ROUTE_LIST } from './table.js';

export const LINES_TYPE = 'application/x-ndjson';

const failure = z.object({
  success: z.literal(false),
  error: z.string(),
  faults: z.array(z.object({ key: z.string().optional(), problem: z.string(), fix: z.string() })).optional(),
});

const contentOf = (schema: z.ZodType, io: 'input' | 'output') =>
  schema === lines
    ? { [LINES_TYPE]: { schema: { type: 'string' } } }
    : { 'application/json': { schema: jsonSchemaOf(schema, io) } };

function parametersOf(place: 'path' | 'query', shape: z.ZodRawShape = {}) {
  const { properties = {}, required = [] } = jsonSchemaOf(z.object(shape), 'input');
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: place,
    required: required.includes(name),
    schema,
  }));
}

function operationOf({ key, path, summary, access, params, query, body, answer }: ListedRoute) {
  const inPath = { ...(path.includes(':workspace') && { workspace: workspaceId }), ...params?.shape };
  return {
    operationId: key
      .toLowerCase()
      .replace(/:/g, 'by-')
      .replace(/\W+(\w)/g, (_, letter: string) => letter.toUpperCase()),
    summary,
    tags: [path.replace('/workspaces/:workspace/', '/').split('/')[1]],
    'x-access': access,
    ...(access === 'public' && { security: [] }),
    parameters: [...parametersOf('path', inPath), ...parametersOf('query', query?.shape)],
    ...(body && { requestBody: { required: true, content: contentOf(body, 'input') } }),
    responses: {
      200: { description: 'Done', content: contentOf(answer, 'output') },
      default: { $ref: '#/components/responses/Failure' },
    },
  };
}

export function openApiDocument() {
  const paths: Record<string, Record<string, ReturnType<typeof operationOf>>> = {};
  for (const route of ROUTE_LIST)
    (paths[route.path.replace(/:(\w+)/g, '{$1}')] ??= {})[route.method.toLowerCase()] = operationOf(route);
  return {
    openapi: '3.1.0',
    info: {
      title: 'Gatehouse admin API',
      version: '1',
      description: 'In each operation, x-access is the least role that may call it, "operator" or "public".',
    },
    servers: [{ url: API_PATH }],
    security: [{ bearer: [] }, { key: [] }],
    paths,
    components: {
      securitySchemes: {
        bearer: { type: 'http', scheme: 'bearer' },
        key: { type: 'apiKey', in: 'header', name: 'X-API-Key' },
      },
      responses: {
        Failure: { description: 'Refused. A 429 has Retry-After.', content: contentOf(failure, 'output') },
      },
    },
  };
}
