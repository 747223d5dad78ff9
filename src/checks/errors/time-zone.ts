import { nearest } from '../../base/text';
import { timeZoneNames } from '../../k8s/schema';
import type { CronJobSpec } from '../../k8s/types';
import { errorCheck, show } from './walk/rule';

/** Refuses a name that the IANA database lacks. The list is in the package, so every machine agrees. */
export const timeZone = errorCheck('time-zone', {
  'CronJobSpec.timeZone': (zone: string) => {
    const names = timeZoneNames();
    if (names.has(zone)) return undefined;
    const city = `/${zone
      .slice(zone.lastIndexOf('/') + 1)
      .replaceAll(' ', '_')
      .toLowerCase()}`;
    // An offset differs by one character from a zone of the opposite sign, as in Etc/GMT+8.
    const meant = /[+-]\d/.test(zone)
      ? undefined
      : ([...names].find((name) => `/${name.toLowerCase()}`.endsWith(city)) ??
        (zone.includes('/') ? nearest(zone, names) : undefined));
    const fix = meant ? `did you mean ${show(meant)}?` : 'write an IANA name such as "Europe/Oslo" or "Etc/UTC"';
    return `${show(zone)} is no time zone; ${fix}`;
  },
  CronJobSpec: (spec: CronJobSpec, at) => at.report(spec.timeZone === '' && 'is empty; remove it', 'timeZone'),
});
