export { loopbackCertificate } from './certificate.js';
export { MailHarness } from './harness.js';
export { bounceDraft, composeMail, type Draft, mimePart, mimeParts, replyDraft } from './compose.js';
export * from './provider.js';
