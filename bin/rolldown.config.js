// The command's own modules are bundled, because loading fifty files takes as long as starting Node.
export default {
  input: 'bin/ftrace-stream.ts',
  platform: 'node',
  external: /^[^./]/,
  output: {
    dir: 'dist/bin',
    chunkFileNames: '[name].js',
    codeSplitting: { groups: [{ name: 'core', test: /[\\/]lib[\\/]/, tags: ['$initial'] }] },
  },
}
