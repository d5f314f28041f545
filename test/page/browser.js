// Opens the built page in a real browser, and reads what it shows.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { pathToFileURL } from 'node:url'
import { bytesOf, cli } from '../helpers.js'
import { launchChromium } from './chromium.js'

export const NO_STALLS = ['--min-dur', '9s']

export async function startBrowser() {
  const folder = mkdtempSync(`${tmpdir()}/timeline-`)
  const browser = await launchChromium()
  // A new tab starts a process, which takes longer than most tests do. So the tests share one for each kind of screen.
  const tabs = new Map()
  let pageCount = 0
  let test

  async function newTab(deviceScaleFactor) {
    const tab = await browser.newPage({ offline: true, deviceScaleFactor })
    const isOwn = url => url.startsWith(pathToFileURL(`${folder}/${pageCount}.html`).href)
    tab.on('request', request => isOwn(request.url()) || test.fail(`asked for ${request.url()}`))
    tab.on('pageerror', error => test.fail(error.message))
    tab.on('console', message => message.type() === 'error' && test.fail(message.text()))
    await tab.addInitScript(noteDrawnText)
    tabs.set(deviceScaleFactor, tab)
    return tab
  }

  /** Makes a page with the command and opens it. The test fails if the page logs an error or asks for anything. */
  async function open(t, input, options = {}) {
    const { flags = [], fragment = '', status = 0 } = options
    const { viewport = { width: 1280, height: 720 }, colorScheme = 'light', deviceScaleFactor = 1 } = options
    const path = `${folder}/${++pageCount}.html`
    const made = cli(['timeline', ...flags], { input: bytesOf(input) })
    if (made.status !== status) throw new Error(made.stderr)
    writeFileSync(path, made.bytes)
    test = t
    const page = tabs.get(deviceScaleFactor) ?? (await newTab(deviceScaleFactor))
    await page.mouse.move(0, 0)
    await page.setViewportSize(viewport)
    await page.emulateMedia({ colorScheme })
    await page.goto(pathToFileURL(path).href + fragment)
    await page.waitForSelector('#labels[style]', { state: 'attached' })
    await nextFrame(page)
    return page
  }

  async function close() {
    await browser.close()
    rmSync(folder, { recursive: true })
  }
  return { open, close }
}

/** Runs in the page. It keeps each text that is drawn on a canvas, with how far down it was drawn last. */
function noteDrawnText() {
  window.drawnText = new Map()
  const fillText = Reflect.get(CanvasRenderingContext2D.prototype, 'fillText')
  CanvasRenderingContext2D.prototype.fillText = function (text, ...place) {
    window.drawnText.set(text, place[1])
    fillText.call(this, text, ...place)
  }
}

export const nextFrame = page => page.evaluate(() => new Promise(done => requestAnimationFrame(() => setTimeout(done))))
export const drawnText = page => nextFrame(page).then(() => page.evaluate(() => [...window.drawnText.keys()]))
export const labels = page => nextFrame(page).then(() => page.locator('.label > .name').allTextContents())

/** The view in seconds, once the page has put it in the URL. */
export async function viewOf(page) {
  await nextFrame(page)
  await page.evaluate(() => {
    history.replaceState(history.state, '', '#')
    document.getElementById('scroller').dispatchEvent(new Event('scroll'))
  })
  await page.waitForFunction(() => location.hash.includes('time='))
  const [start, end] = /time=([^&]*)/
    .exec(await page.evaluate(() => location.hash))[1]
    .split(',')
    .map(Number)
  return { start, end, length: end - start }
}

/** Where a time is on the first lane with that label. */
export async function pointAt(page, label, seconds) {
  const { start, length } = await viewOf(page)
  const lanes = await page.locator('#lanes').boundingBox()
  const { y } = await page.locator('.label:not(.heading)', { hasText: label }).first().boundingBox()
  return [lanes.x + ((seconds - start) / length) * lanes.width, y + 10]
}

export const colorAt = (page, point) =>
  page.evaluate(([x, y]) => {
    const canvas = document.getElementById('lanes')
    const { left, top } = canvas.getBoundingClientRect()
    const { data } = canvas
      .getContext('2d')
      .getImageData((x - left) * devicePixelRatio, (y - top) * devicePixelRatio, 1, 1)
    return `#${Array.from(data.slice(0, 3), part => part.toString(16).padStart(2, '0')).join('')}`
  }, point)

/** Opens the page's URL as someone does who was sent it. */
export async function openLink(page, fragment) {
  await viewOf(page)
  const url = new URL(fragment ?? '', page.url())
  if (fragment === undefined) url.hash = await page.evaluate(() => location.hash)
  await page.goto('about:blank')
  await page.goto(url.href)
  await page.waitForSelector('.label')
}

/** Whether all of the chosen span's outline is in the window: the lanes have two long lines of ink. */
export const showsOutline = page =>
  nextFrame(page).then(() =>
    page.evaluate(() => {
      const canvas = document.getElementById('lanes')
      const { data } = canvas.getContext('2d').getImageData(canvas.width >> 1, 0, 1, canvas.height)
      const inked = [...new Uint32Array(data.buffer)].flatMap((pixel, y) => (pixel === 0xff28211c ? [y] : []))
      return inked.length >= 2 && inked.at(-1) - inked[0] >= 12
    }),
  )
