import { ERROR_CHECKS } from '../../src/checks/errors';
import * as faultChecks from '../../src/checks/faults';
import * as syncChecks from '../../src/checks/sync';
import * as warningChecks from '../../src/checks/warnings';
import { OWN_CHECKS } from '../../src/core/problems';

const [SYNC_CHECKS, WARNING_CHECKS] = [{ ...syncChecks, ...faultChecks }, warningChecks].map(Object.values);
const idsOf = (checks) => checks.map(({ id }) => id);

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
