// Preloaded into the command, to do for a plain folder what the kernel does for tracefs: fill a new instance with
// its files, and let rmdir take them away. The instance's settings are then kept in `removed` for the test to read,
// and `log` has each write in order. An instance with a file `open_file` is in use, and `missing_function` names one
// that takes no kprobe. With a file `no_triggers`, the kernel refuses those.
// The trace is what is in `buffer`, and what a test adds to it later.
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { dirname, relative } from 'node:path'

const { appendFileSync, mkdirSync, openSync, readSync, writeFileSync } = fs
const failure = (code, text) => Object.assign(new Error(`${code}: ${text}`), { code })
const FILES = {
  'options/record-tgid': '0\n',
  'options/sym-addr': '1\n',
  'options/copy_trace_marker': '0\n',
  'events/sched/sched_switch/trigger': '',
  'events/irq/softirq_raise/filter': '',
  'events/signal/signal_generate/filter': '',
  syscall_user_buf_size: '63\n',
  trace_pipe: '',
  'per_cpu/cpu0/stats': 'entries: 0\nnow ts:    70.000000\n',
  trace_clock: '[local] global mono x86-tsc\n',
  trace_marker: '',
  // The command is pid 50 to this kernel.
  trace: '            node-50      (     50) [002] .....     9.000000: tracing_mark_write: ftrace-stream\n',
}
let instance
let pipe

fs.mkdirSync = path => {
  if (process.env.FAKE_DENIED) throw failure('EACCES', 'permission denied, mkdir')
  instance = path
  for (const [name, text] of Object.entries(FILES)) {
    mkdirSync(dirname(`${path}/${name}`), { recursive: true })
    writeFileSync(`${path}/${name}`, text)
  }
}

fs.openSync = (file, ...rest) =>
  file === `${instance}/trace_pipe` ? (pipe = openSync(`${instance}/../../buffer`)) : openSync(file, ...rest)

fs.readSync = (fd, ...rest) => {
  const count = readSync(fd, ...rest)
  if (fd === pipe && count === 0) throw failure('EAGAIN', 'try again')
  return count
}

fs.appendFileSync = (file, text) => {
  if (!file.endsWith('/kprobe_events')) return appendFileSync(file, text)
  const missing = `${dirname(file)}/missing_function`
  if (fs.existsSync(missing) && text.includes(` ${fs.readFileSync(missing)} `)) throw failure('ENOENT', 'no such file')
  if (!text.startsWith('-:')) return appendFileSync(file, text)
  writeFileSync(file, String(fs.readFileSync(file)).replace(new RegExp(`^.:${text.slice(2, -1)} .*\n`, 'm'), ''))
}

fs.writeFileSync = (file, text, options) => {
  if (String(file).endsWith('/trigger') && fs.existsSync(`${instance}/../../no_triggers`))
    throw failure('EINVAL', 'invalid argument, write')
  if (String(file).startsWith(`${instance}/`) && !options)
    writeFileSync(`${instance}/../../log`, `${relative(instance, file)} ${text}`, { flag: 'a' })
  writeFileSync(file, text, options)
}

fs.rmdirSync = path => {
  if (fs.existsSync(`${path}/open_file`)) throw failure('EBUSY', 'resource busy')
  pipe = undefined
  fs.renameSync(path, `${path}/../../${path === instance ? 'removed' : 'leftover'}`)
}

syncBuiltinESMExports()
