import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { bundlePath, type Home, succeeded } from '../../support/cli.ts';
import { coreRef, kill, PATIENTLY, processesIn, writesTo } from './fixture.ts';

export function commandCases(shared: { home: Home }) {
  const bash = async (script: string, env = {}) => {
    const prelude = `set -o pipefail; planeyard() { "${process.execPath}" "${await bundlePath()}" "$@"; }`;
    const options = { env: { ...shared.home.env, ...env }, cwd: shared.home.folder };
    return (await promisify(execFile)('bash', ['-c', `${prelude}\n${script}`], options)).stdout;
  };

  test('create refuses a name that is taken, unless told to take it', async () => {
    const refused = await shared.home.run(['create', 'demo']);
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('exists already') });
    expect(await shared.home.must(['create', 'demo', '--if-missing'])).toMatch(/^demo is ready at https:/);
    expect(await shared.home.must(['ctx', 'get'])).toBe('demo\n');
  });

  test('ctx with no name selects the host', async () => {
    await shared.home.must(['ctx']);
    expect(await shared.home.must(['ctx', 'list'])).toMatch(/^\* +planeyard-local /m);
  });

  test.concurrent('list prints a table or data', async ({ expect }) => {
    expect(await shared.home.must(['list'])).toMatch(
      /^NAME +TYPE +READY .*\ndemo +k8s +True +1\.34\.3 +https:/,
    );
    expect(JSON.parse(await shared.home.must(['list', '-o', 'json']))).toMatchObject([
      { name: 'demo', ready: true },
      { name: 'tuned', ready: true },
    ]);
  });

  test.concurrent('describe shows the graph and the Events', async ({ expect }) => {
    const shown = await shared.home.must(['describe', 'demo']);
    expect(shown).toMatch(/^State: +Ready$/m);
    expect(shown).not.toMatch(/^(Problems|Parts|Flags)/m);
    expect(await shared.home.must(['describe', 'demo', '--verbose'])).toMatch(
      /^ +kube-apiserver +Ready +after .*etcd/m,
    );
    expect(shown).toMatch(/Events:.*Normal +SyncSuccess/s);
    const missing = await shared.home.run(['describe', 'nobody']);
    expect(missing).toMatchObject({ code: 1, stderr: expect.stringContaining('no ControlPlane "nobody"') });
  });

  test.concurrent('describe shows the flags that run, and marks those of the spec', async ({ expect }) => {
    const shown = await shared.home.must(['describe', 'tuned']);
    expect(shown.match(/(?<=^ +\* ).*/gm)).toEqual([
      '--quota-backend-bytes=1073741824',
      '--feature-gates=CBORServingAndStorage=true',
      '--service-node-port-range=31000-31000',
      '--concurrent-gc-syncs=7',
    ]);
    expect(shown).toMatch(/^Components: .*kube-scheduler/m);
    expect(shown).not.toContain('--kubeconfig=');
    const all = await shared.home.must(['describe', 'tuned', '--verbose']);
    expect(all).toMatch(/^ {2}kube-scheduler, with FILES=\/.*--kubeconfig=\$FILES\//ms);
    const { id, flags } = JSON.parse(await shared.home.must(['describe', 'tuned', '-o', 'json']));
    const running = await processesIn(shared.home, id);
    expect(Object.fromEntries(flags.map((it) => [it.component, it.flags]))).toEqual(
      Object.fromEntries(running.map(({ name, command }) => [name, command.split(' ').slice(1).sort()])),
    );
  });

  test.concurrent('kubeconfig prints one that works by itself', async ({ expect }) => {
    const file = join(shared.home.folder, 'printed');
    await writeFile(file, await shared.home.must(['kubeconfig', 'demo']));
    const outcome = await shared.home.kubectl(['auth', 'whoami'], { env: { KUBECONFIG: file } });
    expect(succeeded(outcome)).toMatch(/kubernetes-admin.*system:masters/s);
  });

  test.concurrent("logs prints a component's log, or names the components", async ({ expect }) => {
    expect(await shared.home.must(['logs', 'demo'])).toContain('Serving securely on 127.0.0.1');
    expect(await shared.home.must(['logs', 'demo', 'etcd', '--tail', '2'])).toMatch(/^(\{.*\}\n){2}$/);
    const outcome = await shared.home.run(['logs', 'demo', 'kubelet']);
    expect(outcome).toMatchObject({ code: 1, stderr: expect.stringContaining('etcd, kube-apiserver') });
  });

  test.concurrent('a reader that leaves early does not cut an apply short', async ({ expect }) => {
    const items = ['a', 'b', 'c'].map((name) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name },
    }));
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    await bash('planeyard apply -f - <<<"$INPUT" | true', { INPUT: input });
    const host = await shared.home.clientOf('planeyard-local');
    expect(await host.get({ apiVersion: 'v1', kind: 'ConfigMap', name: 'c' })).toBeDefined();
  });

  test.concurrent('doctor passes, and says how to fix what is wrong', async ({ expect }) => {
    expect(await shared.home.must(['doctor'])).toMatch(/^ok +host +the local host runs as process/m);
    const outcome = await shared.home.run(['doctor'], { env: { PLANEYARD_BIN_DIR: '/no/such/folder' } });
    expect(outcome).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/PROBLEM .*BIN_DIR.*\n +-> Correct it/),
    });
  });

  test.concurrent(
    'bash completes commands, options and planes, and takes names as text',
    async ({ expect }) => {
      const file = join(shared.home.folder, 'odd');
      await writeFile(file, JSON.stringify({ contexts: [{ name: 'odd $HOME', context: { cluster: 'c' } }] }));
      const script = `source <(planeyard completion bash)
      try() { COMP_WORDS=(planeyard "$@"); COMP_CWORD=$#; _planeyard; echo "\${COMPREPLY[*]}"; }
      try de; try delete --no; try logs t; try list -o ''; try --host od; try restart demo et; try create a -t vc`;
      const lines = (await bash(script, { KUBECONFIG: `${shared.home.kubeconfig}:${file}` })).split('\n');
      expect(lines).toEqual([
        'describe delete',
        '--no-wait',
        'tuned',
        'json yaml',
        'odd\\ \\$HOME',
        'etcd',
        'vcluster',
        '',
      ]);
    },
  );

  test('a new operator adopts the processes, and its reconciles over settled planes write nothing', async () => {
    const { home } = shared;
    const clients = await Promise.all(['planeyard-local', 'demo'].map((name) => home.clientOf(name)));
    // The host's own controllers write while they clear up after an earlier case.
    await expect.poll(() => clients[0].get(coreRef('Namespace', 'old-system')), PATIENTLY).toBeUndefined();
    const follower = home.start(['logs', 'planeyard-local', '--follow', '--tail', '1']);
    await once(follower.child.stdout, 'data');
    const isOperator = ({ name }) => name === 'operator';
    const before = { processes: await home.processes(), writes: await Promise.all(clients.map(writesTo)) };
    expect(before.writes[0]['PUT controlplanes']).toBeGreaterThan(0);

    await kill(before.processes.filter(isOperator));
    // It returns once every plane has had a reconcile.
    expect(await home.must(['up'])).toContain('tuned is ready.');

    expect(await Promise.all(clients.map(writesTo))).toEqual(before.writes);
    const components = (processes) => processes.filter((process) => !isOperator(process));
    expect(components(await home.processes())).toEqual(components(before.processes));
    follower.child.kill();
    expect((await follower.outcome).stdout).toContain('local host starting');
  });
}
