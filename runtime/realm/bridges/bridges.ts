import type { TimeAndChance } from '../../base/steps.js'
import type { Bridge } from './arguments.js'
import { CODEC_BRIDGES } from './codecs.js'
import { CRYPTO_BRIDGES, random } from './crypto.js'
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
    // No answer tells the guest to use its own from then on.
    'clock.recorded': () => undefined,
    'random.recorded': () => undefined,
  }),
)

/** What takes their place in a session that is recorded or replayed. */
const RECORDED = new Map<string, (source: TimeAndChance, ...args: unknown[]) => unknown>([
  ['clock.monotonic', (source) => source.now()],
  ['clock.recorded', (source) => Math.floor(source.now())],
  ['random.recorded', (source) => source.fraction()],
  ['crypto.random', (source, count) => random(count, source)],
  ['crypto.uuid', (source) => source.uuid()],
])

/** Does for a guest's globals what QuickJS cannot. What it throws belongs in the guest, as a name and a message. */
export function callBridge(name: string, args: unknown[], source?: TimeAndChance): unknown {
  const recorded = source && RECORDED.get(name)
  if (recorded) return recorded(source, ...args)
  const bridge = BRIDGES.get(name)
  if (!bridge) throw new TypeError('There is no such bridge')
  return bridge(...args)
}
