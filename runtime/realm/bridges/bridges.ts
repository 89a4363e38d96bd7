import type { Bridge } from './arguments.js'
import { CODEC_BRIDGES } from './codecs.js'
import { CRYPTO_BRIDGES } from './crypto.js'
import { INTL_BRIDGES } from './intl.js'
import { URL_BRIDGES } from './url.js'

/** No date is written this long. */
const DATE_CHARS = 1024

const BRIDGES = new Map<string, Bridge>(
  Object.entries({
    ...CODEC_BRIDGES,
    ...CRYPTO_BRIDGES,
    ...INTL_BRIDGES,
    ...URL_BRIDGES,
    'date.parse': (text: unknown) => (typeof text === 'string' && text.length <= DATE_CHARS ? Date.parse(text) : NaN),
    'clock.monotonic': () => performance.now(),
  }),
)

/** Does for a guest's globals what QuickJS cannot. What it throws belongs in the guest, as a name and a message. */
export function callBridge(name: string, args: unknown[]): unknown {
  const bridge = BRIDGES.get(name)
  if (!bridge) throw new TypeError('There is no such bridge')
  return bridge(...args)
}
