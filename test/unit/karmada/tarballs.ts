import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { gzipSync } from 'node:zlib';
import { Header, type HeaderData } from 'tar';
import { toYaml } from '../../../src/base/yaml.ts';
import { listenOnLoopback } from '../../support/free-port.ts';

export type Entry = HeaderData & { text?: string };

export function tarOf(entries: Entry[]) {
  const blocks = entries.flatMap(({ text = '', ...fields }) => {
    const [header, body] = [Buffer.alloc(512), Buffer.from(text)];
    new Header({ type: 'File', mode: 0o644, size: body.length, mtime: new Date(0), ...fields }).encode(
      header,
    );
    return [header, body, Buffer.alloc(-body.length & 511)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

const CRD = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
export const BINDINGS = 'resourcebindings.work.karmada.io';

function crdEntry(group: string, kind: string, plural: string, description: string): Entry {
  const openAPIV3Schema = { type: 'object', description, 'x-kubernetes-preserve-unknown-fields': true };
  const spec = {
    group: `${group}.karmada.io`,
    scope: 'Namespaced',
    names: { kind, plural },
    versions: [{ name: 'v1alpha1', served: true, storage: true, schema: { openAPIV3Schema } }],
  };
  const text = toYaml({ ...CRD, metadata: { name: `${plural}.${spec.group}` }, spec });
  return { path: `crds/bases/${group}/${plural}.yaml`, text };
}

/** The least that counts as Karmada's CRDs. As in old releases, the patch names a fixed address. */
export function crdEntries(edition = 'first'): Entry[] {
  const clientConfig = { url: 'https://karmada-webhook.karmada-system.svc:443/convert', caBundle: 'CA' };
  const conversion = { strategy: 'Webhook', webhook: { clientConfig } };
  const patch = toYaml({ ...CRD, metadata: { name: BINDINGS }, spec: { conversion } });
  return [
    crdEntry('work', 'Work', 'works', edition),
    crdEntry('work', 'ResourceBinding', 'resourcebindings', edition),
    crdEntry('policy', 'PropagationPolicy', 'propagationpolicies', edition),
    { path: 'crds/patches/webhook_in_bindings.yaml', text: patch.replace(/"?CA"?/, '{{caBundle}}') },
    { path: 'crds/kustomization.yaml', text: 'resources: []\n' },
  ];
}

export function tarballOf(entries = crdEntries()) {
  return gzipSync(tarOf(entries));
}

/** A loopback server that notes what it is asked for. */
export async function serve(answer: RequestListener) {
  const asked: string[] = [];
  const server = createServer((request, response) => {
    asked.push(request.url ?? '');
    answer(request, response);
  });
  const origin = `http://127.0.0.1:${await listenOnLoopback(server)}`;
  const close = async () => {
    server.close().closeAllConnections();
    await once(server, 'close');
  };
  return { origin, url: `${origin}/crds.tar.gz`, asked, close };
}
