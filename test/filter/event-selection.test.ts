import t from 'tap'
import { summarize, toCriticalPath } from '../../lib/index.js'
import { bytesOf, drain, eventsOf, sw } from '../helpers.js'

await t.test('events of a clock in ticks say so, and text made from them shows no unit of time', async t => {
  const lines = [sw(0, 0, 11, 'R', 12), sw(500, 0, 12, 'S', 11), sw(900, 0, 11, 'S', 12)]
  t.notOk((await eventsOf(lines)).some(event => 'time_unit' in event))
  const events = await eventsOf(lines.map(text => text.replace('10.000', '10000')))
  const saved = bytesOf(events.map(event => JSON.stringify(event)))
  t.strictSame(await eventsOf(saved), events, 'they read back the same')
  t.match((await drain(toCriticalPath({ tid: 11, format: 'text' }), [saved])).items.join(''), /waited 500 ticks/)
  t.match((await drain(summarize({ interval: 300 }), events)).items[0], { scope: 'interval', time_unit: 'ticks' })
})
