// The pages on the API, from the declarations of a build. A class's page has all that it inherits from our own classes,
// and all its props, so that a reader need not follow `extends`.
const path = require('node:path');
const ts = require('typescript');

const ENTRY_POINTS = { index: 'cdk8s-stages', testing: 'cdk8s-stages/testing' };

const oneLine = (text) => text.replace(/\s+/g, ' ').trim();
const code = (text) => (text.includes('`') ? `\`\` ${text} \`\`` : `\`${text}\``);
const page = (...parts) => `${parts.flat(Infinity).filter(Boolean).join('\n\n')}\n`;
const section = (heading, items) => items.length > 0 && [heading, items.join('\n')];
const byName = (a, b) => (a.name < b.name ? -1 : 1);
const has = (node, flag) => Boolean(ts.getCombinedModifierFlags(node) & flag);

const printer = ts.createPrinter({ removeComments: true });
const print = (node) =>
  printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()).replace(/^export (declare )?|;$/g, '');

const summaryOf = (node) => ts.getTextOfJSDocComment(node.jsDoc?.at(-1).comment) ?? '';

/** A doc comment's `@default` and `@param` tags, as sentences. */
function tagsOf(node) {
  return (node.jsDoc?.at(-1).tags ?? []).flatMap(({ tagName, name, comment }) => {
    const text = oneLine(ts.getTextOfJSDocComment(comment) ?? '');
    if (tagName.text === 'default') return `Default: ${text}`;
    return tagName.text === 'param' ? `${code(name.text)}: ${text}` : [];
  });
}

const propsNodeOf = ({ members }) =>
  members.find(ts.isConstructorDeclaration)?.parameters.find(({ name }) => name.text === 'props')?.type;

function apiPages(lib) {
  const fileOf = (entry) => path.join(lib, `src/${entry}.d.ts`);
  const program = ts.createProgram(Object.keys(ENTRY_POINTS).map(fileOf), {
    module: ts.ModuleKind.Node16,
    target: ts.ScriptTarget.ES2022,
    lib: ['lib.es2022.d.ts'],
    types: [],
  });
  const checker = program.getTypeChecker();
  const isOurs = (node) => path.resolve(node.getSourceFile().fileName).startsWith(path.join(lib, 'src'));

  const exported = Object.entries(ENTRY_POINTS)
    .flatMap(([entry, from]) =>
      checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(fileOf(entry)))).map((alias) => {
        const symbol = alias.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias;
        return { name: alias.name, from, symbol, node: symbol.declarations[0] };
      }),
    )
    .sort(byName);
  const classes = exported.filter(({ node }) => ts.isClassDeclaration(node));
  const functions = exported.filter(({ node }) => ts.isFunctionDeclaration(node));
  const types = exported.filter(({ node }) => ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node));

  const links = new Map([
    ...classes.map(({ name }) => [name, `[${name}](${name}.md)`]),
    ...types.map(({ name }) => [name, `[${name}](types.md#${name.toLowerCase()})`]),
  ]);
  function seeAlso(signature, own) {
    const names = new Set(signature.match(/(?<![\w.'])[A-Z]\w+/g));
    const found = [...names].filter((name) => name !== own && links.has(name));
    return found.length > 0 ? `See ${found.map((name) => links.get(name)).join(', ')}.` : '';
  }

  function item(node, note = '') {
    const signature = oneLine(print(node)).replace(/^((?:\w+ )*?)readonly /, '$1');
    const summary = isOurs(node)
      ? oneLine(summaryOf(node))
      : `As in \`k8s.${node.parent.name?.text}\`, with the cluster's default unless the class says otherwise.`;
    const lines = [summary, ...tagsOf(node), seeAlso(signature)].filter(Boolean);
    return [`- ${code(signature)}${note}`, ...lines.map((line) => `  - ${line}`)].join('\n');
  }

  const isNamed = ({ name }) => name && !ts.isPrivateIdentifier(name) && !ts.isComputedPropertyName(name);
  /** A member's overloads, in the last class or interface that declares it. */
  const nodesOf = ({ declarations = [] }) =>
    declarations.filter(
      (node) => node.parent === declarations[0].parent && isNamed(node) && !has(node, ts.ModifierFlags.Private),
    );
  const membersOf = (type) => checker.getPropertiesOfType(type).flatMap(nodesOf);

  /** The fields that are required, and then the others, by name. */
  function fieldsOf(type) {
    const fields = checker.getPropertiesOfType(type).toSorted(byName);
    const isOptional = ({ flags }) => flags & ts.SymbolFlags.Optional;
    return [
      ...fields
        .filter((field) => !isOptional(field))
        .flatMap(nodesOf)
        .map((node) => item(node, ' (required)')),
      ...fields
        .filter(isOptional)
        .flatMap(nodesOf)
        .map((node) => item(node)),
    ];
  }

  function classPage({ name, symbol, node }) {
    const head = oneLine(print(node).replace(/ \{\n[^]*/, ''));
    const constructor = node.members.find(ts.isConstructorDeclaration);
    const props = propsNodeOf(node);
    const propsType = props && checker.getTypeFromTypeNode(props);
    const members = [checker.getDeclaredTypeOfSymbol(symbol), checker.getTypeOfSymbol(symbol)]
      .flatMap(membersOf)
      .filter(isOurs);
    const [inner, open] = [true, false].map((wanted) =>
      members.filter((member) => has(member, ts.ModifierFlags.Protected) === wanted),
    );
    const items = (nodes) => nodes.map((member) => item(member));
    return page(
      `# ${name}`,
      summaryOf(node),
      `\`\`\`ts\n${[head, constructor && oneLine(print(constructor))].filter(Boolean).join('\n')}\n\`\`\``,
      seeAlso(head, name),
      section('## Properties', items(open.filter((member) => !ts.isMethodDeclaration(member)))),
      section('## Methods', items(open.filter(ts.isMethodDeclaration))),
      section('## Props', props ? fieldsOf(checker.getBaseConstraintOfType(propsType) ?? propsType) : []),
      section('## For subclasses', items(inner)),
    );
  }

  const importOf = (from) => from !== ENTRY_POINTS.index && `Import it from ${code(from)}.`;

  function typeEntry({ name, from, symbol, node }) {
    const owner = classes.find((one) => propsNodeOf(one.node)?.typeName?.text === name);
    if (owner) return [`## ${name}`, `The [props of ${owner.name}](${owner.name}.md#props).`];
    const body = ts.isInterfaceDeclaration(node)
      ? fieldsOf(checker.getDeclaredTypeOfSymbol(symbol)).join('\n')
      : [`\`\`\`ts\n${print(node)}\n\`\`\``, seeAlso(print(node), name)];
    return [`## ${name}`, summaryOf(node), importOf(from), body];
  }

  const functionEntry = ({ name, from, symbol }) => [
    `## ${name}`,
    importOf(from),
    symbol.declarations.map((node) => item(node)).join('\n'),
  ];

  const firstSentence = (node) => oneLine(summaryOf(node)).replace(/(?<=\.) [A-Z`].*/, '');
  return {
    'README.md': page(
      '# Reference',
      'These pages are generated from the source of this release. [The manual](../README.md) explains how the parts fit together.',
      [
        '- [Checks](checks.md): every id, with its severity and what it finds.',
        `- [Functions](functions.md): ${functions.map(({ name }) => code(name)).join(', ')}.`,
        "- [Types](types.md): what props are made of. The types under `k8s.` are Kubernetes' own, and are not listed.",
      ].join('\n'),
      '## Classes',
      "Each page has the class's properties and methods, and every prop with its default.",
      classes.map(({ name, node }) => `- ${links.get(name)}: ${firstSentence(node)}`).join('\n'),
    ),
    'functions.md': page('# Functions', functions.map(functionEntry)),
    'types.md': page('# Types', types.map(typeEntry)),
    ...Object.fromEntries(classes.map((entry) => [`${entry.name}.md`, classPage(entry)])),
  };
}

module.exports = { apiPages };
