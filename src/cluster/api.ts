import { setMaxListeners } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { UserError, codeOf, messageOf } from '../base/errors';
import type { KubeObject } from '../k8s/kube-object';
import { jsonLine } from './json-line';
import type { Connection } from './kubeconfig';

/** A request that the API server refused. */
export class ApiError extends UserError {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** For `catch`: turns these refusals into no result. */
export function ignoring(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasStatus(error, ...statuses)) throw error;
    return undefined;
  };
}

export interface Request {
  readonly method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly query?: Record<string, string | number | boolean | undefined>;
  readonly body?: unknown;
  readonly contentType?: string;
}

/** Above the minute after which the API server itself gives up on a request. */
const SILENCE_MS = 70_000;
/** The server answers 500 to these, although the fault is the manifest's and no retry will help. */
export const UNFIT_FOR_SCHEMA = /failed to create typed (patch|live) object|failed to convert new object/;

/**
 * The API server, as plain JSON: typed clients drop the fields that they do not know.
 * Every request may be sent twice, so callers make only requests that are safe to repeat.
 */
export class Api {
  readonly #closed = new AbortController();
  readonly #limit = pLimit(16);
  #credentials?: Promise<https.RequestOptions>;
  #answered = false;
  #clockSkew = 0;

  constructor(
    readonly connection: Connection,
    readonly warn: (message: string) => void,
    /** How long to go on retrying a server that has answered before. */
    readonly patienceMs = 120_000,
  ) {
    setMaxListeners(0, this.#closed.signal);
  }

  /** Ends every request and pause, and refuses new ones. */
  close(): void {
    this.#closed.abort();
  }

  get closed(): boolean {
    return this.#closed.signal.aborted;
  }

  pause(milliseconds: number): Promise<void> {
    return sleep(milliseconds, undefined, { signal: this.#closed.signal });
  }

  /** The time by the server's clock, to within a second or two. */
  now(): number {
    return Date.now() + this.#clockSkew;
  }

  json<T = KubeObject>(path: string, request: Request = {}): Promise<T> {
    return this.#limit(() => this.#retry(path, request, async (response) => JSON.parse(await text(response))));
  }

  /** Opens a long response. If it breaks, the caller must open it again. */
  stream(path: string, query: Request['query']): Promise<http.IncomingMessage> {
    return this.#retry(path, { query }, async (response) => response);
  }

  async #retry<T>(path: string, request: Request, read: (response: http.IncomingMessage) => Promise<T>): Promise<T> {
    const started = Date.now();
    let renewed = false;
    for (let attempt = 0; ; attempt++) {
      const credentials = (this.#credentials ??= this.connection.authenticate());
      const options = await credentials;
      let delay = Math.min(100 * 2 ** attempt, 5000) * (0.75 + Math.random() / 2);
      let failure: UserError;
      try {
        const response = await this.#send(path, request, options);
        if (response.statusCode! < 300) return await read(response);
        failure = await refusalOf(response);
        delay = Math.max(delay, Math.min(Number(response.headers['retry-after']) || 0, 30) * 1000);
      } catch (error) {
        this.#closed.signal.throwIfAborted();
        failure = this.#unreachable(error);
        if (!this.#answered && attempt >= 3) throw failure;
      }
      if (hasStatus(failure, 401)) {
        if (renewed) throw this.#unauthorized();
        if (this.#credentials === credentials) this.#credentials = undefined;
        renewed = true;
        continue;
      }
      if (!isTransient(failure, request) || Date.now() + delay - started > this.patienceMs) throw failure;
      if (attempt === 4) this.warn(`still trying: ${failure.message}`);
      await this.pause(delay);
    }
  }

  #send(path: string, request: Request, options: https.RequestOptions): Promise<http.IncomingMessage> {
    const { signal } = this.#closed;
    signal.throwIfAborted();
    const url = new URL(this.connection.server + path);
    for (const [key, value] of Object.entries(request.query ?? {})) {
      if (value !== undefined) url.searchParams.set(key, String(value));
    }
    const body = request.body === undefined ? undefined : Buffer.from(jsonLine(request.body));
    const headers = {
      ...options.headers,
      Accept: 'application/json, */*',
      'User-Agent': 'cdk8s-stages',
      ...(body && { 'Content-Type': request.contentType ?? 'application/json', 'Content-Length': body.length }),
    };
    return new Promise((resolve, reject) => {
      const transport = url.protocol === 'http:' ? http : https;
      const timeout = this.#answered ? SILENCE_MS : 10_000;
      const sent = transport.request(url, { ...options, method: request.method, headers, timeout });
      // Node would tie a `signal` option to the socket, which outlives the request, and leak a listener each time.
      const abort = (): void => void sent.destroy(signal.reason);
      signal.addEventListener('abort', abort);
      sent.on('close', () => signal.removeEventListener('abort', abort));
      sent.on('timeout', () => sent.destroy(new Error('no answer in time')));
      sent.on('error', reject);
      sent.on('response', (response) => {
        this.#note(response);
        resolve(response);
      });
      sent.end(body);
    });
  }

  #note({ headers, headersDistinct }: http.IncomingMessage): void {
    this.#answered = true;
    this.#clockSkew = Date.parse(headers.date ?? '') - Date.now() || 0;
    for (const warning of headersDistinct.warning ?? []) {
      this.warn(warning.replace(/^299 \S+ "(.*)"$/, '$1').replace(/\\(.)/g, '$1'));
    }
  }

  #unreachable(error: unknown): UserError {
    const { server, context, proxy } = this.connection;
    const cause = error instanceof SyntaxError ? 'its answer is not JSON' : messageOf(error).trim() || codeOf(error);
    const fix = /CERT|SIGNATURE|ISSUER/.test(codeOf(error) ?? '')
      ? "check the kubeconfig's certificate-authority or SSL_CERT_FILE, or log in again"
      : `check the address, and ${proxy ? `the proxy ${proxy} or NO_PROXY` : 'your network or VPN'}`;
    return new UserError(`cannot reach ${server} (context "${context}"): ${cause}; ${fix}`);
  }

  #unauthorized(): ApiError {
    const { server, context } = this.connection;
    const message = `${server} rejects the credentials of context "${context}", which may have expired; log in again`;
    return new ApiError(401, message);
  }
}

function isTransient(failure: UserError, { query }: Request): boolean {
  if (!(failure instanceof ApiError)) return true;
  // The deploy that follows a dry run may be what starts the webhook.
  if (query?.dryRun && /failed calling webhook/.test(failure.message)) return false;
  return failure.status === 429 || (failure.status >= 500 && !UNFIT_FOR_SCHEMA.test(failure.message));
}

async function refusalOf(response: http.IncomingMessage): Promise<ApiError> {
  const body = await text(response);
  let message: unknown;
  try {
    message = JSON.parse(body).message;
  } catch {
    // A proxy's error page says no more than its status does.
  }
  const status = response.statusCode!;
  return new ApiError(status, String(message || `the server answered ${status} ${response.statusMessage}`));
}
