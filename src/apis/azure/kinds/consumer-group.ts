import * as z from 'zod';
import { armPath } from '../../../azure/resource-manager.ts';
import { address, eventhubNamespace, NAMES, resourceGroup } from '../fields.ts';
import { azureKind } from '../kind.ts';
import { eventhubPath } from '../paths.ts';

export const consumerGroup = azureKind({
  kind: 'ConsumerGroup',
  description: 'A consumer group of an event hub.',
  spec: z.object({
    resourceGroup,
    namespace: eventhubNamespace,
    eventHub: address(NAMES.eventhub, 'The hub that it reads.'),
    consumerGroupName: address(NAMES.inEventhub, 'Its name in Azure, if not `metadata.name`.').optional(),
  }),
  nameRule: NAMES.inEventhub,
  nameField: 'consumerGroupName',
  apiVersion: '2021-11-01',
  path: (spec, name) =>
    eventhubPath(spec.resourceGroup, spec.namespace, spec.eventHub) +
    armPath`/consumergroups/${spec.consumerGroupName ?? name}`,
  pieces: () => [{ body: { properties: {} } }],
});
