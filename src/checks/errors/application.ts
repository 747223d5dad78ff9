import type { ApplicationSpec } from '../../k8s/types';
import type { RuleCheck } from './walk/rule';

/** An Application that Argo CD would store and never sync. */
export const application: RuleCheck = {
  id: 'application',
  rules: {
    ApplicationSpec: ({ source, sources, sourceHydrator, destination }: ApplicationSpec, at) => {
      at.report(!source && !sources?.length && !sourceHydrator && 'is required; add it', 'source');
      at.report(
        Boolean(destination.server) === Boolean(destination.name) && 'needs either a server or a name',
        'destination',
      );
    },
  },
};
