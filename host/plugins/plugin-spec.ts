import * as z from 'zod'
import { ModError } from '../../runtime/base/errors.js'
import type { Tier } from '../../runtime/contract/rows/row.js'
import type { Grants } from '../effects/grants.js'
import type { Options } from './options.js'

export type PluginTier = Exclude<Tier, 'core'>

export interface PluginDetails {
  dir: string
  /** Where it was installed from. Without one its id is `<name>@inline`. */
  marketplace?: string
  enabled?: boolean
  /** These win over `pluginConfigs` in the settings. */
  options?: Options
  tier?: PluginTier
  /** Added to those under `pluginConfigs.<id>.grants`. */
  grants?: Grants
  /** Files and folders that `$.fs` refuses it, whatever its grants. */
  offLimits?: readonly string[]
  /** Whether a failure of its hooks refuses the event. */
  failClosed?: boolean
  /** Whether its classic hooks run. They are not sandboxed. */
  trustHooks?: boolean
}

/** A plugin's folder, alone or with what the host says about the plugin. */
export type PluginSpec = string | PluginDetails

export const PLUGIN_TIERS = ['prepend', 'user', 'append', 'builtin'] as const satisfies PluginTier[]

// Strict, because a misspelt `failClosed` would leave a guard open.
export const PLUGIN_DETAILS = z.lazy(() =>
  z.strictObject({
    dir: z.string().min(1),
    marketplace: z
      .string()
      .regex(/^[^\s@]+$/, 'expected a name without spaces or "@"')
      .optional(),
    enabled: z.boolean().optional(),
    options: z.record(z.string(), z.unknown()).optional(),
    tier: z.enum(PLUGIN_TIERS).optional(),
    grants: z.unknown().optional(),
    offLimits: z.array(z.string().min(1)).optional(),
    failClosed: z.boolean().optional(),
    trustHooks: z.boolean().optional(),
  }),
)

export function detailsOf(spec: PluginSpec): PluginDetails {
  if (typeof spec === 'string') return { dir: spec }
  const { error } = PLUGIN_DETAILS.safeParse(spec)
  if (!error) return spec
  const problems = error.issues.map(({ path, message }) => [...path, message].join(': ')).join('; ')
  throw new ModError('PLUGIN_SPEC_INVALID', { message: `A plugin is a folder or { dir, … }. ${problems}` })
}
