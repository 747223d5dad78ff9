// Waves and hooks that Argo CD cannot get through. Every export is a check.
export { neededEarlier } from './needed-earlier';
export { syncAnnotation } from './sync-annotation';
export { waitDeadlock } from './wait-deadlock';
export { waveDeadlock } from './wave-deadlock';
