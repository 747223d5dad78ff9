import type { BuiltInCheck } from '../check';

/** Refuses a ProjectRequest. It can be created once and never read, so every sync after the first would fail. */
export const projectRequest: BuiltInCheck = {
  id: 'project-request',
  severity: 'error',
  types: ['ProjectRequest.project.openshift.io'],
  object(manifest, { report }) {
    report(manifest, 'a ProjectRequest cannot be read back or applied twice; use the Project construct');
  },
};
