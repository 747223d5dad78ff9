import { ERROR_CHECKS } from '../../src/checks/errors';
import * as faultChecks from '../../src/checks/faults';
import * as syncChecks from '../../src/checks/sync';
import * as warningChecks from '../../src/checks/warnings';
import { OWN_CHECKS } from '../../src/core/problems';
import { readPage } from './pages';

const [SYNC_CHECKS, WARNING_CHECKS] = [{ ...syncChecks, ...faultChecks }, warningChecks].map(Object.values);
const idsOf = (checks) => checks.map(({ id }) => id);
const rowsIn = (text) => [...text.matchAll(/^\| `([a-z0-9-]+)` +\|/gm)].map(([, id]) => id).sort();
const section = (heading) =>
  readPage('docs/checks.md')
    .prose.split(/^## /m)
    .find((text) => text.startsWith(`${heading}\n`));

test('the manual lists exactly the warnings that exist', () => {
  expect(rowsIn(section('Warnings'))).toEqual([...idsOf(WARNING_CHECKS), ...OWN_CHECKS.warning].sort());
});

test('the manual lists exactly the errors that exist', () => {
  expect(rowsIn(section('Errors'))).toEqual([...idsOf(SYNC_CHECKS), ...OWN_CHECKS.error, ...OWN_CHECKS.fatal].sort());
  expect(rowsIn(readPage('docs/check-errors.md').prose)).toEqual([...new Set(idsOf(ERROR_CHECKS))].sort());
});

test('no id has two meanings, and each check has the severity of its list', () => {
  const ids = [
    ...idsOf(WARNING_CHECKS),
    ...idsOf(SYNC_CHECKS),
    ...new Set(idsOf(ERROR_CHECKS)),
    ...Object.values(OWN_CHECKS).flat(),
  ];
  expect(ids.filter((id, index) => ids.indexOf(id) !== index)).toEqual([]);
  expect(WARNING_CHECKS.filter(({ severity }) => severity !== 'warning')).toEqual([]);
  expect(SYNC_CHECKS.filter(({ severity }) => severity !== 'error')).toEqual([]);
});
