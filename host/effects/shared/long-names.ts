import { ModError } from '../../../runtime/base/errors.js'
import type { Fields } from '../../../runtime/contract/rows/row.js'

/** Far more than any system takes. Resolving or parsing a name of megabytes would hold the host's thread. */
const MAX_NAME_CHARS = 65_536

const NAMING_FIELDS = ['path', 'of', 'below', 'cwd', 'url', 'socketPath']

/** Refuses a call whose path, program or URL is too long to be looked up. */
export function demandShortNames(event: string, input: Fields): void {
  if (!/^(fs|process|http|audio)\./.test(event)) return
  const { init, clip, argv, names, from, to } = input
  const named = [input, init, clip].flatMap((part) => NAMING_FIELDS.map((field): unknown => Object(part)[field]))
  const all = named.concat(from, to, names, Array.isArray(argv) ? argv[0] : undefined)
  if (!all.some((name) => typeof name === 'string' && name.length > MAX_NAME_CHARS)) return
  const message = `$.${event}: a path, program or URL of more than ${MAX_NAME_CHARS} characters cannot be followed`
  throw new ModError('LIMIT_EXCEEDED', { message })
}
