// Makes docs/timeline.png from a sample. Run `npm run build` first.
import { execFileSync } from 'node:child_process'
import { launchChromium } from './chromium.js'

const command = ['dist/bin/ftrace-stream.js', 'timeline', 'samples/android-lock.txt']
const browser = await launchChromium()
const page = await browser.newPage({ viewport: { width: 1280, height: 640 }, deviceScaleFactor: 1.5 })
await page.setContent(execFileSync(process.execPath, command, { encoding: 'utf8' }))
await page.waitForSelector('.label')
await page.screenshot({ path: 'docs/timeline.png' })
await browser.close()
