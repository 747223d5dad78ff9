import * as fs from 'node:fs';
import * as path from 'node:path';
import { UserError } from '../base/errors';
import { isEsModule } from '../base/module-format';
import type { RenderResult } from '../core/app';
import type { Conversion, ConvertRequest } from './conversion';
import type { Note } from './input';
import type { StackModel } from './model';
import { type Files, holdsOther, withTemporaryFiles, writeFiles } from './output';
import { type Sources, formatSources } from './program';
import { OWN_PACKAGE, type Sdk, findPackage, loadSdk, renderProgram, typeErrorsOf } from './toolchain';

export const PINS_DIR = 'pins';

const exists = (file: string): boolean => fs.lstatSync(file, { throwIfNoEntry: false }) !== undefined;

/** Where the new code is run, compiled and at last written, with the packages of the user's project. */
export class Workbench {
  readonly isEsModule: boolean;
  readonly #installed: string | undefined;
  readonly #sdk: Sdk;

  constructor(
    private readonly request: ConvertRequest,
    sdk?: Sdk,
  ) {
    this.isEsModule = isEsModule(this.#pathOf('main.ts'));
    this.#installed = findPackage('cdk8s-stages', request.out);
    this.#sdk = sdk ?? loadSdk(this.#installed ?? OWN_PACKAGE);
  }

  /** Throws if a file of the models, or one of these modules, would replace a file of the user's. */
  requireRoom(models: readonly StackModel[], ...modules: string[]): void {
    // Modules are written last, so a side file with the right text may be left from an interrupted run.
    const taken =
      [...models.map(({ name }) => name), ...modules].map((name) => this.#pathOf(`${name}.ts`)).find(exists) ??
      models
        .flatMap(({ sideFiles }) => [...sideFiles.contents].map(([file, text]) => [this.#pathOf(file), text] as const))
        .find(([file, text]) => holdsOther(file, text))?.[0];
    if (taken && !this.request.force) {
      throw new UserError(`${taken} is there already; give another --name or --out, or --force to replace it`);
    }
  }

  /** @param pins The files that the program needs in pins/, by their paths there. */
  render(sources: Sources, pins: Files = new Map()): RenderResult {
    // No stack's folder starts with a dot.
    const files = new Map([...sources.sideFiles, ...under('.pins', pins)]);
    return withTemporaryFiles(files, (dir) =>
      renderProgram(sources, this.#sdk, dir, { pinsDir: path.join(dir, '.pins') }),
    );
  }

  /** Lays the code out, compiles it, runs it and writes it. */
  async finish(
    draft: Sources,
    pins: Files = new Map(),
  ): Promise<Omit<Conversion, 'stages'> & Pick<RenderResult, 'objects'>> {
    const { out, appName } = this.request;
    const sources = await formatSources(draft);
    const typescript = findPackage('typescript', out);
    const typeErrors = typescript && typeErrorsOf(sources, typescript, this.#installed ?? OWN_PACKAGE);
    const { objects, findings } = this.render(sources, pins);

    const mainFile = this.#pathOf('main.ts');
    const main = appName !== undefined && !exists(mainFile) ? [[mainFile, sources.main] as const] : [];
    const modules = [...sources.modules].map(([name, source]) => [this.#pathOf(`${name}.ts`), source] as const);
    const others = [...under(out, sources.sideFiles), ...under(PINS_DIR, pins), ...main];
    writeFiles(new Map([...others, ...modules]));

    const lacking = [...(this.#installed ? [] : ['cdk8s-stages']), ...(typescript ? [] : ['typescript'])].join(' or ');
    const text = `${out} is in no project that has ${lacking} installed, and the code needs that to run`;
    const notes: Note[] = lacking
      ? [{ level: 'warning', text: `${text}; "cdk8s-stages init" makes such a project` }]
      : [];
    return {
      files: [...modules, ...others].map(([file]) => file),
      linesToAdd: main.length > 0 ? undefined : sources.linesToAdd,
      notes,
      typeErrors,
      errors: findings.filter(({ severity }) => severity === 'error'),
      objects,
    };
  }

  #pathOf(file: string): string {
    return path.join(this.request.out, file);
  }
}

function under(folder: string, files: Files): (readonly [string, string | Buffer])[] {
  return [...files].map(([file, content]) => [path.join(folder, file), content]);
}
