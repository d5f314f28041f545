import fc from 'fast-check'
import t from 'tap'
import { cgroupNotes, noteLine } from '../../lib/model/notes.js'
import { cli, eventsOf, mark, SEEDED, sw } from '../helpers.js'

const note = (cgroup, run = 'secret') => noteLine({ run, note: 'cgroup', cgroup, tids: [11] }).trimEnd()
const cgroupsIn = async lines =>
  (await eventsOf(lines)).filter(({ event }) => event === 'note').map(({ args }) => args.cgroup)
const SWITCH = sw(0, 0, 0, 'R', 11)

await t.test("a later note needs the first one's run", async t => {
  t.strictSame(await cgroupsIn([note('/a'), SWITCH, note('/b'), note('/c', 'guess')]), ['/a', '/b'])
})

await t.test('a marker cannot start the notes, whole or after a newline', async t => {
  t.strictSame(await cgroupsIn([mark(0, 0, 11, note('/a')), mark(1, 0, 11, `hello\n${note('/b')}`), SWITCH]), [])
})

await t.test('a note that is damaged, or of a later version, is a comment', async t => {
  const bodies = ['{', 'null', '{"run":"r","note":"later"}', '{"run":"r","note":"cgroup","cgroup":"/","tids":[-1]}']
  const events = await eventsOf([...bodies.map(body => `# ftrace-stream: ${body}`), SWITCH])
  t.match(events, [{ event: 'sched_switch' }, { event: 'input_stats', args: { bad_lines: 0 } }])
})

await t.test('any name comes back as it was, and is never an event', async t => {
  const lookalikes = fc.constantFrom(SWITCH, `\n${SWITCH}\n`, 'CPU:0 [LOST 5 EVENTS]', '\x1b[31mred\x1b[0m', 'a\\ b')
  await fc.assert(
    fc.asyncProperty(fc.oneof(lookalikes, fc.string({ unit: 'binary' })), async name => {
      const events = await eventsOf([note(name), SWITCH, note(name)])
      t.strictSame(
        events.map(({ event, args }) => (event === 'note' ? args.cgroup : event)),
        [name, 'sched_switch', name, 'input_stats'],
      )
    }),
    SEEDED,
  )
})

await t.test('a cgroup of many threads fits in lines, and notes pass through saved events', async t => {
  const notes = cgroupNotes(Array.from({ length: 20_000 }, (_, tid) => [1e6 + tid, '/big']))
  const input = `${notes.map(one => noteLine({ run: 'r', ...one })).join('')}${SWITCH}\n`
  const saved = cli(['events', '--strict'], { input }).stdout
  t.equal((await eventsOf(saved)).flatMap(({ args }) => args.tids ?? []).length, 20_000)
})
