// Stamps each Widget, and refuses one that is too large.
const fs = require('node:fs');
const https = require('node:https');
const { json } = require('node:stream/consumers');

const tls = { key: fs.readFileSync('/tls/tls.key'), cert: fs.readFileSync('/tls/tls.crt') };
const stamp = [{ op: 'add', path: '/spec/admittedBy', value: 'webhook' }];

https
  // The API server does not repeat a call that met a closing connection, so none is closed.
  .createServer({ ...tls, keepAliveTimeout: 0 }, async (request, reply) => {
    const { apiVersion, kind, request: review } = await json(request);
    const verdict =
      review.object.spec.size > 10
        ? { allowed: false, status: { message: 'a Widget is at most 10' } }
        : { allowed: true, patchType: 'JSONPatch', patch: btoa(JSON.stringify(stamp)) };
    reply.setHeader('content-type', 'application/json');
    reply.end(JSON.stringify({ apiVersion, kind, response: { uid: review.uid, ...verdict } }));
  })
  .listen(8443);
process.on('SIGTERM', () => process.exit());
