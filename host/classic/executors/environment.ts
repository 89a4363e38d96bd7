import { defined } from '../../../runtime/base/data.js'
import type { Execution } from '../format/hook.js'

const OWN_TOKEN = /^MOD_RUN_.*TOKEN$/

/** The host's variables without its secrets. */
export function visibleEnv({ options }: Execution): Record<string, string | undefined> {
  const isVisible = (name: string): boolean => !OWN_TOKEN.test(name) && !options.hiddenEnv?.includes(name)
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => isVisible(name)))
}

/** The folders that a hook can name, by variable. */
export function foldersOf({ cwd, hook }: Execution): Record<string, string> {
  const root = hook.source.plugin?.root
  const project = { QWEN_PROJECT_DIR: cwd, CLAUDE_PROJECT_DIR: cwd, GEMINI_PROJECT_DIR: cwd }
  return root === undefined ? project : { ...project, CLAUDE_PLUGIN_ROOT: root, extensionPath: root }
}

export function commandEnv(execution: Execution, own: Record<string, string> = {}): NodeJS.ProcessEnv {
  const { input, options } = execution
  const folders = foldersOf(execution)
  const facts = {
    QWEN_CODE_SESSION_ID: input.session_id,
    QWEN_CODE_AGENT_ID: input.agent_id,
    QWEN_CODE_PROMPT_ID: input.prompt_id,
    QWEN_CODE_MODEL: options.modelName,
  } as NodeJS.ProcessEnv
  const filled = Object.entries(own).map(([name, value]) => [name, fillFolders(value, folders)] as const)
  return defined({ ...visibleEnv(execution), ...folders, ...facts, ...Object.fromEntries(filled) })
}

/** Replaces `${NAME}` in text that no shell reads. */
export function fillFolders(text: string, folders: Record<string, string>): string {
  return text.replaceAll(/\$\{(\w+)\}/g, (whole, name: string) =>
    Object.hasOwn(folders, name) ? folders[name]! : whole,
  )
}
