import { messageOf, ModError } from '../../../runtime/base/errors.js'
import type { CallContext } from '../../base/calls.js'
import type { Access, AccessSetup, GrantedPlugin } from '../access/access.js'
import type { Need } from '../access/needs.js'
import type { EffectLimits } from './limits.js'
import type { Overlays } from './overlays.js'

export interface EffectsSetup extends AccessSetup {
  sessionId: string
  /** The directory of `$.store`. Without it, stores last as long as the session. */
  store?: string | undefined
  settings?: { systemDefaults?: unknown; user?: unknown; workspace?: unknown; system?: unknown } | undefined
  limits: EffectLimits & { memoryBytes: number }
}

/** What the effects of one session share. */
export interface World extends EffectsSetup {
  access: Access
  overlays: Overlays
}

/** One call on `$` that has reached the end of its chain. */
export interface Call extends Pick<CallContext, 'signal' | 'emit' | 'dispatch' | 'listeners'> {
  plugin: GrantedPlugin
  /** Charges the plugin for memory that the answer is about to take. Past the plugin's share, it waits. */
  reserve(bytes: number): Promise<void>
  /** Whether the caller and each listener are allowed these. */
  allows(...needs: Need[]): Promise<boolean>
  /** Throws unless they are. */
  demand(...needs: Need[]): Promise<void>
}

/** The real behaviour of one noun of `$`, for one session. */
export interface Noun {
  /** The contract has checked each input, so a method declares the shape that it takes. */
  methods: Record<string, (input: never, call: Call) => unknown>
  release?(plugin: string): void
  close?(): Promise<void>
}

/** Mods match on how these messages end, so an error of the system is given by its code alone. */
export function failed(what: string, error: unknown, verb = 'failed'): ModError {
  if (error instanceof ModError) return error
  const { code, syscall } = Object(error) as NodeJS.ErrnoException
  const reason = code !== undefined && (syscall !== undefined || /^E[A-Z]+$/.test(code)) ? code : messageOf(error)
  return new ModError('EFFECT_FAILED', { message: `${what} ${verb}: ${reason}`, cause: error })
}

export function overLimit(what: string, name: keyof EffectLimits, limits: EffectLimits): ModError {
  return new ModError('LIMIT_EXCEEDED', { message: `${what} is over the limit of ${limits[name]} (limits.${name})` })
}
