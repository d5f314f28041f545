import { TraceError } from '../../model/errors.js'
import { grouped } from '../../model/warnings.js'

export function tooMany(limit: number, things: string): TraceError {
  return new TraceError(
    'TOO_LARGE',
    `this Perfetto trace has more than ${grouped(limit)} ${things}; the rest was not read`,
  )
}
