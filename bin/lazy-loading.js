// rolldown plugins that delay loading what few runs need, so that the command starts sooner.
import { createRequire } from 'node:module'

/** A plugin that puts a forwarding module in the place of some imports. `sourceOf` may decline by giving nothing. */
function forwarding(name, imports, sourceOf) {
  const sources = new Map()
  return {
    name,
    resolveId: {
      filter: { id: imports },
      handler(id, importer, { kind }) {
        if (sources.has(importer)) return { id, external: true }
        const source = kind === 'import-statement' && sourceOf(id, importer)
        const key = `\0${name}:${id}`
        return source && sources.set(key, source) ? key : null
      },
    },
    load: { filter: { id: new RegExp(`^\0${name}:`) }, handler: key => sources.get(key) },
  }
}

/** These stay outside the bundle, and load when one of their exports is first used. Import them by name only. */
export const lazyModules = forwarding(
  'module',
  /^(?:node:(?:child_process|crypto|fs\/promises|net|os|tty)|ndjson|@datadog\/sketches-js)$/,
  id => `
    let loaded
    module.exports = new Proxy({}, { get: (_, name) => (loaded ??= require('${id}'))[name] })`,
)

/** These are bundled apart, and load at their first call. Each takes 20 ms or more to set up its Unicode tables. */
export const LAZY_ENTRIES = {
  'part-cliui': createRequire(import.meta.resolve('yargs')).resolve('cliui'),
  'part-string-width': createRequire(import.meta.url).resolve('string-width'),
}

export const lazyFunctions = forwarding(
  'function',
  /^(?:cliui|string-width)$/,
  (id, importer) =>
    !/node_modules\/(?:cliui|wrap-ansi)\//.test(importer) &&
    `export default (...args) => require('./part-${id}.js').default(...args)`,
)
