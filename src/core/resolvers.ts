import { ApiObject, type App, Chart, type IResolver, ResolutionContext } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { canonicalJson } from '../base/data';
import { messageOf } from '../base/errors';
import { titleOf } from '../k8s/manifest';
import type { Manifest } from '../k8s/types';
import type { Problem } from './problems';
import { type Resolve, holdsTokens, resolved } from './values';

// cdk8s puts its own resolvers after the user's. `resolved` does their work.
const BUILT_IN_RESOLVERS = 3;

/** A change to one of these would replace the object, or what an Application has deployed. */
const IDENTITY_FIELDS: Record<string, (manifest: Manifest) => unknown> = {
  'metadata.name': ({ metadata }) => metadata.name,
  'metadata.namespace': ({ metadata }) => metadata.namespace,
  roleRef: ({ roleRef }) => roleRef,
  'spec.destination': ({ spec }) => spec?.destination,
  'spec.source': ({ spec }) => spec?.source,
  'spec.sources': ({ spec }) => spec?.sources,
};

function resolversOf(construct: IConstruct): IResolver[] {
  return (construct.node.root as Partial<App>).resolvers?.slice(0, -BUILT_IN_RESOLVERS) ?? [];
}

/** The App's own resolvers as one function; undefined if it has none. */
export function resolveFor(object: ApiObject): Resolve | undefined {
  const resolvers = resolversOf(object);
  if (resolvers.length === 0) return undefined;
  return (value, path) => {
    const context = new ResolutionContext(object, path, value);
    for (const resolver of resolvers) {
      resolver.resolve(context);
      if (context.replaced) return context.replacedValue;
    }
    return value;
  };
}

/** Resolves an object that a stack or stage generates and that has no construct, such as an Application. */
export function resolveGenerated(source: IConstruct, manifest: Manifest, problems: Problem[]): Manifest {
  const plain = holdsTokens(manifest) ? (resolved(manifest) as Manifest) : manifest;
  if (resolversOf(source).length === 0) return plain;
  const skip = (reason: string, fix: string): Manifest => {
    const message = `${titleOf(plain)} is written unresolved, since ${reason}; ${fix}, or have the resolver skip it by context.obj.kind`;
    problems.push({ severity: 'warning', check: 'unresolved', source, message });
    return plain;
  };
  let result: Manifest;
  try {
    result = resolved(plain, resolveFor(apiObjectFor(source, plain))) as Manifest;
  } catch (error) {
    return skip(`a resolver threw "${messageOf(error).split('\n')[0]}"`, 'fix the resolver');
  }
  for (const [field, read] of Object.entries(IDENTITY_FIELDS)) {
    if (canonicalJson(read(result)) === canonicalJson(read(plain))) continue;
    return skip(
      `a resolver would change its ${field}, which can replace what is running`,
      'write the final value in the props, or set it in a transform',
    );
  }
  return result;
}

/** What a resolver gets as `context.obj`. Its scopes are the source's, but the tree does not keep it. */
function apiObjectFor(source: IConstruct, { apiVersion, kind, metadata }: Manifest): ApiObject {
  const chart = new Chart(source, 'cdk8s-stages.generated');
  source.node.tryRemoveChild(chart.node.id);
  return new ApiObject(chart, kind, {
    apiVersion,
    kind,
    metadata: { name: metadata.name, namespace: metadata.namespace },
  });
}
