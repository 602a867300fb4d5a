import { it, onTestFinished } from 'vitest';
import { Hosted } from '../support/cluster.ts';
import { IMAGE, readerOnPods } from '../support/guides.ts';
import { startKubeflexDatabase } from '../support/kubeflex-database.ts';
import { fillDatabase, makeKubeflexPlane, makeStoreImage } from '../support/kubeflex-plane.ts';
import { typePage } from '../support/pages.ts';

const labels = { app: 'kubeflex' };
/** Only its name and replicas count, so its pod is never scheduled. */
const KUBEFLEX_OPERATOR = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { namespace: 'kubeflex-system', name: 'kubeflex-controller-manager' },
  spec: {
    selector: { matchLabels: labels },
    template: {
      metadata: { labels },
      spec: { nodeSelector: { nowhere: 'true' }, containers: [{ name: 'manager', image: IMAGE }] },
    },
  },
};

it('"Move from another operator" works, and prints what it shows', async () => {
  const [home, hosted] = await Promise.all([readerOnPods('wds1'), Hosted.start(), makeStoreImage()]);
  onTestFinished(() => hosted.home.dispose());
  await hosted.stopOperator();
  const [stopDatabase] = await Promise.all([
    startKubeflexDatabase(hosted),
    makeKubeflexPlane(hosted, 'wds1', { type: 'k8s', backend: 'dedicated' }),
  ]);
  onTestFinished(stopDatabase);
  await Promise.all([fillDatabase(hosted, 'wds1', 1), hosted.client.create(KUBEFLEX_OPERATOR)]);
  await typePage(home, 'docs/guides/move-from-another-operator.md');
});
