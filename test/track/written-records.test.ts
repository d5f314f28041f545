import { readdirSync } from 'node:fs'
import t from 'tap'
import { TraceState } from '../../lib/track/trace-state.js'
import { line, sample, samplePath, track } from '../helpers.js'

await t.test('no tracker changes a record that it has written', async t => {
  const { write } = Object.getOwnPropertyDescriptors(TraceState.prototype)
  t.teardown(() => void Object.defineProperty(TraceState.prototype, 'write', write))
  TraceState.prototype.write = function (record) {
    write.value.call(this, Object.freeze(record))
  }
  for (const name of readdirSync(samplePath('')).filter(name => name.endsWith('.txt')))
    for (const runnableFrom of ['wakeup', 'waking']) await t.resolves(track(sample(name), { runnableFrom }), name)

  const run = await track([
    line(0, 0, 11, 'sys_close(fd: 3)'),
    line(1, 0, 11, 'irq_handler_entry: irq=5 name=eth0'),
    line(2, 0, 11, 'irq_handler_exit: irq=5 ret=handled'),
    line(3, 0, 11, 'sys_close -> 0x7'),
  ])
  t.strictSame([run.of('irq')[0].handled, run.of('slice')[0].ret], [true, 7])
})
