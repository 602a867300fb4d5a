import { KubeClient } from '../../../src/kube/client.ts';
import { connectionFromSecret, renderKubeconfig } from '../../../src/kube/kubeconfig.ts';
import type { ObjectRef } from '../../../src/kube/objects.ts';
import { secretRef, textOfSecret } from '../../../src/kube/secrets.ts';
import { eventually } from '../../support/eventually.ts';
import { secretOf } from '../../support/ocm.ts';

export interface Clusters {
  host: KubeClient;
  hub: KubeClient;
  edge: KubeClient;
}

export function kubeconfigOf({ connection }: KubeClient, changes: object = {}) {
  const names = { cluster: 'a', user: 'a', context: 'a' };
  return renderKubeconfig({ ca: '', ...connection, ...changes, names });
}

/** A ClusterManager or a Klusterlet, and its namespace in the host. */
export class Deployed {
  constructor(
    private readonly host: KubeClient,
    readonly ref: ObjectRef,
  ) {}

  async conditions() {
    const { status } = await this.host.get(this.ref);
    return Object.fromEntries((status?.conditions ?? []).map((condition) => [condition.type, condition]));
  }

  until(expected: object) {
    return eventually(() => this.conditions()).toMatchObject(expected);
  }

  async supply(name: string, texts: Record<string, string>, namespace = this.ref.name) {
    await eventually(() =>
      this.host.get({ apiVersion: 'v1', kind: 'Namespace', name: namespace }),
    ).toBeDefined();
    await this.host.apply(secretOf(namespace, name, texts), { force: true });
  }

  async secret(name: string) {
    return textOfSecret(await this.host.get(secretRef(this.ref.name, name)));
  }

  async connection(secret: string) {
    return connectionFromSecret((await this.secret(secret)).kubeconfig, secret);
  }

  /** Who the kubeconfig in a Secret is, and which of `verb resource.group [namespace]` it may do. */
  async rightsOf(secret: string, ...questions: string[]) {
    const client = new KubeClient(await this.connection(secret));
    const review = async (group: string, kind: string, spec?: object) => {
      const apiVersion = `${group}.k8s.io/v1`;
      const path = `/apis/${apiVersion}/${kind.toLowerCase()}s`;
      return (await client.request({ method: 'POST', path, body: { apiVersion, kind, spec } })).status;
    };
    try {
      const may: string[] = [];
      for (const question of questions) {
        const [verb, what, namespace] = question.split(' ');
        const [resource, ...group] = what.split('.');
        const resourceAttributes = { verb, resource, group: group.join('.'), namespace };
        if ((await review('authorization', 'SelfSubjectAccessReview', { resourceAttributes })).allowed)
          may.push(question);
      }
      return { user: (await review('authentication', 'SelfSubjectReview')).userInfo.username, may };
    } finally {
      client.close();
    }
  }

  async remove() {
    await this.host.delete(this.ref);
    await eventually(() => this.host.get(this.ref)).toBeUndefined();
  }
}

export async function crdsIn(client: KubeClient) {
  const crds = await client.list({ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' });
  return crds.filter(({ spec }) => /^(cluster|work|addon)\.open-cluster/.test(spec.group));
}
