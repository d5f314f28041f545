// The command, with its packages inside, as CommonJS files for bin/load-command.ts. Loading the modules one by one takes
// four times as long as starting Node, and an ES module cannot use a code cache.
import timelinePage from '../lib/page/rolldown.config.js'
import { LAZY_ENTRIES, lazyFunctions, lazyModules } from './lazy-loading.js'
import { licenceNotices } from './licences.js'

/** Writes the licences, and the package.json that marks the folder as CommonJS. */
const extraFiles = {
  name: 'extra-files',
  generateBundle(_options, bundle) {
    const source = licenceNotices({ moduleIds: Object.values(bundle).flatMap(({ moduleIds }) => moduleIds) })
    this.emitFile({ type: 'asset', fileName: 'LICENSES.txt', source })
    this.emitFile({ type: 'asset', fileName: 'package.json', source: '{ "type": "commonjs" }\n' })
  },
}

const command = {
  input: { command: 'lib/cli/main.ts', ...LAZY_ENTRIES },
  platform: 'node',
  plugins: [lazyFunctions, lazyModules, extraFiles],
  external: /^\.\/part-/,
  makeAbsoluteExternalsRelative: false,
  preserveEntrySignatures: 'allow-extension',
  // With this off, V8 compiles a module only when a run uses it, so unused ones stay out of the code cache.
  optimization: { pifeForModuleWrappers: false },
  // yargs has an `import.meta.resolve` for configuration files, which are not used.
  checks: { emptyImportMeta: false },
  output: {
    dir: 'dist/bin',
    cleanDir: true,
    format: 'cjs',
    strict: true,
    exports: 'named',
    // What every run needs is in command.js. The rest, which `import()` asks for, is in these.
    chunkFileNames: 'part-[name].js',
    dynamicImportInCjs: false,
    comments: false,
    // V8 keeps ASCII source at a byte for each character. Lines and names stay, for stack traces.
    minify: { compress: true, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
    // The function that bin/load-command.ts calls. Wrapping the source at each start would copy all of it.
    postBanner: '(function (exports, require, __filename, __dirname) {',
    postFooter: '})',
  },
}

const launcher = {
  input: ['bin/ftrace-stream.ts', 'bin/load-command.ts'],
  platform: 'node',
  output: { dir: 'dist/bin', format: 'cjs' },
}

export default [command, launcher, timelinePage]
