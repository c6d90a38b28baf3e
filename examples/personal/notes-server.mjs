// An MCP server that keeps notes in notes.txt.
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const say = (text) => ({ content: [{ type: 'text', text }] });

serveStdio(() => {
  const server = new McpServer({ name: 'notes', version: '1.0.0' });
  server.registerTool('read_notes', { description: 'Read all notes', annotations: { readOnlyHint: true } }, () =>
    say(existsSync('notes.txt') ? readFileSync('notes.txt', 'utf8') : 'There are no notes.'),
  );
  server.registerTool(
    'add_note',
    { description: 'Add a note', inputSchema: z.object({ note: z.string() }) },
    ({ note }) => {
      appendFileSync('notes.txt', `${note}\n`);
      return say('Noted.');
    },
  );
  return server;
});
