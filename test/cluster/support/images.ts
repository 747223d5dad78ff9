import { CLUSTER, command } from './cluster';

/** busybox, bash, curl, kubectl and oc. */
export const TOOLS_IMAGE = 'example.test/tools:1';
/** busybox, a web server, ./migrate and ./report: see tools/app-image. */
export const APP_IMAGE = 'example.test/app:1';
/** busybox and kubectl, as root. */
export const KUBECTL_IMAGE = 'example.test/kubectl:1';
/** busybox and curl, as root. */
export const CURL_IMAGE = 'example.test/curl:1';

const localCluster = command('local-cluster');

/** Makes an image exist on the node under these names too. The cluster cannot pull any. */
export async function addImages(names: string[], from = APP_IMAGE) {
  if (names.length > 0) await localCluster(['tag', CLUSTER, from, ...names]);
}

/**
 * Makes an image of busybox and these programs of the host. Its user is 1001, or root as in many public images.
 * The name must be unique: each call makes another image, and would replace the one that another test runs.
 */
export async function makeImage(name: string, programs: string[], { root = false } = {}) {
  await localCluster(['image', CLUSTER, name, ...programs, ...(root ? ['--root'] : [])]);
}
