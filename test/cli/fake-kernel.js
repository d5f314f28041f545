// Preloaded into the command, to do for a plain folder what the kernel does for tracefs: fill a new instance with
// its files, and let rmdir take them away. The instance's settings are then kept in `removed` for the test to read.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'

const { mkdirSync } = fs

fs.mkdirSync = path => {
  if (process.env.FAKE_DENIED) throw Object.assign(new Error('EACCES: permission denied, mkdir'), { code: 'EACCES' })
  mkdirSync(`${path}/options`, { recursive: true })
  fs.writeFileSync(`${path}/options/record-tgid`, '0\n')
  // A FIFO that stays open for writing gives EAGAIN when it is empty, as trace_pipe does.
  execFileSync('mkfifo', [`${path}/trace_pipe`])
  fs.writeSync(fs.openSync(`${path}/trace_pipe`, 'r+'), fs.readFileSync(`${path}/../../buffer`))
}

fs.rmdirSync = path => {
  fs.unlinkSync(`${path}/trace_pipe`)
  fs.renameSync(path, `${path}/../../removed`)
}

syncBuiltinESMExports()
