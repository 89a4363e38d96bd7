import type { Agent } from '../../conversation/types.js'
import type { AbilityName, Support } from './abilities.js'
import type { Drafts } from './drafts.js'

export type Environment = Readonly<Record<string, string | undefined>>

/** What an agent's settings point to. The paths stay the same through upgrades. */
export interface Launchers {
  /** A shell script for hooks that are commands, and for the MCP server. */
  script: string
  /** An ES module for an agent that loads code. It exports `home`, and `load(name)`, which imports `dist/NAME.js`. */
  module: string
}

/** Where one attachment is made. */
export interface AttachPlace {
  /** The agent's own folder. */
  folder: string
  launchers: Launchers
  /** The agent's executable, if it is on the PATH. */
  program: string | undefined
  /** Every change goes through this. Nothing is written unless all succeed. */
  files: Drafts
  signal: AbortSignal | undefined
}

/** How an agent's settings are changed. Each function throws a `ModError` for a file that it cannot edit. */
export interface AgentSettings {
  /** Adds what is missing, and mends what is out of date. It gives lines to tell the person. */
  attach(place: AttachPlace): Promise<string[] | void> | string[] | void
  /** Takes out all that is ours. It must leave a file that holds nothing of ours as it is. */
  detach(place: AttachPlace): void
  /** Says why the agent would not run an attachment whose files are in order, such as a setting that turns hooks off. */
  obstacle?(place: AttachPlace): string | undefined
}

/** All that differs between agents, but for the carrier that speaks to one while it runs. */
export interface AgentTable {
  /** As in `mod-run attach NAME`. */
  name: string
  title: string
  /** The name of its executable. */
  program: string
  /** The folder of the person's settings, by the agent's own variables. `userHome` is `~`. */
  folder(env: Environment, userHome: string): string
  /** Its tools, as Claude Code's. */
  tools: NonNullable<Agent['tools']>
  /** The tools of Claude Code that `tools` can stand for. */
  claudeTools: readonly string[]
  /** The slash commands that the agent keeps for itself. A mod's command of such a name gets the mod's name in front. */
  commands?: readonly string[]
  abilities: Readonly<Record<AbilityName, Support>>
  /** Events that its carrier raises and that no ability names. */
  alsoRaises?: readonly string[]
  /** Methods of `$` that its carrier answers and that no ability names. */
  alsoServes?: readonly string[]
  /** On demand, so that a running session never loads the editors of settings. */
  settings(): Promise<AgentSettings>
}
