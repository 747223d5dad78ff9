// These take longer to load than a small synth does to run, so each is loaded at its first use.
/* eslint-disable @typescript-eslint/no-require-imports */
import type * as cel from '@bufbuild/cel';
import type * as re2 from '@bufbuild/re2';
import type * as ajv from 'ajv';

export const ajvLibrary = (): typeof ajv => require('ajv');
export const re2Library = (): typeof re2 => require('@bufbuild/re2');
export const celLibrary = (): typeof cel => require('@bufbuild/cel');
export const celStrings = (): cel.CelFunc[] => require('@bufbuild/cel/ext').strings;
