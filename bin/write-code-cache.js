// A step of the build. V8 compiles a function when it is first called, so the commands are run before the cache is saved.
import { createRequire } from 'node:module'
import { devNull } from 'node:os'
import { loadCommand } from '../dist/bin/load-command.js'

const RUNS = [[], ['--min-dur', '1ms', '-t', '1'], ['summary'], ['explain', '--min-dur', '1ms']]

// V8 refuses a cache that was saved under other flags than it starts with, so the command must not set any here.
const require = createRequire(import.meta.url)
const v8 = { ...require('node:v8'), setFlagsFromString() {} }
const command = loadCommand(id => (id === 'node:v8' ? v8 : require(id)))
for (const args of RUNS) await command.main([...args, '-q', '-o', devNull, 'samples/android.txt'], '')
command.saveCaches()
