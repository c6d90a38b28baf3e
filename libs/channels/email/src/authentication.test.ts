import { expect, it } from '@jest/globals';
import { whyUnverified } from './authentication.js';
import { readHeaders } from './headers.js';

async function doubtOf(report: string, authServId = 'mx.example.com', from = 'person@example.org') {
  return whyUnverified(await readHeaders(Buffer.from(`Authentication-Results: ${report}\r\n\r\n`)), from, authServId);
}

it.each([
  ['MX.example.com 1; DMARC=pass (p=NONE (nested; comment)) header.from=Example.org'],
  ['mx.example.com;\r\n dkim=pass header.i=@example.org header.s=s1 header.b="a+b/c=";\r\n spf=softfail'],
  ['mx.example.com; dkim=fail header.d=example.org; dkim=pass header.d=example.org; dmarc=none'],
  ['mx.example.com; dkim=pass header.d=example.org', 'mx.example.com', 'person@mail.example.org'],
  ['mx3.example.com; dmarc=pass header.from=example.org', '*.example.com'],
  [
    'spf=pass (sender IP is 192.0.2.1) smtp.mailfrom=example.org;dmarc=pass action=none header.from=example.org',
    'none',
  ],
])('believes %j', async (...given: [string, string?, string?]) => {
  expect(await doubtOf(...given)).toBeUndefined();
});

it.each([
  'none',
  'spf=pass smtp.mailfrom=example.org',
  'dmarc=pass',
  'dmarc=pass header.from=example.net',
  'dmarc=bestguesspass header.from=example.org',
  'dkim=pass header.d=example.net',
  'dkim=pass header.d=ample.org',
  'dkim=pass header.d=org',
  'dkim=pass header.d=tenant.example.org',
  'dkim=pass header.d=example.net header.i=@example.org',
  'dkim=pass header.d=example.org; dmarc=fail header.from=example.org',
  'arc=pass (i=1; dmarc=pass header.from=example.org)',
  'spf=pass smtp.mailfrom="a; dmarc=pass header.from=example.org ;"@example.net',
  'spf=pass smtp.mailfrom="a\\"; dmarc=pass header.from=example.org ;"@example.net',
  'spf=pass (of a); dmarc=pass header.from=example.org )',
  'spf=pass smtp.mailfrom==?utf-8?Q?=3B_dmarc=3Dpass_header.from=3Dexample.org_?=',
])('does not believe %j', async (results) => {
  expect(await doubtOf(`mx.example.com; ${results}`)).toEqual(expect.any(String));
});

it.each([
  ['', 'mx.example.com;', 'mx.example.com'],
  ['mx.example.com', '', 'none'],
  ['none', 'mx.example.com;', 'mx.example.com'],
  ['*.example.com', 'notexample.com;', 'notexample.com'],
])('with authServId %j and a report by %j, names %j', async (authServId, opening, fitting) => {
  expect(await doubtOf(`${opening} dmarc=pass header.from=example.org`, authServId)).toContain(
    `"authServId": "${fitting}"`,
  );
});
