// Errors as OpenShift's API server words them.

export class Status extends Error {
  constructor(code, reason, message, details) {
    super(message);
    Object.assign(this, { code, reason, details });
  }

  toJSON() {
    const { message, reason, details, code } = this;
    return { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Failure', message, reason, details, code };
  }
}

export const SUCCESS = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success' };

export const statusOf = (error) =>
  error instanceof Status ? error : new Status(500, 'InternalError', `Internal error occurred: ${error.message}`);

export const notFound = (resource, name) => new Status(404, 'NotFound', `${resource} "${name}" not found`, { name });

export const forbidden = (resource, name, why) =>
  new Status(403, 'Forbidden', `${resource} "${name}" is forbidden: ${why}`, { name });

/** One reason why an object is invalid. */
export const badValue = (field, value, why) => ({ field, message: `Invalid value: ${JSON.stringify(value)}: ${why}` });

/** Throws if any of the causes is there. */
export function refuse({ kind, metadata: { name } }, candidates) {
  const causes = candidates.filter(Boolean);
  const list = causes.map(({ field, message }) => `${field}: ${message}`).join(', ');
  if (causes.length > 0)
    throw new Status(422, 'Invalid', `${kind} "${name}" is invalid: ${list}`, { name, kind, causes });
}
