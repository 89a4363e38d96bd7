import type { Footprint, ScannedHook } from '../../runtime/base/module-graph.js'
import { covers } from '../../runtime/contract/patterns.js'
import { type ProfileName, PROFILES } from '../../runtime/contract/profiles.js'
import { EVENT_NAMES, isOpEvent } from '../../runtime/contract/table.js'
import { isPluginSite, SITES } from '../../runtime/contract/ui/sites.js'
import { CLAUDE_TOOL_NAMES, QWEN_TOOL_ALIASES, type ToolAliases, ToolNames } from '../base/aliases.js'
import type { Notice } from '../base/reports.js'
import { didYouMean } from '../base/suggest.js'
import type { Plugin } from './discover.js'

export interface HostFacts {
  profile?: ProfileName
  /** All of the host's tools, but for those of MCP servers. Without it, any tool may be called. */
  knownTools?: readonly string[]
  toolAliases?: ToolAliases
  /** The events that the host raises: names, or prefixes such as `classic.*`. Without it, any event may come. */
  raises?: readonly string[]
}

const QWEN_TOOL_NAMES = `agent ask_user_question edit exit_plan_mode glob grep_search list_directory lsp read_file
  read_many_files run_shell_command save_memory skill task todo_write tool_search web_fetch web_search write_file`
const BUILTIN_TOOLS = [...CLAUDE_TOOL_NAMES, ...QWEN_TOOL_NAMES.split(/\s+/)]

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
  'classic.PermissionDenied',
  'classic.PostToolUse',
  'classic.PostToolUseFailure',
]

/** Finds the hooks that load and will never run, as far as their source spells out events and matchers. */
export function loadWarnings({ name: plugin }: Pick<Plugin, 'name'>, footprint: Footprint, host: HostFacts): Notice[] {
  return footprint.hooks.flatMap((hook) => {
    const misspelt = wrongCase(hook, host)
    const warnings = [...(misspelt.length > 0 ? misspelt : neverMatched(hook, host)), ...neverRaised(hook, host)]
    return warnings.map((warning) => ({ ...warning, plugin, at: { file: hook.file, line: hook.line } }))
  })
}

/** Every name that a matcher can give one of the host's tools. */
function namesOfTools({ knownTools = [], toolAliases }: HostFacts): string[] {
  const names = new ToolNames(toolAliases, false)
  return [...knownTools, ...Object.keys(toolAliases ?? {})].flatMap((tool) => names.all(tool))
}

function wrongCase({ matcher }: ScannedHook, host: HostFacts): Notice[] {
  const written = TOOL_FIELDS.flatMap((field) => matcher?.[field] ?? [])
  return written.flatMap((name) => {
    // The host's own spelling decides: `edit` is right in Qwen Code and wrong where the tool is `Edit`.
    const lists = [namesOfTools(host), BUILTIN_TOOLS].map((tools) =>
      tools.filter((tool) => tool.toLowerCase() === name.toLowerCase()),
    )
    const spellings = lists.find((list) => list.length > 0)
    if (!spellings || spellings.some((spelling) => written.includes(spelling))) return []
    const message = `The matcher "${name}" misses the tool "${spellings[0]}": names are case-sensitive.`
    return [{ code: 'MATCHER_CASE', message }]
  })
}

/** A list is a set of alternatives, so a field is dead only if each of its values is. */
function neverMatched({ pattern, matcher = {} }: ScannedHook, host: HostFacts): Notice[] {
  return Object.entries(matcher).flatMap(([field, values]) => {
    const reasons = values.map((value) => whyNoMatch(pattern, field, value, host))
    if (reasons.includes(undefined)) return []
    const message = `The hook on ${pattern} never runs. ${[...new Set(reasons)].join(' ') || `Its list for "${field}" is empty.`}`
    return [{ code: 'MATCHER_NEVER_MATCHES', message }]
  })
}

function whyNoMatch(pattern: string, field: string, value: string, host: HostFacts): string | undefined {
  if (pattern.startsWith('tool.') && ['tool_name', 'toolName'].includes(field))
    return `The event names its tool in "tool", not in "${field}".`
  if (TOOL_FIELDS.includes(field) && /^(tool|classic)\.|^\*$/.test(pattern)) return whyNoTool(value, host)
  if (pattern === 'command.run' && field === 'command' && value.startsWith('/'))
    return `Write the command "${value}" without its slash.`
  if (pattern === 'ui.render' && field === 'component' && !Object.hasOwn(SITES, value) && !isPluginSite(value))
    return `There is no component "${value}".${didYouMean(value, Object.keys(SITES))}`
  return undefined
}

function whyNoTool(name: string, host: HostFacts): string | undefined {
  const { profile = 'claude', knownTools } = host
  if (PROFILES[profile].unheardTools.includes(name)) return `In the ${profile} profile, mods do not hear "${name}".`
  const known = namesOfTools(host)
  if (known.includes(name)) return undefined
  if (/[*|]/.test(name)) return `"${name}" is compared as plain text. Use a list or a regular expression.`
  // MCP servers and other mods add their tools while the session runs.
  if (!knownTools || name.startsWith('mcp__')) return undefined
  const qwenNames = new ToolNames(QWEN_TOOL_ALIASES, false)
  const twin = qwenNames.all(qwenNames.native(name)).find((other) => knownTools.includes(other))
  const hint = twin ? ` If "${twin}" is that tool, the host can say so in toolAliases.` : didYouMean(name, known)
  return `This host has no tool "${name}".${hint}`
}

function neverRaised({ pattern }: ScannedHook, { raises }: HostFacts): Notice[] {
  if (!raises) return []
  const isListed = (event: string): boolean => raises.some((raised) => covers(raised, event))
  // Mods raise the calls on `$`, so the host cannot rule those out.
  const mayCome = (event: string): boolean =>
    isOpEvent(event) ||
    RAISED_BY_SESSION.includes(event) ||
    isListed(event) ||
    (TOOL_STAGES.includes(event) && isListed('tool.call'))
  // None is selected where the pattern names a noun that a plugin adds.
  const selected = EVENT_NAMES.filter((event) => covers(pattern, event))
  if (selected.length === 0 || selected.some(mayCome)) return []
  return [{ code: 'EVENT_NEVER_RAISED', message: `This host never raises ${pattern}.` }]
}
