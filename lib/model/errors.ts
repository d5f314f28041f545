export type ErrorCode =
  | 'BAD_OPTION'
  | 'BAD_EVENT'
  | 'READ_FAILED'
  | 'NOT_A_TRACE'
  | 'DAMAGED_INPUT'
  | 'STRICT'
  | 'WRITE_FAILED'
  | 'TRACEFS'
  | 'TOO_LARGE'
  | 'UNMEASURED'

/** A failure whose message is one line, fit to show to a user. `code` is stable; the wording is not. */
export class TraceError extends Error {
  override readonly name: string = 'TraceError'
  readonly code: ErrorCode

  constructor(code: ErrorCode, message: string, cause?: unknown) {
    super(message, cause === undefined ? undefined : { cause })
    this.code = code
  }
}

/** The `code` of a Node system error, such as `ENOENT`. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined
}

/** "ENOENT: no such file or directory, open 'x'" becomes "no such file or directory". */
export function systemReason(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error)
  return /^E[A-Z]+: ([^,]+)/.exec(message)?.[1] ?? message
}

export function usageError(message: string): TraceError {
  return new TraceError('BAD_OPTION', message)
}

export function needsEvents(): TraceError {
  return new TraceError(
    'NOT_A_TRACE',
    'the input holds finished records, and this needs events. Give the trace itself, or the output of "events"',
  )
}

/** For a command that shows spans. What `diagnose --json` writes begins with one of these two types. */
export function refuseDiagnosis([first]: readonly { readonly type: string }[]): void {
  if (first?.type === 'finding' || first?.type === 'diagnosis')
    throw new TraceError(
      'NOT_A_TRACE',
      'the input is a saved diagnosis, which holds no spans. Give the trace itself, or read this with "diagnose"',
    )
}
