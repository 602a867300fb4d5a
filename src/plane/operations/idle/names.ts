// The CLI loads this file, so it imports nothing.

/** The condition of a plane with `spec.sleepAfter`. */
export const IDLE = 'Idle';

/** The reasons of that condition when nothing but use keeps the plane awake. */
export const IN_USE = 'InUse';
export const WAKING = 'Waking';

/** A change of its value wakes an idle plane, with no edit of the spec. */
export const WAKE_ANNOTATION = 'planeyard.dev/woken-at';
