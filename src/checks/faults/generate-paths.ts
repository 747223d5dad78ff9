import * as path from 'node:path';
import { matchesGlob } from '../../base/glob';
import { annotationOf } from '../../k8s/manifest';
import type { BuiltInCheck } from '../check';

const GENERATE_PATHS = 'argocd.argoproj.io/manifest-generate-paths';

/**
 * Finds a `manifest-generate-paths` annotation that leaves out the Application's own folder. Argo CD reuses its cached
 * manifests for a commit that changes none of these paths, and shows them as Synced.
 */
export const generatePaths: BuiltInCheck = {
  id: 'generate-paths',
  severity: 'error',
  types: ['Application.argoproj.io'],
  object(application, { report }) {
    const [written, source] = [annotationOf(application, GENERATE_PATHS), application.spec?.source?.path];
    if (!written || typeof source !== 'string') return;
    const folder = path.posix.resolve('/', source);
    const paths = written.split(';').flatMap((entry) => (entry.trim() ? path.posix.resolve(folder, entry.trim()) : []));
    const covers = (entry: string): boolean =>
      entry === '/' || `${folder}/`.startsWith(`${entry}/`) || matchesGlob(entry, `${folder}/any.yaml`, 'path');
    if (paths.some(covers)) return;
    const problem = `its annotation ${GENERATE_PATHS} names only ${paths.join(', ')}, so Argo CD would miss changes to ${folder}`;
    report(application, `${problem}; add ".", which is that folder`);
  },
};
