import type { ErrorCode } from '../../runtime/base/codes/table.js'
import type { SourceLocation } from '../../runtime/base/errors.js'

/** A reason not to load a plugin. It is data: a file can hold thousands, and none needs a stack. */
export interface Problem {
  code: ErrorCode
  message: string
  at?: SourceLocation
}
