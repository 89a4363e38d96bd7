import * as z from 'zod'
import { ModError } from '../../runtime/base/errors.js'
import { isRecord } from '../../runtime/base/equal.js'
import { ENGINE_ORIGIN } from '../../runtime/contract/rows/row.js'
import { JsonFile } from './json-file.js'
import type { PluginFolder } from './plugin-folder.js'

export type PluginFormat = 'claude' | 'qwen'

export interface Manifest {
  name: string
  version?: string
  format: PluginFormat
  /** A package of the Agent Plugins standard, which has no hooks. */
  isAgentPlugin: boolean
  /** Unchecked: a part is checked only when it is needed, so that a plugin without a mod stops nothing. */
  fields: Record<string, unknown>
  file: JsonFile
}

export const DEFAULT_HOOKS_FILE = 'hooks/hooks.json'
const CLAUDE_MANIFEST = '.claude-plugin/plugin.json'
const QWEN_MANIFEST = 'qwen-extension.json'
const AGENT_PLUGIN_MANIFEST = 'plugin.json'
/** What makes a folder without a manifest a plugin. */
const PLUGIN_PARTS = [DEFAULT_HOOKS_FILE, 'commands', 'agents', 'skills', '.mcp.json']

const NAME_RULE = 'a plugin needs a name without spaces, "@", ":", slashes or control characters'
const identitySchema = z.lazy(() =>
  z.object({
    name: z
      .string(NAME_RULE)
      .regex(/^[^\s@:/\\\p{Cc}\p{Bidi_Control}]+$/u, NAME_RULE)
      .refine((name) => name !== ENGINE_ORIGIN.plugin, 'this name is the host’s own'),
    version: z.string().optional(),
  }),
)

export function readManifest(folder: PluginFolder, folderName: string): Manifest {
  const read = (file: string): JsonFile => folder.read({ file, code: 'MANIFEST_INVALID', plugin: folderName })
  if (folder.has(CLAUDE_MANIFEST)) return toManifest(read(CLAUDE_MANIFEST), 'claude')
  if (folder.has(QWEN_MANIFEST)) return toManifest(read(QWEN_MANIFEST), 'qwen')

  const atRoot = folder.has(AGENT_PLUGIN_MANIFEST) ? read(AGENT_PLUGIN_MANIFEST) : undefined
  if (atRoot && isAgentPlugin(atRoot.value)) return { ...toManifest(atRoot, 'claude'), isAgentPlugin: true }

  if (!PLUGIN_PARTS.some((part) => folder.has(part))) {
    const message = `This is no plugin: it has no ${CLAUDE_MANIFEST}, ${QWEN_MANIFEST} or ${DEFAULT_HOOKS_FILE}.`
    throw new ModError('PLUGIN_NOT_FOUND', { at: { file: folder.root }, message })
  }
  const name = folderName.replace(/[\s@:\\\p{Cc}\p{Bidi_Control}]+/gu, '-')
  return toManifest(new JsonFile(JSON.stringify({ name }), { file: folder.root, code: 'MANIFEST_INVALID' }), 'claude')
}

function isAgentPlugin(manifest: unknown): boolean {
  return isRecord(manifest) && typeof manifest.$schema === 'string' && manifest.$schema.includes('agent-plugins.org/')
}

function toManifest(file: JsonFile, format: PluginFormat): Manifest {
  const { name, version } = file.check(identitySchema, file.value)
  const fields = file.value as Record<string, unknown>
  return { name, version, format, isAgentPlugin: false, fields, file: file.of(name) }
}
