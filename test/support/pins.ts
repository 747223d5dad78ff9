import * as fs from 'node:fs';
import { formatPins, pinsFile } from '../../src/assembly/pins';

/** Writes a stage's pins with no regard to dist/. */
export function writePins(dir, stage, pins) {
  fs.mkdirSync(dir, { recursive: true });
  fs.writeFileSync(pinsFile(dir, stage), formatPins(pins));
}
