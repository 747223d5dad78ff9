// Writes api.txt, with all that a user's program can rely on, and imports/props.json. With --check, it fails if either
// is stale.
const fs = require('node:fs');
const path = require('node:path');
const { Command } = require('commander');
const ts = require('typescript');
const { build } = require('./build');
const { propShapes } = require('./prop-shapes');

const root = path.join(__dirname, '..');
const out = path.join(root, '.cache/api');

/** What the entry points export, every declaration of ours that those reach, and what among them lacks a doc comment. */
function library() {
  const entries = ['index', 'testing'].map((name) => path.join(out, `lib/src/${name}.d.ts`));
  const program = ts.createProgram(entries, {
    module: ts.ModuleKind.Node16,
    target: ts.ScriptTarget.ES2022,
    types: [],
  });
  const checker = program.getTypeChecker();
  const exportsOf = (symbol) => checker.getExportsOfModule(symbol).sort((a, b) => (a.name < b.name ? -1 : 1));
  const target = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
  const isOurs = (node) => path.resolve(node.getSourceFile().fileName).startsWith(path.join(out, 'lib/src'));

  const [reached, named] = [new Set(), new Set()];
  const reach = (symbol) => {
    for (const node of target(symbol).declarations ?? []) {
      if (!isOurs(node) || !node.parent || !ts.isSourceFile(node.parent) || reached.has(node)) continue;
      reached.add(node);
      const visit = (child) => {
        const used = ts.isIdentifier(child) && checker.getSymbolAtLocation(child);
        if (used) reach(used);
        child.forEachChild(visit);
      };
      visit(node);
    }
  };
  const lists = entries.map((file) => {
    const symbols = exportsOf(checker.getSymbolAtLocation(program.getSourceFile(file)));
    const members = symbols.flatMap((symbol) => (symbol.name === 'k8s' ? exportsOf(target(symbol)) : symbol));
    members.forEach(reach);
    for (const node of members.flatMap((symbol) => target(symbol).declarations ?? [])) named.add(node);
    const names = symbols.flatMap((symbol) =>
      symbol.name === 'k8s' ? exportsOf(target(symbol)).map(({ name }) => `k8s.${name}`) : symbol.name,
    );
    return `## Exports of ${path.basename(file, '.d.ts')}\n\n${names.join('\n')}`;
  });

  const printer = ts.createPrinter({ removeComments: true });
  const nodes = [...reached].sort((a, b) => (a.name.text < b.name.text ? -1 : 1));
  const texts = nodes.map((node) => printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()));
  const faults = [
    ...nodes.flatMap(undocumented),
    // A library that is built with --declaration must be able to name them.
    ...nodes.filter((node) => !named.has(node)).map(({ name }) => `${name.text} is in a public signature; export it`),
    ...ts
      .getPreEmitDiagnostics(program)
      .filter(({ file }) => file && isOurs(file))
      .map(describeDiagnostic),
  ];
  const exported = exportsOf(checker.getSymbolAtLocation(program.getSourceFile(entries[0]))).map(target);
  const props = propShapes(checker, exported, isOurs);
  return {
    props,
    text: [...lists, `## Declarations\n\n${texts.join('\n').replace(/^export (?:declare )?/gm, '')}`],
    faults,
  };
}

function describeDiagnostic({ file, messageText }) {
  return `${path.basename(file.fileName)}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`;
}

const RESULTS = new Set(['Finding', 'KeyRef', 'EnvValueLike', 'PodSelectorConfig', 'RenderedObject', 'AnyManifest']);

function undocumented(node) {
  const isProps = ts.isInterfaceDeclaration(node) && !RESULTS.has(node.name.text);
  const lacksDefault = (member) =>
    member.questionToken && !ts.getJSDocTags(member).some((tag) => tag.tagName.text === 'default');
  const isPublic = (member) =>
    member.name &&
    !ts.isPrivateIdentifier(member.name) &&
    !(ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Private);
  // KnownKinds is a table of types, which no program reads.
  const bare = (node.name.text === 'KnownKinds' ? [] : (node.members ?? [])).filter(
    (member) => isPublic(member) && !member.jsDoc?.some(({ comment }) => comment),
  );
  return [
    ...bare.map(({ name }) => `${node.name.text}.${name.getText()} has no doc comment`),
    ...(ts.getJSDocCommentsAndTags(node).length > 0 ? [] : [`${node.name.text} has no doc comment`]),
    ...(isProps ? node.members.filter(lacksDefault) : []).map(
      ({ name }) => `${node.name.text}.${name.text} has no @default`,
    ),
  ];
}

function commands() {
  const program = new Command();
  const folder = path.join(out, 'lib/src/cli/commands');
  for (const file of fs.readdirSync(folder).sort())
    if (file.endsWith('.js')) require(path.join(folder, file)).register(program);
  const lines = program.commands.flatMap((command) => [
    `${command.name()} ${command.usage()}`,
    ...command.options.map(({ flags, argChoices, defaultValue }) =>
      [' ', flags, argChoices?.join('|'), defaultValue === undefined ? '' : `[${defaultValue}]`]
        .filter(Boolean)
        .join(' '),
    ),
  ]);
  return `## Commands\n\n${lines.join('\n')}`;
}

function checks() {
  const { BUILT_IN_CHECKS } = require(path.join(out, 'lib/src/checks/run'));
  const { OWN_CHECKS } = require(path.join(out, 'lib/src/core/problems'));
  const own = Object.entries(OWN_CHECKS).flatMap(([severity, ids]) => ids.map((id) => ({ id, severity })));
  return `## Checks\n\n${[...new Set([...BUILT_IN_CHECKS, ...own].map(({ id, severity }) => `${id}: ${severity}`))].sort().join('\n')}`;
}

if (!build(path.join(out, 'lib'))) process.exit(1);
const { text, props, faults } = library();
const report = `${['# The API of cdk8s-stages. Written by `npm run api`.', ...text, commands(), checks()].join('\n\n')}\n`;
for (const [file, content] of Object.entries({ 'api.txt': report, 'imports/props.json': props })) {
  if (!process.argv.includes('--check')) fs.writeFileSync(path.join(root, file), content);
  else if (fs.readFileSync(path.join(root, file), 'utf8') !== content)
    faults.push(`${file} is stale; run "npm run api"`);
}
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
