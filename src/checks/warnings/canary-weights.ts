import { ignoreRulesFor, steeredRoutes } from '../../model/ignore-rules';
import type { BuiltInCheck } from '../check';

/** Finds a Rollout's route whose weights self-heal would undo. */
export const canaryWeights: BuiltInCheck = {
  id: 'canary-weights',
  severity: 'warning',
  stage({ model, report }) {
    for (const route of steeredRoutes(model).keys()) {
      const application = model.stackOf(route)?.application;
      if (!application?.spec?.syncPolicy?.automated?.selfHeal || ignoreRulesFor(route, application).length > 0)
        continue;
      const why = 'Its Application has RespectIgnoreDifferences, under which a rule for them would freeze the route';
      report(
        route,
        `self-heal would undo the weights that a canary sets. ${why}; move the route to a stack of its own, or set argoCd.selfHeal to false`,
      );
    }
  },
};
