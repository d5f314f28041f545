// Passes tap's output on, and ends it with one line of totals.
import { Transform } from 'node:stream'

export default class Reporter extends Transform {
  #tail = ''

  _transform(chunk, _encoding, done) {
    this.#tail = (this.#tail + chunk.toString()).slice(-4096)
    done(null, chunk)
  }

  _flush(done) {
    const totals = this.#tail.match(/^# \{ total: .*$/gm)?.at(-1)
    const count = key => new RegExp(`${key}: (\\d+)`).exec(totals ?? '')?.[1] ?? '0'
    done(null, totals ? `${count('pass')} passed, ${count('fail')} failed\n` : 'test run aborted\n')
  }
}
