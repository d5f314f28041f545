import fc from 'fast-check'
import t from 'tap'
import { Clock } from '../../lib/page/clock.js'
import { Reasons } from '../../lib/page/colors.js'
import { focusOn } from '../../lib/page/focus.js'
import { formatFragment, parseFragment } from '../../lib/page/fragment.js'
import { loadOf, packRows, rasterize, spanNear } from '../../lib/page/rows.js'
import { SEEDED } from '../helpers.js'

const span = (start, end, rgb = 1, alpha = 1) => ({ start, end, name: '', color: { rgb, alpha } })
function pixelsOf(row, width, end) {
  const pixels = new Uint32Array(width)
  rasterize(row, [0, end], pixels, Infinity)
  return [...pixels].map(pixel => ({ rgb: pixel & 0xffffff, alpha: pixel >>> 24 }))
}

await t.test('a span of a pixel or more is never hidden, and no short one vanishes', async t => {
  const lengths = fc.oneof(fc.nat(20), fc.nat(20), fc.integer({ min: 90, max: 260 }))
  const steps = fc.array(fc.tuple(fc.constantFrom(0, 0, 0, 7, 300), lengths, fc.boolean()), {
    maxLength: 80,
    size: 'max',
  })
  fc.assert(
    fc.property(steps, steps => {
      let time = 0
      const row = steps.map(([gap, length, isSleep], at) =>
        span((time += gap), (time += length), at + 1, isSleep ? 0.2 : 1),
      )
      const width = Math.ceil(time / 100) + 2
      const pixels = pixelsOf(row, width, 100 * width)
      return row.every(({ start, end, color }) => {
        if (color.alpha < 1) return true
        const own = pixels.filter(({ rgb, alpha }) => rgb === color.rgb && alpha === 255).length
        if (end - start > 100) return own >= Math.max(1, (end - start) / 100 - 2)
        return pixels.slice(Math.floor(start / 100), Math.floor(start / 100) + 2).some(({ alpha }) => alpha > 120)
      })
    }),
    { ...SEEDED, numRuns: 1000 },
  )
  t.pass()
})

await t.test('short spans merge: the longest gives the colour, and their sum the strength', async t => {
  const [faint, strong] = pixelsOf([span(10, 11, 5), span(100, 110, 6), span(110, 170, 7), span(170, 200, 8)], 2, 200)
  t.strictSame([faint.rgb, strong], [5, { rgb: 7, alpha: 255 }])
  t.ok(faint.alpha < 140)
})

await t.test('rows never overlap, and a child goes under its parent', async t => {
  const ranges = row => row.map(({ start, end }) => `${start}-${end}`).join(' ')
  t.strictSame(packRows([span(2, 3), span(0, 2), span(0, 9), span(9, 12), span(8, 10)]).map(ranges), [
    '0-9 9-12',
    '0-2 2-3 8-10',
  ])
  t.strictSame(
    packRows([span(5, 9), span(5, 5), span(0, 5)]).map(ranges),
    ['0-5 5-5 5-9'],
    'an empty state needs no row',
  )
})

await t.test('a narrow span can be hit beside a wide one', async t => {
  const row = [span(0, 100), span(100, 101), span(101, 200)]
  t.strictSame(
    [50, 98, 150, 300].map(time => row.indexOf(spanNear(row, time, 3))),
    [0, 1, 2, -1],
  )
})

await t.test('load is the mean number of spans under way', async t => {
  t.strictSame([...loadOf([span(-5, 15), span(5, 10), span(35, 99)], [0, 40], 4)], [1.5, 0.5, 0, 0.5])
})

await t.test("times are the trace's own on any clock, and a fragment gives its view back", async t => {
  const clock = new Clock({ origin: 1790000000e9, timeUnit: 'ns' })
  t.strictSame(
    [clock.text(1_500_000), clock.text(1_500_001), clock.text(-2e8, 1e8), clock.integer(1)],
    ['1790000000.001500', '1790000000.001500001', '1789999999.8', '1790000000000000001'],
  )
  t.equal(new Clock({ origin: 0, timeUnit: 'ticks' }).text(1234), '1234')
  const view = {
    range: [-7, 12_345_678_901],
    stall: 0,
    finding: undefined,
    measured: [5, 9],
    span: '0s',
    at: 7,
    find: 'a&b=c+#%',
    isOpen: new Map([
      ['p1', true],
      ['cpus', false],
    ]),
    scrollTop: 40,
  }
  t.strictSame(parseFragment(formatFragment(view, clock), clock), { saved: view, unreadable: [] })
  t.strictSame(parseFragment('#time=9,x&stall=-1&tiem=1,2&y=5', clock).unreadable, ['time', 'stall', 'tiem'])
})

await t.test("a pinned thread's share leaves out unknown time", async t => {
  const parts = [
    { dur: 70, reason: 'unknown', utid: 2 },
    { dur: 30, reason: 'work', utid: 2 },
  ]
  const path = parts.map(({ dur, reason }, at) => ({ ts: 70 * at, dur, reason, chain: [1, 2] }))
  const stall = { ts: 0, dur: 100, threads: [1, 2].map(utid => ({ utid, tid: utid })), parts, path }
  const { roles } = focusOn({ groups: [], threads: new Map(), cpus: new Map(), reasons: new Reasons({}) }, stall)
  t.strictSame([...roles.values()], ['stalled', '30%'])
})
