import type { Footprint, ScannedHook } from '../../runtime/base/module-graph.js'
import { covers } from '../../runtime/contract/patterns.js'
import { eventRow, isOpEvent } from '../../runtime/contract/table.js'
import type { Notice } from '../base/reports.js'
import type { Plugin } from './discover.js'

export interface HostFacts {
  /** The host's tools, besides those of Claude Code and Qwen Code. */
  knownTools?: readonly string[]
  /** The events that the host raises: names, or prefixes such as `classic.*`. Without it, any event may come. */
  raises?: readonly string[]
}

const BUILTIN_TOOLS = `
  Agent AskUserQuestion Bash Edit EnterPlanMode ExitPlanMode Glob Grep LSP Monitor MultiEdit NotebookEdit PowerShell
  Read Skill Task TodoWrite ToolSearch WebFetch WebSearch Write
  agent ask_user_question edit exit_plan_mode glob grep_search list_directory lsp read_file read_many_files
  run_shell_command save_memory skill task todo_write tool_search web_fetch web_search write_file`
  .trim()
  .split(/\s+/)

/** The matcher fields that hold a tool's name. */
const TOOL_FIELDS = ['tool', 'tool_name']

/** What the session raises by itself, whatever the host does. */
const RAISED_BY_SESSION = ['session.start', 'session.end', 'engine.create', 'plugin.register', 'ui.resolve']

/** The stages that the gate raises for a host that raises `tool.call`. */
const TOOL_STAGES = [
  'tool.check',
  'tool.judge',
  'tool.run',
  'classic.PreToolUse',
  'classic.PermissionRequest',
  'classic.PostToolUse',
  'classic.PostToolUseFailure',
]

/** Finds the hooks that load and will never run. */
export function loadWarnings({ name: plugin }: Pick<Plugin, 'name'>, footprint: Footprint, host: HostFacts): Notice[] {
  return footprint.hooks.flatMap((hook) =>
    [...wrongCase(hook, host), ...neverRaised(hook, host)].map((warning) => ({
      ...warning,
      plugin,
      at: { file: hook.file, line: hook.line },
    })),
  )
}

function wrongCase({ matcher }: ScannedHook, { knownTools = [] }: HostFacts): Notice[] {
  const written = TOOL_FIELDS.flatMap((field) => matcher?.[field] ?? [])
  return written.flatMap((name) => {
    // The host's own spelling decides: `edit` is right in Qwen Code and wrong where the tool is `Edit`.
    const lists = [knownTools, BUILTIN_TOOLS].map((tools) =>
      tools.filter((tool) => tool.toLowerCase() === name.toLowerCase()),
    )
    const spellings = lists.find((list) => list.length > 0)
    if (!spellings || spellings.some((spelling) => written.includes(spelling))) return []
    const message = `The matcher "${name}" misses the tool "${spellings[0]}": names are case-sensitive.`
    return [{ code: 'MATCHER_CASE', message }]
  })
}

function neverRaised({ pattern }: ScannedHook, { raises }: HostFacts): Notice[] {
  if (!raises || !isHostEvent(pattern)) return []
  const isRaised = (event: string): boolean => raises.some((raised) => covers(raised, event))
  if (RAISED_BY_SESSION.includes(pattern) || isRaised(pattern)) return []
  if (TOOL_STAGES.includes(pattern) && isRaised('tool.call')) return []
  return [{ code: 'EVENT_NEVER_RAISED', message: `This host never raises ${pattern}.` }]
}

/** Ops and the nouns of plugins are raised by mods, so the host cannot rule them out. */
function isHostEvent(pattern: string): boolean {
  return eventRow(pattern) !== undefined && !isOpEvent(pattern)
}
