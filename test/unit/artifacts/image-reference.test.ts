import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatImage, parseImage, tagOf, withRegistry } from '../../../src/artifacts/image-reference.ts';

const DIGEST = `sha256:${'a1'.repeat(32)}`;
const runs = { seed: 1, numRuns: 500 };

const part = fc.stringMatching(/^[a-z0-9]{1,6}((\.|_|__|-{1,3})[a-z0-9]{1,6}){0,2}$/);
const host = fc.stringMatching(
  /^([a-z]{1,6}\.example|localhost|\[::1\]|10\.0\.0\.[1-9])(:[1-9][0-9]{1,3})?$/,
);
const reference = fc.record({
  registry: host,
  repository: fc.array(part, { minLength: 1, maxLength: 3 }).map((parts) => parts.join('/')),
  tag: fc.option(fc.stringMatching(/^\w[\w.-]{0,20}$/), { nil: undefined }),
  digest: fc.option(fc.stringMatching(/^sha256:[a-f0-9]{64}$/), { nil: undefined }),
});

describe('parseImage', () => {
  it.each([
    ['etcd', 'docker.io/library/etcd'],
    ['etcd:5000', 'docker.io/library/etcd:5000'],
    ['example.com', 'docker.io/library/example.com'],
    ['karmada/karmada-scheduler:v1', 'docker.io/karmada/karmada-scheduler:v1'],
    ['index.docker.io/etcd', 'docker.io/library/etcd'],
    ['localhost/etcd', 'localhost/etcd'],
    ['Mirror/etcd', 'Mirror/etcd'],
    [`mirror:5000/a/b:v1@${DIGEST}`, `mirror:5000/a/b:v1@${DIGEST}`],
  ])('reads %s as %s', (image, full) => {
    expect(formatImage(parseImage(image))).toBe(full);
  });

  it.each([
    ['', 'repository'],
    ['a/Etcd', 'repository'],
    ['a.io/../b', 'repository'],
    ['a.io/b?c', 'repository'],
    ['etcd\n', 'repository'],
    [`a.io/${'b'.repeat(256)}`, 'repository'],
    ['https://a.io/b', 'registry'],
    ['etcd:', 'tag'],
    ['etcd:v1+build', 'tag'],
    ['etcd@sha256:abc', 'digest'],
  ])('refuses %j for its %s', (image, field) => {
    expect(() => parseImage(image)).toThrow(`is not an image reference: its ${field}`);
  });

  it('reads back whatever it writes', () => {
    fc.assert(
      fc.property(reference, (wanted) => {
        expect(parseImage(formatImage(wanted))).toEqual(wanted);
        expect(tagOf(formatImage(wanted))).toBe(wanted.tag);
      }),
      runs,
    );
  });

  it('either refuses a text or gives parts that stay within their place in a URL', () => {
    const unit = fc.constantFrom(
      'a',
      'b',
      '1',
      'A',
      '.',
      '/',
      '/',
      ':',
      '@',
      '-',
      '_',
      '?',
      '#',
      '%',
      `@${DIGEST}`,
    );
    const outcomes = fc
      .sample(fc.string({ unit, maxLength: 7 }), { ...runs, numRuns: 5000 })
      .flatMap((text) => {
        try {
          return [parseImage(text)];
        } catch (error) {
          expect(String(error)).toContain('is not an image reference');
          return [];
        }
      });
    expect(outcomes.length).toBeGreaterThan(100);
    for (const parsed of outcomes) {
      const path = `/v2/${parsed.repository}/manifests/${parsed.digest ?? parsed.tag}`;
      expect(new URL(path, 'https://a.example').pathname).toBe(path);
      expect(parseImage(formatImage(parsed))).toEqual(parsed);
    }
  });
});

describe('withRegistry', () => {
  it('leaves an image as written where there is no mirror', () => {
    expect(withRegistry('etcd:v1', undefined)).toBe('etcd:v1');
  });

  it("spells out Docker Hub's library", () => {
    expect(withRegistry('etcd:v1', 'mirror.example/hub/')).toBe('mirror.example/hub/library/etcd:v1');
  });

  it('changes the registry and nothing else', () => {
    fc.assert(
      fc.property(reference, host, fc.array(part, { maxLength: 2 }), (image, registry, prefix) => {
        const moved = parseImage(withRegistry(formatImage(image), [registry, ...prefix].join('/')));
        expect(moved).toEqual({ ...image, registry, repository: [...prefix, image.repository].join('/') });
      }),
      runs,
    );
  });

  it.each(['mirror', 'https://mirror.example', 'mirror.example/Upper', 'me:secret@mirror.example'])(
    'refuses the mirror %s',
    (mirror) => {
      expect(() => withRegistry('etcd', mirror)).toThrow(/^(?!.*secret).*is not a registry/);
    },
  );
});
