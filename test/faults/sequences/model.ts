import type { Operation } from './steps.ts';

/** What the manual says that a plane holds. Data is the names of the notes that were written to it. */
export interface Model {
  notes: string[];
  /** In the latest backup. */
  saved: string[];
  /** What an undo brings back, if the manual promises one. */
  replaced?: string[];
  /** It holds a backup that has not served yet. */
  untried?: boolean;
  asleep?: boolean;
}

export function after(model: Model, operation: Operation): Model {
  const { notes, saved, replaced, untried, asleep } = model;
  switch (operation) {
    case 'backup':
      return { ...model, saved: notes };
    case 'restore':
      return { ...model, notes: saved, replaced: untried ? replaced : notes, untried: asleep };
    case 'undo':
      return { ...model, notes: replaced ?? notes, replaced: notes, untried: false };
    case 'sleep':
      return { ...model, asleep: true };
    default:
      return model;
  }
}

/** The data that two operations at once may leave: that of either order. */
export function notesAfterBoth(model: Model, one: Operation, other: Operation): string[][] {
  return [after(after(model, one), other).notes, after(after(model, other), one).notes];
}
