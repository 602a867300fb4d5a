import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { parseYamlDocuments } from '../../../../src/base/yaml.ts';
import { KubeconfigEditor } from '../../../../src/use-cases/kubeconfig/editor.ts';
import { renderKubeconfig } from '../../../../src/kube/kubeconfig.ts';

export const USERS_OWN = `# My clusters
apiVersion: v1
kind: Config
current-context: prod # careful
preferences: {}
unknown-key:
unknown-values: [yes, 0644, "no", null]
clusters:
- name: prod-cluster
  cluster:
    server: https://prod.invalid # behind the VPN
contexts:
# The one that matters
- name: prod
  context:
    cluster: prod-cluster
    user: alice
    extensions:
    - name: other-tool
      extension: {colour: red}
users:
- name: alice
  user:
    token: alices-secret
extensions:
- name: other-tool
  extension:
    seen: 2026-01-01
`;

export function request(name, { port = 6443, host = 'local', select = false, plane = name } = {}) {
  const kubeconfig = renderKubeconfig({
    server: `https://127.0.0.1:${port}`,
    ca: 'the CA',
    token: `token-${port}`,
    names: { cluster: 'c', user: 'u', context: 'x' },
  });
  return { name, kubeconfig, owner: { host, plane }, select };
}

/** A KUBECONFIG list in a scratch folder, with one file for each content. Undefined leaves it missing. */
export function kubeconfigs(...contents) {
  const folder = mkdtempSync(join(tmpdir(), 'planeyard-kubeconfig-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const files = contents.map((_, index) => join(folder, `config${index}`));
  for (const [index, content] of contents.entries()) {
    if (content !== undefined) writeFileSync(files[index], content, { mode: 0o600 });
  }
  const text = (index = 0) => readFileSync(files[index], 'utf8');
  const read = (index = 0) => parseYamlDocuments(text(index))[0];
  return { folder, files, file: files[0], editor: new KubeconfigEditor(files), text, read };
}

export const namesIn = (entries) => entries.map(({ name }) => name);
