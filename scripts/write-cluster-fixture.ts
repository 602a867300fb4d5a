// Writes test/fixtures/<version>-cluster.yaml: a plane's objects in a cluster, as the last release wrote them.
// Its keys are made here and protect nothing. Run it once for each release, and never replace an earlier one:
//   npx tsx scripts/cluster.ts npx tsx scripts/write-cluster-fixture.ts
import { copyFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { CONTROL_PLANE, KUBEFLEX_GROUP } from '../src/apis/control-plane/names.ts';
import type { Manifest } from '../src/kube/objects.ts';
import { ROOT } from '../test/support/bundle.ts';
import { makeHome, succeeded } from '../test/support/cli.ts';
import { release } from '../test/support/release.ts';

const KINDS = 'namespaces,secrets,services,persistentvolumeclaims,statefulsets,deployments';

/** Without what the cluster's own programs wrote, which another cluster's write anew. */
function portable({ metadata, status, ...object }: Manifest): object {
  const {
    resourceVersion,
    generation,
    creationTimestamp,
    annotations = {},
    managedFields,
    ...rest
  } = metadata as Omit<Manifest['metadata'], 'managedFields'> & {
    managedFields: { manager: string; subresource?: string }[];
  };
  if (object.kind === 'PersistentVolumeClaim') delete (object.spec as { volumeName?: string }).volumeName;
  const ours = Object.entries(annotations).filter(([name]) => !/kubernetes\.io\//.test(name));
  return {
    ...object,
    metadata: {
      ...rest,
      annotations: ours.length > 0 ? Object.fromEntries(ours) : undefined,
      managedFields: managedFields.filter(
        ({ manager, subresource }) => manager.startsWith('planeyard') && !subresource,
      ),
    },
    status: object.kind === 'ControlPlane' ? status : undefined,
  };
}

const home = await makeHome({ PLANEYARD_REGISTRY: undefined }, (await release()).build);
const kubectl = async (...args: string[]): Promise<string> => succeeded(await home.kubectl(args));
const get = async (...args: string[]): Promise<unknown> =>
  JSON.parse(await kubectl('get', ...args, '-o=json', '--show-managed-fields'));
try {
  await copyFile(join(process.env.RC_DIR ?? '', 'admin.conf'), home.kubeconfig);
  home.env.PLANEYARD_HOST = (await kubectl('config', 'current-context')).trim();
  home.start(['operator', '--metrics-address', '127.0.0.1:0']);
  await kubectl('wait', '--for=create', '--timeout=100s', `crd/controlplanes.${KUBEFLEX_GROUP}`);
  // Leaves that last as long as their CA are never due, so the fixture does not age.
  const spec = { type: 'k8s', workloads: true, certificates: { lifetime: '87600h' } };
  await home.must(['apply', '-f', '-'], {
    input: stringify({ ...CONTROL_PLANE, metadata: { name: 'kept' }, spec }),
  });

  const plane = (await get('controlplane/kept')) as Manifest & { status: { id: string } };
  const { items } = (await get(KINDS, '-A', '-l', `planeyard.dev/id=${plane.status.id}`)) as {
    items: Manifest[];
  };
  await home.must(['delete', 'kept']);
  const text = [plane, ...items].map((object) => stringify(portable(object), { lineWidth: 0 })).join('---\n');
  const version = (await home.must(['-V'])).trim();
  await writeFile(join(ROOT, `test/fixtures/${version}-cluster.yaml`), text, { flag: 'wx' });
} finally {
  await home.dispose();
}
