import t from 'tap'
import { cli, rowsOf, sample } from '../../helpers.js'
import { MAIN, Phone, RENDER, SYSTEM, thread } from '../../phone.js'
import { explained } from '../stalls/fixtures.js'

const LOCK =
  'monitor contention with owner Loader (23) at void com.demo.Cache.put(java.lang.String, android.graphics.Bitmap)(Cache.java:88) ' +
  'waiters=0 blocking from android.graphics.Bitmap com.demo.Cache.get(java.lang.String)(Cache.java:41)'
const LOADER = thread(440, 400, 'Loader', 2)

/** A display at 16 ms that has shown one frame. */
const started = (ticks = 30) => new Phone().ticks(0, ticks).frame(48.1)
const sum = parts => parts.reduce((total, { dur }) => total + dur, 0)

/** The longest delay of each stall, as "ui binder system_server bindView 20". */
async function firstDelays(t, phone, options = { frames: true }) {
  const { stalls, text } = await explained(phone.lines, options)
  for (const stall of stalls)
    t.strictSame([stall.delays, stall.reasons, stall.causes].map(sum), Array(3).fill(stall.dur))
  const delays = stalls.map(({ delays: [{ part, delay, resource, place, dur }] }) =>
    [part, delay, resource, place, Math.round(dur / 1e6)].filter(Boolean).join(' '),
  )
  return { delays, text: text(), stalls }
}

await t.test('the main thread was busy before the frame', async t => {
  const phone = started().request(60).slice(MAIN, 'onLoaded', 61, 99).frame(100)
  const bare = await firstDelays(t, phone)
  t.strictSame(bare.delays, ['before unknown onLoaded 35'])
  t.match((await explained(phone.lines, { frames: true })).totals.reasons, [{ reason: 'unknown', stalls: 1 }])
  t.match(bare.text, 'before the frame, the main thread was in onLoaded', 'the markers alone name the slice')
  t.strictSame((await firstDelays(t, phone.run(MAIN, 59, 103))).delays, ['before work onLoaded 35'])
})

await t.test('its own work is told by slice', async t => {
  const phone = started().run(MAIN, 64.05, 105).frame(64.1, { ui: 40 })
  phone.slice(MAIN, 'traversal', 64.5, 103).slice(MAIN, 'measure', 65, 86).slice(MAIN, 'layout', 86, 102)
  t.match(
    (await firstDelays(t, phone)).text,
    /49% +the main thread ran on CPU 0, in traversal > measure\n +37% .* > layout\n/,
  )
})

await t.test('a binder call is followed into its server, and to a lock there', async t => {
  const phone = started().frame(64.1, { ui: 30 }).slice(MAIN, 'bindView', 65, 92).call(MAIN, SYSTEM, 66, 90.1)
  phone.run(MAIN, 64.05, 66.05).run(MAIN, 90.05, 95, { by: SYSTEM }).run(SYSTEM, 66.04, 67, { by: MAIN })
  phone.slice(SYSTEM, LOCK, 66.5, 89.1).run(LOADER, 60, 89.5).run(SYSTEM, 89, 91, { by: LOADER })
  const { delays, text } = await firstDelays(t, phone)
  t.strictSame(delays, ['ui binder binder:60_1 bindView 24'])
  t.match(text, /waited for Loader \(440\).*which held a lock\n.*Loader took the lock in .*at Cache.java:88\n/)
  t.match(text, /- 66%: Loader \(440\) ran on CPU 2/)
})

await t.test('a lock has its owner and its whole call site', async t => {
  const phone = started().frame(64.1, { ui: 30 }).slice(MAIN, LOCK, 65, 90.1)
  phone.slice(MAIN, 'Lock contention on a monitor lock (owner tid: 440)', 65.1, 90.05)
  const { delays, text } = await firstDelays(t, phone)
  t.strictSame(delays, ['ui lock Loader 25'])
  t.match(text, 'it was wanted in android.graphics.Bitmap com.demo.Cache.get(java.lang.String) at Cache.java:41')
})

await t.test("the previous frame's render thread", async t => {
  const phone = started()
    .slice(MAIN, 'Choreographer#doFrame', 64.1, 66.2)
    .slice(MAIN, 'Choreographer#doFrame', 80.1, 110.2)
  phone.slice(RENDER, 'DrawFrame', 66, 109).slice(RENDER, 'queueBuffer', 69, 70).slice(RENDER, 'trimCaches', 71, 108)
  phone.slice(MAIN, 'draw', 81, 110.15).slice(RENDER, 'DrawFrame', 110, 114).slice(RENDER, 'queueBuffer', 112, 113)
  phone.run(RENDER, 65.9, 115).run(MAIN, 80.05, 82).run(MAIN, 110.1, 111, { by: RENDER })
  const { delays, text } = await firstDelays(t, phone)
  t.strictSame(delays, ['ui previous_frame 27'])
  t.match(text, /RenderThread \(420\) ran on CPU 1, .*in trimCaches/)
})

await t.test('a free buffer, and the GPU', async t => {
  const phone = started().frame(64.1, { render: 30 }).slice(RENDER, 'dequeueBuffer', 67, 92).frame(128.1, { gpu: 25 })
  const { delays, stalls } = await firstDelays(t, phone)
  t.strictSame(delays, ['render buffer dequeueBuffer 25', 'gpu gpu 25'])
  t.match(stalls[1], {
    category: 'frame',
    name: 'Choreographer#doFrame',
    tid: 400,
    reasons: [{ reason: 'gpu', dur: 25e6 }],
  })
})

await t.test('another thread on its CPU', async t => {
  const hog = thread(700, 700, 'hog', 1)
  const phone = started().frame(64.1, { render: 30 }).run(RENDER, 66, 97)
  const { delays, text } = await firstDelays(t, phone.switch(68, RENDER, 'R+', hog).switch(93, hog, 'S', RENDER))
  t.strictSame(delays, ['render cpu DrawFrame 25'])
  t.match(text, /RenderThread \(420\) waited for a CPU.*\n.*hog \(700\) ran on CPU 1/)
})

await t.test("Flutter's time before the buffer goes to the thread that built the frame", async t => {
  const [ui, raster] = [thread(441, 400, '1.ui', 2), thread(442, 400, '1.raster', 1)]
  const phone = started().slice(MAIN, 'Choreographer#doFrame', 64.1, 64.5).run(raster, 50, 51).run(ui, 64.4, 95)
  phone.run(raster, 94.9, 99, { by: ui }).slice(raster, 'dequeueBuffer', 95, 96).slice(raster, 'queueBuffer', 97, 98)
  t.match((await firstDelays(t, phone)).text, /89% +1\.ui \(441\) ran on CPU 2/)
})

await t.test("FrameTimeline's verdict is given, and an idle main thread is not blamed", async t => {
  const phone = new Phone()
    .timeline(1, [0, 16], [0.1, 30], 64)
    .run(MAIN, 0.05, 3)
    .run(MAIN, 40, 41)
    .timeline(2, [48, 64], [48, 52], 16)
  const { delays, text } = await firstDelays(t, phone)
  t.strictSame(delays, ['unknown 27'])
  t.match(text, '(FrameTimeline: App Deadline Missed)')
  const rendered = new Phone()
    .timeline(1, [0, 16], [0.1, 30], 64)
    .run(MAIN, 0.05, 3)
    .run(RENDER, 2.9, 28)
    .run(MAIN, 16, 19)
  t.match((await firstDelays(t, rendered)).text, /83% +RenderThread \(420\) ran/)
  t.match(text, /1 of 2 frames was late in com.demo .* The compositor, and not the app, was late with 1 other frame/)
  t.match(
    (await explained(phone.lines, { frames: true, minDur: 1e6 })).text(),
    'The compositor was late, and not the app',
  )
})

await t.test('a smooth run has no stall, and a trace without frames says so', async t => {
  const smooth = await explained(started().frame(64.1).frame(80.1).lines, { frames: true })
  t.match(smooth.text(), /^No stalls. Looked for late frames.\n0 of 3 frames were late in com.demo \(63 Hz/)
  t.match(smooth.text(), 'time lost before a callback is not seen')
  t.notMatch((await explained(started().request(60).frame(64.1).lines, { frames: true })).text(), 'is not seen')
  t.match((await explained(sample('chain.txt'), { holds: true })).text(), /^The trace shows no thread that ran a frame/)
  t.match(smooth.totals, { frames: 3, slow_frames: 0 })
  t.match(
    (await explained(sample('chain.txt'), { frames: true })).text(),
    /^The trace shows no frames, so it cannot say/,
  )
  t.match((await explained(sample('chain.txt'), { startups: true })).text(), /^The trace shows no start-up/)
  t.equal((await explained(started().frame(64.1, { ui: 6 }).lines, { frames: true, minDur: 8e6 })).stalls.length, 1)
})

await t.test('late frames are compared with the good ones', async t => {
  const phone = new Phone().ticks(0, 60)
  for (let index = 1; index < 12; index++) {
    const [at, isLate] = [48 * index + 0.1, index % 4 === 0]
    const on = { ...MAIN, cpu: isLate ? 0 : 6 }
    const ui = isLate ? 30 : 3
    phone
      .run(on, at - 0.05, at + ui + 1)
      .frame(at, { ui, on })
      .slice(on, 'inflate', at + 0.5, at + ui - 0.5)
  }
  const text = (await explained(phone.lines, { frames: true })).text({ width: 400 })
  t.match(text, 'Late frames spent 29.0ms in inflate on average, the others 2.00ms')
  t.match(text, 'Late frames ran 100% on CPU 0, the others 0%')
})

await t.test('a start-up is walked along its main thread', async t => {
  const { delays, stalls } = await firstDelays(t, { lines: sample('android-startup.txt') }, { startups: true })
  t.strictSame(delays, ['blocked openDatabase 190'])
  t.match(stalls[0], { category: 'startup', name: 'example.feed', tid: 4300, dur: 611e6 })
  const unseen = new Phone()
    .run(SYSTEM, 0, 90)
    .mark(SYSTEM, 1, 'S', 'launching: a|0')
    .mark(SYSTEM, 81, 'F', 'launching: a|0')
  t.match((await explained(unseen.lines, { startups: true })).stalls, [{ reasons: [{ reason: 'unknown', dur: 80e6 }] }])
})

await t.test('an async slice follows the thread that ends it', async t => {
  const phone = new Phone().run(SYSTEM, 0, 2).mark(SYSTEM, 1, 'S', 'load|7').run(LOADER, 0.5, 40)
  const { briefs } = await explained(phone.mark({ ...LOADER, markerPid: 60 }, 31, 'F', 'load|7').lines, {
    slice: /load/,
  })
  t.strictSame(briefs, ['440 load 1000-31000: running 440 30000'])
})

await t.test('holds', async t => {
  const holdsOf = async phone =>
    (await explained(phone.lines, { holds: true })).stalls.map(({ tid, name, dur, ongoing, incomplete }) =>
      [tid, name, Math.round(dur / 1e6), ongoing && 'ongoing', incomplete].filter(Boolean).join(' '),
    )
  const busy = started().slice(MAIN, 'save', 60, 210).slice(MAIN, 'write', 65, 200).request(61).frame(211)
  t.strictSame(await holdsOf(busy), ['400 save 150'], 'the two signs give one hold')
  t.strictSame(await holdsOf(started().request(60).frame(211)), ['400 147'], 'work without a slice')
  t.strictSame(await holdsOf(started().slice(SYSTEM, 'dump', 60, 300).slice(MAIN, 'short', 60, 150)), [])
  const wrapped = started().slice(MAIN, 'benchmark', 40, 400).frame(64.1).frame(80.1).slice(MAIN, 'save', 100, 220)
  t.strictSame(await holdsOf(wrapped), ['400 save 120'], 'a slice around the loop is none')
  t.strictSame(await holdsOf(started(150).request(60)), ['400 1008 ongoing', '400 2000 ongoing', '400 2320 end'])
  const cut = started(5).slice(MAIN, 'save', 70).event(MAIN, 300, 'cpu_idle: state=1 cpu_id=0')
  t.strictSame(await holdsOf(cut), [], 'markers that were switched off')
})

await t.test('a callback that hangs is reported while it lasts', async t => {
  const { stalls } = await explained(started(80).slice(MAIN, 'Choreographer#doFrame', 64.1).lines, { frames: true })
  t.match(stalls, [{ name: 'Choreographer#doFrame', ongoing: true }])
})

await t.test("FrameTimeline's early frames do not stretch the summary", async t => {
  const extentOf = ({ lines }) => rowsOf(cli(['summary', '--json'], { input: lines.join('\n') }).stdout)[0].dur
  const phone = new Phone().timeline(1, [0, 16], [0, 8]).timeline(2, [16, 32], [16, 20])
  t.equal(extentOf(phone), 32e6)
  t.equal(extentOf(phone.run(MAIN, 500.01, 600)), 100e6)
})

await t.test('the summary has a row for each app and each start-up', async t => {
  const [{ frames }] = rowsOf(cli(['summary', '--json', 'samples/android-frames.txt']).stdout)
  t.match(frames, { length: 1, 0: { name: 'example.feed', frames: 11, late: 3, late_share: 3 / 11, max: 44834000 } })
  t.match(cli(['summary', 'samples/android-startup.txt']).stdout, /\nexample.feed +cold +611ms +10.001000\n/)
})
