import type { Panel } from './diagram';
import type { Role } from './steps';

/** Each colour for a light page and for a dark one. No two light ones are alike, since the SVG finds them by value. */
export const COLORS = {
  page: ['#ffffff', '#0d1117'],
  step: ['#f3f5f7', '#181d25'],
  stepEdge: ['#d5dbe1', '#30363d'],
  text: ['#1f2328', '#e6edf3'],
  muted: ['#535c66', '#aab4bf'],
  object: ['#fefefe', '#232a33'],
  objectEdge: ['#8c959f', '#6e7681'],
  workload: ['#ddf0ff', '#12304f'],
  workloadEdge: ['#0969da', '#58a6ff'],
  hook: ['#fff3cd', '#3f3010'],
  hookEdge: ['#9a6700', '#d9a521'],
  wait: ['#f5e9ff', '#30204d'],
  waitEdge: ['#8250df', '#bc8cff'],
} as const;

export const light = (name: keyof typeof COLORS): string => COLORS[name][0];

export const colorsOf = (role: Role): { fill: string; edge: string } => ({
  fill: light(role),
  edge: light(`${role}Edge`),
});

/** With more boxes than this in a step, the steps run from left to right: a page scrolls down, and not sideways. */
const MOST_ABREAST = 8;

export const runsSideways = ({ steps }: Panel): boolean => steps.some(({ items }) => items.length > MOST_ABREAST);

/** Text without the characters that XML cannot hold, or that would end a line. */
export const drawable = (text: string): string => text.replace(/[\p{Cc}\p{Cs}\u2028\u2029\ufffe\uffff]/gu, '\ufffd');

export const escapeXml = (text: string): string =>
  drawable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

export const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);
