// The fixtures that the conformance suite expects of a server.
import { fromJsonSchema, McpServer, ResourceTemplate } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const BYTES = 'iVBORw0KGgo=';
const text = (words) => ({ type: 'text', text: words });
const image = { type: 'image', mimeType: 'image/png', data: BYTES };
const embedded = (uri) => ({ type: 'resource', resource: { uri, mimeType: 'text/plain', text: 'Embedded' } });

function addTools(server) {
  const add = (name, run, more) => server.registerTool(name, { description: name, ...more }, run);
  const results = {
    test_simple_text: [text('Text')],
    test_image_content: [image],
    test_audio_content: [{ type: 'audio', mimeType: 'audio/wav', data: BYTES }],
    test_embedded_resource: [embedded('test://embedded-resource')],
    test_multiple_content_types: [text('Text'), image, embedded('test://mixed-content-resource')],
    test_reconnection: [text('Text')],
  };
  for (const [name, content] of Object.entries(results)) add(name, () => ({ content }));
  add('test_error_handling', () => ({ isError: true, content: [text('It failed')] }));
  add('test_tool_with_progress', async ({ mcpReq }) => {
    for (const progress of [0, 50, 100]) {
      const params = { progressToken: mcpReq._meta?.progressToken, progress, total: 100 };
      await mcpReq.notify({ method: 'notifications/progress', params });
    }
    return { content: [text('Done')] };
  });
  add('test_tool_with_logging', async ({ mcpReq }) => {
    for (const step of ['started', 'processing', 'completed']) await mcpReq.log('info', step);
    return { content: [text('Done')] };
  });
  add('test_sampling', async ({ mcpReq }) => {
    const answer = await mcpReq.requestSampling({ messages: [{ role: 'user', content: text('Hi') }], maxTokens: 100 });
    return { content: [answer.content] };
  });
  for (const name of ['test_elicitation', 'test_elicitation_sep1034_defaults', 'test_elicitation_sep1330_enums']) {
    add(name, async ({ mcpReq }) => {
      const answer = await mcpReq.elicitInput({ message: name, requestedSchema: { type: 'object', properties: {} } });
      return { content: [text(answer.action)] };
    });
  }
  const inputSchema = fromJsonSchema({
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    type: 'object',
    $defs: { address: { type: 'object', properties: { city: { type: 'string' } } } },
    properties: { address: { $ref: '#/$defs/address' } },
    additionalProperties: false,
  });
  add('json_schema_2020_12_tool', () => ({ content: [] }), { inputSchema });
}

function addResources(server) {
  const add = (name, uri, body) =>
    server.registerResource(name, uri, { description: name }, ({ href }) => ({
      contents: [{ uri: href, ...body(href) }],
    }));
  const ownAddress = (href) => ({ mimeType: 'text/plain', text: href });
  add('text', 'test://static-text', ownAddress);
  add('binary', 'test://static-binary', () => ({ mimeType: 'image/png', blob: BYTES }));
  add('template', new ResourceTemplate('test://template/{id}/data', { list: undefined }), ownAddress);
}

function addPrompts(server) {
  const add = (name, shape, contents) =>
    server.registerPrompt(name, { description: name, argsSchema: shape && z.object(shape) }, (input) => ({
      messages: contents(input).map((content) => ({ role: 'user', content })),
    }));
  add('test_simple_prompt', undefined, () => [text('Text')]);
  add('test_prompt_with_image', undefined, () => [image, text('Text')]);
  add('test_prompt_with_arguments', { arg1: z.string(), arg2: z.string() }, ({ arg1, arg2 }) => [
    text(`${arg1} ${arg2}`),
  ]);
  add('test_prompt_with_embedded_resource', { resourceUri: z.string() }, ({ resourceUri }) => [embedded(resourceUri)]);
}

serveStdio(() => {
  const server = new McpServer({ name: 'fixtures', version: '1' }, { capabilities: { logging: {} } });
  for (const add of [addTools, addResources, addPrompts]) add(server);
  return server;
});
