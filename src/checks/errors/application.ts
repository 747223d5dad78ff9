import type { ApplicationSpec } from '../../k8s/types';
import { REQUIRED, errorCheck } from './walk/rule';

/** Refuses an Application with no source, or with both or neither of a destination's server and name. */
export const application = errorCheck('application', {
  ApplicationSpec: ({ source, sources, sourceHydrator, destination }: ApplicationSpec, at) => {
    at.report(!source && !sources?.length && !sourceHydrator && REQUIRED, 'source');
    const isAmbiguous = Boolean(destination.server) === Boolean(destination.name);
    at.report(isAmbiguous && 'needs either a server or a name', 'destination');
  },
});
