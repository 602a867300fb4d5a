import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { CATALOG } from '../../../src/apis/catalog.ts';
import { crdOf } from '../../../src/apis/schema/crd.ts';
import { type Home, makeHome } from '../../support/cli.ts';
import { lacksRelease, release } from '../../support/release.ts';

/** Each command, alias and flag that `--help` shows, from this command down. */
async function offersOf(home: Home, command: string[] = []): Promise<string[]> {
  const help = await home.must([...command, '--help']);
  const offers: string[] = [];
  for (const section of help.split('\n\n').filter((text) => /^[A-Z].*:\n/.test(text))) {
    if (/^(Arguments|Global Options|Examples):/.test(section)) continue;
    for (const [, term] of section.matchAll(/^ {2}(\S+(?: \S+)*)/gm)) {
      const isFlag = term.startsWith('-');
      const names = isFlag ? term.match(/(?<![\w<-])--?[\w-]+/g)! : term.split(' ')[0].split('|');
      const suffix = isFlag && term.includes('<') ? ' VALUE' : '';
      offers.push(...names.map((name) => [...command, name].join(' ') + suffix));
      if (!isFlag && names[0] !== 'help') offers.push(...(await offersOf(home, [...command, names[0]])));
    }
  }
  return offers;
}

/** What the earlier schema took, or filled in, and the later one does not. */
function lossesOf(path: string, was: any, is: any): string[] {
  if (!is) return [`${path} is gone`];
  if (is['x-kubernetes-preserve-unknown-fields'] && !is.type) return [];
  const isWider = is['x-kubernetes-int-or-string'] && ['string', 'integer'].includes(was.type);
  const lostValues = is.enum ? (was.enum ?? ['any']).filter((value) => !is.enum.includes(value)) : [];
  const required = (is.required ?? []).filter((field) => !was.required?.includes(field));
  return [
    ...(was.type === is.type || isWider ? [] : [`${path} was ${was.type}, and is ${is.type}`]),
    ...(JSON.stringify(was.default) === JSON.stringify(is.default) ? [] : [`${path} has another default`]),
    ...lostValues.map((value) => `${path} refuses ${value}`),
    ...required.map((field) => `${path}.${field} is required`),
    ...Object.keys(was.properties ?? {}).flatMap((field) =>
      lossesOf(`${path}.${field}`, was.properties[field], is.properties?.[field]),
    ),
    ...['items', 'additionalProperties'].flatMap((inner) =>
      typeof was[inner] === 'object' ? lossesOf(`${path}.*`, was[inner], is[inner]) : [],
    ),
  ];
}

describe.skipIf(lacksRelease())('what the last release offered', () => {
  test('every command and flag is still there', async () => {
    const homes = [await makeHome({}, (await release()).build), await makeHome()];
    for (const home of homes) onTestFinished(() => home.dispose());
    const [was, is] = await Promise.all(homes.map((home) => offersOf(home)));
    expect(was).toEqual(
      expect.arrayContaining(['ls', '--host VALUE', 'ctx rename -S', 'pool create --size VALUE']),
    );
    expect(was.filter((offer) => !is.includes(offer))).toEqual([]);
  });

  test('every field of every CRD is still there, and takes what it took', async () => {
    const groups = await Promise.all(CATALOG.map((group) => group.load()));
    const current: any[] = groups.flatMap(({ definitions }) => definitions.map((each) => crdOf(each)));
    const { crds } = await release();
    const files = await readdir(crds);
    expect(files).toContain('controlplanes.tenancy.kflex.kubestellar.org.yaml');
    for (const file of files) {
      const { metadata, spec } = parse(await readFile(join(crds, file), 'utf8'));
      const now = current.find((crd) => crd.metadata.name === metadata.name)?.spec;
      expect.soft(now).toMatchObject({ scope: spec.scope, names: spec.names });
      for (const { name, schema } of spec.versions) {
        const later = now?.versions.find((version) => version.name === name)?.schema.openAPIV3Schema;
        expect.soft(lossesOf(`${spec.names.kind}/${name}`, schema.openAPIV3Schema, later)).toEqual([]);
      }
    }
  });
});
