/** Other names for each of the host's tools, with Claude's name first: `{ run_shell_command: ['Bash', 'Shell'] }`. */
export type ToolAliases = Readonly<Record<string, string | readonly string[]>>

/** Qwen Code's built-in tools, with Claude's name where it has the tool, and Qwen's display name. */
export const QWEN_TOOL_ALIASES: ToolAliases = {
  run_shell_command: ['Bash', 'Shell'],
  read_file: ['Read', 'ReadFile'],
  write_file: ['Write', 'WriteFile'],
  edit: ['Edit'],
  notebook_edit: ['NotebookEdit'],
  glob: ['Glob'],
  grep_search: ['Grep'],
  list_directory: ['LS', 'ListFiles'],
  web_fetch: ['WebFetch'],
  web_search: ['WebSearch'],
  todo_write: ['TodoWrite'],
  agent: ['Agent', 'Task'],
  skill: ['Skill'],
  ask_user_question: ['AskUserQuestion'],
  exit_plan_mode: ['ExitPlanMode'],
}

/** The names of the host's tools for one kind of reader: mods, or the hooks of one dialect. */
export class ToolNames {
  readonly #declared: ToolAliases
  readonly #builtIn: ToolAliases
  readonly #showsAlias: boolean

  constructor(declared: ToolAliases | undefined, showsAlias: boolean, builtIn: ToolAliases = {}) {
    this.#declared = declared ?? {}
    this.#builtIn = builtIn
    this.#showsAlias = showsAlias
  }

  /** Every name that a matcher may use. */
  all(tool: string): string[] {
    return [tool, ...aliasesIn(this.#declared, tool), ...aliasesIn(this.#builtIn, tool)]
  }

  /** The name in the event. A guard that compares it in code would miss any other than the one it knows. */
  shown(tool: string): string {
    return (this.#showsAlias ? aliasesIn(this.#declared, tool)[0] : undefined) ?? tool
  }

  /** The host's name for a tool that a mod calls. */
  native(name: string): string {
    if (Object.hasOwn(this.#declared, name)) return name
    return Object.keys(this.#declared).find((tool) => aliasesIn(this.#declared, tool).includes(name)) ?? name
  }
}

function aliasesIn(table: ToolAliases, tool: string): string[] {
  return Object.hasOwn(table, tool) ? [table[tool] ?? []].flat() : []
}

/** The names of Claude Code's own tools, to tell a misspelt matcher from one that may fit. */
export const CLAUDE_TOOL_NAMES: readonly string[] =
  `Agent AskUserQuestion Bash Edit EnterPlanMode ExitPlanMode Glob Grep
  LSP Monitor MultiEdit NotebookEdit PowerShell Read Skill Task TodoWrite ToolSearch WebFetch WebSearch Write`.split(
    /\s+/,
  )
