import 'reflect-metadata';
import * as x509 from '@peculiar/x509';
import { expect, test } from 'vitest';
import { SIGNING_REQUEST } from '../../../src/kube/signing-requests.ts';
import { isAgentsRequest } from '../../../src/apis/membership/ocm/requests.ts';
import { pemOf } from '../../support/signing-request.ts';

const OCM = 'system:open-cluster-management';
const GROUPS = `O=${OCM}:edge, O=${OCM}:managed-clusters`;
const AGENT = `${GROUPS}, CN=${OCM}:edge:abc12`;

function isApproved(pem: string, changes: object = {}) {
  const spec = {
    request: Buffer.from(pem).toString('base64'),
    signerName: 'kubernetes.io/kube-apiserver-client',
    username: 'bootstrap',
    usages: ['digital signature', 'key encipherment', 'client auth'],
    ...changes,
  };
  return isAgentsRequest({ ...SIGNING_REQUEST, metadata: { name: 'a' }, spec }, 'edge', 'bootstrap');
}

test.for([AGENT, `O=${OCM}:edge, CN=${OCM}:edge:abc12`])('%s is approved', async (subject) => {
  expect(isApproved(await pemOf(subject))).toBe(true);
});

test.for([
  `O=system:masters, ${AGENT}`,
  `O=${OCM}:other, ${AGENT}`,
  `O=${OCM}:managed-clusters, CN=${OCM}:edge:abc12`,
  `${GROUPS}, CN=${OCM}:edge2:abc12`,
  `${GROUPS}, CN=${OCM}:edge:`,
  `${GROUPS}, CN=${OCM}:edge:addon:a`,
  `${AGENT}, CN=admin`,
  `${AGENT}, OU=more`,
  GROUPS,
])('%s is not', async (subject) => {
  expect(isApproved(await pemOf(subject))).toBe(false);
});

test.for([
  { username: 'another' },
  { signerName: 'kubernetes.io/kubelet-serving' },
  { usages: ['server auth'] },
])('nor is the right subject with %o', async (changes) => {
  expect(isApproved(await pemOf(AGENT), changes)).toBe(false);
});

test('nor a request with more names, two requests, or none', async () => {
  const names = new x509.SubjectAlternativeNameExtension([{ type: 'dns', value: 'a.test' }]);
  const good = await pemOf(AGENT);
  for (const pem of [await pemOf(AGENT, [names]), good + good, good.replace(/\n.{8}/, '\n'), ''])
    expect(isApproved(pem)).toBe(false);
});
