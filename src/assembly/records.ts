import type { Manifest } from '../k8s/types';
import { PART, type Part } from './annotations';

/** One of our own ConfigMaps, of which `isRecord` is true. */
export function recordOf(
  part: Part,
  name: string,
  namespace: string | undefined,
  { data = {}, annotations = {} }: { data?: object; annotations?: object } = {},
): Manifest {
  const metadata = { name, namespace, annotations: { [PART]: part, ...annotations } };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata, ...(Object.keys(data).length > 0 && { data }) };
}
