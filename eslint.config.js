const js = require('@eslint/js');
const globals = require('globals');
const ts = require('typescript-eslint');

// Each folder of src/ imports only from the lines above its own.
const LAYERS = [
  ['k8s'],
  ['assembly'],
  ['order', 'checks', 'argocd', 'hooks'],
  ['core'],
  ['constructs'],
  ['plan', 'graph', 'deploy', 'convert', 'project'],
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
  ...layering,
);
