import type { ModErrorData } from './errors.js'

export interface GraphLimits {
  /** One source file, in bytes. */
  fileBytes: number
  /** All source files of a plugin, in bytes. */
  graphInputBytes: number
  /** All compiled code of a plugin, in bytes. */
  graphOutputBytes: number
  graphFiles: number
}

/** What a profile accepts in source. It is data, so the compiler knows neither profiles nor the contract. */
export interface SourceRules {
  jsx: boolean
  /** Whether a mention of `require` loads. */
  require: boolean
  /**
   * Whether `$`, `next` and `on` must be used only in ways that the scan can follow. With it, imports are also taken
   * as written: only those marked `type` are erased.
   */
  staticCheck: boolean
  /** Whether a symbolic link that stays inside the plugin is followed. One that leads out never is. */
  followsLinks: boolean
  /** The packages whose values can be imported, each with its export names. */
  packages: Record<string, readonly string[]>
  /** Every event that the profile has. */
  events: readonly string[]
  /** The events whose hooks are async generators. */
  streamingEvents: readonly string[]
}

export interface CompileRequest {
  plugin: string
  /** The plugin's folder, absolute. */
  root: string
  /** From `root`, with forward slashes. */
  entry: string
  /** A test file is not scanned, needs no `register`, and carries no frames: its functions are read back as source. */
  kind: 'mod' | 'test'
  /** The entry's text, for a module that is no file. Such a module imports no files. */
  source?: string
  rules: SourceRules
  limits: GraphLimits
}

export interface CompiledModule {
  /** An ES module, free of raw NULs and lone surrogates. */
  code: string
  /** Each specifier in `code`, with the key of its module or the name of its package. */
  imports: Record<string, string>
  /** The `mappings` of a source map back to the author's file. */
  mappings: string
}

export interface StateReference {
  plugin: string
  key: string
}

/** What `plugin.register` is told as `uses`. */
export interface Uses {
  events: string[]
  calls: string[]
  env?: { reads: string[]; writes: string[] }
  state?: { reads: StateReference[]; writes: StateReference[]; kept?: StateReference[] }
  hosts?: { named: string[]; unread: string[] }
  registers?: { command: string[]; tool: string[]; agent: string[]; unread: string[] }
}

export interface ScannedHook {
  pattern: string
  /** The matcher's fields that are written as strings or lists of strings. */
  matcher?: Record<string, string[]>
  hasCatch: boolean
  file: string
  line: number
}

/** What a mod can do, read from its source without running it. */
export interface Footprint {
  uses: Uses
  hooks: ScannedHook[]
  /** Each call on `$`, with its first argument (for a list, its first item) where that is a literal. */
  calls: { method: string; literal?: string; file: string; line: number }[]
  /** The tiers that `next.to` names. */
  skipsTo: { tier: string; file: string; line: number }[]
  /** The keys of the modules that Client elements name. */
  clients: string[]
}

export interface ModuleGraph {
  root: string
  entry: string
  /** Keyed by the path from `root`, with forward slashes. */
  modules: Record<string, CompiledModule>
  footprint: Footprint
  /** Each path that the result depends on, with the hash of its content, or null where it must stay absent. */
  inputs: Record<string, string | null>
}

export interface CompileErrors {
  errors: [ModErrorData, ...ModErrorData[]]
  /** As a graph's. Absent where the errors rest on more than they can say, such as a link or a permission. */
  inputs?: ModuleGraph['inputs']
}

export type CompileResult = { graph: ModuleGraph } | CompileErrors
