import { Azure } from '../../../src/azure/azure.ts';
import { parseAzureSettings } from '../../../src/azure/settings.ts';
import type { Variables } from '../../../src/azure/variables.ts';

/** The operator's own way into Azure, for a test to look and meddle with. */
export function azureWith(variables: Variables, signal = new AbortController().signal): Azure {
  return new Azure(parseAzureSettings(variables), { signal, onRequest() {}, onPrompt() {} });
}
