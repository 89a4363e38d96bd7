import { renamingOf } from '../../conversation/tool-map.js'
import type { RenamedTool, TranslatedTool } from '../../conversation/types.js'

/** The optional arguments of Claude Code's tools. */
const OPTIONS: Readonly<Record<string, readonly string[]>> = {
  Bash: ['timeout', 'run_in_background', 'dangerouslyDisableSandbox'],
  Grep: ['type', 'output_mode', '-A', '-B', '-C', 'context', '-n', '-i', '-o', 'head_limit', 'offset', 'multiline'],
  Read: ['offset', 'limit', 'pages'],
  WebSearch: ['allowed_domains', 'blocked_domains'],
  Agent: ['model', 'run_in_background', 'isolation', 'mode', 'cwd'],
}

/**
 * A renamed tool that has only those options of Claude Code that `args` and `takes` name. The agent would ignore
 * any other that a mod sets, so it is left out, and the call then no longer reads as the one that was judged.
 */
export function narrowTool(tool: RenamedTool, takes: readonly string[] = []): TranslatedTool {
  const { toClaude, fromClaude } = renamingOf(tool)
  return {
    name: tool.as,
    toClaude,
    fromClaude(calls, original) {
      const own = fromClaude(calls)
      const isIgnored = ([name, value]: [string, unknown]): boolean =>
        Boolean(OPTIONS[tool.as]?.includes(name)) && !takes.includes(name) && original[name] !== value
      return own && Object.fromEntries(Object.entries(own).filter((entry) => !isIgnored(entry)))
    },
  }
}
