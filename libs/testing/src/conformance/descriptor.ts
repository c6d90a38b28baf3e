import { describe, expect, it } from '@jest/globals';
import { variableOf } from './harness.js';
import type { Subject } from './subject.js';

export function describeDescriptor(subject: Subject): void {
  const { descriptor } = subject.type;

  describe('its descriptor', () => {
    it('tells an operator how to set it up', () => {
      const { displayName, sender, setupSteps, credentials } = descriptor;
      const texts = [
        displayName,
        sender.hint,
        ...setupSteps,
        ...credentials.flatMap(({ label, hint }) => [label, hint]),
      ];
      expect(texts).not.toContain('');
      expect(setupSteps.length).toBeGreaterThanOrEqual(Math.min(credentials.length, 1));
    });

    it('gives each credential a key and a variable of its own', () => {
      const keys = [...descriptor.credentials.map(({ id }) => id), ...Object.keys(descriptor.settings.shape)];
      const variables = descriptor.credentials.map(({ usualEnvVar }) => usualEnvVar);
      expect([...new Set(keys)]).toEqual(keys);
      expect([...new Set(variables)].filter((name) => /^[A-Z][A-Z\d_]*$/.test(name))).toEqual(variables);
    });

    it('names every credential that a working connection has', () => {
      const { connection, env } = subject.fake;
      const named = descriptor.credentials.map(({ id }) => variableOf(connection, id));
      expect(named).toEqual(expect.arrayContaining(Object.keys(env)));
    });

    it("takes the platform's sender ids in allowFrom", () => {
      expect(subject.fake.senderId(1)).toMatch(descriptor.sender.pattern);
    });

    it('has exactly one way in', () => {
      expect(['webhook', 'listen'].filter((way) => way in subject.channel)).toHaveLength(1);
    });
  });
}
