const js = require('@eslint/js');
const fs = require('node:fs');
const path = require('node:path');
const globals = require('globals');
const ts = require('typescript-eslint');

// Each folder of src/ imports only from the lines above its own.
const LAYERS = [
  ['base'],
  ['k8s'],
  ['kinds'],
  ['assembly'],
  ['model'],
  ['order', 'checks', 'argocd', 'hooks', 'helm'],
  ['builds'],
  ['core'],
  ['constructs'],
  ['cluster'],
  ['plan', 'graph', 'deploy', 'status', 'convert', 'project'],
  ['cli'],
  ['stacks'],
];

const layering = LAYERS.flatMap((line, depth) =>
  line.map((folder) => {
    const forbidden = LAYERS.slice(depth)
      .flat()
      .filter((other) => other !== folder);
    const entryPoints = folder === 'stacks' ? [] : ['index$', 'testing$'];
    const regex = `^(\\.\\./)+(${[...forbidden.map((other) => `${other}/`), ...entryPoints].join('|') || '$^'})`;
    const message = `src/${folder} imports only from the layers above it; see CONTRIBUTING.md.`;
    return {
      files: [`src/${folder}/**`],
      rules: { 'no-restricted-imports': ['error', { patterns: [{ regex, message }] }] },
    };
  }),
);

// Every kind that kinds/ describes or lists, by the way that a type is written there: `Deployment.apps`, or `type: 'Pod'`.
const kindsFolder = path.join(__dirname, 'src/kinds');
const kindNames = fs
  .readdirSync(kindsFolder)
  .flatMap(
    (file) =>
      fs
        .readFileSync(path.join(kindsFolder, file), 'utf8')
        .match(/(?<=type: '|['`])[A-Z]\w+(?='(?<=type: '\w+')|\.[a-z$])/g) ?? [],
  );
const kindPattern = `/^(${[...new Set(kindNames)].join('|')})(\\.|$)/`;
const noKindNames = [
  `Literal[value=${kindPattern}]`,
  `TemplateElement[value.raw=${kindPattern}]`,
  'BinaryExpression[left.property.name="kind"][right.value=/^[A-Z]/]',
].map((selector) => ({
  selector,
  message: 'Ask the kind for a trait, and keep its name in src/kinds; see CONTRIBUTING.md.',
}));

const askTheModel = {
  regex: '/kinds(/index|/scopes)?$',
  importNames: ['builtInKind', 'isClusterScoped', 'isListedAsClusterScoped'],
  message: "Ask the stage's model, which knows its CRDs and the App's kinds too; see CONTRIBUTING.md.",
};

module.exports = ts.config(
  { ignores: ['lib', 'dist', '.tools', '.cache', '.cdk8s.out'] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
    },
  },
  { files: ['**/*.js'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  {
    files: ['src/**/*.ts'],
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  { files: ['test/**'], languageOptions: { globals: globals.jest } },
  { files: ['src/{order,plan,graph}/**'], rules: { 'no-restricted-syntax': ['error', ...noKindNames] } },
  ...layering,
  {
    // Constructors, and the drafts from which the model is made, come before it.
    files: ['src/**'],
    ignores: ['src/{kinds,model,constructs}/**', 'src/core/{resource,draft}.ts'],
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns: [askTheModel] }] },
  },
);
