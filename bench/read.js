// Time and peak memory of the manifest reader, beside the two YAML libraries alone. Run `npm run build` first.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

const READERS = {
  'cdk8s-stages': (file) => {
    const lib = path.dirname(require.resolve('cdk8s-stages'));
    return require(path.join(lib, 'k8s/read/read.js')).readManifests(file);
  },
  'js-yaml': (file) => require('js-yaml').loadAll(fs.readFileSync(file, 'utf8')),
  yaml: (file) =>
    require('yaml')
      .parseAllDocuments(fs.readFileSync(file, 'utf8'))
      .map((document) => document.toJS()),
};

const deployment = (n) => `apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-${n}
spec:
  replicas: 2
  selector:
    matchLabels: &app${n}
      app: app-${n}
  template:
    metadata:
      labels: *app${n}
    spec:
      containers:
        - name: app
          image: registry.example.com/app:1.${n}
          args: [--port, "8080"]
          env:
            - name: PEER
              value: http://app-${n + 1}
          resources:
            requests: { cpu: 100m, memory: 128Mi }
`;

const SHAPES = {
  documents: { head: '', item: (n) => `---\n${deployment(n)}` },
  'one List': {
    head: 'apiVersion: v1\nkind: List\nitems:\n',
    item: (n) => `- ${deployment(n).trimEnd().replaceAll('\n', '\n  ')}\n`,
  },
};

function measure(reader, file) {
  const before = process.cpuUsage();
  READERS[reader](file);
  const { user, system } = process.cpuUsage(before);
  console.log(`${((user + system) / 1e6).toFixed(2)} s, ${Math.round(process.resourceUsage().maxRSS / 1024)} MB`);
}

function compare() {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'read-bench-'));
  const file = path.join(dir, 'in.yaml');
  const table = {};
  try {
    for (const [shape, { head, item }] of Object.entries(SHAPES)) {
      for (const megabytes of [1, 10]) {
        let text = head;
        for (let n = 0; text.length < megabytes * 1e6; n++) text += item(n);
        fs.writeFileSync(file, text);
        const run = (reader) => execFileSync(process.execPath, [__filename, reader, file]).toString().trim();
        // `yaml` searches the whole document for each alias, so one large List would not be a fair measure of it.
        const readers = Object.keys(READERS).filter((reader) => reader !== 'yaml' || shape === 'documents');
        table[`${megabytes} MB, ${shape}`] = Object.fromEntries(readers.map((reader) => [reader, run(reader)]));
      }
    }
  } finally {
    fs.rmSync(dir, { recursive: true });
  }
  console.table(table);
}

if (process.argv[2]) measure(process.argv[2], process.argv[3]);
else compare();
