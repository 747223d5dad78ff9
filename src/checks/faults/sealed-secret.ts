import type { BuiltInCheck } from '../check';

/**
 * Finds a SealedSecret that was sealed for another name or namespace. Sealed data opens only under the name and in the
 * namespace that it was sealed for.
 */
export const sealedSecret: BuiltInCheck = {
  id: 'sealed-secret',
  severity: 'error',
  stage({ model, report }) {
    for (const manifest of model.having('sealedFor')) {
      const { name, namespace } = manifest.metadata;
      const sealed = model.kindOf(manifest).sealedFor!(manifest);
      const field = (['namespace', 'name'] as const).find(
        (key) => sealed[key] && sealed[key] !== manifest.metadata[key],
      );
      if (!field) continue;
      report(
        manifest,
        `was sealed for the ${field} ${sealed[field]}, so the controller cannot open it here; ` +
          `seal it again with kubeseal --namespace ${namespace} --name ${name}`,
      );
    }
  },
};
