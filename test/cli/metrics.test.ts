// --metrics, with a real Prometheus where one is installed. All of it stays on loopback.
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import t from 'tap'
import { noteLine } from '../../lib/model/notes.js'
import { bytesOf, cli, ROOT, sw, wakeup } from '../helpers.js'
import { live } from './live-run.js'

const needs = (...programs) => {
  const missing = programs.find(program => spawnSync(program, ['--version']).error)
  return { skip: missing !== undefined && `${missing} is not installed` }
}
const PAGE = readFileSync(`${ROOT}docs/server.md`, 'utf8')
const [UNIT, CONFIG, RULES] = [...PAGE.matchAll(/^```(?:ini|yaml)\n(.*?)^```/gms)].map(match => match[1])
const CGROUP = '/web "a\\b" é'

async function listening() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  return server
}

async function freePort() {
  const server = await listening()
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}

async function eventually(ask) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(50)) {
    const answer = await ask().catch(() => undefined)
    if (answer) return answer
  }
  throw new Error('no answer in a minute')
}

/** Thread 11 waits 200 ms behind 12, and 13 hangs from the start. */
async function serve(t, flags = ['--ongoing', '250ms']) {
  const port = await freePort()
  const run = live(t, ['explain', '--live', '--json', ...flags, '--metrics', `${port}`, '--save', 'DIR/raw.txt'], '')
  t.teardown(() => run.child.kill('SIGKILL'))
  const saved = await eventually(async () => /"run":"(\w+)"/.exec(run.read('raw.txt')))
  const add = lines => appendFileSync(`${run.tracefs}/buffer`, bytesOf(lines))
  add([
    noteLine({ run: saved[1], note: 'cgroup', cgroup: CGROUP, tids: [11] }).trimEnd(),
    sw(0, 0, 0, 'R', 13),
    sw(10, 0, 13, 'D', 12),
    wakeup(100, 0, 12, 11),
    sw(200_100, 0, 12, 'S', 11),
    sw(300_000, 0, 11, 'S', 0),
    sw(310_000, 1, 0, 'R', 14),
  ])
  const url = `http://127.0.0.1:${port}/metrics`
  const scrape = pattern =>
    eventually(async () => {
      const text = await (await fetch(url)).text()
      return pattern.test(text) && text
    })
  return { ...run, port, url, add, scrape }
}

await t.test('it counts stalls, latency, hangs and loss, and ends as usual', async t => {
  const { scrape, add, child, ended, left } = await serve(t)
  const text = await scrape(/open_hangs 1/)
  const labels = '{reason="competition",cgroup="/web \\"a\\\\b\\" é"}'
  for (const sample of [
    `stalled_seconds_total${labels} 0.2`,
    `stalls_total${labels} 1`,
    'runnable_latency_seconds_bucket{le="0.1"} 0',
    'runnable_latency_seconds_bucket{le="0.25"} 1',
    'lost_events_total 0',
  ])
    t.ok(text.includes(`\nftrace_stream_${sample}\n`), sample)
  t.match(text, /^ftrace_stream_reader_lag_seconds [\d.]+$/m)

  add([wakeup(320_000, 1, 14, 13), sw(320_010, 0, 0, 'R', 13), sw(330_000, 0, 13, 'S', 0)])
  t.match(await scrape(/open_hangs 0/), /^ftrace_stream_stalls_total{.*cgroup="unknown"} 1$/m)
  add(['CPU:0 [LOST 42 EVENTS]', sw(340_000, 0, 0, 'R', 13)])
  await scrape(/lost_events_total 42/)
  child.kill()
  t.strictSame([(await ended).signal, left()], ['SIGTERM', []])
})

await t.test('it serves nothing else, and no client holds up the trace', async t => {
  const { port, url, add, until, scrape } = await serve(t)
  await scrape(/stalls_total{/)
  for (const path of ['', 'metrics/x', 'package.json'])
    t.equal((await fetch(url.replace('metrics', path))).status, 404, `/${path}`)
  t.equal((await fetch(url, { method: 'POST' })).status, 405)

  const request = 'GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n'
  const closed = ['', 'GET /met', '\0\xff nonsense\r\n\r\n', request.repeat(1000)].map(text => {
    const socket = connect(port, '127.0.0.1').on('error', () => {})
    socket.resume().write(text)
    return new Promise(resolve => socket.on('close', resolve))
  })
  add([wakeup(400_000, 1, 14, 15, { target: 1 }), sw(500_000, 1, 14, 'S', 15), sw(510_000, 1, 15, 'S', 0)])
  await until(/"tid":15/)
  await Promise.all(closed)
  t.equal((await fetch(url)).status, 200)
})

await t.test('a port in use is an error before tracing starts', async t => {
  const server = await listening()
  const { port } = server.address()
  const { ended, tracefs } = live(t, ['explain', '--live', '--metrics', `${port}`])
  const { status, stderr } = await ended
  server.close()
  t.strictSame(
    [status, stderr, existsSync(`${tracefs}/log`)],
    [1, `ftrace-stream: cannot serve metrics on 127.0.0.1:${port}: the port is in use\n`, false],
  )
})

await t.test('the flag needs --live and an address', async t => {
  t.match(cli(['explain', '--metrics', '9464', 'samples/stalls.txt']), { status: 2, stderr: /needs --live/ })
  for (const given of ['0', '65536', ':9464', 'localhost'])
    t.match(cli(['explain', '--metrics', given]), { status: 2, stderr: /takes PORT or HOST:PORT/ }, given)
})

await t.test("Prometheus takes the docs' files, and scrapes", needs('prometheus', 'promtool'), async t => {
  const { port, scrape, tracefs: folder } = await serve(t)
  const promtool = (args, input) => {
    const { status, stdout, stderr } = spawnSync('promtool', args, { input, encoding: 'utf8' })
    t.equal(status, 0, `promtool ${args[1]} ${stderr}`)
    return stdout
  }
  promtool(['check', 'metrics'], await scrape(/open_hangs 1/))
  writeFileSync(`${folder}/ftrace-stream.rules.yml`, RULES)
  const config = `${folder}/prometheus.yml`
  writeFileSync(config, `global: { scrape_interval: 1s, evaluation_interval: 1s }\n${CONFIG.replace('9464', port)}`)
  t.match(promtool(['check', 'config', config]), '2 rules found')

  const address = `127.0.0.1:${await freePort()}`
  const flags = [`--config.file=${config}`, `--storage.tsdb.path=${folder}/data`, `--web.listen-address=${address}`]
  const prometheus = spawn('prometheus', flags, { stdio: 'ignore' })
  const query = expression =>
    eventually(async () => {
      const response = await fetch(`http://${address}/api/v1/query?query=${encodeURIComponent(expression)}`)
      return (await response.json()).data.result[0]
    })
  t.teardown(() => prometheus.kill('SIGKILL'))
  const { metric, value } = await query('ftrace_stream_stalled_seconds_total')
  t.strictSame([metric.reason, metric.cgroup, value[1]], ['competition', CGROUP, '0.2'])
  t.match((await query('ALERTS')).metric, { alertname: 'ThreadHung' })
  t.ok(await query(/expr: (rate.*) >/.exec(RULES)[1]), "the other rule's metric is there")
  prometheus.kill('SIGKILL')
  await once(prometheus, 'exit')
})

await t.test("the docs' unit has flags that run", async t => {
  const words = /^ExecStart=\S+ ftrace-stream (.*)/m.exec(UNIT.replace('\\\n', ''))[1].split(/ +/)
  const port = `${await freePort()}`
  const args = words.map(word => word.replace('9464', port).replace('/var/lib', 'DIR'))
  t.match(await live(t, [...args, '--duration', '1ms']).ended, { status: 0, stdout: /stall_totals/ })
})

await t.test("systemd accepts the docs' unit", needs('systemd-analyze'), async t => {
  const folder = t.testdir({ 'ftrace-stream.service': UNIT })
  const { status, stderr } = spawnSync('systemd-analyze', ['verify', `${folder}/ftrace-stream.service`])
  t.strictSame([status, String(stderr)], [0, ''])
})
