import type { GraphLimits } from '../../base/module-graph.js'

const KIB = 1024
export const MIB = 1024 * KIB

/** Ends a recursion through `$`: by the methods of a plugin's own noun, or by the host's handlers. */
export const DEEPEST_CAUSE = 512

export interface RuntimeLimits extends GraphLimits {
  /** An event, an argument or a result, in bytes. */
  payloadBytes: number
  payloadDepth: number
  /** The fields and items of what a mod hands to the host, beyond as many as the host has handed to mods. */
  payloadValues: number
  plugins: number
  /** `on` calls of one plugin. */
  registrations: number
  commands: number
  commandDescriptionChars: number
  /** All the commands, tools and agents that one plugin has registered. */
  registeredBytes: number
  /** Events raised under one call of the host, which ends runaway recursion. */
  chainsPerCall: number
  /** Runs of the tool under one `tool.call`. */
  toolAttempts: number
  /** Calls to the host that are open at once under one call; further ones wait. */
  pendingHostOperations: number
  /** A tool's result above this many bytes reaches mods as a notice and a `ref`. */
  toolResultBytes: number
  /** A plugin's own time for one event. */
  hookMs: number
  catchMs: number
  /** One call of a Client's module. */
  clientMs: number
  /** Guest code that runs without returning to the event loop. */
  sliceMs: number
  /** The same on a shared worker, where every neighbour waits for it. */
  sharedSliceMs: number
  /** One call of the host, with everything that it raises. */
  rootMs: number
  sessionEndMs: number
  /** How long closing waits for the promises that mods handed to `$.session.waitUntil`. */
  waitUntilMs: number
  startupMs: number
  /** How long a worker may take to acknowledge an abort before it is terminated. */
  abortGraceMs: number
  /** The heap of one realm. */
  memoryBytes: number
  stackBytes: number
  /** CPU time that a plugin may use between events, in each `backgroundWindowMs`. */
  backgroundCpuMs: number
  backgroundWindowMs: number
  /** Requests that a realm may make in one slice. They are held outside its heap. */
  queuedMessages: number
  /** Timers and calls on `$` that a plugin may have open. */
  openRequests: number
  /** One plugin's `$.state`, in bytes of JSON. */
  stateBytes: number
  logLineChars: number
  /** All lines logged under one call, each counting one more than its length. */
  logCharsPerCall: number
  errorChars: number
  /** Realms or workers that a plugin may lose before it is unloaded. */
  crashes: number
}

export const CLAUDE_LIMITS: RuntimeLimits = {
  fileBytes: MIB,
  graphInputBytes: 8 * MIB,
  graphOutputBytes: 16 * MIB,
  graphFiles: 2048,
  payloadBytes: 8 * MIB,
  payloadDepth: 512,
  payloadValues: 100_000,
  plugins: 128,
  registrations: 1024,
  commands: 1024,
  commandDescriptionChars: 100_000,
  registeredBytes: 32 * MIB,
  chainsPerCall: 65_536,
  toolAttempts: 1024,
  pendingHostOperations: 256,
  toolResultBytes: 3 * MIB,
  hookMs: 10_000,
  catchMs: 1000,
  clientMs: 1000,
  sliceMs: 10_000,
  sharedSliceMs: 250,
  rootMs: 60_000,
  sessionEndMs: 1500,
  waitUntilMs: 30_000,
  startupMs: 60_000,
  abortGraceMs: 250,
  memoryBytes: 64 * MIB,
  stackBytes: MIB,
  backgroundCpuMs: 10_000,
  backgroundWindowMs: 60_000,
  queuedMessages: 100_000,
  openRequests: 65_536,
  stateBytes: 16 * MIB,
  logLineChars: 100_000,
  logCharsPerCall: 1_000_000,
  errorChars: 4000,
  crashes: 3,
}

export const QWEN_LIMITS: RuntimeLimits = {
  ...CLAUDE_LIMITS,
  fileBytes: 256 * KIB,
  graphInputBytes: MIB,
  graphOutputBytes: MIB,
  graphFiles: 64,
  payloadBytes: 256 * KIB,
  plugins: 32,
  registrations: 128,
  commands: 64,
  commandDescriptionChars: 2000,
  chainsPerCall: 4096,
  toolAttempts: 64,
  pendingHostOperations: 32,
  toolResultBytes: 128 * KIB,
  logLineChars: 10_000,
  logCharsPerCall: 100_000,
}
