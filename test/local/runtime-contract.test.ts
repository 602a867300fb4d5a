import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe } from 'vitest';
import { ProgramStore } from '../../src/artifacts/program-store.ts';
import { listFolder } from '../../src/base/files.ts';
import { isRunning } from '../../src/base/process-identity.ts';
import { readSettings } from '../../src/base/settings.ts';
import { FileTarget } from '../../src/engine/targets/file-target.ts';
import { HOST } from '../../src/engine/targets/targets.ts';
import { openPlane } from '../../src/parts/environment.ts';
import { Downloads } from '../../src/runtime/processes/downloads.ts';
import { PlaneFolder } from '../../src/runtime/processes/plane-folder.ts';
import { processRuntime } from '../../src/runtime/processes/process-runtime.ts';
import { recordedProcesses, stopProcesses } from '../../src/runtime/processes/found-processes.ts';
import { Supervisor } from '../../src/runtime/processes/supervisor.ts';
import { CLOSED_REGISTRY, havePrograms } from '../support/programs.ts';
import { runtimeContract } from '../support/runtime-contract.ts';

describe.skipIf(!havePrograms)('processes', () => {
  runtimeContract(async () => {
    const home = await mkdtemp(join(tmpdir(), 'planeyard-contract-'));
    const downloads = new Downloads(
      new ProgramStore(readSettings(process.env)),
      CLOSED_REGISTRY,
      new AbortController().signal,
    );
    let supervisor: Supervisor | undefined;
    return {
      async open(id, wake) {
        await supervisor?.release();
        supervisor = new Supervisor(home, process.env);
        await supervisor.adoptAll();
        return openPlane(
          'contract',
          { id, wake },
          new FileTarget(HOST, join(home, 'objects')),
          processRuntime(supervisor, downloads),
        );
      },
      async instances(id, component) {
        const recorded = await recordedProcesses([new PlaneFolder(home, id)]);
        return recorded
          .filter(({ runFolder, process }) => runFolder.includes(`/run/${component}`) && isRunning(process))
          .map(({ process }) => String(process.pid));
      },
      kill: async (_, pid) => void process.kill(Number(pid), 'SIGKILL'),
      leftovers: async () => [
        ...(await listFolder(PlaneFolder.root(home))),
        ...(await listFolder(join(home, 'objects'))),
      ],
      async close() {
        await supervisor?.release();
        await stopProcesses(await PlaneFolder.all(home));
        await rm(home, { recursive: true, force: true });
      },
    };
  });
});
