import { PassThrough } from 'node:stream'
import t from 'tap'
import { readRecords, toCriticalPath } from '../../lib/index.js'
import { bytesOf, convert, drain, eventsOf, sw, wakeup, waking } from '../helpers.js'

await t.test('events are sorted within the window', async t => {
  const late = [
    sw(0, 0, 11, 'S', 0),
    wakeup(310, 0, 0, 11, { flags: 'd.h2.' }),
    sw(320, 0, 0, 'R', 11),
    waking(300, 1, 12, 11),
  ]
  const wakerOf = async options => (await convert(late, options)).of('thread_state', { state: 'R' })[0].waker_tid
  t.strictSame([await wakerOf({}), await wakerOf({ reorder: 5e6 })], [undefined, 12])

  const pipe = new PassThrough()
  pipe.write(`${late.join('\n')}\n`)
  for await (const record of readRecords(pipe, { reorder: 5e6, state: 'R' })) {
    t.equal(record.waker_tid, 12, 'it lets go when the pipe stays quiet')
    break
  }
  t.ok(pipe.destroyed)
})

await t.test('a damaged timestamp stays in its place, and sorting goes on after it', async t => {
  const events = await eventsOf(
    [20, 10, 90e6, 40, 30].map(us => waking(us, 0, 12, 11)),
    { reorder: 5e6 },
  )
  t.strictSame(
    events.flatMap(({ ts }) => (ts ? (ts - 10e9) / 1000 : [])),
    [10, 20, 90e6, 30, 40],
  )
})

await t.test('the time unit stays ticks, even if the whole trace fits in the window', async t => {
  const input = bytesOf([sw(0, 0, 11, 'R', 12), sw(500, 0, 12, 'S', 11)])
  const inTicks = Buffer.from(String(input).replaceAll('10.000', '10000'))
  const { items } = await drain(toCriticalPath({ tid: 11, format: 'text', reorder: 1e9 }), [inTicks])
  t.match(items.join(''), /500 ticks/)
})
