// The built page in a real browser: history, links, ranges, search and the keyboard.
import t from 'tap'
import { convert, mark, sample, sw, wakeup } from '../helpers.js'
import { labels, nextFrame, NO_STALLS, openLink, pointAt, showsOutline, startBrowser, viewOf } from './browser.js'

const { open, close } = await startBrowser()
const ANDROID = sample('android.txt')
const chosen = page =>
  page
    .locator('#details > :is(h2, .where)')
    .allTextContents()
    .then(parts => parts.join(' '))
const scrollTop = page => page.locator('#scroller').evaluate(scroller => scroller.scrollTop)
const place = async page => [await viewOf(page), await labels(page), await scrollTop(page), await chosen(page)]

/** Resolves when the page has heard of the step. */
const go = (page, steps) =>
  page.evaluate(steps => new Promise(done => (addEventListener('popstate', () => done()), history.go(steps))), steps)

/** Six processes of 40 threads each, which is many windows high. The last thread has slices 50 deep. */
const CROWD = Array.from({ length: 240 }, (_, at) => {
  const [tid, tgid, us] = [100 + at, 100 + at - (at % 40), 1000 * at]
  const slices = Array.from({ length: at === 239 ? 50 : 0 }, (_, depth) => `B|${tgid}|level ${depth}`)
  return [
    sw(us, 0, 0, 'R', tid),
    ...[...slices, ...slices.map(() => 'E')].map((text, step) => mark(us + 1 + step, 0, tid, text, { tgid })),
    sw(us + 900 - at, 0, tid, 'S', 0, { tgid }),
  ]
}).flat()

await t.test('choosing a stall, following a link and showing all are steps that Back and Forward retrace', async t => {
  const page = await open(t, sample('android-lock.txt'), {
    flags: ['--state', 'runnable,sleeping', '--min-dur', '5ms'],
  })
  const places = []
  for (const step of [
    () => page.keyboard.press('w'),
    async () => {
      await page.locator('#worst .stall', { hasText: /^binder:1200_3.* 26\.9ms/ }).click()
      await page.mouse.click(...(await pointAt(page, 'binder:1200_3', 907.06)))
    },
    () => page.click('text=/woken by .*: go there/'),
    () => page.click('#show-all'),
  ]) {
    await step()
    places.push(await place(page))
  }
  const placeNow = async () => [
    ...(await place(page)).slice(0, 3),
    (await page.isVisible('#details')) ? await chosen(page) : '',
  ]
  for (const earlier of places.slice(0, -1).reverse()) {
    await go(page, -1)
    t.strictSame(await placeNow(), earlier)
  }
  await go(page, 3)
  t.strictSame(await placeNow(), places.at(-1))
})

await t.test('a wake can be followed to the waker and back, even where the waker has no span', async t => {
  const lines = [
    wakeup(0, 1, 12, 11),
    sw(400, 0, 0, 'R', 11),
    wakeup(500, 0, 11, 13),
    wakeup(600, 0, 11, 14),
    sw(700, 0, 11, 'S', 13),
    sw(800, 1, 12, 'S', 14),
    sw(999, 0, 13, 'S', 0),
  ]
  const page = await open(t, lines, { flags: NO_STALLS })
  await page.mouse.click(...(await pointAt(page, 't14 (14)', 10.0007)))
  await page.click('text=woken by t11 (11): go there')
  t.equal(await chosen(page), 'Running at 10.000400, on t11 (11)')
  t.strictSame(await page.locator('.links > li').allTextContents(), [
    'woke t14 (14): go there',
    'woken by t12 (12): go there',
    'woke t13 (13): go there',
  ])
  await page.click('text=woken by t12 (12): go there')
  await openLink(page)
  t.equal(await chosen(page), 't12 (12), whose state is not known here at 10.000000')
  await page.keyboard.press('Enter')
  t.equal(await chosen(page), 'Runnable at 10.000000, on t11 (11)')

  const cut = await open(t, lines, { flags: [...NO_STALLS, '-t', '14'] })
  await cut.mouse.click(...(await pointAt(cut, 't14 (14)', 10.0007)))
  t.equal(await cut.textContent('.links'), 'woken by t11 (11)', 'a thread that was cut away is no link')
})

await t.test("a link opens on the server's end of a call, and on a segment of the path", async t => {
  const page = await open(t, sample('android-lock.txt'), { flags: ['--frames'] })
  await page.mouse.click(...(await pointAt(page, /^binder$/, 907.06)))
  await page.click('text=served by')
  await openLink(page)
  t.match(await chosen(page), /^call from com.example.app .* on binder:1200_3/)
  await page.mouse.click(...(await pointAt(page, 'Time went to', 907.06)))
  await openLink(page)
  t.match(await chosen(page), /SyncWorker \(5105\)/)
  await page.click('text=go there')
  t.match(await chosen(page), /^Running .* on SyncWorker/)
})

await t.test('#time= takes what --time takes, and what cannot be used is said', async t => {
  const page = await open(t, ANDROID, { flags: NO_STALLS })
  const whole = await viewOf(page)
  await openLink(page, '#time=812.41,')
  t.match(await viewOf(page), { start: 812.41, end: whole.end })
  await openLink(page, '#time=,812.41s')
  t.match(await viewOf(page), { start: whole.start, end: 812.41 })
  await openLink(page, '#time=812.41&stall=7&span=99999&range=5,6')
  t.strictSame(await page.locator('#notices > li').allTextContents(), [
    '"time=812.41" in the link could not be read',
    '"range=5,6" in the link is not on this page',
    '"stall=7" in the link is not on this page',
    '"span=99999" in the link is not on this page',
  ])
})

await t.test('a blocked span names its syscall and its request, which leads back to it', async t => {
  const { of } = await convert(sample('disk.txt'))
  const wait = of('thread_state')
    .filter(({ io_id }) => io_id)
    .sort((a, b) => b.dur - a.dur)[0]
  const call = of('slice', { tid: wait.tid }).find(({ ts, dur }) => ts <= wait.ts && ts + dur > wait.ts)
  const [request] = of('io', { io_id: wait.io_id })
  const page = await open(t, sample('disk.txt'), { flags: NO_STALLS })
  const point = await pointAt(page, `(${wait.tid})`, (wait.ts + wait.dur / 2) / 1e9)
  await page.mouse.move(...point)
  t.match(
    await page.textContent('#tooltip'),
    new RegExp(`In syscall ${call.name}Waited for request ${request.rwbs}.* on disk 254,0`),
  )
  await page.mouse.click(...point)
  const blocked = await chosen(page)
  await page.click('#details >> text=waited for request')
  t.match(await page.textContent('#details'), new RegExp(`typeio.*io_id${wait.io_id}device`))
  await page.click('text=waited for it')
  t.equal(await chosen(page), blocked)

  for (const [text, found] of [
    [wait.blocked_function, /^Blocked/],
    [`io_id ${wait.io_id}`, /on disk 254,0/],
  ]) {
    await page.fill('#search', text)
    await page.keyboard.press('Enter')
    t.match(await chosen(page), found, `a search finds ${text}`)
  }
})

await t.test('a drag on the axis, or with Shift, gives a length and what ran', async t => {
  const page = await open(t, [sw(0, 0, 0, 'R', 11), sw(400_000, 0, 11, 'S', 12), sw(1_000_000, 0, 12, 'S', 0)], {
    flags: NO_STALLS,
  })
  const whole = await viewOf(page)
  const [[left, y], [right]] = [await pointAt(page, 'CPU 0', 10.3), await pointAt(page, 'CPU 0', 10.7)]
  const ruler = await page.locator('#ruler').boundingBox()
  async function drag(from, to, y) {
    await page.mouse.move(from, y)
    await page.mouse.down()
    await page.mouse.move(to, y, { steps: 2 })
    await page.mouse.up()
  }
  const EXPECTED = /Range of (399|40[01])ms.*2 threads ran(299|30[01])ms, 75%t12 \(12\)(99|10[01]).*ms, 25%t11 \(11\)/
  await drag(left, right, ruler.y + 42)
  t.match(await page.textContent('#details'), EXPECTED)
  await page.keyboard.press('Escape')
  t.ok(await page.isHidden('#details'))
  await page.keyboard.down('Shift')
  await drag(right, left, y)
  await page.keyboard.up('Shift')
  t.match(await page.textContent('#time-line'), /^10\.(299|300)/, 'the time at the pointer')
  t.ok(Math.abs((await page.locator('#time-line').boundingBox()).x - left) <= 1)
  await openLink(page)
  t.match(await page.textContent('#details'), EXPECTED)
  t.strictSame(await viewOf(page), whole, 'neither drag moved the view')
})

await t.test('a hit is brought into the window, however deep it is and whatever is folded', async t => {
  const page = await open(t, CROWD, { flags: NO_STALLS })
  await page.fill('#search', 'level 49')
  t.equal(await page.textContent('#matches'), '1 span. Enter goes to the longest')
  await page.click('.heading')
  await page.press('#search', 'Enter')
  t.ok(await showsOutline(page))
  t.equal(await page.textContent('#matches'), '1 of 1 span, longest first')
  await page.keyboard.press('Escape')
  t.strictSame([await page.inputValue('#search'), await showsOutline(page)], ['', true], 'Escape keeps the hit in view')
  await page.keyboard.press('0')
  t.equal(await page.inputValue('#search'), '', 'and leaves the box')
  await viewOf(page)
  await openLink(page, `#${/span=\d+/.exec(page.url())}`)
  t.ok(await showsOutline(page), '#span= alone unfolds and scrolls')
})

await t.test('a search that is given up goes back to where it began', async t => {
  const page = await open(t, CROWD, { flags: NO_STALLS })
  await page.locator('#scroller').evaluate(scroller => (scroller.scrollTop = 700))
  const before = await place(page)
  await page.keyboard.press('/')
  await page.keyboard.type('t33')
  await page.keyboard.press('Escape')
  t.strictSame(await place(page), before)
})

await t.test("a process that is searched for comes before others' slices that name it", async t => {
  const lines = [
    sw(0, 0, 0, 'R', 11),
    mark(1, 0, 11, 'B|11|draw t12'),
    mark(800, 0, 11, 'E'),
    sw(900, 0, 11, 'S', 12),
    sw(910, 0, 12, 'S', 0),
  ]
  const page = await open(t, lines, { flags: NO_STALLS })
  await page.fill('#search', 't12')
  t.strictSame((await labels(page)).filter(name => /^t\d/.test(name)).slice(0, 2), ['t12 (12)', 't11 (11)'])
  await page.mouse.click(...(await pointAt(page, 'markers', 10.0004)))
  t.equal(await page.textContent('#matches'), '1 of 1 span, longest first', 'a click on a hit counts as choosing it')
})

await t.test('the tooltip follows the keys', async t => {
  const lines = [sw(0, 0, 0, 'R', 11), sw(510, 0, 11, 'S', 12), sw(1000, 0, 12, 'S', 0)]
  const page = await open(t, lines, { flags: NO_STALLS, fragment: '#time=10.0003,10.0007' })
  await page.mouse.move(...(await pointAt(page, 'CPU 0', 10.0005)))
  t.equal(await page.textContent('#tooltip b'), 't11 (11)')
  await page.keyboard.press('d')
  await nextFrame(page)
  t.equal(await page.textContent('#tooltip b'), 't12 (12)')
})

await t.test('the keyboard reaches every group, and the spans of every lane', async t => {
  const page = await open(t, CROWD, { flags: NO_STALLS })
  const focused = () => page.locator(':focus > .name').textContent()
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key)
  }
  await press('ArrowDown')
  const groups = [await focused()]
  for (let count = 0; count < 6; count++) groups.push(await press('Tab').then(focused))
  t.strictSame(groups, ['CPUs', ...[100, 140, 180, 220, 260, 300].map(pid => `t${pid} (${pid})`)])
  await press('Enter', 'ArrowDown')
  t.match(await chosen(page), /^Running .* on t300/)
  await press('ArrowRight')
  t.match(await chosen(page), /^Sleeping .* on t300/)
  await press('ArrowLeft', 'ArrowDown', 'm')
  t.match(await chosen(page), /^Range of 699us from 10.201000/, 'M marks the span as a range')
})

await close()
