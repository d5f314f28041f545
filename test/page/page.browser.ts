// The built page in a real browser: what it draws, and what it says about the trace.
import { gzipSync } from 'node:zlib'
import t from 'tap'
import { convert, line, mark, sample, sw, wakeup } from '../helpers.js'
import { colorAt, drawnText, labels, NO_STALLS, pointAt, startBrowser, viewOf } from './browser.js'

const { open, close } = await startBrowser()
const ANDROID = sample('android.txt')

await t.test('states are drawn where they happened, in light and dark, on any screen', async t => {
  for (const [colorScheme, deviceScaleFactor, paper] of [
    ['light', 1, '#ffffff'],
    ['dark', 2, '#14171c'],
  ]) {
    const lines = [sw(0, 0, 0, 'R', 11), sw(300, 0, 11, 'R+', 12), sw(500, 0, 12, 'D', 0), sw(999, 0, 0, 'R', 11)]
    const page = await open(t, lines, { colorScheme, deviceScaleFactor })
    const colorOf = async (label, us) => colorAt(page, await pointAt(page, label, 10 + us / 1e6))
    t.strictSame(
      [await colorOf('t11', 290), await colorOf('t11', 990), await colorOf('t12', 990), await colorOf('t12', 290)],
      ['#3a8a3f', '#a3c246', '#b05c58', paper],
    )
    t.ok((await drawnText(page)).includes('10.0004'), "the axis is in the trace's seconds")
  }
})

await t.test('the wheel, a drag and W, A, S and D move the view', async t => {
  const page = await open(t, ANDROID, { flags: NO_STALLS })
  const whole = await viewOf(page)
  const point = await pointAt(page, 'CPU 0', 812.41)
  await page.mouse.move(...point)
  await page.mouse.wheel(0, -1000)
  const zoomed = await viewOf(page)
  t.equal(Math.round(whole.length / zoomed.length), 4)
  t.ok(Math.abs((await pointAt(page, 'CPU 0', 812.41))[0] - point[0]) < 5, 'the time under the pointer stays')
  await page.mouse.down()
  await page.mouse.move(point[0] - 100, point[1], { steps: 3 })
  await page.mouse.up()
  t.ok(Math.abs((await pointAt(page, 'CPU 0', 812.41))[0] - (point[0] - 100)) < 5, 'and follows a drag')
  t.ok(await page.locator('#details').isHidden(), 'a drag is no click')
  for (const [key, moved] of [
    ['w', (before, after) => after.length < before.length],
    ['s', (before, after) => after.length > before.length],
    ['a', (before, after) => after.start < before.start && after.end < before.end],
    ['d', (before, after) => after.start > before.start && after.end > before.end],
    ['0', (_, after) => after.length === whole.length],
  ]) {
    const before = await viewOf(page)
    await page.keyboard.press(key)
    t.ok(moved(before, await viewOf(page)), key)
  }
})

await t.test('a span has a tooltip, and a click shows its record and its wake', async t => {
  const page = await open(t, ANDROID, { flags: NO_STALLS })
  const point = await pointAt(page, 'RenderThread (4312)', 812.41)
  await page.mouse.move(...point)
  t.match(await page.textContent('#tooltip'), /^Sleeping14.3ms at 812.404120.*Woken by Binder:610_2 \(655\)/)
  await page.mouse.click(...point)
  const rows = await page.locator('#details dl > div').allTextContents()
  t.ok(['ts812.404120', 'dur14.315ms', 'waking_ts812.418430', 'binder_id9001'].every(row => rows.includes(row)))
  t.ok((await drawnText(page)).includes('woken by Binder:610_2 (655)'))
  await page.click('text=go there')
  t.match(await page.textContent('#details'), /Running.*commBinder:610_2/)
})

await t.test('search finds threads and slices, and processes fold, the busiest first', async t => {
  const page = await open(t, ANDROID, { flags: NO_STALLS })
  const busy = await page.locator('.heading > small, .alone > small').allTextContents()
  const milliseconds = busy.slice(1).filter(Boolean).map(parseFloat)
  t.ok(milliseconds.length > 2 && milliseconds.every((value, at) => at === 0 || value <= milliseconds[at - 1]))
  await page.click('.heading:has-text("com.example.app")')
  t.notOk((await labels(page)).includes('RenderThread (4312)'))
  await page.keyboard.press('/')
  await page.keyboard.type('kworker')
  t.strictSame(await labels(page), ['kworker/u8:3 (212)', 'kworker/u8:3 (212)', 'workqueue'])
  await page.fill('#search', 'drawframe')
  await page.keyboard.press('Enter')
  t.match(await page.textContent('#details h2'), 'DrawFrame')
  t.equal(await page.textContent('#matches'), '1 of 1 span, longest first')
  await page.fill('#search', 'no such name')
  t.equal(await page.textContent('#matches'), 'No match')
})

await t.test('the URL gives the same picture again', async t => {
  const page = await open(t, ANDROID, { flags: NO_STALLS })
  await page.click('.heading:has-text("CPUs")')
  await page.mouse.click(...(await pointAt(page, 'RenderThread (4312)', 812.41)))
  await page.keyboard.press('w')
  await viewOf(page)
  const picture = async () => [await labels(page), await viewOf(page), await page.textContent('#details')]
  const before = await picture()
  await page.reload()
  await page.waitForSelector('.label')
  t.strictSame(await picture(), before)
})

await t.test('names from the trace stay text', async t => {
  const names = tid => ['swapper', '</script><b>', '<!--\u202e$&'][tid && tid - 10]
  const slice = '<img src=x onerror=alert(1)>'
  const lines = [
    sw(0, 0, 0, 'R', 11, { names }),
    mark(1, 0, 11, `B|11|${slice}`, { comm: names(11) }),
    sw(20_000, 0, 11, 'R', 12, { names, comm: names(11) }),
    sw(40_000, 0, 12, 'S', 11, { names, comm: names(12) }),
  ]
  const page = await open(t, lines, { fragment: '#time=10,10.04' })
  const drawn = await drawnText(page)
  t.ok(['</script><b> (11)', '<!--\\u202e$& (12)', slice].every(text => drawn.includes(text)))
  t.ok((await labels(page)).includes('</script><b> (11)'))
  await page.mouse.click(...(await pointAt(page, 'markers', 10.01)))
  t.equal(await page.textContent('#details h2'), slice)
  t.equal(await page.locator('img').count(), 0)
})

await t.test('it opens on the worst stall: the thread, its culprit and the wakes between them', async t => {
  const page = await open(t, sample('android-lock.txt'), { flags: ['--frames', '--min-dur', '1ms'] })
  const chosen = page.locator('#worst .stall[aria-pressed=true]')
  t.match(await chosen.textContent(), /^com.example.app \(4300\) took 32.5ms.*64%: SyncWorker \(5105\)/)
  t.strictSame(await page.locator('.label.noted').allTextContents(), [
    'Time went to',
    'frames',
    'com.example.app (4300)stalled',
    'binder:1200_3 (1290)2%',
    'PackageManager (1251)19%',
    'SyncWorker (5105)64%',
  ])
  const { start, end } = await viewOf(page)
  t.ok(start > 907.04 && start < 907.0501 && end > 907.0826, 'the view is around it')

  const [accent, ink] = ['#1f5fd6', '#1c2128']
  const under = async (label, seconds) => {
    const [x, y] = await pointAt(page, label, seconds)
    return colorAt(page, [x, y + 13])
  }
  t.strictSame([await under('SyncWorker', 907.06), await under('PackageManager', 907.077)], [accent, accent], 'lit')
  t.not(await under('PackageManager', 907.06), accent, 'a thread is lit only while it is charged')
  const wake = (await convert(sample('android-lock.txt'))).of('thread_state', { tid: 1290, waker_tid: 1251 })[0]
  const [x, y] = await pointAt(page, 'PackageManager', wake.waking_ts / 1e9)
  t.equal(await colorAt(page, [x, y + 3]), ink, 'an arrow starts on the waker')

  await page.click('#show-all')
  t.notOk((await labels(page)).includes('This stall'))
})

await t.test('a culprit that the filters cut away is still shown', async t => {
  const page = await open(t, sample('android-lock.txt'), { flags: ['--frames', '-t', '4300'] })
  t.ok((await labels(page)).includes('SyncWorker (5105)'))
  t.match(await page.textContent('#facts'), 'cut by -t 4300')
})

await t.test('saved records give the lanes, and say why there is no stall list', async t => {
  const page = await open(t, sample('android.ndjson'))
  t.ok((await labels(page)).includes('RenderThread (4312)'))
  t.ok(await page.locator('#stalls').isHidden())
  t.match(await page.innerText('main'), 'Saved records do not show the causes of stalls')
})

await t.test('syscalls, block requests, stacks and the thread in the way all show', async t => {
  const records = (await convert(sample('disk.txt'))).records
  const middleOf = ({ ts, dur }) => (ts + dur / 2) / 1e9
  const longest = test => records.filter(test).toSorted((a, b) => b.dur - a.dur)[0]
  const page = await open(t, sample('disk.txt'), { flags: NO_STALLS, viewport: { width: 1920, height: 1400 } })
  t.ok((await labels(page)).includes('syscall'))
  const request = longest(({ type }) => type === 'io')
  await page.mouse.click(...(await pointAt(page, `disk ${request.device}`, middleOf(request))))
  t.match(await page.textContent('#details'), new RegExp(`typeio.*io_id${request.io_id}device`))
  const wait = longest(record => record.kernel_stack && !record.incomplete)
  await page.mouse.click(...(await pointAt(page, `(${wait.tid})`, middleOf(wait))))
  t.match(await page.textContent('#details'), `kernel_stack${wait.kernel_stack.join('\n')}`)

  const queue = await open(t, sample('android-lock.txt'), { flags: NO_STALLS })
  await queue.mouse.move(...(await pointAt(queue, 'PackageManager', 907.06)))
  t.match(await queue.textContent('#tooltip'), /ms behind SyncWorker \(5105\)/)
})

await t.test('loss is hatched', async t => {
  const lines = [sw(0, 0, 0, 'R', 11), sw(100, 0, 11, 'S', 0), 'CPU:0 [LOST 7 EVENTS]', sw(900, 0, 0, 'R', 12)]
  const page = await open(t, lines)
  const [x, y] = await pointAt(page, 'CPU 0', 10.00055)
  const colors = await Promise.all([0, 1, 2, 3, 4, 5, 6, 7, 8].map(step => colorAt(page, [x + step, y])))
  t.ok(new Set(colors).size > 1 && colors[0] === colors[8], 'stripes')
  await page.mouse.move(x, y)
  t.match(await page.textContent('#tooltip'), /Events lost.*7 events/)
  t.match(await page.textContent('#facts'), 'events lost in 1 place')
})

await t.test('an empty trace says so', async t => {
  t.match(await (await open(t, '')).textContent('#facts'), 'There is nothing to draw')
})

await t.test('the warnings are on the page, and so is an error that cut the trace short', async t => {
  const page = await open(t, [mark(0, 0, 11, 'B|11|a'), mark(50_000, 0, 11, 'E')])
  t.match(await page.innerText('#notices'), 'No sched_switch events')
  t.match(await page.innerText('main'), 'The trace has no scheduler events, so it cannot show waits')
  t.notMatch(await page.innerText('body'), /No stalls|Nothing wrong/)

  const packed = gzipSync(sample('linux.txt'))
  const cutShort = await open(t, packed.subarray(0, packed.length >> 1), { status: 1 })
  t.match(await cutShort.innerText('#notices'), /^This is not the whole trace: .*cut short/)
  t.ok(await (await open(t, ANDROID)).locator('#notices').isHidden(), 'a clean trace has none')
})

await t.test('stalls are ranked by their sure length, and no bar is wider than the list', async t => {
  const lines = [
    sw(0, 0, 0, 'R', 11),
    sw(0, 1, 0, 'R', 13),
    sw(10, 0, 11, 'R', 12),
    'CPU:0 [LOST 7 EVENTS]',
    sw(500_000, 0, 12, 'S', 14),
    sw(530_000, 0, 14, 'S', 11),
    sw(540_000, 1, 13, 'R', 15),
    sw(580_000, 1, 15, 'R', 13),
    sw(600_000, 1, 13, 'S', 15),
  ]
  const page = await open(t, lines, { flags: ['--state', 'runnable'] })
  t.match(await page.locator('#worst .stall > b').allTextContents(), [
    /^t13 .* 40.0ms/,
    /^t11 .* 30.0ms to 530ms/,
    /^t15 .* 20.0ms/,
  ])
  const widths = await page
    .locator('#worst .shares')
    .evaluateAll(bars => bars.map(bar => bar.offsetWidth / bar.parentNode.offsetWidth))
  t.strictSame(
    widths.map(width => Math.round(4 * width)),
    [4, 3, 2],
  )
})

await t.test('a doubtful blocked span has stripes that stand out, and says that its length is a bound', async t => {
  const lines = [sw(0, 1, 0, 'R', 12), sw(10, 0, 11, 'D', 0), 'CPU:1 [LOST 7 EVENTS]', sw(50_000, 1, 0, 'R', 11)]
  const page = await open(t, lines, { flags: NO_STALLS })
  const [x, y] = await pointAt(page, 't11', 10.03)
  const colors = await Promise.all([0, 1, 2, 3, 4, 5, 6, 7].map(step => colorAt(page, [x + step, y])))
  const greens = colors.map(color => parseInt(color.slice(3, 5), 16))
  t.ok(Math.max(...greens) - Math.min(...greens) > 70)
  t.ok((await drawnText(page)).includes('Blocked?'))
  await page.mouse.move(x, y)
  t.match(await page.textContent('#tooltip'), 'up to 50.0ms')
})

await t.test('in a narrow window the list folds, and a name is cut before its tid', async t => {
  const page = await open(t, sample('android-lock.txt'), { flags: ['--frames'], viewport: { width: 500, height: 700 } })
  const widthOf = async selector => (await page.locator(selector).boundingBox()).width
  t.ok((await widthOf('#lanes')) > 300)
  t.equal(await page.evaluate(() => document.documentElement.scrollWidth), 500)
  const name = page.locator('.noted > .name', { hasText: '(4300)' })
  const fit = await name.evaluate(({ firstChild: head, scrollWidth, clientWidth }) => [
    head.scrollWidth > head.clientWidth,
    scrollWidth <= clientWidth,
  ])
  t.strictSame(fit, [true, true], 'the name is cut, and the tid is inside')
  t.strictSame(
    (await drawnText(page)).filter(text => /\(\d*…/.test(text)),
    [],
    'nor is a tid cut on the lanes',
  )
  await page.click('#fold-list')
  await page.click('#worst .stall')
  t.ok(await page.locator('#stalls').isHidden(), 'it folds again for the chosen stall')

  await page.setViewportSize({ width: 1280, height: 700 })
  await page.waitForSelector('#stalls')
  const before = await widthOf('#lanes')
  await page.click('#fold-list')
  t.ok((await widthOf('#lanes')) > before + 250)
})

await t.test("a wake's label keeps off the chosen span, and stays by it when the waker is out of view", async t => {
  const crowd = Array.from({ length: 60 }, (_, at) => sw(2000 + 10 * at, 1, at && 99 + at, 'S', 100 + at))
  const lines = [
    sw(0, 0, 11, 'S', 12),
    wakeup(900, 0, 12, 11),
    sw(1000, 0, 12, 'S', 11),
    sw(1001, 0, 11, 'S', 0),
    line(1500, 0, 0, 'irq_handler_entry: irq=5 name=disk', { flags: 'd.h1.' }),
    wakeup(1600, 0, 0, 11, { flags: 'd.h2.' }),
    sw(1700, 0, 0, 'R', 11),
    sw(1701, 0, 11, 'S', 0),
    ...crowd,
    sw(2600, 1, 159, 'S', 0),
  ]
  const page = await open(t, lines, { flags: NO_STALLS })
  await page.locator('#scroller').evaluate(scroller => (scroller.scrollTop = 1e4))
  for (const [seconds, label] of [
    [10.0005, 'woken by t12 (12)'],
    [10.0013, 'woken by hardirq disk'],
  ]) {
    const [x, y] = await pointAt(page, 't11 (11)', seconds)
    await page.mouse.click(x, y)
    await drawnText(page)
    const middle = (await pointAt(page, 't11 (11)', seconds))[1] - (await page.locator('#lanes').boundingBox()).y + 1
    const distance = Math.abs((await page.evaluate(text => window.drawnText.get(text), label)) - middle)
    t.ok(distance >= 17 && distance < 25, label)
  }
})

await t.test('a renamed thread has the same name in the list and on its lanes', async t => {
  const [early, late] = ['loader', 'player'].map(name => tid => (tid === 11 ? name : `t${tid}`))
  const lines = [
    sw(0, 0, 11, 'R', 12, { names: early, comm: 'loader' }),
    sw(40_000, 0, 12, 'S', 11, { names: early }),
    line(50_000, 0, 11, 'task_rename: pid=11 oldcomm=loader newcomm=player oom_score_adj=0', { comm: 'loader' }),
    sw(60_000, 0, 11, 'S', 0, { names: late, comm: 'player' }),
  ]
  const page = await open(t, lines)
  t.match(await page.innerText('.stall'), /^loader \(11\) waited.*loader \(11\) is player \(11\) by the end/s)
  t.strictSame(
    (await labels(page)).filter(name => name.endsWith('(11)')),
    ['loader (11)', 'loader (11)'],
  )
  await page.fill('#search', 'loader')
  await labels(page)
  t.equal(await page.textContent('.label.major'), 'player (11)was loader', 'and its earlier name finds it')
})

await close()
