import { ProgramStore } from '../../../src/artifacts/program-store.ts';
import { readSettings } from '../../../src/base/settings.ts';

const installed = await new ProgramStore(readSettings(process.env)).obtain(JSON.parse(process.argv[2] ?? ''));
process.stdout.write(JSON.stringify(installed));
