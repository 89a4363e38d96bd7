import * as z from 'zod'
import type { ProfileName } from '../../runtime/contract/profiles.js'
import type { Surface } from '../../runtime/contract/ui/tree.js'
import type { ToolAliases } from '../base/aliases.js'
import { taking } from '../base/schemas.js'
import { PLUGIN_DETAILS, type PluginSpec } from '../plugins/plugin-spec.js'
import type { Settings } from '../plugins/settings.js'
import type { Limits } from './limits.js'

// Each schema's error completes the sentence "… must be".
export const text = (): z.ZodString => z.string('a string')
export const names = (): z.ZodType<readonly string[], readonly string[]> =>
  z.array(z.string('a list of strings'), 'a list of strings')
const flag = (): z.ZodBoolean => z.boolean('true or false')

/** The options of a session that are plain data, and the same in the library and in the service's `session.open`. */
export const DATA_OPTIONS = z.lazy(() => {
  const fields = z.record(text(), z.unknown())
  const scopes = { systemDefaults: fields, user: fields, workspace: fields, system: fields }
  const outline = { marketplace: text().optional(), grants: fields.optional() }
  const plugin = z.union([text().min(1), PLUGIN_DETAILS.unwrap().extend(outline)])
  return z.strictObject({
    plugins: taking<readonly PluginSpec[]>(z.array(plugin, 'a list of plugins')),
    profile: taking<ProfileName>(text()),
    limits: taking<Partial<Limits>>(z.record(text(), z.number(), 'an object')),
    cwd: text(),
    /** The host's own name for the session. By default it is a new UUID. */
    sessionId: text(),
    /** What `session.start` says about the person. By default there is none. */
    surface: taking<Surface>(text()),
    isInteractive: flag(),
    settings: taking<Settings>(z.strictObject(scopes, 'an object').partial()),
    trustedWorkspace: flag(),
    mode: z.enum(['normal', 'safe', 'bare'], 'normal, safe or bare'),
    builtinCommands: names(),
    disabledCommands: names(),
    toolAliases: taking<ToolAliases>(z.record(text(), z.union([text(), names()]), 'an object')),
    /** All of the host's tools, but for those of MCP servers. Without it, any tool may be called. */
    knownTools: names(),
    /** The events that the host raises: names, or prefixes such as `classic.*`. Without it, any event may come. */
    raises: names(),
    /** How classic hooks are read. Defaults to the profile's name. */
    dialect: z.enum(['claude', 'qwen', 'cortex']),
    /** Told to command hooks as `QWEN_CODE_MODEL`. */
    modelName: text(),
    transcriptPath: text(),
    permissionMode: text(),
  })
})
