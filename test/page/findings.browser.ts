// The built page in a real browser: findings, reasons, throttled time and frames.
import t from 'tap'
import { cli, line, rowsOf, sample, samplePath, sw } from '../helpers.js'
import { colorAt, drawnText, labels, openLink, pointAt, startBrowser, viewOf } from './browser.js'

const { open, close } = await startBrowser()
const openFindings = page => page.locator('.finding[open] > summary').allTextContents()

await t.test("the list has diagnose's findings, and each opens to its stalls", async t => {
  const findings = rowsOf(cli(['diagnose', '--json', samplePath('stalls.txt')]).stdout).filter(
    ({ type }) => type === 'finding',
  )
  const titles = findings.map(({ rank, headline }) => rank + headline)
  const page = await open(t, sample('stalls.txt'))
  const showsWorstOf = async ({ max_ts, max }) => {
    const { start, end } = await viewOf(page)
    return Math.abs(((start + end) / 2) * 1e9 - max_ts - max / 2) < max / 5
  }
  t.ok(findings.length > 1)
  t.strictSame(await page.locator('.finding > summary').allTextContents(), titles)
  t.strictSame(
    [await openFindings(page), await showsWorstOf(findings[0])],
    [[titles[0]], true],
    'it opens on the first',
  )
  await page.locator('.finding > summary').nth(1).click()
  t.strictSame([await openFindings(page), await showsWorstOf(findings[1])], [[titles[1]], true])
  t.equal(await page.locator('.finding[open] .stall').count(), findings[1].stalls)
  await page.evaluate(() => new Promise(done => (addEventListener('popstate', () => done()), history.back())))
  t.strictSame(await openFindings(page), [titles[0]], 'Back opens the one before')
  await openLink(page, '#finding=2')
  t.ok(await showsWorstOf(findings[1]))
  await page.click('#worst-tab')
  t.match(await page.innerText('#worst'), /^\d+ stalls\. Looked for/)
})

await t.test('throttled time shows on its thread, and the thread that ran meanwhile is not pinned', async t => {
  const lines = [
    sw(0, 0, 0, 'R', 11),
    line(1000, 0, 11, 'cgroup_attach_task: dst_root=0 dst_id=2 dst_level=1 dst_path=/pod pid=11 comm=t11'),
    line(20_000, 0, 11, 'p1: (throttle_cfs_rq+0x0/0x330) cfs_rq=0xffff1000'),
    line(20_000, 0, 11, 'p2: (put_prev_entity+0x1c/0x120 <- throttle_cfs_rq) ret=1'),
    sw(20_000, 0, 11, 'R', 12),
    line(100_000, 1, 0, 'p3: (unthrottle_cfs_rq+0x0/0x490) cfs_rq=0xffff1000', { flags: 'd.h1.' }),
    sw(100_000, 0, 12, 'S', 11),
    sw(110_000, 0, 11, 'S', 0),
  ]
  const page = await open(t, lines)
  t.strictSame(await page.locator('.label.noted').allTextContents(), ['Time went to', 't11 (11)stalled'])
  t.ok((await drawnText(page)).includes('CPU quota, /pod: t11 (11)'))
  t.equal(await colorAt(page, await pointAt(page, 'Time went to', 10.09)), '#e0457b')
  t.match(await page.innerText('#legend'), 'CPU quota')

  const noStall = await open(t, lines, { flags: ['--min-dur', '9s'] })
  await noStall.mouse.move(...(await pointAt(noStall, 'throttled', 10.09)))
  t.match(
    await noStall.textContent('#tooltip'),
    /^CPU quota, \/pod80.0ms at 10.020000, on t11/,
    'also outside any stall',
  )
})

await t.test('an app has a lane of frames, in which a late one is red and leads to its stall', async t => {
  const page = await open(t, sample('android-frames.txt'))
  t.strictSame((await labels(page)).slice(0, 3), ['This stall', 'Time went to', 'frames'])
  await page.click('#show-all')
  await page.fill('#search', 'frames')
  const [onTime, late] = [await pointAt(page, /^frames/, 10.004), await pointAt(page, /^frames/, 10.196)]
  t.strictSame([await colorAt(page, onTime), await colorAt(page, late)], ['#8fcf9f', '#d92d35'])
  await page.mouse.click(...late)
  t.match(await page.textContent('#tooltip'), 'Late by 1 refresh')
  await page.click('text=Show why')
  t.match(await page.innerText('#findings .stall[aria-pressed=true]'), 'at 10.167670')
})

await t.test('with no finding, it says what was looked at and shows the whole trace', async t => {
  const page = await open(t, sample('chain.txt'))
  const [verdict] = cli(['diagnose', samplePath('chain.txt')]).stdout.split(/[.\n]\s/)
  t.match(await page.innerText('body'), verdict)
  t.notOk((await labels(page)).includes('This stall'))
})

await close()
