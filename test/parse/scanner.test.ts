import assert from 'node:assert/strict'
import { readdirSync } from 'node:fs'
import fc from 'fast-check'
import t from 'tap'
import { Warnings } from '../../lib/model/warnings.js'
import { Reader } from '../../lib/parse/reader.js'
import { createScanner } from '../../lib/parse/scanner/line-scanner.js'
import { PlainScanner } from '../../lib/parse/scanner/plain-scanner.js'
import { eventsOf, line, mark, ROOT, sample, SEEDED } from '../helpers.js'
import { damaged } from './fixtures.js'

await t.test('event names that begin alike, or are long, are told apart each time', async t => {
  const stem = 'a_name_that_is_long_enough_to_be_cut'
  const names = [21, 22, 23, 24, 25, 36].flatMap(length => [...'xy'].map(last => stem.slice(0, length - 1) + last))
  const lines = [...names, ...names].map((name, at) => line(at, 0, 11, `${name}:${at % 3 ? ' a=1' : ''}`))
  t.strictSame(
    (await eventsOf(lines)).slice(0, -1).map(({ name }) => name),
    [...names, ...names],
  )
})

/** The event of each line that a scanner reads, by the line's index. */
function scanAll(scanner, block) {
  const found = new Map()
  scanner.load(block)
  for (let start = 0, index = 0; start < block.length; index++) {
    const events = []
    const stop = scanner.scan(start, events)
    for (const event of events) found.set(index++, event)
    start = block.indexOf('\n', stop) + 1 || block.length
  }
  return found
}

/** Returns how many lines the fast scanner read. */
function compareScanners(block) {
  const plain = scanAll(new PlainScanner(), block)
  const fast = scanAll(createScanner(true), block)
  for (const [index, event] of fast) assert.deepEqual(event, plain.get(index))
  for (const [index, event] of scanAll(createScanner(false), block)) {
    const unneeded = { printed: event.printed?.name }
    assert.deepEqual({ ...event, ...unneeded }, { ...plain.get(index), printed: plain.get(index).printed?.name })
  }
  return fast.size
}

await t.test('the fast scanner reads nearly all usual lines, and as the plain one does', async t => {
  t.notOk(createScanner(true) instanceof PlainScanner, 'WebAssembly runs')
  t.ok(compareScanners(sample('linux.txt').toString('latin1')) > 1950)
  t.ok(compareScanners(sample('android.txt').toString('latin1')) > 50)
})

await t.test('the two scanners agree on damaged lines', async t => {
  const property = fc.property(damaged, lines => void compareScanners(Buffer.concat(lines).toString('latin1')))
  t.doesNotThrow(() => fc.assert(property, { ...SEEDED, numRuns: 200 }))
})

await t.test('the reader gives the same events with either scanner, or with none', async t => {
  const none = { load() {}, scan: start => start }
  const property = fc.property(damaged, lines => {
    const [fast, ...others] = [undefined, new PlainScanner(), none].map(scanner => {
      const reader = new Reader({ warnings: new Warnings(), keepsOtherText: true, scanner })
      return [...reader.push(Buffer.concat(lines).toString('latin1')), ...reader.end()]
    })
    assert.deepEqual(others, [fast, fast])
  })
  t.doesNotThrow(() => fc.assert(property, SEEDED))
})

await t.test('payloads that differ only in NULs or in their last byte are told apart', async t => {
  const texts = Array.from({ length: 40 }, (_, length) => [...'xy'].map(last => `I|1|${'\0'.repeat(length)}${last}`))
  t.equal(compareScanners(texts.flatMap(pair => pair.map(text => `${mark(0, 0, 11, text)}\n`)).join('')), 80)
})

await t.test('a block longer than the memory, with more parts than the memos hold, is read whole', async t => {
  const many = Array.from({ length: 17_000 }, (_, at) => mark(at, at % 4, 11 + at, `B|11|draw ${at % 16_500}`))
  const long = Array.from({ length: 24 }, (_, at) => mark(at, 0, 11, `I|11|${`${at}`.padEnd(60_000, 'x')}`))
  const tooLong = [70_000, 300_000].map(length => mark(0, 0, 11, 'x'.repeat(length)))
  const block = [...many, ...long, ...tooLong, ...many.slice(0, 9)].join('\n')
  const fast = scanAll(createScanner(true), block)
  t.equal(fast.size, many.length + long.length + 9)
  t.doesNotThrow(() => assert.deepEqual(fast, scanAll(new PlainScanner(), block)))
})

await t.test('scanners that take turns within their blocks do not mix their text', async t => {
  const blockOf = name => `${mark(0, 0, 11, 'E')}\n#\n${mark(1, 0, 11, `B|11|${name}`)}\n`
  const scans = ['a', 'b'].map(name => ({ scanner: createScanner(true), block: blockOf(name), events: [] }))
  for (const { scanner, block } of scans) scanner.load(block)
  for (const { scanner, events } of scans) scanner.scan(0, events)
  for (const { scanner, block, events } of scans) scanner.scan(block.indexOf('#') + 2, events)
  t.strictSame(
    scans.map(({ events }) => events.at(-1).args.name),
    ['a', 'b'],
  )
})

await t.test('lines without an event name, names with brackets and every form of time are read fast', async t => {
  const bodies = ['sys_close(fd: 3)', 'sys_close -> 0x0', '<stack trace>', 'try_to_wake_up <-swake_up_one', 'x:']
  const times = ['0.000001', '9007199.254740993', '1766745600.123457', '8999999999.999999999']
  const lines = bodies.flatMap(body => times.map(time => `   [GT]Pool[1]-11    [012] d.h2. ${time}: ${body}\n`))
  t.equal(compareScanners(lines.join('')), lines.length)
  t.equal(compareScanners('a-11 [000] 1.000000: (+12) try_to_wake_up <-swake_up_one\n'), 0)
  t.equal(compareScanners('a-11 \xc2\xa0 [000] 1.000000: x: a=1 \xc2\xa0b=2\n'), 0, 'pasted from a web page')
})

await t.test('the two scanners agree on every sample', async t => {
  const names = readdirSync(`${ROOT}/samples`, { recursive: true }).filter(name => name.endsWith('.txt'))
  for (const name of names) t.doesNotThrow(() => compareScanners(sample(name).toString('latin1')), name)
})
