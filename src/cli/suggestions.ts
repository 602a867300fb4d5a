import { shellWord } from '../base/shell.ts';

// Messages suggest commands, and most are written where nobody knows which host, kubeconfig or namespace the user has named.

export interface Place {
  host?: string;
  kubeconfig?: string;
  namespace?: string;
}

/** A command begins after a colon, a quote or one of these words, and ends with its sentence or quote. */
const SUGGESTED =
  /(?<=: |["`]|\b(?:with|run|or|and|then) )(planeyard|kubectl)( (?:(?![.,;] |[.,;]$| planeyard | kubectl )[^\n"`])+)/gm;
/** These have no host. */
const OF_THIS_MACHINE = /^ (up|down|config)\b/;
/** As in "and planeyard runs". */
const PROSE =
  /^ (is|was|has|had|does|can|may|will|would|and|or|with|in|on|there|itself|[a-z]+(?<!log|backup|version|image|context)s)\b/;

/** With the flags that make each suggested command work from where this one was run. */
export function withPlace(text: string, { host, kubeconfig, namespace }: Place): string {
  return text.replace(SUGGESTED, (whole, program: string, rest: string) => {
    const lacks = (flag: string): boolean => !new RegExp(` ${flag}[ =]`).test(rest);
    const file = kubeconfig && lacks('(--kubeconfig|-k)') ? ` --kubeconfig ${shellWord(kubeconfig)}` : '';
    // Without a context, kubectl's command may be meant for any cluster.
    if (program === 'kubectl') return lacks('--context') ? whole : program + file + rest;
    if (PROSE.test(rest)) return whole;
    const context =
      host && lacks('--host') && !OF_THIS_MACHINE.test(rest) ? ` --host ${shellWord(host)}` : '';
    const within =
      namespace && lacks('(--namespace|-n)')
        ? rest.replace(/ karmadas?\/[-.\w]*\w/, `$& -n ${namespace}`)
        : rest;
    return program + file + context + within;
  });
}
