import t from 'tap'
import { convert } from '../../helpers.js'
import { MAIN, Phone, SYSTEM, thread } from '../../phone.js'

const INTENT = 'MetricsLogger:launchObserverNotifyIntentStarted'
const DISPLAY = thread(62, 60, 'android.display', 4)

const startupsOf = async ({ lines }) =>
  (await convert(lines, { type: ['startup'] }))
    .of('startup')
    .map(({ name, category, tid, ts, dur, incomplete }) =>
      [name, category, tid, (ts - 10e9) / 1e6, dur / 1e6, incomplete].filter(Boolean).join(' '),
    )

function launch(steps, name = 'com.demo') {
  const phone = new Phone().mark(SYSTEM, 20, 'S', `launching: ${name}|0`)
  for (const [index, step] of steps.entries()) phone.slice(MAIN, step, 30 + 10 * index, 35 + 10 * index)
  return phone.mark(DISPLAY, 100, 'F', `launching: ${name}|0`)
}

await t.test("the app's first step gives the kind", async t => {
  t.strictSame(await startupsOf(launch(['bindApplication', 'activityStart', 'activityResume'])), [
    'com.demo cold 400 20 80',
  ])
  t.strictSame(await startupsOf(launch(['activityStart', 'activityResume'])), ['com.demo warm 400 20 80'])
  t.strictSame(await startupsOf(launch(['activityResume'])), ['com.demo hot 400 20 80'])
  t.strictSame(await startupsOf(launch([])), ['com.demo 20 80'], 'without steps, there is no kind and no thread')
})

await t.test('a launch starts at its intent', async t => {
  const phone = launch(['activityResume']).slice(SYSTEM, INTENT, 2, 3).slice(SYSTEM, INTENT, 10, 11)
  t.strictSame(await startupsOf(phone), ['com.demo hot 400 10 90'])
  t.strictSame(await startupsOf(phone.mark(SYSTEM, 9.5, 'S', 'launchingActivity#3|0')), ['com.demo hot 400 9.5 90.5'])
})

await t.test("the system's own verdict wins", async t => {
  const ending = outcome =>
    startupsOf(launch(['activityResume']).mark(DISPLAY, 99, 'I', `launchingActivity#3:${outcome}:com.demo`))
  t.strictSame(await ending('completed-warm'), ['com.demo warm 400 20 80'])
  t.strictSame(await ending('completed'), ['com.demo hot 400 20 80'])
  t.strictSame([await ending('canceled'), await ending('completed-same-process')], [[], []])
})

await t.test('other apps that start meanwhile are not taken for it', async t => {
  const phone = launch([], 'org.example.longname').slice(
    thread(500, 500, 'xample.longname', 0),
    'activityResume',
    40,
    41,
  )
  phone.slice(MAIN, 'bindApplication', 50, 51).slice(MAIN, 'activityResume', 60, 61)
  t.strictSame(await startupsOf(phone), ['org.example.longname hot 500 20 80'])
})

await t.test('a launch that does not end is marked', async t => {
  const phone = new Phone().mark(SYSTEM, 20, 'S', 'launching: com.demo|0').slice(MAIN, 'bindApplication', 30, 90)
  t.strictSame(await startupsOf(phone), ['com.demo cold 400 20 70 end'])
})
