import { type Problem, errorCheck, on } from './walk/rule';

function mode(value: number): Problem {
  if (value >= 0 && value <= 0o777) return undefined;
  if (!/^[0-7]{3}$/.test(String(value))) return `is ${value}; write a mode from 0 to 0o777, such as 0o644`;
  return `is ${value} in decimal, which is over 511 (0o777); write 0o${value}, or 0${value} in YAML`;
}

/** Refuses a file mode over 511, such as `644` for `0o644`. */
export const modeRange = errorCheck('mode-range', {
  ...on(['ConfigMapVolumeSource.defaultMode', 'SecretVolumeSource.defaultMode', 'KeyToPath.mode'], mode),
  ...on(['DownwardAPIVolumeSource.defaultMode', 'DownwardAPIVolumeFile.mode'], mode),
  'ProjectedVolumeSource.defaultMode': mode,
});
