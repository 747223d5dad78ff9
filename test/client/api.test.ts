import * as http from 'node:http';
import { Api } from '../../src/cluster/api';

let server;
afterEach(() => {
  server.close();
  server.closeAllConnections();
});

/** A client of a server that gives these answers in turn, and then the last one for ever. */
async function apiWith(answers, patienceMs = 60_000) {
  const [tokens, warnings] = [[], []];
  server = http.createServer((request, response) => {
    const [status, body = '{}', headers] = answers[Math.min(tokens.length, answers.length - 1)];
    tokens.push(request.headers.authorization);
    if (status === 'cut') response.destroy();
    else response.writeHead(status, headers).end(body);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  let logins = 0;
  const authenticate = async () => ({ headers: { authorization: `token ${++logins}` } });
  const connection = { context: 'test', server: `http://127.0.0.1:${server.address().port}`, authenticate };
  return { api: new Api(connection, (message) => warnings.push(message), patienceMs), tokens, warnings };
}

test('retries what may pass: 429, 5xx, a cut and half an answer', async () => {
  const { api } = await apiWith([[429], [502, '<html>'], ['cut'], [200, '{"ok"'], [200, '{"ok":true}']]);
  expect(await api.json('/x')).toEqual({ ok: true });
});

test.each([
  [422, 'spec.replicas: Invalid value'],
  [500, 'failed to create typed patch object: .spec.x: field not declared in schema'],
])('does not retry %d %s', async (status, message) => {
  const { api, tokens } = await apiWith([[status, JSON.stringify({ message })]]);
  await expect(api.json('/x')).rejects.toMatchObject({ status, message });
  expect(tokens).toHaveLength(1);
});

test('gives up on a server that stays down, with its last answer', async () => {
  const { api } = await apiWith([[503, '']], 200);
  await expect(api.json('/x')).rejects.toThrow('the server answered 503 Service Unavailable');
});

test('renews expired credentials, and says so if the new ones are refused too', async () => {
  const { api, tokens } = await apiWith([[200], [401], [200], [401]]);
  await api.json('/x');
  await api.json('/x');
  await expect(api.json('/x')).rejects.toThrow(/rejects the credentials of context "test".*log in again/);
  expect(tokens).toEqual(['token 1', 'token 1', 'token 2', 'token 2', 'token 3']);
});

test('a server that has never answered is soon called unreachable', async () => {
  const { api, tokens } = await apiWith([['cut']]);
  await expect(api.json('/x')).rejects.toThrow(/^cannot reach http:\/\/127.0.0.1:\d+ \(context "test"\)/);
  expect(tokens).toHaveLength(4);
});

test("passes the server's warnings on, and sends nothing once closed", async () => {
  const { api, tokens, warnings } = await apiWith([[200, '{}', { warning: ['299 - "a, \\"b\\""', '299 - "c"'] }]]);
  await api.json('/x');
  api.close();
  await expect(api.json('/x')).rejects.toThrow();
  expect([warnings, tokens.length]).toEqual([['a, "b"', 'c'], 1]);
});
