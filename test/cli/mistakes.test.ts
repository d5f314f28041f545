// What a new user gets wrong, and what the command then says.
import t from 'tap'
import { checkOptions } from '../../lib/api/options/check.js'
import { cli } from '../helpers.js'

const FRAMES = 'samples/android-frames.txt'
const flat = text => text.replace(/\s+/g, ' ')
const folder = t.testdir({ 'saved.json': cli(['diagnose', '--json', '--process', 'feed', FRAMES]).stdout })
const SAVED = `${folder}/saved.json`

await t.test('a flag with a wrong ending gets the right one', async t => {
  t.match(cli(['diagnose', '--frame', FRAMES]), { status: 2, stderr: /frame\. Try --frames\./ })
  t.match(cli(['diagnose', '--limits', 'stall=1s', FRAMES]).stderr, /Try --limit\./)
  t.notMatch(cli(['diagnose', '--zzz', FRAMES]).stderr, /Try/)
})

await t.test('the help names the binary formats', async t => {
  t.match(flat(cli(['--help']).stdout), /Perfetto trace.*trace\.dat or perf\.data/)
})

await t.test('a saved diagnosis is not offered as the trace for explain', async t => {
  t.match(cli(['diagnose', SAVED]).stdout, /ftrace-stream explain --frames -t 4300 --time \S+ TRACE\n/)
  t.match(cli(['diagnose', '--top', '1', '--baseline', SAVED, '--limit', 'stall=1s', SAVED]).stdout, / TRACE\n/)
})

await t.test('a saved diagnosis refuses a search other than its own', async t => {
  t.match(cli(['diagnose', '--process', 'other', '--limit', 'late-frames=5%', SAVED]), {
    status: 2,
    stdout: /^$/,
    stderr: /cannot be searched again with --process other/,
  })
  t.equal(cli(['diagnose', '--process', 'feed', SAVED]).status, 0)
})

await t.test('an empty run is not called unchanged', async t => {
  t.match(cli(['diagnose', '--baseline', FRAMES], { input: '' }).stdout, /^Nothing in this trace could be compared/)
})

await t.test('an exceeded limit is named in the log when the report goes elsewhere', async t => {
  t.match(cli(['diagnose', '--limit', 'late-frames=5%,stall=1s', '-o', `${folder}/report.txt`, FRAMES]), {
    status: 3,
    stderr: /^ftrace-stream: the limit late-frames=5% was exceeded\. .*\(3 of 11\)\.\n$/,
  })
})

await t.test('filters that leave no frame do not blame the recording', async t => {
  const text = flat(cli(['diagnose', '--time', '1,2', FRAMES]).stdout)
  t.match(text, /With these filters, the trace shows no drawn frames.* covers no time with these filters/)
  t.notMatch(text, /record gfx/)
})

await t.test('explain points to --frames on a phone, where plain waits show nothing', async t => {
  t.match(cli(['explain', FRAMES]).stdout, /^No stalls.*\nFor late frames and start-ups, add --frames/)
  t.notMatch(cli(['explain', '--min-dur', '1s', 'samples/chain.txt']).stdout, /--frames/)
})

await t.test('two runs given as one point to --baseline', async t => {
  t.match(cli(['diagnose', FRAMES, 'samples/android-startup.txt']).stderr, /diagnose --baseline OLD NEW/)
})

await t.test("the summary's JSON is named as that", async t => {
  const input = cli(['summary', '--json', FRAMES]).stdout
  t.match(cli(['diagnose'], { input }), { status: 1, stderr: /what "summary --json" wrote/ })
})

await t.test('a path in place of the options is named as that', async t => {
  t.throws(() => checkOptions({}, FRAMES), { code: 'BAD_OPTION', message: /not a path/ })
})
