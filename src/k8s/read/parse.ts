import { isPlainMap } from '../../base/data';
import { UserError } from '../../base/errors';
import { groupOf } from '../manifest';
import type { Manifest } from '../types';
import { splitDocuments } from './documents';
import { type AliasBudget, aliasBudget } from './limits';
import { LineError, parseSyntax } from './syntax';
import { ValueBuilder } from './values';

export interface ReadObject {
  readonly manifest: Manifest;
  /** As in `k8s/api.yaml:12`. */
  readonly place: string;
}

export interface Reading {
  readonly objects: ReadObject[];
  /** What kubectl accepts but is likely a mistake, each with its place. */
  readonly warnings: string[];
}

/** The objects in YAML or JSON text, with the values that kubectl would read. `file` names the text in messages. */
export function parseManifests(text: string, file: string, budget: AliasBudget = aliasBudget()): Reading {
  const objects: ReadObject[] = [];
  const warnings = new Set<string>();
  try {
    for (const document of splitDocuments(text)) {
      const syntax = parseSyntax(document.text, document.line);
      budget.values += syntax.size;
      budget.text += document.text.length;
      const builder = new ValueBuilder(budget, document.line);
      const collect = (value: unknown, outerLine: number): void => {
        const line = builder.lines.get(value) ?? outerLine;
        const items = itemsOf(value);
        if (items) items.forEach((item) => collect(item, line));
        else objects.push({ manifest: asManifest(value, file, line), place: `${file}:${line}` });
      };
      const root = builder.build(syntax.root);
      if (root !== null) collect(root, document.line);
      for (const { line, key } of builder.duplicates) {
        warnings.add(
          `${file}:${line}: the key ${JSON.stringify(key)} is there twice; the last one counts, as in kubectl`,
        );
      }
    }
  } catch (error) {
    if (!(error instanceof LineError)) throw error;
    const helm = /\{\{-?\s*(\.Values|\.Release|\.Chart|(include|template|define|toYaml|if|range|with)\s)/.test(text);
    const hint = helm ? `. It looks like a Helm template; ${renderAdvice('CHART')}` : '';
    throw new UserError(`${file}:${error.line}: ${error.message}${hint}`);
  }
  return { objects, warnings: [...warnings] };
}

/** The first document of a file of settings, such as a kubeconfig, as kubectl reads it. It throws a `LineError`. */
export function parseFirstDocument(text: string): unknown {
  const budget = aliasBudget();
  for (const { text: written, line } of splitDocuments(text)) {
    const value = new ValueBuilder(budget, line).build(parseSyntax(written, line).root);
    if (value !== null) return value;
  }
  return null;
}

/** A List's items. In a typed list, such as a RoleList, an item may omit apiVersion and kind. */
function itemsOf(list: unknown): unknown[] | undefined {
  if (!isPlainMap(list) || typeof list.kind !== 'string' || !list.kind.endsWith('List')) return undefined;
  if (list.items === null || (list.items === undefined && list.kind === 'List')) return [];
  if (!Array.isArray(list.items)) return undefined;
  const type = { apiVersion: list.apiVersion, kind: list.kind.slice(0, -'List'.length) };
  return list.items.map((item) => (isPlainMap(item) && !item.kind && !item.apiVersion ? { ...type, ...item } : item));
}

function asManifest(value: unknown, file: string, line: number): Manifest {
  const refuse = (message: string): UserError => new UserError(`${file}:${line}: ${message}`);
  if (!isPlainMap(value)) {
    const fix = Array.isArray(value) ? 'put "---" between objects, or put them in the items of a List' : 'remove it';
    throw refuse(`this is no Kubernetes object, which is a map with apiVersion, kind and metadata; ${fix}`);
  }
  const missing = ['apiVersion', 'kind'].filter((field) => typeof value[field] !== 'string' || value[field] === '');
  if (missing.length > 0) {
    throw refuse(`the object has no ${missing.join(' and no ')}; if it is no manifest, move it away from those`);
  }
  const { apiVersion, kind, metadata } = value as Manifest;
  if (kind === 'Template' && ['', 'template.openshift.io'].includes(groupOf(apiVersion))) {
    throw refuse(`this is an OpenShift Template; render it first: oc process --local -f ${shellWord(file)} -o yaml`);
  }
  if (groupOf(apiVersion) === 'kustomize.config.k8s.io') {
    throw refuse(`this ${kind} is for Kustomize; name it kustomization.yaml, and give its folder`);
  }
  const name: unknown = isPlainMap(metadata) ? (metadata.name ?? metadata.generateName) : undefined;
  if (name === undefined || name === null || name === '') throw refuse(`the ${kind} has no metadata.name`);
  for (const field of ['name', 'generateName', 'namespace'] as const) {
    if (typeof (metadata[field] ?? '') !== 'string')
      throw refuse(`the ${kind}'s metadata.${field} is no text; quote it`);
  }
  return value as Manifest;
}

/** Without these flags Helm leaves out the chart's CRDs, and takes the kubeconfig's namespace. */
export function renderAdvice(chart: string): string {
  const flags = '-n NAMESPACE --include-crds --skip-tests';
  return `use HelmChart, or render the chart first: helm template RELEASE ${shellWord(chart)} ${flags} > rendered.yaml`;
}

/** A path as it is typed in a command that a message suggests. */
export function shellWord(text: string): string {
  return /^[\w./:@=\\-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
