import { Readable } from 'node:stream';
import type { FileRef } from '@gatehouse/core';
import { Files, FILES_PATH } from '@gatehouse/files';
import { Refused } from '@gatehouse/routes';
import { Controller, Get, Param, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';

const RUNS_IN_A_BROWSER = /html|xml$|script|xsl|^multipart\//;

/** A file may be anyone's work, and this origin also serves the console. */
function headersOf({ name, type, size }: FileRef) {
  const encoded = encodeURIComponent(name).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return {
    'content-type': RUNS_IN_A_BROWSER.test(type) ? 'application/octet-stream' : type,
    'content-length': size,
    'content-disposition': `attachment; filename="${name.replace(/[^\w .-]/g, '_')}"; filename*=UTF-8''${encoded}`,
    'content-security-policy': "default-src 'none'; sandbox",
    'x-content-type-options': 'nosniff',
    'cache-control': 'private, no-store',
    'referrer-policy': 'no-referrer',
    'x-robots-tag': 'noindex',
  };
}

/** The links to the files of replies. The name at a link's end is only for those who go by extensions. */
@Controller(FILES_PATH)
export class FilesController {
  constructor(private readonly files: Files) {}

  @Get(':id/*')
  async serve(@Param('id') id: string, @Res() reply: FastifyReply): Promise<void> {
    const file = await this.files.findLinked(id).catch(() => {
      throw new Refused(503, 'Files cannot be read just now. Try again.');
    });
    if (!file) throw new Refused(404, 'There is no such file, or it has expired.');
    const body = reply.request.method === 'HEAD' ? [] : this.files.open(file);
    await reply.headers(headersOf(file)).send(Readable.from(body, { objectMode: false }));
  }
}
