import { timerMs } from '../../runtime/base/timers.js'
import { ModError } from '../../runtime/base/errors.js'
import type { RuntimeLimits } from '../../runtime/contract/rows/limits.js'
import { type Profile, type ProfileName, PROFILES } from '../../runtime/contract/profiles.js'
import { CLASSIC_LIMITS, type ClassicLimits } from '../classic/format/limits.js'
import { EFFECT_LIMITS, type EffectLimits } from '../effects/shared/limits.js'
import { didYouMean } from '../base/suggest.js'

export type Limits = RuntimeLimits & EffectLimits & ClassicLimits

export function profileNamed(name: ProfileName = 'claude'): Profile {
  if (Object.hasOwn(PROFILES, name)) return PROFILES[name]
  throw new ModError('PROFILE_UNKNOWN', {
    message: `"${name}" is not a profile. Use ${Object.keys(PROFILES).join(' or ')}.`,
  })
}

export function limitsOf(profile: Profile, given: Partial<Limits> = {}): Limits {
  const limits: Limits = { ...CLASSIC_LIMITS, ...EFFECT_LIMITS, ...profile.limits }
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined) continue
    if (!Object.hasOwn(limits, name)) {
      throw new ModError('LIMIT_INVALID', {
        message: `"${name}" is not a limit.${didYouMean(name, Object.keys(limits))}`,
      })
    }
    if (typeof value !== 'number' || !(value > 0)) {
      throw new ModError('LIMIT_INVALID', { message: `limits.${name} must be a positive number.` })
    }
    limits[name as keyof Limits] = timerMs(Math.ceil(value))
  }
  return limits
}
