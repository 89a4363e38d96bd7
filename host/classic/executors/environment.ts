import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { defined } from '../../../runtime/base/data.js'
import { HOOK_EVENTS } from '../format/events.js'
import type { HookCall } from '../format/hook.js'

const OWN_TOKEN = /^MOD_RUN_.*TOKEN$/

/** The host's variables without its secrets, and then the `env` of the settings. */
export function visibleEnv({ options, policy }: HookCall): Record<string, string | undefined> {
  const isVisible = (name: string): boolean => !OWN_TOKEN.test(name) && !options.hiddenEnv?.includes(name)
  return { ...Object.fromEntries(Object.entries(process.env).filter(([name]) => isVisible(name))), ...policy.env }
}

/** The folders that a hook can name, by variable. */
export async function foldersOf({ cwd, hook, dataFolders }: HookCall): Promise<Record<string, string>> {
  const { plugin } = hook.source
  const project = { QWEN_PROJECT_DIR: cwd, CLAUDE_PROJECT_DIR: cwd, GEMINI_PROJECT_DIR: cwd }
  if (!plugin) return project
  const data = await dataFolders.of(plugin.id ?? plugin.name)
  return { ...project, CLAUDE_PLUGIN_ROOT: plugin.root, extensionPath: plugin.root, CLAUDE_PLUGIN_DATA: data }
}

/** Stands in for `CLAUDE_ENV_FILE` where the host has set none, since scripts append to it without a check. */
export async function spareEnvFile(call: HookCall): Promise<string | undefined> {
  const isWanted = HOOK_EVENTS[call.event].hasEnvFile && call.hook.source.dialect.hasEnvFile
  if (!isWanted || visibleEnv(call).CLAUDE_ENV_FILE) return undefined
  return join(await call.dataFolders.scratch(), `${randomUUID()}.sh`)
}

export function commandEnv(
  call: HookCall,
  folders: Record<string, string>,
  own: Record<string, string> = {},
): NodeJS.ProcessEnv {
  const { input, options, hook } = call
  const facts = {
    CLAUDE_CODE_SESSION_ID: input.session_id,
    QWEN_CODE_SESSION_ID: input.session_id,
    QWEN_CODE_AGENT_ID: input.agent_id,
    QWEN_CODE_PROMPT_ID: input.prompt_id,
    QWEN_CODE_MODEL: options.modelName,
  } as NodeJS.ProcessEnv
  const pluginOptions = Object.entries(hook.source.plugin?.options ?? {}).map(
    ([key, value]) => [`CLAUDE_PLUGIN_OPTION_${key.replaceAll(/\W/g, '_').toUpperCase()}`, value] as const,
  )
  const filled = Object.entries(own).map(([name, value]) => [name, fillPlaceholders(value, folders)] as const)
  return defined({ ...visibleEnv(call), ...folders, ...facts, ...Object.fromEntries([...pluginOptions, ...filled]) })
}

/** Replaces `${NAME}` in text that no shell reads. */
export function fillPlaceholders(text: string, folders: Record<string, string>): string {
  return text.replaceAll(/\$\{([^{}]+)\}/g, (whole, name: string) =>
    Object.hasOwn(folders, name) ? folders[name]! : whole,
  )
}
