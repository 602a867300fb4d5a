import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { toYaml } from '../../../../src/base/yaml.ts';
import { readManifests } from '../../../../src/use-cases/manifests/read-manifests.ts';
import { awkwardValue } from '../../base/yaml-samples.ts';

const object = (name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });
const yaml = (name) => toYaml(object(name));
const json = (name) => JSON.stringify(object(name), null, '\t');
const list = (...items) => ({ apiVersion: 'v1', kind: 'List', items });
const read = (content) => readManifests(['-'], { stdin: Readable.from([Buffer.from(content)]) });
const summary = (manifests) => manifests.map(({ object, origin }) => `${object.metadata.name} ${origin}`);

function folderWith(files) {
  const folder = mkdtempSync(join(tmpdir(), 'planeyard-manifests-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

describe('layouts', () => {
  it.each([
    ['documents', `# none\n---\n${yaml('a')}---\n---\n${yaml('b')}`, ['a stdin:3', 'b stdin:9']],
    [
      'concatenated JSON',
      `${json('a')}\r\n${json('}{')}${json('c')}`,
      ['a stdin:1', '}{ stdin:8', 'c stdin:14'],
    ],
    ['nested lists', toYaml(list(list(object('a')), object('b'))), ['a stdin:7', 'b stdin:11']],
    ['a kind that only ends in List', yaml('a').replace('ConfigMap', 'AllowList'), ['a stdin:1']],
    ['UTF-16', Buffer.from(`\ufeff${yaml('é')}`, 'utf16le'), ['é stdin:1']],
  ])('gives the line of each object in %s', async (_, content, expected) => {
    expect(summary(await read(content))).toEqual(expected);
  });

  it('reads the same objects from any layout', async () => {
    const layouts = [
      (objects) => objects.map(toYaml).join('---\n'),
      (objects) =>
        objects
          .map((it) => `\ufeff${toYaml(it)}`)
          .join('---\n')
          .replaceAll('\n', '\r\n'),
      (objects) => objects.map((it) => JSON.stringify(it, null, '\t')).join(''),
      (objects) => objects.map((it) => JSON.stringify(it)).join('\n---\n'),
      (objects) => toYaml(list(list(), list(...objects))),
      (objects) => JSON.stringify(list(...objects)),
    ];
    const values = fc.array(awkwardValue, { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(values, fc.constantFrom(...layouts), async (specs, layout) => {
      const objects = specs.map((spec) => ({ ...object('a'), spec }));
      expect((await read(layout(objects))).map((manifest) => manifest.object)).toEqual(objects);
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it("reads a folder's manifests in order, and its subfolders on request", async () => {
    const folder = folderWith({
      'c.json': json('c'),
      'a.yml': yaml('a'),
      'b/b.yaml': yaml('b'),
      'd.txt': yaml('d'),
    });
    const names = async (sources, recursive) =>
      (await readManifests(sources, { stdin: Readable.from([]), recursive })).map(
        ({ object }) => object.metadata.name,
      );
    expect(await names([join(folder, 'd.txt'), folder])).toEqual(['d', 'a', 'c']);
    expect(await names([folder], true)).toEqual(['a', 'b', 'c']);
  });
});

describe('bad input', () => {
  it.each([
    ['# nothing\n---\n', 'Found no objects in stdin'],
    [yaml('a') + yaml('b'), 'stdin:5: this key repeats an earlier one'],
    [`${json('a')}\n{"kind": "A",\n"kind": "B"}`, 'stdin:9: this key repeats'],
    [`${json('a')}\n{"kind": "A"`, 'stdin:8:'],
    [`${yaml('a')}---\nkind: Secret`, 'stdin:6: this Secret has no apiVersion'],
    ['apiVersion: v1', 'stdin:1: this object has no kind'],
    [
      'apiVersion: v1\nkind: Secret\nmetadata:\n  generateName: a',
      'stdin:4: this Secret has no metadata.name',
    ],
    [
      'apiVersion: v1\nkind: Secret\nmetadata:\n  name: no',
      'stdin:4: this Secret has the boolean false as its metadata.name',
    ],
    [`${yaml('a')}  namespace: 123`, 'stdin:5: this ConfigMap has the number 123 as its metadata.namespace'],
    [`[${json('a')}]`, 'items of a List'],
    ['some text', 'stdin:1: this is not a Kubernetes object'],
    ['kind: List\nitems: {}', 'stdin:2: this List needs a list'],
    [Buffer.from(yaml('é'), 'latin1'), 'stdin:4: this is not UTF-8'],
    [Buffer.from(yaml('a'), 'utf16le'), 'stdin:1: this is not UTF-8'],
  ])('says where and why (%#)', async (content, message) => {
    await expect(read(content)).rejects.toThrow(message);
  });

  it('names a missing file, an empty folder and a URL', async () => {
    const folder = folderWith({});
    const from = (source) => readManifests([source], { stdin: Readable.from([]) });
    await expect(from(join(folder, 'a.yaml'))).rejects.toThrow('a.yaml: it does not exist');
    await expect(from(folder)).rejects.toThrow(`Found no objects in ${folder}`);
    await expect(from('https://example.invalid/a.yaml')).rejects.toThrow('it is a URL');
  });

  it.each([
    ['---\n', 3_900_000, 'stdin:100001: the input has more than the limit of 100,000 documents'],
    ['...\r', 3_900_000, '100,000 documents'],
    ['--- ~\r\n', 2_000_000, '100,000 documents'],
    ['{}', 8_000_000, '100,000 documents'],
    ['\n', 16_000_000, '1,000,000 lines'],
    ['#\n', 8_000_000, '1,000,000 lines'],
    ['-\n', 8_000_000, '1,000,000 lines'],
    [']', 16_000_000, 'stdin:1: this is not valid YAML'],
  ])('refuses %j, %d times over, by a limit', async (piece, times, message) => {
    await expect(read(piece.repeat(times))).rejects.toThrow(message);
  });

  it('counts the documents of all files together', async () => {
    const folder = folderWith({ 'a.yaml': `${yaml('a')}---\n`, 'b.yaml': '---\n'.repeat(100_000) });
    await expect(readManifests([folder], { stdin: Readable.from([]) })).rejects.toThrow('b.yaml:99999: ');
  });

  it('stops reading endless input at 16 MiB', async () => {
    const stdin = new Readable({ read: () => stdin.push(Buffer.alloc(1 << 20, '#')) });
    await expect(readManifests(['-'], { stdin })).rejects.toThrow('16 MiB');
  });
});

describe('folders as people keep them', () => {
  const namesIn = async (files, source = '') =>
    (await readManifests([join(folderWith(files), source)], { recursive: 'visible' })).map(
      ({ object }) => object.metadata.name,
    );
  const base = {
    'base/kustomization.yaml': 'resources: [a.yaml]',
    'base/a.yaml': yaml('a'),
    'base/patch.yaml': 'spec: {}',
  };
  const overlay = {
    'dev/Kustomization': '\ufeffbases:\r\n- ../base\r\nresources:\r\n- b.yaml\r\npatches: []\r\n',
    'dev/b.yaml': yaml('b'),
  };

  it('gives subfolders, but for hidden ones', async () => {
    expect(
      await namesIn({
        'a.yaml': yaml('a'),
        'bases/b.yml': yaml('b'),
        '.github/ci.yaml': 'on: push',
        'node_modules/x.json': '1',
      }),
    ).toEqual(['a', 'b']);
  });

  it('passes over what is no manifest in a subfolder', async () => {
    const others = {
      '._a.yaml': '\0',
      'chart/Chart.yaml': 'apiVersion: v2',
      'patches/p.yaml': '- {op: remove, path: /a}',
      'values/dev.yaml': 'replicas: 1',
      'part/kustomization.yaml': 'kind: Component\nresources: [b.yaml]',
      'part/b.yaml': yaml('b'),
    };
    expect(await namesIn({ 'a.yaml': yaml('a'), ...others })).toEqual(['a']);
  });

  it('follows a link to a folder, once', async () => {
    const folder = folderWith({ 'in/a.yaml': yaml('a'), 'out/b.yaml': yaml('b') });
    for (const [name, target] of Object.entries({ loop: '.', more: '../out' }))
      symlinkSync(target, join(folder, 'in', name));
    const found = await readManifests([join(folder, 'in')], { recursive: 'visible' });
    expect(found.map(({ object }) => object.metadata.name)).toEqual(['a', 'b']);
  });

  it.each(['dev', 'dev/Kustomization'])('gives only what the kustomization of %s lists', async (source) => {
    expect(await namesIn({ ...base, ...overlay }, source)).toEqual(['b', 'a']);
  });

  it.each([
    [
      'a base beside its overlay',
      { ...base, ...overlay },
      /base is part of both .* and .*dev\. Name the one/,
    ],
    ['a kustomization that lists itself', { 'kustomization.yaml': 'resources: [.]' }, /is part of both/],
    [
      'a resource that is missing',
      { 'kustomization.yml': 'resources: [gone.yaml]' },
      /gone\.yaml: it does not exist/,
    ],
    [
      'resources that are no list',
      { 'kustomization.yaml': '\nresources: a.yaml' },
      /kustomization\.yaml:2: resources must be a list/,
    ],
    ['a chart', { 'Chart.yaml': 'name: a' }, /is a Helm chart/],
    [
      'a change that takes kustomize',
      { ...base, 'base/kustomization.yaml': 'namePrefix: x' },
      /has namePrefix, and neither kustomize nor kubectl/,
    ],
  ])('refuses %s', async (_, files, message) => {
    vi.stubEnv('PATH', '/nowhere');
    onTestFinished(() => void vi.unstubAllEnvs());
    await expect(namesIn(files)).rejects.toThrow(message);
  });
});
