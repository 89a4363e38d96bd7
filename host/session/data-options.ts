import * as z from 'zod'
import type { ProfileName } from '../../runtime/contract/profiles.js'
import type { Surface } from '../../runtime/contract/ui/tree.js'
import type { ToolAliases } from '../base/aliases.js'
import { lazily, taking } from '../base/schemas.js'
import { PLUGIN_DETAILS, type PluginSpec } from '../plugins/plugin-spec.js'
import type { Settings } from '../plugins/settings.js'
import type { Limits } from './limits.js'

/** A guard that cannot be loaded, such as one whose files are damaged. It refuses the events of its hooks. */
export interface UnavailableGuard {
  name: string
  reason: string
  hooks: readonly { pattern: string; matcher?: Record<string, unknown> | undefined }[]
}

// Each schema's error completes the sentence "… must be". Each is lazy, so that start-up pays only for those in use.
const text = z.lazy(() => z.string('a string'))
const flag = z.lazy(() => z.boolean('true or false'))
const fields = z.lazy(() => z.record(text, z.unknown(), 'an object'))
export const names = lazily<readonly string[]>(() => z.array(z.string('a list of strings'), 'a list of strings'))
const pluginDetails = z.lazy(() =>
  PLUGIN_DETAILS.unwrap().extend({ marketplace: text.optional(), grants: fields.optional() }),
)

/** The options of a session that are plain data, and the same in the library and in the service's `session.open`. */
export const DATA_OPTIONS = {
  plugins: lazily<readonly PluginSpec[]>(() =>
    z.array(z.union([z.string().min(1), pluginDetails]), 'a list of plugins'),
  ),
  unavailableGuards: lazily<readonly UnavailableGuard[]>(() => {
    const hooks = z.array(z.object({ pattern: text, matcher: fields.optional() }, 'a list of objects'), 'a list')
    return z.array(z.object({ name: text, reason: text, hooks }, 'a list of guards'), 'a list of guards')
  }),
  profile: taking<ProfileName>(text),
  limits: lazily<Partial<Limits>>(() => z.record(text, z.number(), 'an object')),
  cwd: text,
  /** The host's own name for the session. By default it is a new UUID. */
  sessionId: text,
  /** What `session.start` says about the person. By default there is none. */
  surface: taking<Surface>(text),
  isInteractive: flag,
  settings: lazily<Settings>(() =>
    z.strictObject({ systemDefaults: fields, user: fields, workspace: fields, system: fields }, 'an object').partial(),
  ),
  trustedWorkspace: flag,
  mode: z.lazy(() => z.enum(['normal', 'safe', 'bare'], 'normal, safe or bare')),
  builtinCommands: names,
  disabledCommands: names,
  toolAliases: lazily<ToolAliases>(() => z.record(text, z.union([text, names]), 'an object')),
  /** All of the host's tools, but for those of MCP servers. Without it, any tool may be called. */
  knownTools: names,
  /** The events that the host raises: names, or prefixes such as `classic.*`. Without it, any event may come. */
  raises: names,
  /** How classic hooks are read. Defaults to the profile's name. */
  dialect: z.lazy(() => z.enum(['claude', 'qwen', 'cortex'])),
  /** Told to command hooks as `QWEN_CODE_MODEL`. */
  modelName: text,
  transcriptPath: text,
  permissionMode: text,
}
