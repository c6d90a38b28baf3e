import { describe, expect, it } from '@jest/globals';
import { safeName } from './names.js';
import { Slots } from './slots.js';
import { sniff } from './sniff.js';

it.each([
  ['RIFF\n\0\0\0WEBP', 'text/plain', 'image', 'image/webp'],
  ['\0\0\0\x18ftypmp42', 'audio/mp4; codecs=aac', 'audio', 'audio/mp4'],
  ['\0\0\0\x18ftypmp42', 'video/mp4', 'other', 'video/mp4'],
  ['MZ\0\0', 'application/pdf', 'other', 'application/octet-stream'],
  ['MZ\0\0', 'a/b\r\nx: y', 'other', 'application/octet-stream'],
  ['<svg/>', 'image/svg+xml', 'text', 'image/svg+xml'],
  ['ID3,name', 'audio/mpeg', 'text', 'text/plain'],
])('judges %j, said to be %j, as %s', (opening, claim, kind, type) => {
  expect(sniff(Buffer.from(opening, 'latin1'), claim)).toEqual({ kind, type });
});

it.each([
  ['..\\../etc/a\r\n.txt', 'a.txt'],
  ['photo\u202egnp.exe', 'photognp.exe'],
  ['..', 'file.png'],
  [`${'a'.repeat(300)}.pdf`, `${'a'.repeat(116)}.pdf`],
])('makes the name %j safe', (given, name) => {
  expect(safeName(given, 'image/png')).toBe(name);
});

describe('slots', () => {
  it('run so many at once, and lose none to a failure or to work that gave up waiting', async () => {
    const slots = new Slots(1);
    const [patient, impatient] = [new AbortController(), new AbortController()];
    const first = Promise.withResolvers();
    const ran: string[] = [];
    const results = Promise.allSettled([
      slots.run(patient.signal, () => first.promise),
      slots.run(impatient.signal, async () => ran.push('impatient')),
      slots.run(patient.signal, async () => ran.push('patient')),
    ]);
    impatient.abort();
    await new Promise(setImmediate);
    expect(ran).toEqual([]);

    first.reject(new Error('failed'));
    await results;
    await slots.run(patient.signal, async () => ran.push('later'));
    expect(ran).toEqual(['patient', 'later']);
  });
});
