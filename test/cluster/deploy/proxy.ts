import * as fs from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import * as https from 'node:https';
import * as path from 'node:path';
import { scratch } from '../../support/project';
import { CLUSTER, KUBECONFIG, SERVER } from '../support';

const pki = (file) => fs.readFileSync(path.join(CLUSTER, 'pki', file));

/** Passes the request on. `onResponse` takes over the answer, whose head has been written. */
type Forward = (onResponse?: (upstream: IncomingMessage) => void) => void;
type Handler = (request: IncomingMessage, response: ServerResponse, forward: Forward) => void;

/** Runs `body` with a kubeconfig that reaches the test cluster through a proxy on loopback, where faults can be made. */
export async function withProxy(handle: Handler, body: (kubeconfig: string) => Promise<unknown>) {
  const ca = pki('ca.crt');
  const agent = new https.Agent({ ca, cert: pki('admin.crt'), key: pki('admin.key'), keepAlive: true });
  const tls = { ca, cert: pki('server.crt'), key: pki('server.key'), requestCert: true };
  const server = https.createServer(tls, (request, response) =>
    handle(request, response, (onResponse = (upstream) => upstream.pipe(response)) => {
      const sent = https.request(SERVER + request.url, { agent, method: request.method, headers: request.headers });
      sent.on('error', () => response.destroy());
      sent.on('response', (upstream) => {
        upstream.on('error', () => response.destroy());
        response.writeHead(upstream.statusCode, upstream.headers);
        onResponse(upstream);
      });
      response.on('close', () => response.writableFinished || sent.destroy());
      request.pipe(sent);
    }),
  );
  // A connection that closed as it was reused would be a fault that no test asked for.
  server.keepAliveTimeout = 0;
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const kubeconfig = path.join(scratch(), 'kubeconfig');
  const address = `https://127.0.0.1:${server.address()['port']}`;
  fs.writeFileSync(kubeconfig, fs.readFileSync(KUBECONFIG, 'utf8').replace(SERVER, address));
  try {
    await body(kubeconfig);
  } finally {
    server.close();
    server.closeAllConnections();
    agent.destroy();
  }
}

export const statusOf = (code: number, message: string) => ({ apiVersion: 'v1', kind: 'Status', code, message });
