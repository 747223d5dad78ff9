// Holds one value to the patterns, bounds and choices of its own schema. Whole schemas are never compiled: some take seconds.
import type { Ajv, ErrorObject, ValidateFunction } from 'ajv';
import { cached, mapsIn } from '../../../base/data';
import { plural } from '../../../base/text';
import type { CrdSchema } from '../../../k8s/crd';
import { type Problem, show } from '../walk/rule';
import { FORMATS } from './formats';
import { ajvLibrary, re2Library } from './libraries';

const BOUNDS = ['Length', 'Items', 'Properties'].flatMap((what) => [`min${what}`, `max${what}`]);
const OF_VALUES = ['enum', ...BOUNDS, 'minimum', 'maximum', 'multipleOf', 'format', 'pattern'];
const OF_FORMS = ['allOf', 'anyOf', 'oneOf', 'not'];

const validators = new Map<string, ValidateFunction | false>();
let ajv: Ajv | undefined;

/** What is wrong with a value itself, whatever its fields and items are. */
export function valueProblem(value: unknown, schema: CrdSchema): Problem {
  return firstProblem(OF_VALUES, value, schema);
}

/** What is wrong with the way in which a value's fields go together. */
export function formProblem(value: unknown, schema: CrdSchema): Problem {
  return firstProblem(OF_FORMS, value, schema);
}

function firstProblem(keywords: readonly string[], value: unknown, schema: CrdSchema): Problem {
  for (const keyword of keywords) {
    const part = schema[keyword] == null ? undefined : asJsonSchema(keyword, schema);
    const validate = part && cached(validators, JSON.stringify(part), () => compile(part));
    if (validate && !validate(value)) return describe(validate.errors!);
  }
  return undefined;
}

function asJsonSchema(keyword: string, schema: CrdSchema): object | undefined {
  if (keyword === 'minimum' && schema.exclusiveMinimum) return { exclusiveMinimum: schema.minimum };
  if (keyword === 'maximum' && schema.exclusiveMaximum) return { exclusiveMaximum: schema.maximum };
  // The server rounds where the factor is a fraction.
  if (keyword === 'multipleOf' && !Number.isInteger(schema.multipleOf)) return undefined;
  if (keyword === 'format' && !Object.hasOwn(FORMATS, schema.format)) return undefined;
  // The walk of fields and types has reported these.
  if (keyword === 'enum' && schema.type === 'string') return undefined;
  return { [keyword]: schema[keyword] };
}

/** Gives false for a schema with a pattern, format or keyword that we cannot read. */
function compile(schema: object): ValidateFunction | false {
  ajv ??= new (ajvLibrary().Ajv)({
    meta: false,
    validateSchema: false,
    strict: false,
    strictSchema: true,
    ownProperties: true,
    verbose: true,
    formats: Object.fromEntries(Object.entries(FORMATS).map(([name, { test }]) => [name, test])),
    // Patterns are Go's, which JavaScript reads otherwise or not at all.
    code: { regExp: Object.assign((pattern: string) => re2Library().RE2JS.compile(pattern), { code: 're2' }) },
  });
  try {
    return ajv.compile(schema);
  } catch {
    return false;
  }
}

/** The last error is that of the keyword itself, and those before it are of the forms that it offers. */
function describe(errors: readonly ErrorObject[]): string {
  const { keyword, params, data, schema, instancePath } = errors.at(-1)!;
  const within = instancePath && `has ${instancePath.slice(1).replaceAll('/', '.')}, which `;
  const least = keyword.startsWith('min');
  const counted = (count: number, noun: string): string =>
    `${within}has ${plural(count, noun)}, and its CRD ${least ? 'needs at least' : 'allows at most'} ${schema}; ` +
    (least ? `add ${Number(schema) - count}` : `remove ${count - Number(schema)}`);
  const write = (wanted: string): string => `${within}is ${show(data)}; write ${wanted}`;
  switch (keyword) {
    case 'minLength':
    case 'maxLength':
      return data === '' ? `${within}is empty; give it a value` : counted([...String(data)].length, 'character');
    case 'minItems':
    case 'maxItems':
      return counted((data as unknown[]).length, 'item');
    case 'minProperties':
    case 'maxProperties':
      return counted(Object.keys(data as object).length, 'field');
    case 'minimum':
      return write(`${schema} or more`);
    case 'maximum':
      return write(`${schema} or less`);
    case 'exclusiveMinimum':
      return write(`more than ${schema}`);
    case 'exclusiveMaximum':
      return write(`less than ${schema}`);
    case 'multipleOf':
      return write(`a multiple of ${schema}`);
    case 'enum':
      return write(`one of ${(schema as unknown[]).map(show).join(', ')}`);
    case 'pattern':
      return write(`text that matches its CRD's pattern ${schema}`);
    case 'format':
      // The value is not quoted, since it may be a secret.
      return schema === 'byte' ? `${within}is not base64; encode it` : write(FORMATS[String(schema)]!.wanted);
    case 'required':
      return `${within}needs ${params.missingProperty}; add it`;
    case 'anyOf':
    case 'oneOf': {
      const fields = mapsIn<CrdSchema>(schema as CrdSchema[]).map(({ required }) => required?.join(' with '));
      const count = keyword === 'oneOf' ? 'exactly one' : 'at least one';
      if (fields.every(Boolean)) return `${within}needs ${count} of ${fields.join(', ')}`;
      if (params.passingSchemas) return `${within}fits several of the forms ${JSON.stringify(schema)}; keep to one`;
      return `fits none of the forms that its CRD allows; for the first, it ${describe(errors.slice(0, 1))}`;
    }
    default:
      return `${within}does not fit its CRD's ${JSON.stringify({ [keyword]: schema })}; change it so that it does`;
  }
}
