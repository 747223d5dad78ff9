// The keys that each class's props may have, read from their types. src/core/known-props.ts explains the format.
const ts = require('typescript');

const OPEN = new Set([
  // A construct, or a user's own object, may stand for these.
  ...['ObjectRef', 'KeyRef', 'EnvValueLike', 'Check'],
  // These pass their other keys on to a manifest, or have a check of their own.
  ...['ServiceOptions', 'BuildSpec', 'DockerBuildSpec', 'KindDefinition'],
]);

/** `symbols` are the package's exports, and `isOurs` tells our declarations from those of the wire format. */
function propShapes(checker, symbols, isOurs) {
  const isObject = (type) => type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection);
  /** The object types that a value, or an item of it, may have. */
  const choicesOf = (type) => {
    if (type.isUnion()) return type.types.flatMap(choicesOf);
    if (checker.isArrayType(type)) return choicesOf(checker.getTypeArguments(type)[0]);
    return isObject(type) && !(type.isIntersection() && !type.types.every(isObject)) ? [type] : [];
  };
  const isField = (node) => isOurs(node) && ts.isPropertySignature(node);
  const isClosed = (type) =>
    !OPEN.has((type.aliasSymbol ?? type.symbol)?.name) &&
    !(type.symbol?.flags & ts.SymbolFlags.Class) &&
    type.getProperties().some(({ declarations = [] }) => declarations.some(isField));

  const fieldsOf = (types) =>
    Object.fromEntries(
      types
        .flatMap((type) => type.getProperties())
        .map((field) => [field.name, shapeOf(checker.getTypeOfSymbol(field))]),
    );
  /** The values of a map. One whose keys are a type parameter has no index signature. */
  const itemOf = (type) => {
    const [first, second] = type.aliasTypeArguments ?? [];
    const generic = { Readonly: () => itemOf(first), Record: () => second }[type.aliasSymbol?.name];
    return type.getStringIndexType() ?? generic?.();
  };
  const shapeOf = (type) => {
    if (checker.typeToString(checker.getNonNullableType(type)) === 'boolean') return 'boolean';
    const choices = choicesOf(type);
    const item = choices.length === 1 && itemOf(choices[0]);
    if (item) return shapeOf(item) && { '*': shapeOf(item) };
    if (choices.length === 0 || !choices.every(isClosed)) return 0;
    const takes = (flag) => (type.isUnion() ? type.types : [type]).some(({ flags }) => flags & flag);
    const scalars = [takes(ts.TypeFlags.BooleanLike) && 'boolean', takes(ts.TypeFlags.StringLike) && 'string'].filter(
      Boolean,
    );
    return { ...fieldsOf(choices), ...(scalars.length > 0 && { '|': scalars.join(' ') }) };
  };

  const lines = symbols.flatMap((symbol) => {
    const props = symbols.find(({ name }) => name === `${symbol.name}Props`);
    if (!props || !(symbol.flags & ts.SymbolFlags.Class)) return [];
    return `"${symbol.name}": ${JSON.stringify(fieldsOf([checker.getDeclaredTypeOfSymbol(props)]))}`;
  });
  return `{\n${lines.join(',\n')}\n}\n`;
}

module.exports = { propShapes };
