import type { HTTPIngressPath, Ingress, IngressServiceBackend } from '../../k8s/types';
import { absolutePath, notEmpty } from './walk/formats';
import { type Problem, type RuleContext, errorCheck, exactlyOne, show } from './walk/rule';

const CLASS_ANNOTATION = 'kubernetes.io/ingress.class';

function pathProblem({ path, pathType }: HTTPIngressPath): Problem {
  if (pathType === 'ImplementationSpecific') return path && absolutePath(path);
  if (!path) return `is required with the pathType ${show(pathType)}; write "/" for all`;
  const [odd] = /\/\/|\/\.\.?(?:\/|$)|%2[fF]/.exec(path) ?? [];
  return absolutePath(path) || (odd && `${show(path)} has ${show(odd)}; remove it`);
}

function wholeIngress({ metadata, spec }: Ingress, at: RuleContext): void {
  at.report(!spec.defaultBackend && !spec.rules?.length && 'needs rules or a defaultBackend', 'spec');
  const annotated = metadata?.annotations?.[CLASS_ANNOTATION];
  if (annotated != null && spec.ingressClassName && annotated !== spec.ingressClassName) {
    at.report(`differs from the annotation ${CLASS_ANNOTATION}; remove that`, 'spec', 'ingressClassName');
  }
}

/**
 * In an Ingress, refuses a bad path; a backend with both or neither of a port's name and number; no rules and no
 * default backend.
 */
export const ingress = errorCheck('ingress', {
  Ingress: wholeIngress,
  'HTTPIngressRuleValue.paths': notEmpty('add a path'),
  HTTPIngressPath: (path: HTTPIngressPath, at) => at.report(pathProblem(path), 'path'),
  IngressBackend: exactlyOne('service', 'resource'),
  IngressServiceBackend: ({ port }: IngressServiceBackend, at) =>
    at.report(Boolean(port?.name) === Boolean(port?.number) && 'needs either a name or a number', 'port'),
});
