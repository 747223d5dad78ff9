import { isUtf8 } from 'node:buffer';
import type { Construct } from 'constructs';
import { compareText } from '../base/data';
import type { KeyRef } from '../core/existing';
import { checkProps } from '../core/known-props';
import { problem, warn } from '../core/problems';
import { Resource } from '../core/resource';
import type { AdoptableProps } from '../core/workload-props';
import type * as k8s from '../k8s/types';
import { Component } from './component';
import { ConfigFiles } from './config-files';
import { crlfWarning } from './line-endings';

/** Any path. Giving one tells the compiler, through `File`, that it cannot know every key. */
export type FilePath<File extends string> = File | (string & Record<never, never>);

/** The props of a `Config`. */
export interface ConfigProps<Key extends string = string, File extends string = never> extends AdoptableProps {
  /**
   * Values by key. They win over those of `envFile`.
   * @default none
   */
  readonly data?: Readonly<Record<Key, string | number | boolean | null | undefined>> | null;
  /**
   * Files to hold byte for byte, from the project's folder: a list, keyed by their names, or a map from key to path.
   * A folder in the list stands for the files in it.
   * @default none
   */
  readonly files?: readonly FilePath<File>[] | Readonly<Record<string, FilePath<File>>> | null;
  /**
   * A `.env` file, from the project's folder. Nothing in it is expanded. It may have a BOM, CRLF, UTF-16, comments,
   * `export`, and spaces around `=`. Single quotes keep everything, double quotes allow `\n`, `\r`, `\t`, `\"`, `\$` and
   * `\\`, and either may span lines. Outside quotes, `#` starts a comment only after a space.
   * @default none
   */
  readonly envFile?: FilePath<File> | null;
}

/** A ConfigMap. A change to a value restarts the pods that read that value. */
export class Config<Key extends string = string, File extends string = never> extends Component {
  /** Lets `envFrom` and `mounts` take the Config. */
  readonly kind = 'ConfigMap';
  /** The ConfigMap, to patch. */
  readonly configMap: Resource<k8s.ConfigMap>;

  constructor(scope: Construct, id: string, props: ConfigProps<Key, File>) {
    super(scope, id, props);
    checkProps(this, 'Config', props, new.target !== Config);
    const files = new ConfigFiles(this);
    const values = new Map<string, string | Buffer>(props.envFile ? files.readEnv(props.envFile) : []);
    for (const [key, value] of Object.entries<unknown>(props.data ?? {})) {
      if (value === null) values.delete(key);
      else if (typeof value === 'object' || (typeof value === 'number' && !Number.isFinite(value))) {
        const what = typeof value === 'number' ? value : 'not text';
        problem(this, `data.${key} is ${what}; give a string, as JSON.stringify does`, 'value');
      } else if (value !== undefined) values.set(key, String(value));
    }
    for (const [key, file] of files.list(props.files)) {
      if (values.has(key))
        problem(this, `the key "${key}" of ${file} is there already; give files as a map from key to path`);
      const bytes = files.read(file);
      if (!bytes) continue;
      const content = isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : bytes;
      values.set(key, content);
      const warning = typeof content === 'string' && crlfWarning(String(file), key, content);
      if (warning) warn(this, 'line-endings', warning);
    }

    const sorted = [...values].sort(([a], [b]) => compareText(a, b));
    const text = sorted.filter((entry): entry is [string, string] => typeof entry[1] === 'string');
    const binary = sorted.flatMap(([key, value]) =>
      typeof value === 'string' ? [] : [[key, value.toString('base64')]],
    );
    this.configMap = this.addResource<k8s.ConfigMap>(this.kind, {
      apiVersion: 'v1',
      kind: this.kind,
      data: text.length > 0 ? Object.fromEntries(text) : undefined,
      binaryData: binary.length > 0 ? Object.fromEntries(binary) : undefined,
    });
    if (!props.adopt) this.configMap._role = 'config';
  }

  /** One value, for `env` or as a file in `mounts`. The compiler knows the keys, unless some come from files. */
  key(name: Key | ([File] extends [never] ? never : string)): KeyRef {
    return { source: this, key: name };
  }
}
