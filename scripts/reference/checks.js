// The page on the checks: the ids that the build has, each with its doc comment from the source.
const fs = require('node:fs');
const path = require('node:path');
const ts = require('typescript');

const SECTIONS = {
  refused: [
    'Errors: what the cluster would refuse',
    'The API server would refuse these manifests, or would accept them and never run them. Each can be suppressed.',
  ],
  error: [
    'Errors: what cannot work',
    'These find a setting that would be ignored, a leak, or a sync that Argo CD could not finish. Each can be suppressed.',
  ],
  fatal: ['Errors that cannot be suppressed', 'These leave nothing right to write.'],
  warning: ['Warnings', 'These are legal but probably wrong. They fail the synth only with `--strict`.'],
};

/** Every built-in check, as `{ id, section }`. */
function checksOf(lib) {
  const { BUILT_IN_CHECKS } = require(path.join(lib, 'src/checks/run'));
  const { ERROR_CHECKS } = require(path.join(lib, 'src/checks/errors'));
  const { OWN_CHECKS } = require(path.join(lib, 'src/core/problems'));
  return [
    ...BUILT_IN_CHECKS.map((check) => ({
      id: check.id,
      section: ERROR_CHECKS.includes(check) ? 'refused' : check.severity,
    })),
    ...Object.entries(OWN_CHECKS).flatMap(([section, ids]) => ids.map((id) => ({ id, section }))),
  ];
}

function commentOn(node, text) {
  const range = ts.getLeadingCommentRanges(text, node.pos)?.at(-1);
  const body = range && /^\/\*\*([^]*)\*\/$/.exec(text.slice(range.pos, range.end))?.[1];
  return body?.replace(/^ *\* ?/gm, '').trim();
}

/** The id in `{ id: 'name' }`, in `errorCheck('name', …)`, or in a constant that is only `'name'`. */
function idIn(value) {
  if (ts.isStringLiteral(value)) return value.text;
  if (ts.isCallExpression(value) && value.expression.text === 'errorCheck') return idIn(value.arguments[0]);
  const id = ts.isObjectLiteralExpression(value) && value.properties.find(({ name }) => name?.text === 'id');
  return id?.initializer && idIn(id.initializer);
}

/** The doc comment of each id: that of its constant in checks/, or of its entry in `OWN_CHECKS`. */
function descriptionsIn(src) {
  const descriptions = new Map();
  const read = (file) => ts.createSourceFile(file, fs.readFileSync(file, 'utf8'), ts.ScriptTarget.ES2022);
  const add = (id, comment) => id && comment && descriptions.set(id, comment);

  for (const name of fs.readdirSync(path.join(src, 'checks'), { recursive: true }).sort()) {
    if (!name.endsWith('.ts')) continue;
    const { statements, text } = read(path.join(src, 'checks', name));
    for (const statement of statements.filter(ts.isVariableStatement)) {
      const [{ initializer }] = statement.declarationList.declarations;
      if (initializer) add(idIn(initializer), commentOn(statement, text));
    }
  }

  const { statements, text } = read(path.join(src, 'core/problems.ts'));
  const visit = (node) =>
    ts.isStringLiteral(node) ? void add(node.text, commentOn(node, text)) : node.forEachChild(visit);
  visit(statements.find(({ declarationList }) => declarationList?.declarations[0].name.text === 'OWN_CHECKS'));
  return descriptions;
}

function checksPage(checks, descriptions) {
  const bare = checks.filter(({ id }) => !descriptions.has(id)).map(({ id }) => id);
  if (bare.length > 0) throw new Error(`write a doc comment that says what these checks find: ${bare.join(', ')}`);

  const sections = Object.entries(SECTIONS).flatMap(([section, [title, introduction]]) => {
    const ids = new Set(checks.filter((check) => check.section === section).map(({ id }) => id));
    const severity = section === 'warning' ? 'warning' : 'error';
    const entries = [...ids].sort().map((id) => `### \`${id}\` (${severity})\n\n${descriptions.get(id)}`);
    return [`## ${title}`, introduction, ...entries];
  });
  const introduction =
    'A finding ends with the id of its check. [Checks](../docs/checks.md) says how to suppress one, and how to write your own.';
  return `${['# Every check', introduction, ...sections].join('\n\n')}\n`;
}

module.exports = { checksOf, checksPage, descriptionsIn };
