// The webhook through which every client's write passes: defaults, validation and generations.
import { isDeepStrictEqual } from 'node:util';
import { admitBuildConfig } from './build-configs.mjs';
import { admitStream } from './image-streams.mjs';
import { omitEmpty } from './rewrites.mjs';
import { admitRoute } from './routes.mjs';
import { statusOf } from './status.mjs';
import { CLIENTS } from './storage.mjs';

const ADMIT = {
  BuildConfig: admitBuildConfig,
  ImageStream: admitStream,
  Route: admitRoute,
  Build(build, old, { status }) {
    build.status ??= { phase: 'New' };
    if (status?.cancelled) build.status.cancelled = true;
  },
};

async function admit({ object, oldObject: old, userInfo: user }) {
  const { status } = object;
  object.spec ??= {};
  omitEmpty(object.spec);
  object.status = structuredClone(old?.status);
  object.generation = (old?.generation ?? 0) + 1;
  await ADMIT[object.kind](object, old, { user, status });
  if (old && isDeepStrictEqual(JSON.parse(JSON.stringify(object.spec)), old.spec)) object.generation = old.generation;
  return ['metadata', 'spec', 'status', 'generation'].map((key) => ({
    op: 'add',
    path: `/${key}`,
    value: object[key],
  }));
}

export async function review({ apiVersion, kind, request }) {
  const response = { uid: request.uid, allowed: true };
  try {
    if (request.userInfo.groups.includes(CLIENTS)) {
      const patch = Buffer.from(JSON.stringify(await admit(request))).toString('base64');
      Object.assign(response, { patchType: 'JSONPatch', patch });
    }
  } catch (error) {
    Object.assign(response, { allowed: false, status: statusOf(error) });
  }
  return { apiVersion, kind, response };
}
