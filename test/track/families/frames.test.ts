import fc from 'fast-check'
import t from 'tap'
import { convert, pick, SEEDED } from '../../helpers.js'
import { GPU, MAIN, Phone, RENDER, thread, VSYNC } from '../../phone.js'

const framesOf = async phone => (await convert(phone.lines ?? phone, { type: ['frame'] })).of('frame')
const ms = ns => Math.round(ns / 1e4) / 100
/** As "64-93 late 1". */
const briefOf = ({ ts, dur, drawn, late, late_by, incomplete }) =>
  [
    `${ms(ts - 10e9)}-${ms(ts + dur - 10e9)}`,
    late && `late ${late_by}`,
    late === undefined && 'unjudged',
    !drawn && 'undrawn',
    incomplete,
  ]
    .filter(Boolean)
    .join(' ')
const briefs = async phone => (await framesOf(phone)).toSorted((a, b) => a.ts - b.ts).map(briefOf)
const late = async phone => (await briefs(phone)).filter(brief => brief.includes('late'))
/** A display at 16 ms that has shown one frame. */
const started = (ticks = 30) => new Phone().ticks(0, ticks).frame(48.1)
const after = async phone => (await briefs(phone)).slice(1)

await t.test('a frame runs from its vsync to the end of its hand-over, or of the GPU', async t => {
  const [frame] = await framesOf(new Phone().ticks(0, 8).frame(64.1, { id: 7, ui: 12, render: 12 }))
  t.match(frame, {
    tid: 400,
    toolkit: 'hwui',
    name: 'Choreographer#doFrame 7',
    vsync_id: 7,
    budget: 16e6,
    refresh: 16e6,
  })
  t.equal(briefOf(frame), '64-88.1 late 1')
  t.strictSame(await after(started().frame(64.1, { gpu: 30 })), ['64-99.1 late 2'])
})

await t.test('a callback that queues nothing is a frame only if it reached draw and was late', async t => {
  const phone = started().slice(MAIN, 'Choreographer#doFrame', 64.1, 100).frame(112.1, { queues: false })
  t.strictSame(await after(phone.frame(128.1, { ui: 20, queues: false })), ['128-151.2 late 1 undrawn'])
  const bare = new Phone().slice(MAIN, 'Choreographer#doFrame', 0, 5).slice(MAIN, 'Choreographer#doFrame', 20, 60)
  t.match(
    await framesOf(bare),
    { length: 1, 0: { dur: 40e6, drawn: false, refresh_assumed: true } },
    'or if the trace has no buffer',
  )
})

await t.test('several windows are one frame, and a DrawFrame alone is one too', async t => {
  const phone = started().slice(MAIN, 'Choreographer#doFrame', 64.1, 70)
  for (const at of [65, 69]) phone.slice(RENDER, 'DrawFrame', at, at + 3).slice(RENDER, 'queueBuffer', at + 1, at + 2)
  phone.slice(RENDER, 'DrawFrame', 81, 85).slice(RENDER, 'queueBuffer', 83, 84)
  t.strictSame(await after(phone), ['64-71', '80-84'])
})

await t.test('a frame is due from the tick that its thread asked for', async t => {
  t.strictSame(await after(started().request(60).frame(190)), ['64-195 late 8'])
  t.strictSame(
    await after(started().request(63.8).frame(80.1)),
    ['80-85.1'],
    'unless the request came too late for that one',
  )
  t.strictSame(await after(started(5).frame(300)), ['300-305'], 'an old tick proves nothing')
  const busy = started().frame(64.1, { ui: 40 }).request(65).frame(104.5, { ui: 3, render: 4 })
  t.strictSame(await after(busy), ['64-107.1 late 2', '96-111.5'], 'a lost refresh is charged once')
})

await t.test('a frame that only queued behind a late one is not late', async t => {
  t.strictSame(await after(started().frame(64.1, { gpu: 30 }).frame(80.1, { gpu: 18 })), ['64-99.1 late 2', '80-103.1'])
})

await t.test("the budget is the system's, or else reaches to the compositor's tick", async t => {
  const budget = async phone => (await framesOf(phone.frame(64.1))).at(-1).budget
  t.equal(await budget(new Phone().ticks(0, 12, 8).mark(VSYNC, 1, 'C', 'VsyncWorkDuration-app|16600000')), 16.6e6)
  t.equal(await budget(new Phone().ticks(0, 8).ticks(6, 8, 16, 'VSYNC-sf')), 22e6)
  t.equal(await budget(new Phone().ticks(0, 8).ticks(15.9, 8, 16, 'VSYNC-sf')), 16e6)
  const early = new Phone().ticks(0, 9).frame(64.1, { ui: 15 }).ticks(102, 3, 16, 'VSYNC-sf')
  t.strictSame(await briefs(early), ['64-82.1'], 'also where that first shows just after the frame')
  t.equal(await budget(new Phone().mark(VSYNC, 1, 'C', 'VsyncPeriod|11111111')), 11111111)
})

await t.test('a change of the refresh rate makes no frame late', async t => {
  const phone = new Phone().ticks(0, 40, 8).ticks(320, 20, 16).ticks(640, 20, 8)
  for (let at = 40; at < 320; at += 8) phone.frame(at + 0.1)
  for (let at = 320; at < 640; at += 16) phone.frame(at + 0.1, { ui: 5, render: 7 })
  t.strictSame(await late(phone.frame(680.1, { ui: 5, render: 7 })), ['680-692.1 late 1'])
  t.strictSame(
    await late(new Phone().ticks(0, 5).frame(64.1, { ui: 40 })),
    ['64-107.1 late 2'],
    'but ticks that stop hide none',
  )
})

await t.test("a Flutter buffer belongs to its process's newest callback", async t => {
  const raster = thread(440, 400, '1.raster', 1)
  const phone = new Phone().ticks(0, 30)
  for (const [at, build] of [
    [48, 3],
    [64, 3],
    [80, 30],
    [128, 3],
    [144, undefined],
    [320, 3],
  ]) {
    phone.slice(MAIN, 'Choreographer#doFrame', at + 0.1, at + 0.5)
    if (build)
      phone
        .slice(raster, 'dequeueBuffer', at + build, at + build + 1)
        .slice(raster, 'queueBuffer', at + build + 4, at + build + 5)
  }
  t.strictSame(await briefs(phone), ['48-56', '64-72', '80-115 late 2', '128-136', '320-328'])
  t.strictSame(pick((await framesOf(phone))[0], 'toolkit', 'tid'), ['flutter', 400])
})

await t.test('any other producer is judged by its own pace', async t => {
  const game = thread(450, 400, 'UnityGfxDeviceW', 1)
  const phone = new Phone().ticks(0, 90)
  for (const at of [33, 66, 100, 133, 170, 200, 233, 283, 316, 1300, 1333]) phone.slice(game, 'queueBuffer', at - 1, at)
  t.strictSame(await late(phone), ['233-283 late 1'])
  t.match((await framesOf(phone)).at(-1), { toolkit: 'surface', tid: 450, budget: 33e6, dur: 33e6 })
  t.equal((await framesOf(phone)).length, 11)
})

await t.test("the compositor's buffers are no frames, and the render thread has no pace", async t => {
  const phone = started().slice(thread(90, 90, 'surfaceflinger', 3), 'queueBuffer', 60, 61)
  phone
    .slice(thread(95, 90, '<...>', 3), 'queueBuffer', 62, 63)
    .slice(thread(77, 70, 'Binder:70_2', 3), 'queueBuffer', 64, 65)
  t.strictSame(await after(phone), [])
  for (const at of [81, 97, 113, 129, 145, 401]) phone.slice(RENDER, 'queueBuffer', at, at + 1)
  t.strictSame(await late(phone), [])
})

await t.test('ArkUI has its own vsync, on another clock, beside Android apps in a container', async t => {
  const [generator, service] = [thread(900, 880, 'VSyncGenerator', 3), thread(880, 880, 'render_service', 3)]
  const app = thread(3000, 3000, 'notes', 2)
  const phone = new Phone().ticks(0, 8)
  const now = at => 5e9 + at * 1e6
  for (let at = 0; at < 160; at += 8)
    phone.slice(generator, `H:VSync now:${now(at)}, period:8000000, refreshRate:0|M13`, at, at + 0.01)
  for (const [on, name, due, at, end] of [
    [app, 'WM_3000', 0, 0.2, 3],
    [app, 'WM_3000', 8, 140, 143],
    [service, 'rs', 8, 9, 30],
  ]) {
    phone.slice(
      on,
      `H:ReceiveVsync name:${name} dataCount: 24bytes now:${now(due)} expectedEnd: ${now(due + 8)} vsyncId:5|M13`,
      at,
      end + 0.1,
    )
    phone.slice(on, 'H:MarshRSTransactionData cmdCount: 3, transactionFlag:[3000,7]|M13', end - 0.5, end)
  }
  const [main, render] = [MAIN, RENDER].map(one => ({ ...one, markerPid: 17 }))
  phone
    .slice(main, 'Choreographer#doFrame', 64.1, 70)
    .slice(render, 'DrawFrame', 69, 77)
    .slice(render, 'queueBuffer', 75, 76)
  t.strictSame(await briefs(phone), ['0-3', '8-143 late 16', '64-76'])
  t.strictSame(
    (await framesOf(phone)).map(({ pid, refresh }) => [pid, refresh]),
    [
      [3000, 8e6],
      [400, 16e6],
      [3000, 8e6],
    ],
  )
})

await t.test('FrameTimeline overrides the markers, and gives frames without them', async t => {
  const phone = started().frame(64.1, { id: 1 }).timeline(1, [63, 79], [64.1, 82], 64)
  phone.frame(96.1, { id: 2, render: 20 }).timeline(2, [96, 112], [96.1, 118], 128)
  phone.timeline(3, [128, 144], [128.1, 133], 16).timeline(3, [128, 144], [128.1, 135], 1, { layer: 'TX - Dialog#2' })
  phone
    .timeline(4, [144, 160], [144, 145], 1, { isBuffer: 0 })
    .timeline(5, [160, 176], [190, 195], 64 | 128, { pid: 777 })
  t.strictSame(await after(phone), ['63-82 late 1', '96-118', '128-135', '160-195 late 2'])
  t.strictSame(
    (await framesOf(phone)).slice(1).map(frame => pick(frame, 'pid', 'toolkit', 'jank_type')),
    [
      [400, 'hwui', 'App Deadline Missed'],
      [400, 'hwui', 'Buffer Stuffing'],
      [400, 'timeline', 'SurfaceFlinger CPU Deadline Missed'],
      [777, 'timeline', 'App Deadline Missed, Buffer Stuffing'],
    ],
  )
})

await t.test('a callback that took a later id is one frame, from its first vsync', async t => {
  const phone = started().request(60).slice(MAIN, 'Choreographer#doFrame 1', 190, 193)
  phone.slice(MAIN, 'Choreographer#doFrame - resynced to 9 in 2.0ms', 190.1, 192.9)
  phone
    .slice(RENDER, 'DrawFrames 9', 192, 196)
    .slice(RENDER, 'queueBuffer', 194, 195)
    .timeline(9, [192, 208], [190, 195])
  t.strictSame(await after(phone), ['64-195 late 8'])
})

await t.test('what is missing gives no false verdict', async t => {
  const lines = started().frame(64.1, { ui: 100 }).frame(176.1).lines
  const hole = lines.findIndex(text => text.includes('10.096000'))
  t.strictSame(await after(lines.toSpliced(hole, 0, 'CPU:0 [LOST 9 EVENTS]')), ['64-167.1 unjudged lost', '176-181.1'])
  const noWait = started()
    .frame(64.1, { gpu: 5 })
    .lines.filter(text => !text.includes(`-${GPU.tid}`))
  t.strictSame(await after(noWait), ['64-69.1'], 'a fence that nobody waits for')
  const cut = started(5).slice(MAIN, 'Choreographer#doFrame', 64.1).slice(MAIN, 'draw', 65)
  t.strictSame(await after(cut.event(MAIN, 200, 'cpu_idle: state=1 cpu_id=0')), [], 'markers that were switched off')
  t.strictSame(
    await after(cut.event(MAIN, 2064, 'cpu_idle: state=1 cpu_id=0')),
    ['64-2064 late 124 undrawn end'],
    'a hang',
  )
  const unended = started().slice(MAIN, 'Choreographer#doFrame', 64.1).frame(80.1).frame(96.1)
  t.strictSame(await after(unended), ['80-85.1', '96-101.1'], 'a callback without an end')
  const once = started().frame(64.1).lines
  t.strictSame(
    await briefs([...started(200).lines, ...once]),
    ['48-53.1', '48-53.1', '64-69.1'],
    'a clock that starts again',
  )
})

await t.test('one missing end spoils one frame', async t => {
  const phone = started()
  for (const at of [64.1, 80.1, 96.1]) phone.frame(at, { gpu: 2 }).slice(RENDER, 'dequeueBuffer', at + 2.1, at + 2.2)
  const ends = phone.lines.filter(text => /10\.0(6[4-9]|7).*E\|400/.test(text))
  t.equal(ends.length, 8)
  for (const end of ends) {
    const found = await briefs(phone.lines.filter(text => text !== end))
    t.strictSame([found.filter(brief => brief.includes('late')), found.slice(-2)], [[], ['80-87.1', '96-103.1']], end)
  }
})

await t.test('a driver that takes each buffer early makes no Flutter frame late', async t => {
  const raster = thread(440, 400, '1.raster', 1)
  const phone = new Phone().ticks(0, 30)
  for (const at of [48, 64, 80, 160, 176]) {
    phone.slice(MAIN, 'Choreographer#doFrame', at + 0.1, at + 0.5).slice(raster, 'queueBuffer', at + 7, at + 8)
    phone.slice(raster, 'dequeueBuffer', at + 8.1, at + 8.3)
  }
  t.strictSame(await briefs(phone), ['48-56', '64-72', '80-88', '160-168', '176-184'])
})

await t.test('a frame is written when it is finished, and what never finishes is given up', async t => {
  const { records } = await convert(started().frame(64.1).lines)
  t.ok(records.findLastIndex(({ type }) => type === 'frame') < records.findIndex(({ ts }) => ts === 10.08e9))
  const phone = new Phone()
  for (let pid = 1000; pid < 2100; pid++) phone.slice(thread(pid, pid, 'app', 0), 'Choreographer#doFrame', pid / 1000)
  t.ok((await convert(phone.lines)).stats.evicted >= 1100 - 1024)
})

await t.test('in any run at any rate, just the frames that overran are late', async t => {
  const frames = fc.array(
    fc.record({ rest: fc.nat(4), isSlow: fc.nat(5).map(n => n === 0), share: fc.integer({ min: 30, max: 90 }) }),
  )
  const property = fc.asyncProperty(
    fc.constantFrom(8.333, 11.111, 16.667),
    frames,
    fc.boolean(),
    async (refresh, plan, hasIds) => {
      const phone = new Phone().ticks(0, 8 * plan.length + 8, refresh)
      let tick = 4
      for (const { rest, isSlow, share } of plan) {
        const half = (refresh * (share / 100 + (isSlow ? 1 : 0))) / 2
        phone
          .request(tick * refresh - 0.3)
          .frame(tick * refresh + 0.1, { id: hasIds ? tick : undefined, ui: half, render: half })
        tick += rest + (isSlow ? 2 : 1)
      }
      const found = (await framesOf(phone)).toSorted((a, b) => a.ts - b.ts)
      return String(found.map(({ late }) => late)) === String(plan.map(({ isSlow }) => isSlow))
    },
  )
  await t.resolves(fc.assert(property, SEEDED))
})
