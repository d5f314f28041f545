// Playwright cannot drive a stock Firefox. So a script is added to the page, which prints what it finds.
import { spawn } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { pathToFileURL } from 'node:url'
import split2 from 'split2'
import t from 'tap'
import { cli } from '../helpers.js'
import { findProgram } from './chromium.js'

/** Runs in the page. */
async function probe() {
  const nextFrame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)))
  const find = selector => document.querySelector(selector)
  while (!find('.label') && !find('#title').textContent.includes('could not')) await nextFrame()
  await nextFrame()
  const lanes = find('#lanes').getBoundingClientRect()
  const label = [...document.querySelectorAll('.label')].find(({ textContent }) => textContent.startsWith('SyncWorker'))
  const [x, y] = [lanes.width / 2, (label?.getBoundingClientRect().top ?? 0) - lanes.top + 6]
  const color = [...find('#lanes').getContext('2d').getImageData(x, y, 1, 1).data]
  find('#lanes').dispatchEvent(new MouseEvent('click', { clientX: lanes.left + x, clientY: lanes.top + y }))
  window.dump(`found ${JSON.stringify([find('#title').textContent, color, find('#details h2')?.textContent])}\n`)
}

await t.test('the page loads, draws and takes a click in Firefox', async t => {
  const script = `(${probe.toString()})()`
  const page = cli(['timeline', '--frames', 'samples/android-lock.txt'])
    .stdout.replace('script-src', `$& 'sha256-${createHash('sha256').update(script).digest('base64')}'`)
    .replace('</body>', () => `<script>${script}</script></body>`)
  const profile = { 'user.js': 'user_pref("browser.dom.window.dump.enabled", true);' }
  const folder = t.testdir({ 'page.html': page, profile })
  const flags = ['--headless', '--offline', '--no-remote', '--profile', `${folder}/profile`]
  const firefox = spawn(
    findProgram('FIREFOX', ['firefox-esr', 'firefox']),
    [...flags, pathToFileURL(`${folder}/page.html`).href],
    { stdio: ['ignore', 'pipe', 'ignore'] },
  )
  const closed = once(firefox, 'close')
  let found
  firefox.stdout.pipe(split2()).on('data', line => {
    if (!line.startsWith('found ')) return
    found = JSON.parse(line.slice('found '.length))
    firefox.kill()
  })
  await closed
  t.strictSame(found, ['android-lock.txt', [0x3a, 0x8a, 0x3f, 255], 'Running'])
})
