export { paint, useColor } from '../assembly/color';
